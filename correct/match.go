// Package correct turns what patterns found into what agents are told: actions,
// reasons, precedence, modifications, cooldowns and quarantine. It is pure, and
// only cepd's own engine can drive it.
package correct

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/schemas"
)

// Match is a hit with what it leads to.
type Match struct {
	rule.Hit
	Action   schemas.Action
	Reason   string
	Passage  *schemas.Passage
	Enforced bool
	Change   Change
}

// Corrector decides matches under one set of patterns.
type Corrector struct {
	Frame    *expr.Frame
	Labeller *rule.Labeller
	Observe  bool // nothing is enforced
	// ReviewsReports says that the reviewer sees calls that are no checks too.
	ReviewsReports bool
}

// Resolve appends the matches for an event's hits, in the same order. If the event
// is answerable its modifications are left to Modify, since they build on each other.
func (c *Corrector) Resolve(matches []Match, hits []rule.Hit, view *expr.View, answerable bool) []Match {
	reviewable := view.Event.Kind == event.ToolCall && (answerable || c.ReviewsReports)
	for _, hit := range hits {
		if hit.Pattern.Review == rule.ReviewRequired && !reviewable {
			continue
		}
		m := Match{Hit: hit, Action: hit.Pattern.Then.Action, Enforced: c.enforces(hit.Pattern, view.Event)}
		c.enter(&m, view)
		if c.exempt(&m) {
			continue
		}
		if m.Err == nil && m.Action == schemas.Modify && (!answerable || !m.Enforced) {
			m.Change, m.Err = c.change(&m)
		}
		if m.Err == nil {
			m.Reason, m.Passage = c.reason(hit.Pattern), c.passage(hit.Pattern)
		} else if !m.fail(m.Err, answerable) {
			continue
		}
		matches = append(matches, m)
	}
	return matches
}

func (c *Corrector) enter(m *Match, view *expr.View) {
	c.Frame.Event, c.Frame.Steps, c.Frame.Runs, c.Frame.Aggregates = view, m.Steps, m.Runs, m.Aggregates
	c.Frame.BeginPattern()
}

// enforces puts each session in or out of a canary for good; a wider canary keeps those that were in.
func (c *Corrector) enforces(p *rule.Pattern, e *event.Event) bool {
	if c.Observe || p.Mode != schemas.Enforce {
		return false
	}
	return p.Canary == 100 || int(xxh3.HashString(p.ID+"\x00"+e.Agent+"\x00"+e.Session)%100) < p.Canary
}

// exempt evaluates unless, whose own failure becomes the match's.
func (c *Corrector) exempt(m *Match) bool {
	failed := m.Err != nil
	for _, unless := range m.Pattern.Unless {
		if !unless.AppliesAt(c.Frame.Event.Event.Time) {
			continue
		}
		if failed && (len(unless.Steps) > 0 || unless.ReadsAggregates) {
			continue // there is no filling for it to read
		}
		holds, err := unless.Clauses.Hold(c.Frame)
		if holds {
			return true
		}
		if m.Err == nil {
			m.Err = err
		}
	}
	return false
}

// fail makes the match report an error, and says whether the pattern wants that.
func (m *Match) fail(err error, answerable bool) (reported bool) {
	m.Err, m.Action, m.Change = err, schemas.Log, Change{}
	m.Reason = "The pattern " + m.Pattern.ID + " could not judge this: " + err.Error()
	if answerable && m.Pattern.Then.Action.AtLeast(schemas.Modify) {
		m.Action = schemas.Deny
	}
	return !m.Pattern.SkipErrors
}

const maxReasonBytes = 2000

func (c *Corrector) reason(p *rule.Pattern) string {
	if len(p.Then.Reason) == 0 {
		return cmp.Or(p.Title, p.ID)
	}
	var reason string
	for _, part := range p.Then.Reason {
		reason += part.Text
		if len(reason) > maxReasonBytes {
			break
		} else if part.Value == nil {
			continue
		}
		text, err := part.Value.Text(c.Frame)
		if err != nil {
			text = "(unknown)"
		}
		reason += text[:min(len(text), maxReasonBytes+1)]
	}
	if len(reason) > maxReasonBytes {
		return strings.ToValidUTF8(reason[:maxReasonBytes], "") + "…"
	}
	return reason
}

// passage returns what the pattern cites, or nil. Like a reason, it cannot make a match fail.
func (c *Corrector) passage(p *rule.Pattern) *schemas.Passage {
	if p.Then.Cites == nil {
		return nil
	}
	value, err := p.Then.Cites.Eval(c.Frame)
	if err != nil {
		return nil
	}
	if cited, ok := value.Value().(interface{ Citation() *schemas.Passage }); ok {
		return cited.Citation()
	}
	return nil
}

// Strongest returns the enforced match that decides a verdict, or nil if none is above log.
func Strongest(matches []Match) *Match {
	var strongest *Match
	for i := range matches {
		m := &matches[i]
		if m.Enforced && m.Action.AtLeast(schemas.Warn) && (strongest == nil || !strongest.Action.AtLeast(m.Action)) {
			strongest = m
		}
	}
	return strongest
}

// Merge joins two judgements of one event: each pattern once, with its stronger match, by precedence.
func Merge(first, second []Match) []Match {
	for _, m := range second {
		i := slices.IndexFunc(first, func(other Match) bool { return other.Pattern == m.Pattern })
		if i < 0 {
			first = append(first, m)
		} else if !first[i].Action.AtLeast(m.Action) {
			first[i] = m
		}
	}
	slices.SortFunc(first, func(a, b Match) int { return a.Pattern.Compare(b.Pattern) })
	return first
}
