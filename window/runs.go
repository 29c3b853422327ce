package window

import (
	"slices"

	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
)

// member is an event that a run has taken in.
type member struct {
	entry *entry
	view  *expr.View // nil if nothing reads it
}

// Shortfall is what was wrong with the latest filling whose slots were all filled.
type Shortfall struct {
	Cause ShortfallCause
	Step  int
	Count int // of that step's events
}

// ShortfallCause is 0 if no filling came so far.
type ShortfallCause byte

// The causes.
const (
	TooFew    ShortfallCause = iota + 1
	NotNext                  // something lies between the step's first event and the step before
	Forbidden                // by the not before the step
	NotHaving
)

// complete widens the runs, and decides what needs the whole filling.
func (s *search) complete(d doubt) (whole bool, _ doubt) {
	for _, run := range s.Runs {
		s.filled[run.Slot].before = s.filled[run.Slot].before[:0]
		d = s.widen(run, d)
		index, filled := s.Slots[run.Slot].Step, &s.filled[run.Slot]
		step := s.Steps[index]
		short := Shortfall{Step: index, Count: step.Times + len(filled.before)}
		if short.Count < step.Range.Min {
			return s.fallShort(short, TooFew), d
		}
		if step.Next && run.Slot > 0 && s.filled[run.Slot-1].entry.order < filled.first().extra {
			return s.fallShort(short, NotNext), d
		}
		for _, ban := range run.Bans {
			var banned bool
			if banned, d = s.bans(ban, d); banned {
				return s.fallShort(short, Forbidden), d
			}
		}
	}
	if s.tried > maxCandidates { // a run may lack events
		return false, d
	}
	if s.Having == nil {
		return true, d
	}
	s.frame.Event, s.frame.Runs = s.judgement.View, s.runs(func(m member) *expr.View { return m.view })
	holds, err := s.Having.Clauses.Hold(s.frame)
	if err == nil && !holds {
		return s.fallShort(Shortfall{}, NotHaving), d
	}
	if d.err == nil {
		d.err = err // any of a step's events may be at fault, so none is passed over
	}
	return true, d
}

func (s *search) fallShort(short Shortfall, cause ShortfallCause) (whole bool) {
	if short.Cause = cause; s.shortfall.Cause == 0 {
		s.shortfall = short
	}
	return false
}

// widen has a run take in each earlier event that fits, back to the step before.
func (s *search) widen(run rule.Run, d doubt) doubt {
	filled, slot := &s.filled[run.Slot], &s.Slots[run.Slot]
	step := s.Steps[slot.Step]
	if s.state == &noState || !step.Repeats() {
		return d
	}
	var after uint64
	if run.Slot > 0 {
		after = s.filled[run.Slot-1].entry.order
	}
	l, key, first := s.state.step(slot.Step), s.probe(run.Probe), member{filled.entry, filled.view}
	for e := l.latest(first.entry.order, key); e != nil && e.order > after; e = l.latest(e.order, key) {
		if step.Times+len(filled.before) == step.Range.Max || step.Next && e.order < first.entry.extra || !s.spend() {
			break
		}
		candidate := member{entry: e}
		if step.Read {
			candidate.view = s.frame.Unpack(e.packed)
		}
		s.frame.Event = candidate.view
		holds, err := run.Joined.Hold(s.frame)
		if err != nil && d.err == nil {
			d = s.doubt(err, culprit{list: l, order: e.order})
		}
		if !holds {
			continue
		}
		s.frame.Event, s.named[rule.Previous] = first.view, candidate.view
		if holds, err = run.Chained.Hold(s.frame); holds {
			filled.before, first = append(filled.before, candidate), candidate
		} else if d.err == nil {
			d.err = err
		}
	}
	return d
}

// reach returns the earliest order that the event before a slot can have, if a run with next starts there.
func (s *search) reach(slot int) uint64 {
	index := s.Slots[slot].Step
	step, first := s.Steps[index], s.filled[slot].entry
	if step.Range == nil || !step.Next {
		return 0
	}
	for count := step.Times; step.Repeats() && count < step.Range.Max && s.mayGoOn(); count++ {
		e := s.state.step(index).latest(first.order, 0)
		if e == nil || e.order < first.extra {
			break
		}
		first = e
	}
	return first.extra
}

// runs returns the events of each step that is read, oldest first; nil if nothing asks for them.
func (s *search) runs(viewOf func(member) *expr.View) [][]*expr.View {
	if !s.ReadsRuns {
		return nil
	}
	runs := make([][]*expr.View, len(s.Steps))
	for i, slot := range s.Slots {
		if !s.Steps[slot.Step].Read {
			continue
		}
		filled := &s.filled[i]
		for _, taken := range slices.Backward(filled.before) {
			runs[slot.Step] = append(runs[slot.Step], taken.view)
		}
		runs[slot.Step] = append(runs[slot.Step], viewOf(member{filled.entry, filled.view}))
	}
	return runs
}

// boundRuns returns runs whose views outlast the search.
func (s *search) boundRuns() [][]*expr.View {
	return s.runs(func(m member) *expr.View {
		if m.entry == &s.current {
			return m.view
		}
		return s.frame.Unpack(m.entry.packed)
	})
}
