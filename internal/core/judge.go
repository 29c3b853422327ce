package core

import (
	"github.com/cepd/cepd/correct"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/schemas"
	"github.com/cepd/cepd/window"
)

// judge runs the patterns on one event at a time, and turns their hits into matches.
type judge struct {
	*common
	matcher *window.Matcher
	trace   func(*expr.Frame, *window.Judgement)

	judgements [3]window.Judgement // see the constants below
	matches    []correct.Match
}

// An event is judged, its modified form is judged again, and meanwhile others are handled aside.
const (
	firstJudgement = iota
	secondJudgement
	asideJudgement
)

// match runs the patterns on an event, in the judgement that slot names.
func (g *judge) match(slot int, s *session, view *expr.View, cause string) *window.Judgement {
	j := &g.judgements[slot]
	j.View, j.Order, j.Cause = view, g.clock.nextOrder(), cause
	if s != nil {
		j.Session, j.Account = &s.Key, s.Account
	} else {
		j.Session, j.Account = nil, g.roster.agent(view.Event.Agent).Account
	}
	g.matcher.Judge(j)
	if g.trace != nil {
		g.trace(g.policy.frame, j)
	}
	return j
}

// resolve returns a judgement's matches, whose errors are thereby reported.
func (g *judge) resolve(j *window.Judgement, answerable bool) []correct.Match {
	j.PassOver()
	if len(j.Hits) == 0 {
		return nil
	}
	// The first judgement's matches are the commonest, and are done with before it is judged again.
	if j == &g.judgements[firstJudgement] {
		g.matches = g.appendMatches(g.matches[:0], j, answerable)
		return g.matches
	}
	return g.appendMatches(nil, j, answerable)
}

// appendMatches also tells the judgement which of its hits no exception has lifted.
func (g *judge) appendMatches(matches []correct.Match, j *window.Judgement, answerable bool) []correct.Match {
	for i := range j.Hits {
		g.matcher.Profile.Charge(j.View.Event, j.Hits[i].Pattern.ID, func() {
			matches = g.policy.corrector.Resolve(matches, j.Hits[i:i+1], j.View, answerable)
		})
	}
	for i := range matches {
		if matches[i].Err == nil {
			j.Confirm(matches[i].Pattern)
		}
	}
	return matches
}

// announce adds the matches to the effects, and returns that part of them.
func (g *judge) announce(j *window.Judgement, matches []correct.Match, answered bool) []schemas.Outcome {
	from := len(g.out.effects.Outcomes)
	if g.precedent != nil {
		matches = g.restate(j, matches, answered)
	}
	for i := range matches {
		m := &matches[i]
		match := newOutcome(schemas.TypeMatch, j.View.Event, m.Action, m.Pattern.ID, j.Cause)
		describe(&match, m, m.Change)
		match.Mode = schemas.Shadow
		if m.Enforced {
			match.Mode = schemas.Enforce
		}
		if m.Pattern.Cooldown > 0 && correct.Commands(&match, answered) {
			match.Suppressed = correct.Withholds(g.roster.space, g.matcher.Key(j, m.Pattern, m.Key, true), m.Pattern, g.clock.now)
		}
		if m.Err != nil {
			g.out.countLimit(m.Err)
		}
		g.out.add(match)
	}
	return g.out.effects.Outcomes[from:]
}

// remember has the patterns store an event that happened.
func (g *judge) remember(j *window.Judgement) {
	if overflowed := g.matcher.Remember(j); overflowed != nil {
		g.out.reportLimit(j.View.Event, errEventsPerKey(overflowed.ID))
	}
}

// fireTimer ends the timer that is due first. The caller gives the judgement its session and account.
func (g *judge) fireTimer() *window.Judgement {
	j := &g.judgements[firstJudgement]
	g.matcher.Fire(j)
	j.Cause += "timer"
	return j
}

// resolveTimer returns the matches of a timer that has fired.
func (g *judge) resolveTimer(j *window.Judgement) []correct.Match {
	return g.appendMatches(nil, j, false)
}
