package core

import "slices"

// chosen is how many of a step's events are picked freely. A range takes in the rest afterwards.
func (s testStep) chosen() int {
	switch {
	case s.not:
		return 0
	case s.ranged && s.follows != nil:
		return max(1, s.least)
	case s.ranged:
		return 1
	}
	return s.times
}

// naiveSequence prefers to fill optional steps, the later ones first.
func naiveSequence(p testPattern, events []testEvent) (filling []testEvent, named map[int]testEvent) {
	for leftOut := 0; leftOut < 1<<len(p.steps) && filling == nil; leftOut++ {
		counts, size, allowed := make([]int, len(p.steps)), 0, true
		for i, step := range p.steps {
			if leftOut&(1<<i) != 0 {
				allowed = allowed && step.optional()
			} else {
				counts[i], size = step.chosen(), size+step.chosen()
			}
		}
		if !allowed || size == 0 {
			continue
		}
		subsets(len(events), size, func(chosen []int) bool {
			f := naiveFilling{testPattern: p, events: events, named: map[int]testEvent{}}
			if f.place(chosen, counts) && f.isSound() {
				filling, named = at(events, slices.Concat(f.runs...)), f.named
			}
			return filling != nil
		})
	}
	return filling, named
}

// naiveFilling gives each step the indexes of its events.
type naiveFilling struct {
	testPattern
	events []testEvent
	runs   [][]int
	named  map[int]testEvent
}

func (f *naiveFilling) fits(step testStep, i int) bool {
	return !f.events[i].consumed && step.holds(f.events[i], f.named)
}

func (f *naiveFilling) follows(step testStep, i, previous int) bool {
	return step.follows == nil || step.follows.holds(f.events[i], f.events[previous])
}

func (f *naiveFilling) adjoin(earlier, later int) bool {
	return !slices.ContainsFunc(f.events[earlier+1:later], isReal)
}

func (f *naiveFilling) place(chosen, counts []int) bool {
	before := -1
	for i, step := range f.steps {
		run := slices.Clone(chosen[:counts[i]])
		chosen = chosen[counts[i]:]
		for n, e := range run {
			if !f.fits(step, e) || n > 0 && (!f.follows(step, e, run[n-1]) || step.ranged && step.next && !f.adjoin(run[n-1], e)) {
				return false
			}
		}
		if len(run) > 0 {
			for e := run[0] - 1; step.ranged && e > before && len(run) < step.most; e-- {
				if f.fits(step, e) && f.follows(step, run[0], e) && (!step.next || f.adjoin(e, run[0])) {
					run = slices.Insert(run, 0, e)
				}
			}
			if step.ranged && len(run) < step.least || step.next && before >= 0 && !f.adjoin(before, run[0]) {
				return false
			}
			before = run[len(run)-1]
			f.named[i] = f.events[before]
		}
		f.runs = append(f.runs, run)
	}
	return true
}

func (f *naiveFilling) isSound() bool {
	runs := map[int][]testEvent{}
	for i, step := range f.steps {
		runs[i] = at(f.events, f.runs[i])
		earlier, later := slices.Concat(append([][]int{{-1}}, f.runs[:i]...)...), slices.Concat(f.runs[i:]...)
		if step.not && len(later) > 0 &&
			slices.ContainsFunc(f.events[earlier[len(earlier)-1]+1:later[0]], func(e testEvent) bool { return step.holds(e, f.named) }) {
			return false
		}
	}
	return f.having == nil || f.having.holds(runs)
}
