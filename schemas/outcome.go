package schemas

import (
	"encoding/json"
	"time"
)

// Action is what an agent should do.
type Action string

// The actions, weakest first.
const (
	Allow     Action = "allow" // verdicts only
	Log       Action = "log"   // matches only
	Warn      Action = "warn"
	Modify    Action = "modify"
	Ask       Action = "ask"
	Deny      Action = "deny"
	Redirect  Action = "redirect"
	Terminate Action = "terminate"
)

// Strength orders the actions, from 1 for Allow upwards. An unknown action has strength 0.
func (a Action) Strength() int {
	switch a {
	case Allow:
		return 1
	case Log:
		return 2
	case Warn:
		return 3
	case Modify:
		return 4
	case Ask:
		return 5
	case Deny:
		return 6
	case Redirect:
		return 7
	case Terminate:
		return 8
	}
	return 0
}

// AtLeast reports whether a is as strong as other, or stronger.
func (a Action) AtLeast(other Action) bool { return a.Strength() >= other.Strength() }

// Severity says how much a pattern's match matters.
type Severity string

// The severities, lowest first.
const (
	Info     Severity = "info"
	Low      Severity = "low"
	Medium   Severity = "medium"
	High     Severity = "high"
	Critical Severity = "critical"
)

// Mode says whether a pattern acts.
type Mode string

// The modes. A shadow pattern gives matches and nothing else.
const (
	Enforce  Mode = "enforce"
	Shadow   Mode = "shadow"
	Disabled Mode = "disabled"
)

// Type tells the three outcomes apart.
type Type string

// The types of outcome.
const (
	TypeMatch   Type = "match"
	TypeCommand Type = "command"
	TypeVerdict Type = "verdict"
)

// MaxEvidence is the most events that an outcome lists: the last ones.
const MaxEvidence = 32

// Outcome is a match, a command or a verdict.
type Outcome struct {
	Type     Type      `json:"type"`
	ID       string    `json:"id"` // the same however often it is delivered
	Time     time.Time `json:"time"`
	Agent    string    `json:"agent"`
	Session  string    `json:"session"`
	User     string    `json:"user,omitempty"` // the id of the session's user
	EventID  string    `json:"event_id"`
	Position uint64    `json:"position,omitempty"` // the event's place in the log
	Action   Action    `json:"action"`

	Pattern           string   `json:"pattern,omitempty"`
	PatternHash       string   `json:"pattern_hash,omitempty"`
	Severity          Severity `json:"severity,omitempty"`
	Reason            string   `json:"reason,omitempty"`
	Evidence          []string `json:"evidence,omitempty"` // event ids, oldest first
	EvidencePositions []uint64 `json:"evidence_positions,omitempty"`
	Passage           *Passage `json:"passage,omitempty"` // on a match, and on an ask as operators see it
	Review            *Review  `json:"review,omitempty"`
	CallID            string   `json:"call_id,omitempty"`

	// The replacements, each set only if it was modified. Args is the whole new object.
	Tool string          `json:"tool,omitempty"`
	Args json.RawMessage `json:"args,omitempty"`
	Text *string         `json:"text,omitempty"`

	To         string    `json:"to,omitempty"` // a redirect's flow
	Mode       Mode      `json:"mode,omitempty"`
	Suppressed bool      `json:"suppressed,omitempty"` // a cooldown withheld this match's command
	Error      string    `json:"error,omitempty"`
	Expires    time.Time `json:"expires,omitzero"`   // of a command other than terminate, or of an ask
	Operator   string    `json:"operator,omitempty"` // the person who answered, or gave the order
}

// Passage is the text that asked for a call. It is never sent to an agent, since another session may have read it.
type Passage struct {
	EventID  string `json:"event_id"`
	Position uint64 `json:"position,omitempty"`
	Agent    string `json:"agent,omitempty"` // with Session, set if another session of the job had the event
	Session  string `json:"session,omitempty"`
	Tool     string `json:"tool,omitempty"`
	Text     string `json:"text"` // with secrets masked
}

// Place names the event that held the passage.
func (p *Passage) Place() string {
	place := p.EventID
	if p.Tool != "" {
		place += " (" + p.Tool + ")"
	}
	if p.Session != "" {
		place += " of agent " + p.Agent + ", session " + p.Session
	}
	return place
}
