// Package event is an event as the engine sees it: decoded without copying,
// with JSON objects left as text until a condition asks for them.
package event

import (
	"cmp"
	"math/bits"
	"time"

	"github.com/cepd/cepd/schemas"
)

// Kind is an event's kind, as one bit so that kinds form sets.
type Kind uint16

// The kinds. Match is made by the engine alone, when it feeds a match back.
const (
	SessionStart Kind = 1 << iota
	Input
	Plan
	ToolCall
	ToolResult
	Output
	State
	Ack
	SessionEnd
	Match

	AnyKind = Match<<1 - 1
)

// KindNames lists the kinds' names in bit order.
var KindNames = []string{
	string(schemas.KindSessionStart), string(schemas.KindInput), string(schemas.KindPlan),
	string(schemas.KindToolCall), string(schemas.KindToolResult), string(schemas.KindOutput),
	string(schemas.KindState), string(schemas.KindAck), string(schemas.KindSessionEnd), "match",
}

// KindNamed returns the kind with that name, or 0.
func KindNamed(name string) Kind {
	switch name { // the commonest first
	case "tool_call":
		return ToolCall
	case "tool_result":
		return ToolResult
	}
	for i, known := range KindNames {
		if name == known {
			return 1 << i
		}
	}
	return 0
}

// Index is a single kind's place in KindNames.
func (k Kind) Index() int { return bits.TrailingZeros16(uint16(k)) }

func (k Kind) String() string {
	if k == 0 {
		return ""
	}
	return KindNames[k.Index()]
}

// Event's strings may point into the record that it was decoded from:
// whoever keeps one longer than the record clones it.
type Event struct {
	ID      string // empty if the agent gave none: see Name
	Agent   string
	Session string
	Kind    Kind
	Check   bool

	Tool   string
	CallID string
	Args   Object
	Calls  []Call
	Tools  Value // a list of the agent's tool definitions

	Text  string
	Error string
	Size  int64

	Role string
	User Object
	Env  string
	Root string

	Tokens int64
	Cost   float64
	Attrs  Object

	OwnLabels   []string // as sent; for a result, also its call's
	ClaimedTime int64    // the agent's own time in Unix nanoseconds, or 0
	Content     uint64   // hash of all that was sent but the time, however it was spelt

	// The engine fills in the rest.

	Position    uint64
	Time        int64    // the clock, in Unix nanoseconds
	Labels      []string // OwnLabels and the tool's; may be shared, so never changed in place
	TargetArgs  []string // the arguments that name the tool's targets; shared too
	Inferred    []string // the labels that nobody gave, and the call seems to deserve
	Joined      bool     // the result has been given its call's tool, arguments and labels
	Forbidden   bool     // the role may not use the tool
	ClaimedRole string   // a role that the agent claimed and may not have
	Totals      Totals
}

// Name is the event's id, or else "@" and its position.
func (e *Event) Name() string { return e.Ref().Name() }

// Call is a call that a plan intends.
type Call struct {
	Tool       string
	Args       Object
	Labels     []string
	TargetArgs []string
	Forbidden  bool
}

// Totals are the session's, up to and including an event.
type Totals struct {
	Started int64 // Unix nanoseconds
	Calls   int64
	Plans   int64
	Tokens  int64
	Cost    float64

	Active     int64 // nanoseconds of work
	LastActive int64 // Unix nanoseconds, or 0
	Pause      int64 // nanoseconds from the activity before to LastActive
}

// longestPause is the most that may lie between two events of one stretch of work.
const longestPause = int64(30 * time.Minute)

// AddActivity counts the time that led up to an event, unless the session was idle or waiting for its user.
func (t *Totals) AddActivity(kind Kind, now int64) {
	if kind&(State|Ack) != 0 { // an idle agent sends these too
		return
	}
	t.Pause = now - cmp.Or(t.LastActive, now)
	if t.Pause <= longestPause && kind&(Input|SessionStart) == 0 {
		t.Active += t.Pause
	}
	t.LastActive = now
}
