package core

import (
	"cmp"
	"errors"
	"slices"

	"github.com/cepd/cepd/correct"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/schemas"
	"github.com/cepd/cepd/window"
)

// Semantics is the version of this code's judging. A release raises it if the same
// records, under the same configuration, can lead to other effects than in the last.
const Semantics = 2

// JudgedBy returns the semantics of the release that recorded the configuration.
func (c Config) JudgedBy() int { return cmp.Or(c.Semantics, 1) }

// Precedent is what went out when other semantics judged a record. The engine
// still runs the patterns, so that they remember the event, but it takes the
// matches and the verdict from here. Its state thus agrees with what agents were told.
type Precedent struct {
	Outcomes    []schemas.Outcome
	Quarantines []Quarantine
	Cause       string // why the event was invalid, if it was
	// Partial says that more may have gone out, or that the record was never
	// judged. The engine then adds its own matches, and the stronger verdict holds.
	Partial bool
}

// isWhole reports whether nothing went out besides what it holds.
func (p *Precedent) isWhole() bool { return p != nil && !p.Partial }

// outcome returns the one with that id, or nil.
func (p *Precedent) outcome(id string) *schemas.Outcome {
	if i := slices.IndexFunc(p.Outcomes, func(o schemas.Outcome) bool { return o.ID == id }); i >= 0 {
		return &p.Outcomes[i]
	}
	return nil
}

// verdictOn returns the first verdict that a check got, or nil.
func (p *Precedent) verdictOn(check *event.Event) *schemas.Outcome {
	if p == nil {
		return nil
	}
	return p.outcome(newOutcome(schemas.TypeVerdict, check, "", "", "").ID)
}

// answerTo returns the second verdict that an ask got, or nil.
func (p *Precedent) answerTo(waiting *ask) *schemas.Outcome {
	if p == nil {
		return nil
	}
	return p.outcome(hashID(0, decodeOutcome(waiting.verdict).ID, secondVerdict))
}

// refusal says why an event is set aside, if it is. Unless the precedent knows, only a check is, for lack of room.
func (p *Precedent) refusal(incoming *event.Event, full error) error {
	switch known := p.isWhole(); {
	case known && p.Cause != "":
		return errors.New(p.Cause)
	case !known && incoming.Check:
		return full
	}
	return nil
}

// uphold makes a verdict refuse as the announced matches do. Only under a partial precedent can it be weaker.
func uphold(verdict *schemas.Outcome, announced []schemas.Outcome) {
	for _, match := range announced {
		if match.Mode != schemas.Enforce || !match.Action.AtLeast(schemas.Ask) || verdict.Action.AtLeast(match.Action) {
			continue
		}
		// A stored match is masked, so its replacements are of no use.
		match.Tool, match.Args, match.Text = "", nil, nil
		if match.Action == schemas.Ask {
			match.Tool, match.Args, match.Text = verdict.Tool, verdict.Args, verdict.Text
		}
		match.Type, match.ID, match.Mode, match.Suppressed = verdict.Type, verdict.ID, "", false
		*verdict = match
	}
}

// restate announces the precedent's matches for a judgement, and returns those of the new ones that may follow.
func (g *judge) restate(j *window.Judgement, matches []correct.Match, answered bool) []correct.Match {
	subject := j.View.Event
	for _, match := range g.precedent.Outcomes {
		if match.Position != subject.Position || match.ID != newOutcome(schemas.TypeMatch, subject, "", match.Pattern, j.Cause).ID {
			continue
		}
		if j.OfTimer() && match.Pattern != j.Hits[0].Pattern.ID { // that pattern's own timer will restate it
			continue
		}
		g.out.add(match)
		matches = slices.DeleteFunc(slices.Clone(matches), func(m correct.Match) bool { return m.Pattern.ID == match.Pattern })
		if correct.Commands(&match, answered) && !match.Suppressed {
			g.startCooldown(j, match.Pattern)
		}
	}
	if g.precedent.Partial {
		return matches
	}
	return nil
}

func (g *judge) startCooldown(j *window.Judgement, pattern string) {
	patterns := g.policy.rules.Patterns
	i := slices.IndexFunc(patterns, func(p *rule.Pattern) bool { return p.ID == pattern })
	if i < 0 || patterns[i].Cooldown == 0 {
		return
	}
	p := patterns[i]
	correct.Withholds(g.roster.space, g.matcher.Key(j, p, g.matcher.KeyValue(j, p), true), p, g.clock.now)
}

// decideAsBefore gives a check the verdict that it got, with the same replacements.
func (d *decider) decideAsBefore(s *session, id uint64, j *window.Judgement, verdict schemas.Outcome) {
	change := correct.Change{Tool: verdict.Tool, Args: event.Object(verdict.Args), Text: verdict.Text}
	if final := d.policy.corrector.Apply(change, j.View); final != j.View {
		j = d.judge.match(secondJudgement, s, d.infer(final), "")
		d.judge.resolve(j, true) // for what it passes over and uses up
	}
	d.conclude(s, id, j, d.judge.announce(j, nil, true), verdict)
}

// abide adds what the record's judgement has not led to again: a timer that these
// semantics never started, say, or an event that they cannot read.
func (l *localLane) abide(p *Precedent) {
	repeated := map[string]bool{}
	for _, outcome := range l.out.effects.Outcomes {
		repeated[outcome.ID] = true
	}
	for _, outcome := range p.Outcomes {
		if !repeated[outcome.ID] && outcome.Type != schemas.TypeVerdict {
			l.out.add(outcome)
		}
	}
	for _, change := range p.Quarantines {
		if change.Released {
			_ = l.enforcer.release(change.Agent, change.Session) // an error means that it is free already
		} else {
			l.enforcer.quarantine(change.Agent, change.Session, p.reasonFor(change, l.clock.now))
		}
	}
}

func (p *Precedent) reasonFor(change Quarantine, now int64) correct.Quarantine {
	for _, o := range p.Outcomes {
		ends := o.Action == schemas.Terminate && o.Mode != schemas.Shadow
		if ends && o.Agent == change.Agent && (o.Session == change.Session || change.Session == "") {
			return correct.Quarantine{Since: now, Pattern: o.Pattern, Severity: o.Severity, Reason: o.Reason, Operator: o.Operator}
		}
	}
	return correct.Quarantine{Since: now, Pattern: operatorPattern, Severity: schemas.Critical, Reason: "The reason was not kept."}
}
