package backtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/inspect/secret"
	"github.com/cepd/cepd/internal/inspect/view"
	"github.com/cepd/cepd/schemas"
)

// Report is what a candidate would have done differently.
type Report struct {
	From     time.Time `json:"since"`
	To       time.Time `json:"until"`
	Events   int       `json:"events"`
	Checks   int       `json:"checks"`
	Sessions int       `json:"sessions"`

	Stricter         int `json:"stricter"`
	Looser           int `json:"looser"`
	Altered          int `json:"altered"` // the same action, with another modification or flow
	SessionsAffected int `json:"sessions_affected"`

	Differences []*Difference `json:"differences"`
	Patterns    []Count       `json:"patterns"`
	Masking     Masking       `json:"masking"`
	Notes       []string      `json:"notes"`
}

// Change is one way in which the two sets differ.
type Change struct {
	Pattern      string         `json:"pattern"` // behind the stronger answer
	Before       schemas.Action `json:"before"`
	After        schemas.Action `json:"after"`
	InQuarantine bool           `json:"in_quarantine"` // only because one set had ended the session
}

// Difference is the events with one Change.
type Difference struct {
	Change
	Count    int       `json:"count"`
	Sessions int       `json:"sessions"`
	Masked   int       `json:"masked"` // in a session that by then had a masked secret
	Examples []Example `json:"examples"`

	sessions map[sessionKey]bool
}

// Example is an event that was answered differently. Of a timer's, only the id is known.
type Example struct {
	Agent   string      `json:"agent"`
	Session string      `json:"session"`
	Event   *view.Event `json:"event"`
	Reason  string      `json:"reason"`
	Masked  bool        `json:"masked"`
}

// Count is a pattern's matches under each set.
type Count struct {
	ID     string `json:"id"`
	Before int    `json:"before"`
	After  int    `json:"after"`
	Errors int    `json:"errors"` // among After
}

// Masking says where the archive is not what the patterns would have seen.
type Masking struct {
	Events   int      `json:"events"`
	Sessions int      `json:"sessions"`
	Patterns []string `json:"patterns"` // those that changed, and read what was masked
}

func (r *run) compare(before, after schemas.Outcome, judged *event.Event) {
	stronger := after
	switch {
	case sameAnswer(before, after):
		return
	case before.Action == after.Action:
		r.Altered++
	case after.Action.AtLeast(before.Action):
		r.Stricter++
	default:
		r.Looser++
		stronger = before
	}
	session := sessionKey{stronger.Agent, stronger.Session}
	inQuarantine := stronger.Type == schemas.TypeVerdict && r.before.quarantined[session] != r.after.quarantined[session]
	change := Change{stronger.Pattern, before.Action, after.Action, inQuarantine}
	d := r.differences[change]
	if d == nil {
		d = &Difference{Change: change, sessions: map[sessionKey]bool{}}
		r.differences[change] = d
	}
	if d.Count++; r.masked[session] {
		d.Masked++
	}
	// Examples from different sessions say more than one session's run.
	if !d.sessions[session] && len(d.Examples) < r.Examples {
		shown := view.Event{ID: stronger.EventID, Position: stronger.Position, Time: stronger.Time}
		if judged != nil && judged.Position == stronger.Position {
			shown = view.Of(judged)
			shown.Position -= r.shift
		}
		d.Examples = append(d.Examples, Example{session.agent, session.session, shown.Brief(), secret.Mask(stronger.Reason), r.masked[session]})
	}
	d.sessions[session], r.affected[session] = true, true
	d.Sessions = len(d.sessions)
}

func (r *run) report(baseline, candidate *rule.Set) Report {
	r.From, r.To, r.Sessions, r.SessionsAffected = r.Since.UTC(), r.Until.UTC(), len(r.masked), len(r.affected)
	r.Differences = slices.SortedFunc(maps.Values(r.differences), func(a, b *Difference) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(fmt.Sprint(a.Change), fmt.Sprint(b.Change)))
	})
	matched := slices.AppendSeq(slices.Collect(maps.Keys(r.before.matches)), maps.Keys(r.after.matches))
	for _, id := range slices.Compact(slices.Sorted(slices.Values(matched))) {
		if before, after := r.before.matches[id], r.after.matches[id]; before != after || r.before.errors[id] != r.after.errors[id] {
			r.Patterns = append(r.Patterns, Count{id, before, after, r.after.errors[id]})
		}
	}
	for _, masked := range r.masked {
		if masked {
			r.Masking.Sessions++
		}
	}
	r.explain(changed(baseline, candidate), changed(candidate, baseline))
	return r.Report
}

// changed returns the patterns of a set that run otherwise, or not at all, in another.
func changed(other, set *rule.Set) []*rule.Pattern {
	return slices.DeleteFunc(slices.Clone(set.Patterns), func(p *rule.Pattern) bool {
		return p.Mode == schemas.Disabled || slices.ContainsFunc(other.Patterns, func(o *rule.Pattern) bool {
			return o.ID == p.ID && o.Hash == p.Hash && o.Mode == p.Mode && o.Canary == p.Canary
		})
	})
}

const maskable = event.FieldArgs | event.FieldText | event.FieldError | event.FieldCalls | event.FieldAttrs

func (r *run) explain(gained, lost []*rule.Pattern) {
	note := func(format string, args ...any) { r.Notes = append(r.Notes, fmt.Sprintf(format, args...)) }
	if r.Events == 0 {
		note("The archive holds no events from this period.")
		return
	}
	var longest time.Duration
	for _, p := range slices.Concat(gained, lost) {
		longest = max(longest, p.Within)
		if r.Masking.Events > 0 && (p.Reads.Fields&maskable != 0 || len(p.Reads.ArgKeys) > 0 || p.ReadsFlow) && !slices.Contains(r.Masking.Patterns, p.ID) {
			r.Masking.Patterns = append(r.Masking.Patterns, p.ID)
		}
	}
	if r.Masking.Events > 0 {
		note("Secrets are masked in %d of the events, in %d of the sessions. There a pattern can miss what it would have seen, "+
			"or take two secrets for the same.", r.Masking.Events, r.Masking.Sessions)
	}
	for _, p := range gained {
		if p.Mode == schemas.Shadow {
			note("%s is in shadow in the candidate, so it changes no answer: see its matches.", p.ID)
		}
	}
	if longest == rule.WithinSession {
		note("Both sets start with empty windows, so sessions that began before the period may lack matches.")
	} else if longest > 0 {
		note("Both sets start with empty windows, so the period's first %s may lack matches.", longest)
	}
	if len(r.Differences) > 0 {
		note("Both sets judge what agents did at the time. Given other answers, they might have gone on differently.")
	}
}
