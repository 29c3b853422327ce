package core

import (
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/schemas"
)

// Record is one entry of the log.
type Record struct {
	Position uint64 // must grow from record to record; gaps are fine
	Time     int64  // the log's timestamp in Unix nanoseconds; may step back
	Control  bool   // Data is a Control in JSON. Set it only for what the daemon itself wrote.
	Agent    string // the agent of the subject it came on, unescaped; empty trusts the body
	Bucket   int    // the bucket it was stored in; checked if Agent is set and the Config has Buckets
	Data     []byte // must not change afterwards: the engine reads it in place

	Precedent *Precedent // set if other semantics have judged the record before
}

// Status says what became of an event.
type Status string

// The statuses. A control record leaves it empty, unless it approved an event.
const (
	Accepted Status = "accepted" // it happened, or may go ahead
	Refused  Status = "refused"  // a check answered ask or above
	Retry    Status = "retry"
	Invalid  Status = "invalid"
	Approved Status = "approved" // refused earlier, let through by this control record
)

// Effects are what one record led to. They are valid until the next Step, though
// a copy of an Outcome stays valid.
type Effects struct {
	Clock int64 // the running maximum of the records' times

	// Outcomes in the order to publish them. Those of timers come first.
	// Nothing in them is masked.
	Outcomes []schemas.Outcome

	Status Status
	// Event is the event as judged: labels, inherited fields and modifications
	// applied. For an invalid one it holds what could be read. Nil if Status is empty.
	Event   *event.Event
	Cause   string         // why the event or control record is invalid
	Verdict schemas.Action // of a check

	// Work is what the record cost, in bytes weighted by what was done with them. One takes a few nanoseconds
	// at most. The same records give the same counts.
	Work int64

	// Review, if set, is a call for the reviewer. It outlasts the next Step.
	Review *Case
	// Appends must be written to the log as control records, in order, at least once.
	Appends []Append
	// Limits names each limit that was reached, for a metric.
	Limits []string
	// Quarantines lists the sessions that entered or left quarantine.
	Quarantines []Quarantine
}

func (f *Effects) reset() {
	f.Outcomes, f.Appends, f.Limits, f.Quarantines = f.Outcomes[:0], f.Appends[:0], f.Limits[:0], f.Quarantines[:0]
	f.Status, f.Event, f.Cause, f.Verdict, f.Review = "", nil, "", "", nil
}

// Append is a control record that one lane passes to another.
type Append struct {
	Wide           bool // for the wide lane; otherwise for the bucket of Agent and Session or, without them, for every lane
	Agent, Session string
	Data           []byte
}

// Quarantine is a change of quarantine. An empty Session means the whole agent.
type Quarantine struct {
	Agent, Session string
	Released       bool
}
