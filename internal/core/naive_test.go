package core

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/cepd/cepd/schemas"
)

// naive is the pattern language written straight from its definitions: it keeps
// every event, and tries every filling.
type naive struct {
	patterns    []testPattern
	history     []testEvent
	timers      []naiveTimer
	commanded   map[string]int
	quarantined map[string]bool
	out         []string
}

type naiveTimer struct {
	pattern  testPattern
	deadline int
	filling  []testEvent
	named    map[int]testEvent
}

func (p testPattern) key(e testEvent) string {
	return map[string]string{"session": e.agent + "/" + e.session, "agent": e.agent, "event.args.k": fmt.Sprint(e.k)}[p.by]
}

func (p testPattern) sees(e, with testEvent) bool {
	return (p.scope == nil || p.scope.holds(e, nil)) && p.key(e) == p.key(with)
}

// visible returns the events that the pattern sees, ending with e.
func (n *naive) visible(p testPattern, e testEvent) (events []testEvent) {
	for _, old := range n.history {
		if p.sees(old, e) && e.second-old.second <= p.within {
			events = append(events, old)
		}
	}
	return append(events, e)
}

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

func naiveSequence(p testPattern, events []testEvent) (filling []testEvent, named map[int]testEvent) {
	size := 0
	for _, step := range p.steps {
		size += step.times
	}
	subsets(len(events), size, func(chosen []int) bool {
		named = map[int]testEvent{}
		slot := 0
		for i, step := range p.steps {
			for copy := range step.times {
				if !step.holds(events[chosen[slot]], named) || step.next && copy == 0 && chosen[slot] != chosen[slot-1]+1 {
					return false
				}
				named[i], slot = events[chosen[slot]], slot+1
			}
		}
		slot = 0
		for _, step := range p.steps {
			if slot += step.times; !step.not || slot == size {
				continue
			}
			from := 0
			if slot > 0 {
				from = chosen[slot-1] + 1
			}
			if slices.ContainsFunc(events[from:chosen[slot]], func(e testEvent) bool { return step.holds(e, named) }) {
				return false
			}
		}
		filling = at(events, chosen)
		return true
	})
	return filling, named
}

func fillsAll(steps []testStep, events []testEvent) bool {
	for i, e := range events {
		if steps[0].holds(e, nil) && fillsAll(steps[1:], slices.Delete(slices.Clone(events), i, i+1)) {
			return true
		}
	}
	return len(events) == 0
}

func naiveWindow(p testPattern, events []testEvent) []testEvent {
	e := events[len(events)-1]
	counted := slices.DeleteFunc(slices.Clone(events), func(e testEvent) bool { return !p.steps[0].holds(e, nil) })
	values, sum := []int{}, 0
	for _, c := range counted {
		values, sum = append(values, c.n), sum+c.n
	}
	slices.Sort(values)
	aggregates := map[string]int{"count": len(values), "sum": sum}
	if len(values) > 0 {
		aggregates["min"], aggregates["max"] = values[0], values[len(values)-1]
		aggregates["distinct"] = len(slices.Compact(values))
	}
	if !p.steps[len(p.steps)-1].holds(e, nil) || aggregates[p.aggregate] < p.threshold {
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

func (n *naive) evidence(p testPattern, e testEvent) (evidence []testEvent, named map[int]testEvent) {
	events := n.visible(p, e)
	switch {
	case !p.sees(e, e):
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

func (n *naive) match(p testPattern, evidence []testEvent, second int, answered bool) {
	e, action := evidence[len(evidence)-1], schemas.Action(p.action)
	var ids []string
	for _, each := range evidence[max(0, len(evidence)-32):] {
		ids = append(ids, each.id)
	}
	suppressed := false
	if action.AtLeast(schemas.Redirect) || action.AtLeast(schemas.Warn) && !answered {
		last, before := n.commanded[p.id+p.key(e)]
		if suppressed = before && second < last+p.cooldown; !suppressed {
			n.commanded[p.id+p.key(e)] = second
			n.out = append(n.out, fmt.Sprint("command ", p.id, e.id, action))
		}
	}
	n.out = append(n.out, fmt.Sprint("match ", p.id, e.id, action, ids, second, suppressed))
	n.quarantined[e.agent+"/"+e.session] = n.quarantined[e.agent+"/"+e.session] || action == schemas.Terminate
}

func (n *naive) step(e testEvent) {
	slices.SortStableFunc(n.timers, func(a, b naiveTimer) int { return a.deadline - b.deadline })
	for ; len(n.timers) > 0 && n.timers[0].deadline < e.second; n.timers = n.timers[1:] {
		n.match(n.timers[0].pattern, n.timers[0].filling, n.timers[0].deadline, false)
	}
	if e.check && n.quarantined[e.agent+"/"+e.session] {
		n.out = append(n.out, fmt.Sprint("verdict ", e.id, schemas.Terminate))
		return
	}
	verdict, decider := schemas.Log, ""
	var started []naiveTimer
	for _, p := range n.patterns {
		switch evidence, named := n.evidence(p, e); {
		case evidence == nil:
		case p.steps[len(p.steps)-1].not:
			started = append(started, naiveTimer{p, evidence[0].second + p.within, evidence, named})
		default:
			if n.match(p, evidence, e.second, e.check); !verdict.AtLeast(schemas.Action(p.action)) {
				verdict, decider = schemas.Action(p.action), p.id
			}
		}
	}
	if e.check {
		n.out = append(n.out, strings.Replace(fmt.Sprint("verdict ", e.id, verdict, strings.Repeat(decider, btoi(verdict != schemas.Terminate))), "log", "allow", 1))
		if verdict.AtLeast(schemas.Ask) {
			return
		}
	}
	n.timers = slices.DeleteFunc(n.timers, func(t naiveTimer) bool {
		for _, step := range slices.Backward(t.pattern.steps) {
			if !step.not || t.pattern.sees(e, t.filling[0]) && step.holds(e, t.named) {
				return step.not
			}
		}
		return false
	})
	n.history, n.timers = append(n.history, e), append(n.timers, started...)
}

func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}

func describeForNaive(outcomes []schemas.Outcome, answered map[string]bool) (lines []string) {
	for _, o := range outcomes {
		switch {
		case o.Type == schemas.TypeMatch:
			lines = append(lines, fmt.Sprint("match ", o.Pattern, o.EventID, o.Action, o.Evidence, int(o.Time.Sub(epoch).Seconds()), o.Suppressed)+o.Error)
		case o.Type == schemas.TypeCommand:
			lines = append(lines, fmt.Sprint("command ", o.Pattern, o.EventID, o.Action))
		case !answered[o.EventID]: // a quarantine answers waiting asks a second time
			answered[o.EventID] = true
			lines = append(lines, fmt.Sprint("verdict ", o.EventID, o.Action, strings.Repeat(o.Pattern, btoi(o.Action != schemas.Terminate))))
		}
	}
	return lines
}

func TestEngineAgreesWithNaiveMatcher(t *testing.T) {
	matchesByShape := map[string]int{}
	for seed := range uint64(*seeds) {
		r := rand.New(rand.NewPCG(seed, 1))
		patterns, text := randomPatterns(r, 3)
		slices.SortStableFunc(patterns, func(a, b testPattern) int { return cmp.Compare(b.weight, a.weight) })
		oracle := naive{patterns: patterns, commanded: map[string]int{}, quarantined: map[string]bool{}}
		h, answered := start(t, text), map[string]bool{}
		events := randomEvents(r, 60)
		for i, e := range events {
			oracle.out = nil
			oracle.step(e)
			outcomes := h.at(e.second).record(Record{Data: []byte(e.json())}).Outcomes
			got := describeForNaive(outcomes, answered)
			if diff := gocmp.Diff(slices.Sorted(slices.Values(oracle.out)), slices.Sorted(slices.Values(got))); diff != "" {
				t.Fatalf("seed %d, event %d: -naive +engine\n%s\n%s\n%v", seed, i, diff, text, events[:i+1])
			}
			for _, p := range patterns {
				matchesByShape[p.shape] += btoi(slices.ContainsFunc(outcomes, func(o schemas.Outcome) bool { return o.Pattern == p.id }))
			}
		}
	}
	for _, shape := range []string{"when", "sequence", "all", "window", "repeat"} {
		if matchesByShape[shape] < 50 {
			t.Errorf("only %d events matched a %s", matchesByShape[shape], shape)
		}
	}
}
