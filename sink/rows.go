package sink

import (
	"time"

	"github.com/cepd/cepd/schemas"
)

// Batch is what one Insert writes. Rows may repeat, in it or across batches.
type Batch struct {
	Events      []Event
	Outcomes    []Outcome
	Quarantines []Quarantine
	Ledger      []LedgerEntry
}

// Len counts the batch's rows.
func (b *Batch) Len() int {
	return len(b.Events) + len(b.Outcomes) + len(b.Quarantines) + len(b.Ledger)
}

// Event is one record of the log, as it was judged. Log and Position identify it.
type Event struct {
	Log      string // the log's identity: a log made anew counts its positions from 1 again
	Position uint64
	Time     time.Time // the log's clock

	// Status is "accepted" or "refused" for a row of the view events, "invalid"
	// for refused_input, "retry" for retries and "approved" for approved_events.
	Status  string
	Cause   string         // why it is invalid
	Verdict schemas.Action // of a check

	Agent       string
	Session     string
	ID          string // "@" and the position if the agent gave none
	Kind        string
	Check       bool
	ClaimedTime time.Time // zero if the agent gave none

	// These are final: after inheritance, the catalogue and modifications.
	// Args, Calls, User and Attrs are JSON text, or empty.
	Tool    string
	CallID  string
	Args    string
	Calls   string
	Text    string
	Error   string
	Size    int64
	Labels  []string
	Targets []string
	Role    string
	User    string
	Env     string
	Root    string
	Tokens  int64
	Cost    float64
	Attrs   string

	// What cepd made of a call: the labels that it inferred, and what the call touches.
	Inferred, Hosts, Paths, Recipients []string

	// Raw is the record as the agent sent it, unknown fields included.
	// Exports and backtests judge it again.
	Raw string
}

// Outcome is a verdict, a match or a command. Log, Position and ID identify it.
type Outcome struct {
	Log string
	schemas.Outcome
}

// Quarantine says that a session entered or left quarantine. It is what keeps
// the session's rows longer. An empty Session means the whole agent.
type Quarantine struct {
	Log      string
	Position uint64
	Time     time.Time
	Agent    string
	Session  string
	Released bool
}

// LedgerEntry is one change by an operator. Log, Number and Hash identify it,
// so a forged entry shows beside the true one and never replaces it.
type LedgerEntry struct {
	Log          string
	Number       uint64
	Time         time.Time
	Who          string
	Action       string
	Subject      string
	Why          string
	Detail       string // JSON text
	PreviousHash string
	Hash         string
}

// PatternVersion is the text behind a pattern's hash, as one source had it.
type PatternVersion struct {
	Pattern, Hash string
	Source, File  string
	Time          time.Time // when it was in force
	YAML          string    // its own document
	Context       string    // the overrides, macros, lists and values that the hash covers too
}
