package core

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/cepd/cepd/schemas"
)

// ControlVersion is the version of the control records' format.
const ControlVersion = 1

// ControlType says what a control record does.
type ControlType string

// The control records. Configure must reach every lane; a Barrier, and a Terminate
// or Release of a whole agent, every local lane; the rest, the lane of their session.
const (
	Configure ControlType = "config"    // switch to Config
	Tick      ControlType = "tick"      // only move the clock
	Barrier   ControlType = "barrier"   // have each partition tell the wide lane that it has come so far
	Terminate ControlType = "terminate" // quarantine Session or, without one, all of Agent
	Release   ControlType = "release"   // undo a quarantine, and clear the windows
	Approve   ControlType = "approve"   // answer the ask for EventID
	Refuse    ControlType = "refuse"
	Reviewed  ControlType = "review"  // end the review of the ask for EventID
	Slowed    ControlType = "slowed"  // tell Agent, in Session, that its events are being held back
	forward   ControlType = "forward" // a judged event, for the wide lane
	act       ControlType = "act"     // a match of the wide lane, for its session's lane
	share     ControlType = "share"   // what a session of a job has had, for the other partitions
)

// Control is a record that the daemon writes into the log.
type Control struct {
	Version  int             `json:"v"`
	Type     ControlType     `json:"type"`
	Config   *Config         `json:"config,omitempty"`
	Agent    string          `json:"agent,omitempty"`
	Session  string          `json:"session,omitempty"`
	EventID  string          `json:"event_id,omitempty"`
	Position uint64          `json:"position,omitempty"` // if given, binds an answer to the event at that position
	Operator string          `json:"operator,omitempty"`
	Reason   string          `json:"reason,omitempty"`
	Review   *schemas.Review `json:"review,omitempty"`
	Lane     []byte          `json:"lane,omitempty"` // what one lane passes to another
}

func (c Control) configures() bool { return c.Type == Configure && c.Config != nil }

// Encode returns the record's data.
func (c Control) Encode() []byte {
	c.Version = ControlVersion
	data, _ := json.Marshal(c) // it holds only text and numbers
	return data
}

// PartitionKey is what a log's buckets are hashed from.
type PartitionKey string

// The keys. A bucket is FNV-1a (32 bits) of the escaped tokens, run together,
// modulo the number of buckets: what the NATS transform partition() computes.
const (
	BySession PartitionKey = "session" // the agent's token, then the session's
	ByAgent   PartitionKey = "agent"
)

// Config is all that decides what the engine does, so it is recorded in the log.
type Config struct {
	// Semantics is that of the release that recorded it. See JudgedBy.
	Semantics int `json:"semantics,omitempty"`

	Patterns []byte `json:"patterns"` // from (*patterns.Set).Bundle
	Limits   Limits `json:"limits"`
	Observe  bool   `json:"observe,omitempty"` // run every pattern in shadow

	// Identities are what tokens fix, by the agent's name. With IgnoreClaims, what none fixes is empty.
	Identities   map[string]Identity `json:"identities,omitempty"`
	IgnoreClaims bool                `json:"ignore_claims,omitempty"`

	CommandTTL      time.Duration `json:"command_ttl_ns"`
	ApprovalTimeout time.Duration `json:"approval_timeout_ns,omitempty"` // 0: an ask waits as long as its session lives
	// ReviewTimeout is how long the reviewer has for a call. 0 says that there is no reviewer.
	ReviewTimeout time.Duration `json:"review_timeout_ns,omitempty"`
	// ReviewReports has calls reviewed that were only reported, so that a replay shows what a check would get.
	ReviewReports bool `json:"review_reports,omitempty"`
	// VerdictBytes is the most that can be sent to an agent. A larger verdict becomes a denial. 0 is no limit.
	VerdictBytes int `json:"verdict_bytes,omitempty"`

	Buckets      int          `json:"buckets,omitempty"`
	PartitionKey PartitionKey `json:"partition_key,omitempty"`
	// Partitions is how many engines share the buckets. With more than one,
	// patterns keyed wider than PartitionKey run in the wide lane.
	Partitions int `json:"partitions,omitempty"`

	// WarmFrom, if set, is the position from which patterns that are new in this
	// Config read the log, without acting on it. See Options.History.
	WarmFrom uint64 `json:"warm_from,omitempty"`
}

// Limits bound the engine's state. Sizes are logical, so they are the same on every machine.
type Limits struct {
	EventsPerKey int           `json:"events_per_key"` // that one pattern step remembers
	KeysPerAgent int           `json:"keys_per_agent"` // sessions and other keys
	AgentBytes   int64         `json:"agent_bytes"`
	TotalBytes   int64         `json:"total_bytes"`
	SessionIdle  time.Duration `json:"session_idle_ns"` // then a session is forgotten, unless a window holds it; a quarantine stays
	// EventsPerSecond is each agent's rate limit, and its burst. 0 is no limit.
	EventsPerSecond int `json:"events_per_second,omitempty"`
}

// DefaultLimits returns the limits that apply unless an operator sets others.
func DefaultLimits() Limits {
	return Limits{
		EventsPerKey: 100_000,
		KeysPerAgent: 250_000,
		AgentBytes:   512 << 20,
		TotalBytes:   2 << 30,
		SessionIdle:  48 * time.Hour,
	}
}

// OrDefault returns the limits with the default in place of each zero.
func (l Limits) OrDefault() Limits {
	defaults := DefaultLimits()
	l.EventsPerKey = cmp.Or(l.EventsPerKey, defaults.EventsPerKey)
	l.KeysPerAgent = cmp.Or(l.KeysPerAgent, defaults.KeysPerAgent)
	l.AgentBytes = cmp.Or(l.AgentBytes, defaults.AgentBytes)
	l.TotalBytes = cmp.Or(l.TotalBytes, defaults.TotalBytes)
	l.SessionIdle = cmp.Or(l.SessionIdle, defaults.SessionIdle)
	return l
}
