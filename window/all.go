package window

import (
	"slices"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/core/state"
)

// allState holds events, each with the steps that it can fill in its extra.
type allState struct{ list }

type allShape struct{ *rule.All }

func (a allShape) fit(frame *expr.Frame) fit { return fitSteps(frame, a.Steps) }

// match takes the latest events that can each be given a step of their own.
func (a allShape) match(m *Matcher, j *Judgement, o *observation) error {
	if o.fits == 0 {
		return nil
	}
	var earlier []entry
	if st := partOf[allState](m, j, o); st != nil {
		st.expire(windowStart(j, o.pattern))
		earlier = st.entries
	}
	if len(earlier)+1 < len(a.Steps) {
		return nil
	}
	current := &entry{extra: uint64(o.fits)}
	fillers := make([]*entry, len(a.Steps))
	assign(fillers, current, new(uint64))
	var used []entry
	for i := len(earlier) - 1; i >= 0 && len(used)+1 < len(a.Steps); i-- {
		m.frame.Spend(candidateWork)
		if assign(fillers, &earlier[i], new(uint64)) {
			used = append(used, earlier[i])
		}
	}
	if len(used)+1 < len(a.Steps) {
		return nil
	}
	slices.Reverse(used)
	hit := j.hit(o, used)
	hit.Steps = make([]*expr.View, len(a.Steps))
	for i, filler := range fillers {
		hit.Steps[i] = j.View
		if filler != current && a.Steps[i].Read {
			hit.Steps[i] = m.frame.Unpack(filler.packed)
		}
	}
	return nil
}

// assign finds an event a step, moving others to their other steps if need be.
func assign(fillers []*entry, e *entry, tried *uint64) bool {
	for step := range slices.Backward(fillers) {
		if e.extra&^*tried&(1<<step) == 0 {
			continue
		}
		*tried |= 1 << step
		if fillers[step] == nil || assign(fillers, fillers[step], tried) {
			fillers[step] = e
			return true
		}
	}
	return false
}

func (a allShape) remember(m *Matcher, j *Judgement, o *observation) {
	if o.fits == 0 {
		return
	}
	var use event.Use
	for _, step := range a.Steps {
		use.Add(step.Keep)
	}
	st, e := keep[allState](m, j, o, o.pattern.Within), m.entry(j, use)
	e.extra = uint64(o.fits)
	if !o.pattern.Consume {
		st.push(e)
		st.dropOutdone(len(a.Steps))
		return
	}
	// Later events may be used up, so none outdoes an earlier one.
	if victim := m.victim(&st.list, j, o); victim >= 0 {
		st.remove(victim)
	}
	st.push(e)
}

func (allShape) consume(part state.Part, used []uint64) {
	if st, exists := part.(*allState); exists {
		st.drop(used)
	}
}

func (allShape) decode(_ *Matcher, r *state.Decoder, _ uint64) state.Part {
	st := new(allState)
	st.decode(r)
	return st
}

// dropOutdone forgets each event all of whose steps enough later ones can fill.
func (st *allState) dropOutdone(steps int) {
	later := make([]int, steps)
	for i := len(st.entries) - 1; i >= 0; i-- {
		needed := false
		for step := range later {
			if st.entries[i].extra&(1<<step) != 0 {
				needed = needed || later[step] < steps
				later[step]++
			}
		}
		if !needed {
			st.remove(i)
		}
	}
}
