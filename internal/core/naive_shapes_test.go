package core

import "slices"

// subsets yields ascending indexes that end with the last, the latest first.
func subsets(length, size int, try func([]int) bool) bool {
	chosen := make([]int, size)
	var choose func(slot, below int) bool
	choose = func(slot, below int) bool {
		if slot < 0 {
			return try(chosen)
		}
		for chosen[slot] = below - 1; chosen[slot] >= 0; chosen[slot]-- {
			if choose(slot-1, chosen[slot]) {
				return true
			}
		}
		return false
	}
	chosen[size-1] = length - 1
	return choose(size-2, length-1)
}

func at(events []testEvent, indexes []int) (picked []testEvent) {
	for _, i := range indexes {
		picked = append(picked, events[i])
	}
	return picked
}

func isReal(e testEvent) bool { return e.fedBack == nil }

func fillsAll(steps []testStep, events []testEvent) bool {
	for i, e := range events {
		if !e.consumed && steps[0].holds(e, nil) && fillsAll(steps[1:], slices.Delete(slices.Clone(events), i, i+1)) {
			return true
		}
	}
	return len(events) == 0
}

func naiveWindow(p testPattern, events []testEvent) []testEvent {
	e := events[len(events)-1]
	counted := slices.DeleteFunc(slices.Clone(events), func(e testEvent) bool { return e.consumed || !p.steps[0].holds(e, nil) || p.cannotMeasure(e) })
	values, sum := []int{}, 0
	for _, c := range counted {
		values, sum = append(values, p.measure(c)), sum+p.measure(c)
	}
	slices.Sort(values)
	aggregates := map[string]int{"count": len(values), "sum": sum}
	if len(values) > 0 {
		aggregates["min"], aggregates["max"] = values[0], values[len(values)-1]
		aggregates["distinct"] = len(slices.Compact(values))
	}
	if p.cannotMeasure(e) || !p.steps[len(p.steps)-1].holds(e, nil) || aggregates[p.aggregate] < p.threshold {
		return nil
	}
	return slices.Compact(append(counted, e))
}

func naiveRepeat(p testPattern, events []testEvent) []testEvent {
	var run []testEvent
	for _, e := range events {
		if len(p.steps) > 1 && e.n == 0 && p.steps[1].holds(e, nil) {
			run = nil
		}
		if p.steps[0].holds(e, nil) {
			run = append(run, e)
		}
		if e.consumed {
			run = nil
		}
	}
	for period := 1; period <= p.period && p.times*period <= len(run) && run[len(run)-1] == events[len(events)-1]; period++ {
		last, alike := run[len(run)-p.times*period:], true
		for i := period; i < len(last); i++ {
			alike = alike && last[i].k == last[i-period].k
		}
		if alike {
			return last
		}
	}
	return nil
}

// evidence takes the events that the pattern sees, the last of which is judged.
func (p testPattern) evidence(events []testEvent) (evidence []testEvent, named map[int]testEvent) {
	switch e := events[len(events)-1]; {
	case p.shape == "when" && p.steps[0].holds(e, nil):
		return []testEvent{e}, nil
	case p.shape == "sequence":
		return naiveSequence(p, events)
	case p.shape == "window":
		return naiveWindow(p, events), nil
	case p.shape == "repeat":
		return naiveRepeat(p, events), nil
	case p.shape == "all":
		subsets(len(events), len(p.steps), func(chosen []int) bool {
			if fillsAll(p.steps, at(events, chosen)) {
				evidence = at(events, chosen)
			}
			return evidence != nil
		})
	}
	return evidence, nil
}

// fails reports whether something that the shape asks of the event cannot be evaluated.
func (p testPattern) fails(e testEvent) bool {
	for i, step := range p.steps {
		isSparedReset := p.shape == "repeat" && i == 1 && e.n != 0
		if step.alone(e) == failed && !isSparedReset {
			return true
		}
	}
	return p.shape == "window" && p.cannotMeasure(e)
}

func (p testPattern) measure(e testEvent) int {
	if p.measuresM {
		return e.m
	}
	return e.n
}

func (p testPattern) cannotMeasure(e testEvent) bool {
	return p.steps[0].holds(e, nil) && p.measure(e) == absent
}
