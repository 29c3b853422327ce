package window

import (
	"slices"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
)

// allState holds events, each with the steps that it can fill in its extra.
type allState struct{ list }

// matchAll takes the latest events that can each be given a step of their own.
func (m *Matcher) matchAll(j *Judgement, o *observation) {
	p := o.pattern
	if o.fits == 0 {
		return
	}
	var earlier []entry
	if st := partOf[allState](m, j, o); st != nil {
		st.expire(windowStart(j, p))
		earlier = st.entries
	}
	if len(earlier)+1 < len(p.All) {
		return
	}
	current := &entry{extra: uint64(o.fits)}
	fillers := make([]*entry, len(p.All))
	assign(fillers, current, new(uint64))
	var used []entry
	for i := len(earlier) - 1; i >= 0 && len(used)+1 < len(p.All); i-- {
		if assign(fillers, &earlier[i], new(uint64)) {
			used = append(used, earlier[i])
		}
	}
	if len(used)+1 < len(p.All) {
		return
	}
	slices.Reverse(used)
	hit := j.hit(o, used)
	hit.Steps = make([]*expr.View, len(p.All))
	for i, filler := range fillers {
		if hit.Steps[i] = j.View; filler != current && p.All[i].Read {
			hit.Steps[i] = m.frame.Unpack(filler.packed)
		}
	}
}

// assign finds an event a step, moving others to their other steps if need be.
func assign(fillers []*entry, e *entry, tried *uint64) bool {
	for step := range slices.Backward(fillers) {
		if e.extra&^*tried&(1<<step) == 0 {
			continue
		}
		if *tried |= 1 << step; fillers[step] == nil || assign(fillers, fillers[step], tried) {
			fillers[step] = e
			return true
		}
	}
	return false
}

func (m *Matcher) rememberAll(j *Judgement, o *observation) {
	if o.fits == 0 {
		return
	}
	var use event.Use
	for _, step := range o.pattern.All {
		use.Add(step.Keep)
	}
	st, e := keep[allState](m, j, o, o.pattern.Within), m.entry(j, use)
	e.extra = uint64(o.fits)
	st.push(e)
	st.dropOutdone(o.pattern)
}

// dropOutdone forgets each event all of whose steps enough later ones can fill.
func (st *allState) dropOutdone(p *rule.Pattern) {
	later := make([]int, len(p.All))
	for i := len(st.entries) - 1; i >= 0; i-- {
		needed := false
		for step := range later {
			if st.entries[i].extra&(1<<step) != 0 {
				needed = needed || later[step] < len(p.All)
				later[step]++
			}
		}
		if !needed {
			st.remove(i)
		}
	}
}
