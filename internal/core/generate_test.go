package core

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// The random patterns come in two forms: YAML for the engine, and Go closures for the naive matcher.

type testEvent struct {
	id, agent, session, tool string
	second, k, n             int
	check                    bool
}

func (e testEvent) json() string {
	return fmt.Sprintf(`{"id":%q,"agent":%q,"session":%q,"kind":"tool_call","tool":%q,"args":{"k":"k%d","n":%d},"check":%v}`,
		e.id, e.agent, e.session, e.tool, e.k, e.n, e.check)
}

type testCondition struct {
	cel   string
	holds func(e testEvent, named map[int]testEvent) bool
}

type testStep struct {
	testCondition
	not, next bool
	times     int
}

type testPattern struct {
	id, shape, by, action    string
	within, cooldown, weight int
	scope                    *testCondition
	steps                    []testStep // for the other shapes: when, then judge or reset
	aggregate                string
	threshold, times, period int
}

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

func randomEvents(r *rand.Rand, count int) []testEvent {
	var events []testEvent
	second := 0
	for i := range count {
		second += pick(r, 0, 0, 1, 1, 2, 5)
		events = append(events, testEvent{
			fmt.Sprint("e", i), pick(r, "x", "x", "x", "y"), pick(r, "one", "one", "two"), pick(r, "a", "b", "c"),
			second, r.IntN(3), r.IntN(10), r.IntN(3) == 0,
		})
	}
	return events
}

func randomCondition(r *rand.Rand, names []int) testCondition {
	tool, bound := pick(r, "a", "b", "c"), r.IntN(8)
	c := pick(r,
		testCondition{fmt.Sprintf("event.tool == %q", tool), func(e testEvent, _ map[int]testEvent) bool { return e.tool == tool }},
		testCondition{fmt.Sprintf("event.tool != %q", tool), func(e testEvent, _ map[int]testEvent) bool { return e.tool != tool }},
		testCondition{fmt.Sprintf("(event.tool in [%q] || event.args.n + 1 > %d)", tool, bound), func(e testEvent, _ map[int]testEvent) bool { return e.tool == tool || e.n+1 > bound }},
		testCondition{fmt.Sprintf("!(event.args.n < %d)", bound), func(e testEvent, _ map[int]testEvent) bool { return e.n >= bound }},
	)
	for len(names) > 0 && r.IntN(2) == 0 {
		own, s := c, pick(r, names...)
		join := pick(r,
			testCondition{fmt.Sprintf("event.args.k == s%d.args.k", s), func(e testEvent, m map[int]testEvent) bool { return e.k == m[s].k }},
			testCondition{fmt.Sprintf("s%d.args.k == event.args.k", s), func(e testEvent, m map[int]testEvent) bool { return e.k == m[s].k }},
			testCondition{fmt.Sprintf("event.args.n %% 2 == s%d.args.n %% 3", s), func(e testEvent, m map[int]testEvent) bool { return e.n%2 == m[s].n%3 }},
			testCondition{fmt.Sprintf("event.args.n >= s%d.args.n", s), func(e testEvent, m map[int]testEvent) bool { return e.n >= m[s].n }},
			testCondition{fmt.Sprintf("s%d.args.n > 2", s), func(_ testEvent, m map[int]testEvent) bool { return m[s].n > 2 }},
		)
		c = testCondition{own.cel + " && " + join.cel, func(e testEvent, m map[int]testEvent) bool { return own.holds(e, m) && join.holds(e, m) }}
	}
	return c
}

func randomSequence(r *rand.Rand) []testStep {
	var steps []testStep
	var all, earlier []int
	for range 1 + r.IntN(3) {
		if r.IntN(4) == 0 {
			steps = append(steps, testStep{not: true})
		}
		steps = append(steps, testStep{times: pick(r, 1, 1, 1, 2), next: len(all) > 0 && r.IntN(5) == 0})
		all = append(all, len(steps)-1)
	}
	for r.IntN(4) == 0 {
		steps = append(steps, testStep{not: true})
	}
	for i := range steps {
		if steps[i].testCondition = randomCondition(r, earlier); i < all[0] {
			steps[i].testCondition = randomCondition(r, all)
		}
		if !steps[i].not {
			earlier = append(earlier, i)
		}
	}
	return steps
}

func randomPattern(r *rand.Rand, id string) testPattern {
	p := testPattern{
		id: id, shape: pick(r, "when", "sequence", "sequence", "sequence", "sequence", "all", "window", "repeat"),
		by: pick(r, "session", "session", "agent", "event.args.k"), action: pick(r, "log", "log", "warn", "warn", "ask", "deny", "redirect"),
		within: pick(r, 3, 8, 20), cooldown: pick(r, 0, 0, 4), weight: r.IntN(2),
		aggregate: pick(r, "count", "sum", "min", "max", "distinct"), threshold: 1 + r.IntN(6), times: 2 + r.IntN(2), period: 1 + r.IntN(3),
	}
	if r.IntN(30) == 0 {
		p.action = "terminate"
	}
	if r.IntN(4) == 0 {
		p.scope = new(randomCondition(r, nil))
	}
	count := map[string]int{"when": 1, "all": 1 + r.IntN(4), "window": 1 + r.IntN(2), "repeat": 1 + r.IntN(2)}[p.shape]
	for range count {
		p.steps = append(p.steps, testStep{testCondition: randomCondition(r, nil)})
	}
	if p.shape == "sequence" {
		p.steps = randomSequence(r)
	}
	return p
}

func (p testPattern) yaml() string {
	var text strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	add("---\nid: %s\nby: %s\nwithin: %ds\ncooldown: %ds\npriority: %d", p.id, p.by, p.within, p.cooldown, p.weight)
	if add("then:\n  action: %s", p.action); p.action == "redirect" {
		add("  to: human")
	}
	if p.scope != nil {
		add("scope: '%s'", p.scope.cel)
	}
	switch p.shape {
	case "when":
		add("when: '%s'", p.steps[0].cel)
	case "window":
		add("window:\n  when: '%s'\n  having: %s >= %d\n  sum: event.args.n\n  min: event.args.n\n  max: event.args.n\n  distinct: event.args.n", p.steps[0].cel, p.aggregate, p.threshold)
	case "repeat":
		add("repeat:\n  when: '%s'\n  of: event.args.k\n  times: %d\n  period: %d", p.steps[0].cel, p.times, p.period)
	default:
		add("%s:", p.shape)
	}
	for i, step := range p.steps {
		switch {
		case p.shape == "window" && i == 1:
			add("  judge: '%s'", step.cel)
		case p.shape == "repeat" && i == 1:
			add("  reset: 'event.args.n == 0 && %s'", step.cel)
		case p.shape == "all":
			add("  - when: '%s'", step.cel)
		case step.not:
			add("  - not: '%s'", step.cel)
		case p.shape == "sequence":
			add("  - {name: s%d, when: '%s', times: %d, next: %v}", i, step.cel, step.times, step.next)
		}
	}
	return text.String()
}

func randomPatterns(r *rand.Rand, count int) (patterns []testPattern, text string) {
	for i := range count {
		patterns = append(patterns, randomPattern(r, fmt.Sprint("p", i)))
		text += patterns[i].yaml()
	}
	return patterns, text
}
