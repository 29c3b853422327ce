package core

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/cepd/cepd/correct"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/state"
	"github.com/cepd/cepd/schemas"
)

const (
	maxOpenAsks = 256
	// secondVerdict is the occasion in the ids of what an ask's answer leads to.
	secondVerdict = "answer"
)

var errNoSuchAsk = errors.New("no such request waits for an answer")

// ask is a check that waits for a person.
type ask struct {
	state.Deadline
	order   uint64
	session *session
	event   string // packed, with its modifications
	verdict string // the first, as JSON
}

func (a *ask) bytes() int { return 96 + len(a.event) + len(a.verdict) }

func (e *Engine) openAsk(s *session, check *event.Event, verdict *schemas.Outcome) {
	if len(s.extras().asks) == maxOpenAsks {
		e.reportLimit(check, errOpenAsks)
		e.refuseAsk(s.extra.asks[0], "", errOpenAsks.Message)
	}
	waiting := &ask{Deadline: state.Deadline{At: state.Never}, order: e.order, event: e.pack(check, postponedUse)}
	if timeout := e.config.ApprovalTimeout; timeout > 0 {
		verdict.Expires, waiting.At = verdict.Time.Add(timeout), e.clock+int64(timeout)
		e.space.Hold(&s.Key, max(s.Hold, waiting.At))
	}
	waiting.verdict = encodeOutcome(verdict)
	e.addAsk(s, waiting)
}

func (e *Engine) addAsk(s *session, waiting *ask) {
	waiting.session, s.extras().asks = s, append(s.extras().asks, waiting)
	s.charge(waiting.bytes())
	e.asks.Schedule(waiting, waiting.order)
}

func (s *session) findAsk(fits func(event.Ref) bool) *ask {
	if s == nil || s.extra == nil {
		return nil
	}
	for _, waiting := range slices.Backward(s.extra.asks) {
		if fits(event.PackedRef(waiting.event)) {
			return waiting
		}
	}
	return nil
}

func (s *session) askAt(position uint64) *ask {
	return s.findAsk(func(ref event.Ref) bool { return ref.Position == position })
}

func (e *Engine) closeAsk(waiting *ask) {
	if waiting == nil {
		return
	}
	s := waiting.session
	e.space.Touch(&s.Key)
	s.extra.asks = slices.DeleteFunc(s.extra.asks, func(other *ask) bool { return other == waiting })
	s.charge(-waiting.bytes())
	e.asks.Remove(waiting)
}

// answerAsk closes an ask with a second verdict, which is the first as amend leaves it.
func (e *Engine) answerAsk(waiting *ask, amend func(*schemas.Outcome)) {
	e.closeAsk(waiting)
	verdict := decodeOutcome(waiting.verdict)
	id := hashID(0, verdict.ID, secondVerdict)
	amend(&verdict)
	verdict.ID, verdict.Time, verdict.Expires = id, time.Unix(0, e.clock).UTC(), time.Time{}
	if verdict.Action != schemas.Modify {
		verdict.Tool, verdict.Args, verdict.Text = "", nil, nil
	}
	waiting.session.replaceVerdict(idHash(&event.Event{ID: event.PackedRef(waiting.event).ID}), &verdict)
	e.effects.Outcomes = append(e.effects.Outcomes, verdict)
}

func (e *Engine) refuseAsk(waiting *ask, operator, reason string) {
	e.answerAsk(waiting, func(verdict *schemas.Outcome) {
		verdict.Action, verdict.Operator = schemas.Deny, operator
		verdict.Reason = cmp.Or(reason, "A person refused this.") + " It needed approval: " + verdict.Reason
	})
}

// approve judges the event again, since the session and the patterns may have moved on.
func (e *Engine) approve(waiting *ask, control Control) {
	s := waiting.session
	j := e.judge(firstJudgement, s, e.revive(s, waiting.event), "")
	matches := e.corrector.Settle(e.resolve(j, true), j.View)
	approved := j.View.Event
	if strongest := correct.Strongest(matches); strongest != nil && strongest.Action.AtLeast(schemas.Deny) {
		stronger := e.verdict(approved, strongest, correct.Change{}, "")
		stronger.Operator, j.Cause = control.Operator, secondVerdict
		announced := e.announce(j, slices.DeleteFunc(matches, func(m correct.Match) bool { return !m.Action.AtLeast(schemas.Deny) }), true)
		e.answerAsk(waiting, func(verdict *schemas.Outcome) { *verdict = stronger })
		e.followUp(s, approved, announced, true)
		return
	}
	e.answerAsk(waiting, func(verdict *schemas.Outcome) {
		if verdict.Action = schemas.Allow; verdict.Tool != "" || verdict.Args != nil || verdict.Text != nil {
			verdict.Action = schemas.Modify
		}
		verdict.Operator, verdict.Reason = control.Operator, cmp.Or(control.Reason, "A person approved this.")
		e.effects.Verdict = verdict.Action
	})
	e.effects.Status, e.effects.Event = Approved, approved
	if i := s.findCall(approved); hasCall(approved) && i >= 0 && s.extra.calls[i].state() == callRefused {
		s.extra.calls[i].setState(callOpen)
	}
	e.remember(s, j)
}

// Approval is a check that waits for a person.
type Approval struct {
	Verdict schemas.Outcome // the ask
	Event   *event.Event    // with its modifications; not masked
}

// Approvals returns the checks that wait, oldest first.
func (e *Engine) Approvals() []Approval {
	var approvals []Approval
	for _, waiting := range e.asks.Items() {
		approval := Approval{decodeOutcome(waiting.verdict), new(event.Event)}
		approval.Event.Unpack(waiting.event)
		approvals = append(approvals, approval)
	}
	slices.SortFunc(approvals, func(a, b Approval) int { return cmp.Compare(a.Event.Position, b.Event.Position) })
	return approvals
}
