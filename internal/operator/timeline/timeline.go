// Package timeline puts a session's events together with what they led to.
package timeline

import (
	"cmp"
	"slices"
	"time"

	"github.com/cepd/cepd/internal/core/outcome"
	"github.com/cepd/cepd/internal/inspect/view"
	"github.com/cepd/cepd/schemas"
)

// Query asks for a session's last Limit events before a position.
type Query struct {
	Agent, Session string
	Limit          int
	Before         uint64
	Text           string // if set, only the events that hold it, in any letter case
	Whole          bool   // no text is cut
}

func (q Query) show(e view.Event) *view.Event {
	if !q.Whole {
		return e.Brief()
	}
	e.Mask()
	return &e
}

// Release is an operator's, of the session or of its whole agent.
type Release struct {
	WholeAgent bool   `json:"whole_agent"`
	Operator   string `json:"operator,omitempty"`
	Reason     string `json:"reason,omitempty"`
}

// Timeline is a part of a session, oldest first.
type Timeline struct {
	Source  string   `json:"source"`
	Notice  string   `json:"notice,omitempty"`
	More    bool     `json:"more"`
	Entries []*Entry `json:"entries"`
}

// Entry is an event, or an operator's order.
type Entry struct {
	Time        time.Time         `json:"time"`
	Position    uint64            `json:"position"`
	Event       *view.Event       `json:"event,omitempty"`
	Release     *Release          `json:"release,omitempty"`
	Status      string            `json:"status,omitempty"`
	Cause       string            `json:"cause,omitempty"`
	Verdict     schemas.Action    `json:"verdict,omitempty"`
	Outcomes    []schemas.Outcome `json:"outcomes"`
	EvidenceFor []string          `json:"evidence_for"`
}

// keepLast keeps the last entries, and returns the position from which outcomes belong with them.
func (t *Timeline) keepLast(limit int) (from uint64) {
	if t.More = len(t.Entries) > limit; !t.More {
		return 0
	}
	t.Entries = t.Entries[len(t.Entries)-limit:]
	return t.Entries[0].Position
}

// join takes outcomes in the order in which they were given. Those behind the page can still cite it.
func (t *Timeline) join(outcomes []schemas.Outcome, releases []*Entry, from uint64, q Query) {
	for _, release := range releases {
		if release.Position >= from && release.Position < q.Before && q.Text == "" {
			t.Entries = append(t.Entries, release)
		}
	}
	at := map[uint64]*Entry{}
	for _, entry := range t.Entries {
		at[entry.Position] = entry
	}
	for _, o := range outcomes {
		for _, position := range o.EvidencePositions {
			if cited := at[position]; cited != nil && o.Type == schemas.TypeMatch && !slices.Contains(cited.EvidenceFor, o.Pattern) {
				cited.EvidenceFor = append(cited.EvidenceFor, o.Pattern)
			}
		}
		if o.Position < from || o.Position >= q.Before || q.Text != "" && at[o.Position] == nil {
			continue
		}
		if at[o.Position] == nil {
			at[o.Position] = &Entry{Time: o.Time, Position: o.Position}
			t.Entries = append(t.Entries, at[o.Position])
		}
		entry := at[o.Position]
		if entry.Outcomes = append(entry.Outcomes, outcome.Masked(o)); o.Type == schemas.TypeVerdict {
			entry.Verdict = o.Action
		}
	}
	slices.SortFunc(t.Entries, func(a, b *Entry) int { return cmp.Compare(a.Position, b.Position) })
}
