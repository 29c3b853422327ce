package window

import (
	"fmt"
	"slices"

	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
)

// maxCandidates bounds the remembered events that one pattern tries for one event.
const maxCandidates = 20_000

// candidateWork is that of trying one pattern, or one remembered event, beside what its expressions count.
const candidateWork = 32

var errTooManyCandidates = &expr.LimitError{
	Limit:   "candidates",
	Message: fmt.Sprintf("more than the limit of %d remembered events had to be tried; join the steps with ==, or shorten within", maxCandidates),
}

// search looks for the latest filling of a sequence, from the last slot backwards.
type search struct {
	*rule.Sequence
	matcher   *Matcher
	frame     *expr.Frame
	judgement *Judgement
	state     *sequenceState
	current   entry
	filled    []filledSlot
	named     []*expr.View
	banned    scratch
	evidence  []entry
	tried     int

	failure  error
	culprits []culprit
	// What cancelling timers had added to the two above, before any filling was tried.
	cancelFailure  error
	cancelCulprits int
}

type filledSlot struct {
	entry *entry
	view  *expr.View // nil if nothing reads it
	room  scratch
}

// doubt is a failed evaluation that a filling rests on. It is reported only if
// all else about that filling holds, and no other filling is sound.
type doubt struct {
	err     error
	culprit culprit
}

var noState sequenceState

func (m *Matcher) beginSearch(j *Judgement, p *rule.Pattern, sequence *rule.Sequence, st *sequenceState) *search {
	if st == nil {
		st = &noState
	}
	st.first.expire(windowStart(j, p))
	for i := range st.rest().later {
		st.later[i].expire(windowStart(j, p))
	}
	s := &m.search
	s.Sequence, s.matcher, s.frame, s.judgement, s.state = sequence, m, m.frame, j, st
	s.tried, s.failure, s.culprits = 0, nil, s.culprits[:0]
	s.current = entry{order: j.Order, time: j.View.Event.Time, extra: st.rest().lastSeen}
	if len(s.filled) < len(s.Slots) {
		s.filled = make([]filledSlot, len(s.Slots))
	}
	s.named = slices.Grow(s.named[:0], len(s.Steps))[:len(s.Steps)]
	s.frame.Steps = s.named
	return s
}

func (s *search) fillLast() bool {
	s.cancelFailure, s.cancelCulprits = s.failure, len(s.culprits)
	last := len(s.Slots) - 1
	s.filled[last].entry, s.filled[last].view = &s.current, s.judgement.View
	s.named[s.LastStep] = s.judgement.View
	fits, d := s.decide(last, doubt{})
	return fits && s.fill(last-1, d)
}

// forgetFillingErrors lets a sound filling win over those that failed.
func (s *search) forgetFillingErrors() {
	s.failure, s.culprits = s.cancelFailure, s.culprits[:s.cancelCulprits]
}

func (s *search) report(d doubt) {
	s.failure = firstError(s.failure, d.err)
	if d.culprit != (culprit{}) {
		s.culprits = append(s.culprits, d.culprit)
	}
}

func (s *search) spend() bool {
	s.tried++
	if s.tried > maxCandidates {
		s.failure = errTooManyCandidates
		return false
	}
	return s.mayGoOn()
}

// mayGoOn counts one more remembered event or timer against the pattern's work.
func (s *search) mayGoOn() bool {
	s.frame.Spend(candidateWork)
	err := s.frame.Overworked()
	if err != nil {
		s.failure = err
	}
	return err == nil
}

func (s *search) probe(p *rule.Probe) uint64 {
	if p == nil {
		return 0
	}
	return p.Key.Of(s.frame, s.filled[p.Slot].view)
}

func (s *search) fill(i int, inherited doubt) bool {
	if i < 0 {
		s.report(inherited)
		return inherited.err == nil
	}
	slot, after := &s.Slots[i], s.filled[i+1].entry
	l, earliest := s.state.step(slot.Step), uint64(0)
	if len(l.entries) == 0 {
		return false
	}
	if s.Slots[i+1].Next {
		earliest = after.extra
	}
	key := s.probe(slot.Probe)
	for e := l.latest(after.order, key); e != nil && e.order >= earliest && s.spend(); e = l.latest(e.order, key) {
		s.bind(i, e)
		fits, d := s.decide(i, inherited)
		if !fits {
			continue
		}
		if s.fill(i-1, d) {
			return true
		}
		if slot.Greedy && d == inherited && (slot.Probe == nil || key != 0 && e.key == key) {
			break
		}
	}
	return false
}

func (s *search) bind(i int, e *entry) {
	filled, slot := &s.filled[i], &s.Slots[i]
	filled.entry = e
	if s.Steps[slot.Step].Read {
		filled.view = filled.room.open(s.frame, e.packed)
	}
	if slot.Named {
		s.named[slot.Step] = filled.view
	}
}

// decide evaluates what can be known once slot i is filled.
func (s *search) decide(i int, d doubt) (fits bool, _ doubt) {
	for _, check := range s.Slots[i].Checks {
		s.frame.Event = s.filled[check.Slot].view
		holds, err := check.Clause.Hold(s.frame)
		if err == nil && !holds {
			return false, d
		}
		if err != nil && d.err == nil {
			d = s.doubt(err, s.culpritAt(check.Slot))
		}
	}
	for _, ban := range s.Slots[i].Bans {
		var banned bool
		if banned, d = s.bans(ban, d); banned {
			return false, d
		}
	}
	return true, d
}

func (s *search) bans(ban rule.Ban, d doubt) (banned bool, _ doubt) {
	if s.state == &noState {
		return false, d
	}
	var after uint64
	if ban.Before > 0 {
		after = s.filled[ban.Before-1].entry.order
	}
	l, joined, key := s.state.step(ban.Step), s.Steps[ban.Step].Joined, s.probe(ban.Probe)
	for e := l.latest(s.filled[ban.Before].entry.order, key); e != nil && e.order > after; e = l.latest(e.order, key) {
		if len(joined) == 0 || !s.spend() {
			return true, d
		}
		s.frame.Event = s.banned.open(s.frame, e.packed)
		holds, err := joined.Hold(s.frame)
		if holds {
			return true, d
		}
		if err != nil && d.err == nil {
			d = s.doubt(err, culprit{list: l, order: e.order})
		}
	}
	return false, d
}

// doubt finds whose fault an error is. Unless that is plainly a remembered event's,
// none is passed over, so that no agent can make a pattern forget with a bad call.
func (s *search) doubt(err error, asEvent culprit) doubt {
	switch variable, ok := expr.Blame(s.frame, err); {
	case !ok:
		return doubt{err: err}
	case variable == expr.TheEvent:
		return doubt{err, asEvent}
	default:
		named := slices.IndexFunc(s.Slots, func(slot rule.Slot) bool { return slot.Step == variable && slot.Named })
		return doubt{err, s.culpritAt(named)}
	}
}

func (s *search) culpritAt(slot int) culprit {
	if slot == len(s.Slots)-1 {
		return culprit{}
	}
	return culprit{list: s.state.step(s.Slots[slot].Step), order: s.filled[slot].entry.order}
}

// earlier returns the filling's events but the last.
func (s *search) earlier() []entry {
	s.evidence = s.evidence[:0]
	for i := range len(s.Slots) - 1 {
		s.evidence = append(s.evidence, *s.filled[i].entry)
	}
	return s.evidence
}
