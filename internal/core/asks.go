package core

import (
	"cmp"
	"errors"
	"slices"
	"time"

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

// askDesk keeps the checks that wait for a person, and gives each its second verdict.
type askDesk struct{ *common }

// setExpiry tells an ask's verdict how long it will wait.
func (d *askDesk) setExpiry(verdict *schemas.Outcome) {
	if timeout := d.policy.config.ApprovalTimeout; timeout > 0 && verdict.Action == schemas.Ask {
		verdict.Expires = verdict.Time.Add(timeout)
	}
}

func (d *askDesk) open(s *session, check *event.Event, verdict *schemas.Outcome) {
	if len(s.extras().asks) == maxOpenAsks {
		d.out.reportLimit(check, errOpenAsks)
		d.refuse(s.extra.asks[0], "", errOpenAsks.Message)
	}
	waiting := &ask{Deadline: state.Deadline{At: state.Never}, order: d.clock.order, event: d.packer.pack(check, postponedUse)}
	if timeout := d.policy.config.ApprovalTimeout; timeout > 0 {
		waiting.At = d.clock.now + int64(timeout)
		d.roster.space.Hold(&s.Key, max(s.Hold, waiting.At))
	}
	waiting.verdict = encodeOutcome(verdict)
	d.roster.addAsk(s, waiting)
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

func (d *askDesk) close(waiting *ask) {
	if waiting == nil {
		return
	}
	s := waiting.session
	d.roster.space.Touch(&s.Key)
	s.extra.asks = slices.DeleteFunc(s.extra.asks, func(other *ask) bool { return other == waiting })
	s.charge(-waiting.bytes())
	d.roster.asks.Remove(waiting)
}

// answer closes an ask with a second verdict, which is the first as amend leaves it, and returns its action.
func (d *askDesk) answer(waiting *ask, amend func(*schemas.Outcome)) schemas.Action {
	d.close(waiting)
	verdict := decodeOutcome(waiting.verdict)
	id := hashID(0, verdict.ID, secondVerdict)
	amend(&verdict)
	verdict.ID, verdict.Time, verdict.Expires, verdict.Passage = id, time.Unix(0, d.clock.now).UTC(), time.Time{}, nil
	verdict.Review = endedReview(verdict.Review)
	if verdict.Action != schemas.Modify {
		verdict.Tool, verdict.Args, verdict.Text = "", nil, nil
	}
	verdict = d.sendable(verdict)
	waiting.session.replaceVerdict(idHash(&event.Event{ID: event.PackedRef(waiting.event).ID}), &verdict)
	d.out.add(verdict)
	return verdict.Action
}

func (d *askDesk) refuse(waiting *ask, operator, reason string) {
	d.answer(waiting, func(verdict *schemas.Outcome) {
		verdict.Action, verdict.Operator = schemas.Deny, operator
		verdict.Reason = cmp.Or(reason, "A person refused this.") + " It needed approval: " + verdict.Reason
	})
}
