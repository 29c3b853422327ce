// Package explain says why a pattern did or did not match in a recorded session.
package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/author/replay"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/codec"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/inspect/secret"
	"github.com/cepd/cepd/internal/text/table"
	"github.com/cepd/cepd/schemas"
	"github.com/cepd/cepd/window"
)

// Explainer follows a replay: Trace is the engine's option, and Finish comes after each record.
type Explainer struct {
	Pattern        string
	Agent, Session string // either may be left empty
	// Rules returns what is in force.
	Rules func() *rule.Set

	Events  int // of the session
	Matches int

	text           strings.Builder
	started, ended int64
	records        []core.Record // the session's
	seen           []seenEvent   // that the pattern remembers, of any session
	pending        []seenEvent   // of the record at hand, with what is to be said of each

	frame   *expr.Frame
	pattern *rule.Pattern
}

// seenEvent is an event with what it was to the pattern.
type seenEvent struct {
	packed string
	name   string
	time   int64
	key    string
	fits   []bool // by step; for the other shapes, whether when held
	real   bool
	own    bool // of the session
	title  string
	notes  []string
}

// owns settles on the first session that fits what was asked for.
func (x *Explainer) owns(agent, session string) bool {
	if session == "" || cmp.Or(x.Session, session) != session || cmp.Or(x.Agent, agent) != agent {
		return false
	}
	x.Agent, x.Session = agent, session
	return true
}

// Trace explains one judgement.
func (x *Explainer) Trace(frame *expr.Frame, j *window.Judgement) {
	rules := x.Rules()
	at := slices.IndexFunc(rules.Patterns, func(p *rule.Pattern) bool { return p.ID == x.Pattern })
	if at < 0 {
		return
	}
	if x.pattern != nil && x.pattern.StateID != rules.Patterns[at].StateID {
		x.seen = nil // an exported log changed the pattern, and the engine forgot too
	}
	x.frame, x.pattern = frame, rules.Patterns[at]
	e := j.View.Event
	finding, concerned := j.Finding(x.pattern)
	own := x.owns(e.Agent, e.Session)
	if !own && (!concerned || x.pattern.By.InSession()) || e.Kind == event.Match && expr.KindsOf(x.pattern.Triggers)&event.Match == 0 {
		return
	}
	var w codec.Writer
	e.Pack(&w, event.Use{Fields: event.AllFields})
	s := seenEvent{packed: string(w.Bytes), name: e.Name(), time: e.Time, key: finding.Key, real: e.Kind != event.Match, own: own}
	if x.pattern.By == rule.BySession {
		s.key = e.Agent
	}
	s.title = strings.TrimSpace(fmt.Sprintf("%s %s", e.Kind, e.Tool))
	if !s.real {
		s.title = "fed-back match of " + e.Attrs.Get("pattern").Text()
	}
	frame.Event = j.View
	x.examine(&s, j, finding, concerned)
	frame.Event = j.View
	if !concerned {
		s.fits = nil
	}
	x.pending = append(x.pending, s)
}

func (s *seenEvent) notef(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

// whyNot returns the first clause that is false, with its values; nothing if all hold.
func (x *Explainer) whyNot(clauses expr.Clauses) string {
	var failure string
	for _, clause := range clauses {
		switch holds, err := clause.Holds(x.frame); {
		case err != nil:
			failure = cmp.Or(failure, "it cannot be evaluated: "+err.Error())
		case !holds:
			why := clause.String() + " is false"
			if readings := clause.Readings(x.frame); len(readings) > 0 {
				why += " (" + strings.Join(readings, ", ") + ")"
			}
			return why
		}
	}
	return failure
}

func (x *Explainer) whyNotCondition(c *expr.Condition, clauses expr.Clauses) string {
	if x.frame.Event.Event.Kind == event.Match && !c.SeesMatches {
		return "it does not ask for matches"
	}
	return x.whyNot(clauses)
}

// Finish writes what the record's judgements and outcomes came to.
func (x *Explainer) Finish(entry replay.Entry, effects *core.Effects) error {
	e := effects.Event
	isOwn := e != nil && x.owns(e.Agent, e.Session)
	if isOwn {
		if x.Events++; x.Events == 1 {
			x.started = e.Time
		}
	}
	if entry.Time = effects.Clock; isOwn && !entry.Control && effects.Status != core.Invalid {
		x.records = append(x.records, entry.Record)
	}
	x.ended = effects.Clock
	said := false
	for i, s := range x.pending {
		isThis := e != nil && s.real && event.PackedRef(s.packed).Position == e.Position
		superseded := isThis && i+1 < len(x.pending) && x.pending[i+1].real && x.pending[i+1].name == s.name
		switch {
		case superseded:
			s.notef("it was modified, and judged again")
		case isThis && effects.Status == core.Refused:
			s.notef("the check was answered %s, so no pattern remembers it", effects.Verdict)
		case s.fits != nil:
			x.seen = append(x.seen, s)
		}
		if s.own {
			x.print(s.time, s.name+"  "+s.title, s.notes...)
			said = said || isThis
		}
	}
	if x.pending = x.pending[:0]; isOwn && !said {
		x.print(e.Time, e.Name(), "not judged: "+whyNotJudged(effects))
	}
	for _, o := range effects.Outcomes {
		if o.Type == schemas.TypeMatch && o.Pattern == x.Pattern && x.owns(o.Agent, o.Session) {
			x.Matches++
			notes := []string{"reason: " + o.Reason, "evidence: " + strings.Join(o.Evidence, ", ")}
			if o.Passage != nil {
				notes = append(notes, fmt.Sprintf("passage, in %s: %s", o.Passage.Place(), o.Passage.Text))
			}
			if x.pattern != nil && x.pattern.Consume && o.Error == "" && effects.Status != core.Refused {
				x.useUp(o.Evidence)
				notes = append(notes, "these events are used up")
			}
			x.print(o.Time.UnixNano(), "=> "+describeMatch(o), notes...)
		}
	}
	return nil
}

// useUp leaves the events of a match only the power to forbid.
func (x *Explainer) useUp(evidence []string) {
	steps := x.pattern.Steps()
	for _, old := range x.seen {
		for i := range old.fits {
			forbids := i < len(steps) && steps[i].Not
			old.fits[i] = old.fits[i] && (forbids || !slices.Contains(evidence, old.name))
		}
	}
}

func whyNotJudged(effects *core.Effects) string {
	switch {
	case effects.Status == core.Invalid:
		return "it is invalid: " + effects.Cause
	case effects.Status == core.Retry:
		return "it is a retry"
	case effects.Verdict == schemas.Terminate:
		return "the session is quarantined"
	}
	return "the pattern was not loaded then"
}

func describeMatch(o schemas.Outcome) string {
	text := fmt.Sprintf("MATCH at %s: %s", o.EventID, o.Action)
	switch {
	case o.Error != "":
		return text + ", as an error"
	case o.Mode == schemas.Shadow:
		return text + ", in shadow"
	case o.Suppressed:
		return text + ", its command withheld by the cooldown"
	}
	return text
}

func (x *Explainer) print(at int64, title string, notes ...string) {
	fmt.Fprintf(&x.text, "%9s  %s\n", "+"+span(at-x.started), table.Safe(title))
	for _, note := range notes {
		fmt.Fprintf(&x.text, "%13s%s\n", "", table.Safe(secret.Mask(note)))
	}
}

func span(nanos int64) string { return time.Duration(nanos).Round(time.Millisecond).String() }

// String returns the explanation so far.
func (x *Explainer) String() string { return x.text.String() }
