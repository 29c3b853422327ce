package window

import (
	"cmp"
	"slices"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/core/state"
)

// sequenceState holds the events that can fill each step. An entry's extra is
// the order of the event in scope before it, for next.
type sequenceState struct {
	first         list
	*sequenceRest // nil for the commonest sequence: two steps, and no next
}

type sequenceRest struct {
	later    []list
	lastSeen uint64
	timers   []*timer
}

func (st *sequenceState) prepare(s *rule.Sequence) {
	if st.sequenceRest == nil && (s.StoredSteps != 1 || s.HasNext || len(s.Trailing) > 0) {
		st.sequenceRest = &sequenceRest{later: make([]list, max(0, s.StoredSteps-1))}
	}
}

func (st *sequenceState) step(i int) *list {
	if i == 0 {
		return &st.first
	}
	return &st.later[i-1]
}

func (st *sequenceState) rest() *sequenceRest { return cmp.Or(st.sequenceRest, &noRest) }

var noRest sequenceRest

type sequenceShape struct{ *rule.Sequence }

func (q sequenceShape) fit(frame *expr.Frame) fit {
	f := fitSteps(frame, q.Steps)
	if q.HasNext && !isFedBack(frame) {
		f.bits |= seenOnly
	}
	return f
}

func (q sequenceShape) match(m *Matcher, j *Judgement, o *observation) error {
	if o.fits&^seenOnly>>q.FirstEnding == 0 {
		return nil
	}
	st := partOf[sequenceState](m, j, o)
	if st == nil && len(q.Plans) == 1 && len(q.Plans[0].Slots) > 1 {
		return nil
	}
	s := m.beginSearch(j, o.pattern, q.Sequence, st)
	if st != nil {
		o.cancels = s.cancelled(o.fits)
	}
	if s.find(o.fits) {
		hit := j.hit(o, s.earlier())
		if len(q.Trailing) == 0 {
			hit.Steps, hit.Runs = s.boundSteps(), s.boundRuns()
			m.frame.Event = j.View
			return nil
		}
		o.starts, j.Hits = s.newTimer(hit, o.used), j.Hits[:len(j.Hits)-1]
		s.forgetFillingErrors()
	}
	m.frame.Event, o.shortfall = j.View, s.shortfall
	j.culprits = append(j.culprits, s.culprits...)
	return s.failure
}

func (q sequenceShape) remember(m *Matcher, j *Judgement, o *observation) {
	p, stored := o.pattern, q.StoredSteps
	var st *sequenceState
	if o.fits&(1<<stored-1) != 0 || o.starts != nil {
		st = keep[sequenceState](m, j, o, p.Within)
		st.prepare(q.Sequence)
	} else if st = partOf[sequenceState](m, j, o); st == nil {
		return
	}
	for i, step := range q.Steps[:stored] {
		if o.fits&(1<<i) == 0 {
			continue
		}
		l := st.step(i)
		l.expire(windowStart(j, p))
		if q.KeepLatest > 0 {
			l.trim(q.KeepLatest - 1)
		}
		if victim := m.victim(l, j, o); victim >= 0 {
			l.remove(victim)
		}
		e := m.entry(j, step.Keep)
		e.extra = st.rest().lastSeen
		if step.Key != nil {
			e.key = step.Key.Of(m.frame, j.View)
		}
		l.push(e)
	}
	if o.fits&seenOnly != 0 {
		st.lastSeen = j.Order
	}
	for _, t := range o.cancels {
		t.stop()
	}
	if o.starts != nil {
		m.startTimer(j, o, st)
	}
}

// consume leaves the events where they forbid something.
func (q sequenceShape) consume(part state.Part, used []uint64) {
	st, exists := part.(*sequenceState)
	if !exists {
		return
	}
	for i, step := range q.Steps[:q.StoredSteps] {
		if !step.Not {
			st.step(i).drop(used)
		}
	}
	for _, t := range slices.Backward(st.rest().timers) {
		if slices.ContainsFunc(t.used, func(order uint64) bool { _, found := slices.BinarySearch(used, order); return found }) {
			t.stop()
		}
	}
}

// boundSteps returns views of the filling's events that outlast the search.
func (s *search) boundSteps() []*expr.View {
	var views []*expr.View
	if len(s.Plans) > 1 {
		views = slices.Repeat([]*expr.View{s.frame.Unpack("")}, len(s.Steps)) // for those that are left out
	}
	for i, slot := range s.Slots {
		if !slot.Named || !s.Steps[slot.Step].Read {
			continue
		}
		if views == nil {
			views = make([]*expr.View, len(s.Steps))
		}
		views[slot.Step] = s.judgement.View
		if i < len(s.Slots)-1 {
			views[slot.Step] = s.frame.Unpack(s.filled[i].entry.packed)
		}
	}
	return views
}

// culprit is a remembered event, or a timer, that made a condition fail.
type culprit struct {
	list  *list
	order uint64
	timer *timer
}

// PassOver sets aside for good the remembered events whose failure j has reported.
func (j *Judgement) PassOver() {
	for _, c := range j.culprits {
		if c.timer != nil {
			c.timer.stop()
		} else if i := c.list.countBefore(c.order); i < len(c.list.entries) && c.list.entries[i].order == c.order {
			c.list.entries[i].release()
		}
	}
}

func (st *sequenceState) Release() {
	st.first.Release()
	for i := range st.rest().later {
		st.later[i].Release()
	}
	for _, t := range slices.Backward(st.rest().timers) {
		t.stop()
	}
}

func (st *sequenceState) Fetch(deep bool) uint64 { return st.first.Fetch(deep) }

func (st *sequenceState) Encode(w *state.Encoder) {
	st.first.Encode(w)
	for i := range st.rest().later {
		st.later[i].Encode(w)
	}
	w.Uint(st.rest().lastSeen)
	w.Len(len(st.rest().timers))
	for _, t := range st.rest().timers {
		t.encode(w)
	}
}

func (q sequenceShape) decode(m *Matcher, r *state.Decoder, stateID uint64) state.Part {
	st := new(sequenceState)
	st.prepare(q.Sequence)
	for i := range max(1, q.StoredSteps) {
		st.step(i).decode(r)
	}
	if lastSeen := r.Uint(); lastSeen != 0 {
		st.lastSeen = lastSeen
	}
	for range r.Len() {
		decodeTimer(r, m.byStateID[stateID].pattern.Consume).start(m, r.Key, st, stateID)
	}
	return st
}

// scratch is room to look at one remembered event.
type scratch struct {
	view  expr.View
	event event.Event
}

func (s *scratch) open(f *expr.Frame, packed string) *expr.View {
	s.event.Unpack(packed)
	return f.Open(&s.view, &s.event, nil)
}
