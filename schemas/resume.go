package schemas

// CursorHeader is the NATS header that gives a delivered outcome's cursor, a
// decimal number for Resume.After.
const CursorHeader = "Nats-Sequence"

// ResumeSubject is where an agent publishes a Resume.
func ResumeSubject(agent, session string) string { return sessionSubject("resume", agent, session) }

// MissedSubject is where the answer to a Resume arrives.
func MissedSubject(agent, session string) string { return sessionSubject("missed", agent, session) }

// Resume asks for the commands that a session was sent while its agent was away.
type Resume struct {
	ID       string `json:"id,omitempty"`       // any text up to MaxNameBytes; the answer repeats it
	After    uint64 `json:"after,omitempty"`    // a cursor; 0 asks for all that is kept
	Verdicts bool   `json:"verdicts,omitempty"` // also send the verdicts that ended an ask

	// Handled, sent without an ID, names a command that need not come again. It
	// gets no answer. A terminate always comes again.
	Handled string `json:"handled,omitempty"`
}

// Missed is one page of the answer to a Resume.
type Missed struct {
	ID       string    `json:"id"`
	Outcomes []Outcome `json:"outcomes"` // oldest first
	Cursor   uint64    `json:"cursor"`
	More     bool      `json:"more,omitempty"` // ask again, after Cursor
	Error    string    `json:"error,omitempty"`
}
