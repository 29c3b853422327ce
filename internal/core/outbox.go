package core

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/schemas"
)

// outbox collects the effects of the record at hand.
type outbox struct {
	clock   *clock
	roster  *roster
	effects Effects
}

// add returns the outcome in its place, which holds until the next is added.
func (o *outbox) add(outcome schemas.Outcome) *schemas.Outcome {
	outcome.User = o.roster.userOf(outcome.Agent, outcome.Session)
	o.effects.Outcomes = append(o.effects.Outcomes, outcome)
	return &o.effects.Outcomes[len(o.effects.Outcomes)-1]
}

// answer gives the verdict on the record's own event.
func (o *outbox) answer(verdict schemas.Outcome) *schemas.Outcome {
	o.effects.Verdict = verdict.Action
	return o.add(verdict)
}

// reportError adds a match of the engine's own, which is not fed back.
func (o *outbox) reportError(subject *event.Event, pattern, occasion string, err error) *schemas.Outcome {
	match := newOutcome(schemas.TypeMatch, subject, schemas.Log, pattern, occasion)
	match.Severity, match.Mode, match.Reason, match.Error = schemas.High, schemas.Enforce, err.Error(), err.Error()
	match.Evidence, match.EvidencePositions = []string{match.EventID}, []uint64{match.Position}
	return o.add(match)
}

func (o *outbox) countLimit(err error) {
	if limit, ok := errors.AsType[*expr.LimitError](err); ok {
		o.effects.Limits = append(o.effects.Limits, limit.Limit)
	}
}

// reportLimit returns the match that it made, or nil if the agent has had one lately.
func (o *outbox) reportLimit(subject *event.Event, limit *expr.LimitError) *schemas.Outcome {
	o.countLimit(limit)
	a := o.roster.agent(subject.Agent)
	if last, reported := a.reported[limit.Message]; reported && o.clock.now < last+reportEvery {
		return nil
	}
	if a.reported == nil {
		a.reported = map[string]int64{}
	}
	a.reported[limit.Message] = o.clock.now
	return o.reportError(subject, limitPattern, limit.Message, limit)
}

// reject sets an event aside as invalid, and denies it if it is a check.
func (o *outbox) reject(invalid *event.Event, cause error) {
	o.effects.Status, o.effects.Cause, o.effects.Event = Invalid, cause.Error(), invalid
	if !invalid.Check {
		return
	}
	verdict := newOutcome(schemas.TypeVerdict, invalid, schemas.Deny, "", "")
	verdict.Error, verdict.Reason = o.effects.Cause, "cepd could not judge this: "+o.effects.Cause
	o.effects.Verdict = schemas.Deny
	if invalid.Agent != "" && invalid.Session != "" {
		o.answer(verdict)
	}
}

// reportPanic keeps what the record had led to, and adds an error match. A check that has no verdict yet is denied.
func (o *outbox) reportPanic(record *Record, incoming *event.Event, cause any) {
	failure := fmt.Errorf("internal error: %v", cause)
	subject := &event.Event{Position: record.Position, Time: o.clock.now}
	if !record.Control {
		incoming.Position, incoming.Time, incoming.Agent = record.Position, o.clock.now, cmp.Or(record.Agent, incoming.Agent)
		subject = incoming
	}
	o.reportError(subject, panicPattern, "", failure)
	o.effects.Cause = failure.Error()
	if !record.Control && o.effects.Verdict == "" {
		o.reject(subject, failure)
	}
}
