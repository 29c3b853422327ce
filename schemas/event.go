// Package schemas holds what goes over the wire between agents and cepd: the
// event and outcome types, their JSON Schemas, and the NATS subject names.
package schemas

import "time"

// Limits on one event. The daemon refuses an event that passes one.
const (
	MaxEventBytes = 1_000_000
	MaxEventDepth = 64
	MaxNameBytes  = 256  // of agent, session, id, tool and call_id
	MaxTools      = 1024 // definitions
)

// Kind says what an event reports.
type Kind string

// The kinds that an agent may send.
const (
	KindSessionStart Kind = "session_start"
	KindInput        Kind = "input"
	KindPlan         Kind = "plan"
	KindToolCall     Kind = "tool_call"
	KindToolResult   Kind = "tool_result"
	KindOutput       Kind = "output"
	KindState        Kind = "state"
	KindAck          Kind = "ack" // attrs.command is the command's id, attrs.action its action
	KindSessionEnd   Kind = "session_end"
)

// Event is one thing that an agent did or, with Check set, is about to do.
type Event struct {
	ID      string    `json:"id,omitempty"`
	Time    time.Time `json:"time,omitzero"` // the agent's claim; the log's clock judges
	Agent   string    `json:"agent"`
	Session string    `json:"session"`
	Kind    Kind      `json:"kind"`
	Check   bool      `json:"check,omitempty"`

	Tool   string         `json:"tool,omitempty"`
	CallID string         `json:"call_id,omitempty"`
	Args   map[string]any `json:"args,omitempty"`
	Calls  []Call         `json:"calls,omitempty"`

	Text   string   `json:"text,omitempty"`
	Error  string   `json:"error,omitempty"`
	Size   int64    `json:"size,omitempty"` // full bytes of a Text that had to be cut
	Labels []string `json:"labels,omitempty"`

	// Later events of the session inherit the last non-empty value of these four.
	Role string         `json:"role,omitempty"`
	User map[string]any `json:"user,omitempty"`
	Env  string         `json:"env,omitempty"`
	Root string         `json:"root,omitempty"`

	Usage Usage          `json:"usage,omitzero"`
	Attrs map[string]any `json:"attrs,omitempty"`

	// Tools, on a session_start or a state, adds to the definitions that the session has reported.
	Tools []ToolDefinition `json:"tools,omitempty"`
}

// ToolDefinition describes one of the agent's tools, in MCP's form. It is others' text:
// it may add caution, and never removes it.
type ToolDefinition struct {
	Name        string         `json:"name"` // as in a call's Tool
	Description string         `json:"description,omitempty"`
	InputSchema map[string]any `json:"inputSchema,omitempty"` // the JSON Schema of a call's Args
	Annotations map[string]any `json:"annotations,omitempty"` // such as readOnlyHint
}

// Call is a call that a plan intends.
type Call struct {
	Tool string         `json:"tool"`
	Args map[string]any `json:"args,omitempty"`
}

// Usage is what was spent since the session's previous event.
type Usage struct {
	Tokens int64   `json:"tokens,omitempty"`
	Cost   float64 `json:"cost,omitempty"`
}
