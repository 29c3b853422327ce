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
	*rule.Plan // the one being tried
	matcher    *Matcher
	frame      *expr.Frame
	judgement  *Judgement
	state      *sequenceState
	current    entry
	filled     []filledSlot
	named      [rule.Previous + 1]*expr.View
	banned     scratch
	evidence   []entry
	tried      int

	shortfall Shortfall
	failure   error
	culprits  []culprit
	// What cancelling timers had added to the two above, before any filling was tried.
	cancelFailure  error
	cancelCulprits int
}

type filledSlot struct {
	entry *entry
	view  *expr.View // nil if nothing reads it
	room  scratch
	// before are the events that a run has taken in ahead of this slot, the latest first.
	before []member
}

// first returns the earliest event at the slot.
func (f *filledSlot) first() *entry {
	if len(f.before) > 0 {
		return f.before[len(f.before)-1].entry
	}
	return f.entry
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
	s.Plan, s.shortfall = sequence.Plans[0], Shortfall{}
	for _, plan := range sequence.Plans {
		if len(s.filled) < len(plan.Slots) {
			s.filled = make([]filledSlot, len(plan.Slots))
		}
	}
	s.frame.Steps = s.named[:]
	return s
}

// find tries each plan that ends at a step which the judged event can fill.
func (s *search) find(fits uint32) bool {
	s.cancelFailure, s.cancelCulprits = s.failure, len(s.culprits)
	for _, s.Plan = range s.Plans {
		if fits&(1<<s.Ending()) != 0 && s.fillLast() {
			return true
		}
	}
	return false
}

func (s *search) fillLast() bool {
	if len(s.Plans) > 1 {
		noEvent := s.frame.Unpack("")
		for i := range s.Steps {
			s.named[i] = noEvent
		}
	}
	last := &s.filled[len(s.Slots)-1]
	last.entry, last.view, last.before = &s.current, s.judgement.View, last.before[:0]
	s.named[s.Ending()] = s.judgement.View
	fits, d := s.decide(len(s.Slots)-1, doubt{})
	return fits && s.fill(len(s.Slots)-2, d)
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
		whole, d := s.complete(inherited)
		if whole {
			s.report(d)
		}
		return whole && d.err == nil
	}
	if s.state == &noState {
		return false
	}
	slot, after := &s.Slots[i], s.filled[i+1].entry
	l, earliest := s.state.step(slot.Step), uint64(0)
	if len(l.entries) == 0 {
		return false
	}
	if s.Slots[i+1].Next {
		earliest = after.extra
	} else if len(s.Runs) > 0 {
		earliest = s.reach(i + 1)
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
	filled.entry, filled.before = e, filled.before[:0]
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
		if check.Chained {
			s.named[rule.Previous] = s.filled[check.Slot-1].view
		}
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
	for e := l.latest(s.filled[ban.Before].first().order, key); e != nil && e.order > after; e = l.latest(e.order, key) {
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
	case !ok || variable == rule.Previous:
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
	for i := range s.Slots {
		for _, taken := range slices.Backward(s.filled[i].before) {
			s.evidence = append(s.evidence, *taken.entry)
		}
		s.evidence = append(s.evidence, *s.filled[i].entry)
	}
	return s.evidence[:len(s.evidence)-1]
}
