package core

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// The random patterns come in two forms: YAML for the engine, and Go closures for the naive matcher.

// absent is the value of an argument that an event lacks.
const absent = -1

type testEvent struct {
	id, agent, session, tool string
	second, k, n             int
	m                        int // may be absent, and then what reads it fails
	check                    bool

	fedBack  *naiveMatch // nil for a real event
	consumed bool        // by the pattern that is looking at it
	serial   int         // tells apart the events that share an id
}

func (e testEvent) json() string {
	args := fmt.Sprintf(`"k":"k%d","n":%d`, e.k, e.n)
	if e.m != absent {
		args += fmt.Sprintf(`,"m":%d`, e.m)
	}
	return fmt.Sprintf(`{"id":%q,"agent":%q,"session":%q,"kind":"tool_call","tool":%q,"args":{%s},"check":%v}`,
		e.id, e.agent, e.session, e.tool, args, e.check)
}

// truth is ordered so that && is min: false outweighs a failure.
type truth int

const (
	no truth = iota
	failed
	yes
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

type testCondition struct {
	cel         string
	own         func(testEvent) truth // the clauses that read only the event
	joins       []testJoin
	seesMatches bool
}

type testJoin struct {
	step  int // that it names
	cel   string
	holds func(e testEvent, named map[int]testEvent) bool
}

func (c testCondition) alone(e testEvent) truth {
	if e.fedBack != nil && !c.seesMatches {
		return no
	}
	return c.own(e)
}

func (c testCondition) holds(e testEvent, named map[int]testEvent) bool {
	return c.alone(e) == yes && !slices.ContainsFunc(c.joins, func(join testJoin) bool {
		_, isFilled := named[join.step]
		return isFilled && !join.holds(e, named)
	})
}

// testChange is a modification. apply reports whether it could be evaluated.
type testChange struct {
	yaml  string
	apply func(*testEvent) bool
}

var testChanges = []testChange{
	{"tool: b", func(e *testEvent) bool { e.tool = "b"; return true }},
	{"args: {n: 'event.args.n > 4 ? 4 : event.args.n'}", func(e *testEvent) bool { e.n = min(e.n, 4); return true }},
	{"args: {n: event.args.n + 1}", func(e *testEvent) bool { e.n++; return true }}, // it never settles
	{"args: {n: event.args.m}", func(e *testEvent) bool { e.n = e.m; return e.m != absent }},
}

type testStep struct {
	testCondition
	not, next   bool
	times       int
	ranged      bool // then least and most stand for times
	least, most int
	follows     *testOrder
}

// testOrder is a clause on the previous event of a step.
type testOrder struct {
	cel   string
	holds func(e, previous testEvent) bool
}

var testOrders = []testOrder{
	{"event.args.n > previous.args.n", func(e, previous testEvent) bool { return e.n > previous.n }},
	{"event.args.k == previous.args.k", func(e, previous testEvent) bool { return e.k == previous.k }},
	{"event.tool != previous.tool", func(e, previous testEvent) bool { return e.tool != previous.tool }},
}

// testHaving is a condition on all the events of each step.
type testHaving struct {
	cel   string
	holds func(runs map[int][]testEvent) bool
}

const noTimeLimit, unbounded = 1 << 30, 1 << 30

func (s testStep) optional() bool { return s.ranged && s.least == 0 }

type testPattern struct {
	id, shape, by, action    string
	within, cooldown, weight int
	scope                    *testCondition
	steps                    []testStep // for the other shapes: when, then judge or reset
	aggregate                string
	threshold, times, period int
	measuresM                bool // a window aggregates m, not n
	change                   testChange
	skipErrors               bool
	consume                  bool
	having                   *testHaving
	lifted                   bool // an exception holds where n is 7
}

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

func randomEvents(r *rand.Rand, count int) []testEvent {
	var events []testEvent
	second := 0
	for i := range count {
		second += pick(r, 0, 0, 1, 1, 2, 5)
		events = append(events, testEvent{
			id: fmt.Sprint("e", i), agent: pick(r, "x", "x", "x", "y"), session: pick(r, "one", "one", "two"), tool: pick(r, "a", "b", "c"),
			second: second, k: r.IntN(3), n: r.IntN(10), m: r.IntN(10) + absent, check: r.IntN(3) == 0,
		})
	}
	return events
}

func certain(cel string, holds func(testEvent) bool) testCondition {
	return testCondition{cel: cel, own: func(e testEvent) truth { return truthOf(holds(e)) }}
}

// randomClause reads only what a real event and a fed-back match both have.
func randomClause(r *rand.Rand) testCondition {
	tool, bound := pick(r, "a", "b", "c"), r.IntN(8)
	c := pick(r,
		certain(fmt.Sprintf("event.tool == %q", tool), func(e testEvent) bool { return e.tool == tool }),
		certain(fmt.Sprintf("event.tool != %q", tool), func(e testEvent) bool { return e.tool != tool }),
		certain(fmt.Sprintf("(event.tool in [%q] || event.args.n + 1 > %d)", tool, bound), func(e testEvent) bool { return e.tool == tool || e.n+1 > bound }),
		certain(fmt.Sprintf("!(event.args.n < %d)", bound), func(e testEvent) bool { return e.n >= bound }),
	)
	if r.IntN(5) > 0 {
		return c
	}
	return testCondition{cel: "event.args.m > 1 && " + c.cel, own: func(e testEvent) truth {
		if e.m == absent {
			return min(failed, c.own(e))
		}
		return min(truthOf(e.m > 1), c.own(e))
	}}
}

func randomMatchClause(r *rand.Rand) testCondition {
	const isMatch = `event.kind == "match"`
	id, tool := fmt.Sprint("p", r.IntN(3)), pick(r, "a", "b", "c")
	c := pick(r,
		certain(fmt.Sprintf("%s && event.attrs.pattern == %q", isMatch, id), func(e testEvent) bool { return e.fedBack != nil && e.fedBack.pattern.id == id }),
		certain(isMatch+` && event.attrs.action != "log"`, func(e testEvent) bool { return e.fedBack != nil && e.fedBack.action != "log" }),
		certain(isMatch+" && (event.attrs.failed || event.attrs.suppressed)", func(e testEvent) bool { return e.fedBack != nil && (e.fedBack.failed || e.fedBack.suppressed) }),
		certain(fmt.Sprintf("(%s || event.tool == %q)", isMatch, tool), func(e testEvent) bool { return e.fedBack != nil || e.tool == tool }),
	)
	c.seesMatches = true
	return c
}

func randomCondition(r *rand.Rand, names []int) testCondition {
	c := randomClause(r)
	if r.IntN(8) == 0 {
		c = randomMatchClause(r)
	}
	for len(names) > 0 && r.IntN(2) == 0 {
		s := pick(r, names...)
		join := pick(r,
			testJoin{s, fmt.Sprintf("event.args.k == s%d.args.k", s), func(e testEvent, m map[int]testEvent) bool { return e.k == m[s].k }},
			testJoin{s, fmt.Sprintf("s%d.args.k == event.args.k", s), func(e testEvent, m map[int]testEvent) bool { return e.k == m[s].k }},
			testJoin{s, fmt.Sprintf("event.args.n %% 2 == s%d.args.n %% 3", s), func(e testEvent, m map[int]testEvent) bool { return e.n%2 == m[s].n%3 }},
			testJoin{s, fmt.Sprintf("event.args.n >= s%d.args.n", s), func(e testEvent, m map[int]testEvent) bool { return e.n >= m[s].n }},
			testJoin{s, fmt.Sprintf("s%d.args.n > 2", s), func(_ testEvent, m map[int]testEvent) bool { return m[s].n > 2 }},
		)
		c.cel += " && " + join.cel
		c.joins = append(c.joins, join)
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
		steps = append(steps, randomStep(r, len(all) == 0))
		all = append(all, len(steps)-1)
	}
	for r.IntN(4) == 0 {
		steps = append(steps, testStep{not: true})
	}
	// Near the end, optional steps and nots exclude each other.
	if last := all[len(all)-1]; steps[last].optional() && slices.ContainsFunc(steps, func(s testStep) bool { return s.not }) {
		steps[last].least = 1
	}
	required := func(names []int) []int {
		return slices.DeleteFunc(slices.Clone(names), func(i int) bool { return steps[i].optional() })
	}
	for i := range steps {
		switch {
		case i < all[0]:
			steps[i].testCondition = randomCondition(r, required(all))
		case steps[i].not:
			steps[i].testCondition = randomCondition(r, required(earlier))
		default:
			steps[i].testCondition = randomCondition(r, earlier)
			earlier = append(earlier, i)
		}
	}
	return steps
}

func randomStep(r *rand.Rand, isFirst bool) testStep {
	step := testStep{times: pick(r, 1, 1, 1, 2), ranged: r.IntN(3) == 0, least: r.IntN(3)}
	step.most = pick(r, max(1, step.least), step.least+1, step.least+2, unbounded)
	step.next = (!isFirst || step.ranged) && r.IntN(4) == 0
	if repeats := step.ranged && step.most > 1 || !step.ranged && step.times > 1; repeats && r.IntN(3) == 0 {
		step.follows = new(pick(r, testOrders...))
	}
	return step
}

func randomHaving(r *rand.Rand, steps []testStep) *testHaving {
	s, bound := r.IntN(len(steps)), r.IntN(12)
	if steps[s].not || r.IntN(2) == 0 {
		return nil
	}
	return new(pick(r,
		testHaving{fmt.Sprintf("size(events(s%d)) %% 2 == 1", s), func(runs map[int][]testEvent) bool { return len(runs[s])%2 == 1 }},
		testHaving{fmt.Sprintf("sum(events(s%d).map(e, e.args.n)) > %d", s, bound), func(runs map[int][]testEvent) bool {
			sum := 0
			for _, e := range runs[s] {
				sum += e.n
			}
			return sum > bound
		}},
	))
}

func randomPattern(r *rand.Rand, id string) testPattern {
	p := testPattern{
		id: id, shape: pick(r, "when", "sequence", "sequence", "sequence", "sequence", "all", "window", "repeat"),
		by: pick(r, "session", "session", "agent", "event.args.k"), action: pick(r, "log", "log", "warn", "modify", "modify", "ask", "deny", "redirect"),
		within: pick(r, 3, 8, 20), cooldown: pick(r, 0, 0, 4), weight: r.IntN(2),
		aggregate: pick(r, "count", "sum", "min", "max", "distinct"), threshold: 1 + r.IntN(6), times: 2 + r.IntN(2), period: 1 + r.IntN(3),
		measuresM: r.IntN(3) == 0, change: pick(r, testChanges...), skipErrors: r.IntN(6) == 0,
	}
	if r.IntN(30) == 0 {
		p.action = "terminate"
	}
	if r.IntN(4) == 0 {
		p.scope = new(randomClause(r))
	}
	count := map[string]int{"when": 1, "all": 1 + r.IntN(4), "window": 1 + r.IntN(2), "repeat": 1 + r.IntN(2)}[p.shape]
	for range count {
		p.steps = append(p.steps, testStep{testCondition: randomCondition(r, nil)})
	}
	if p.shape == "sequence" {
		p.steps = randomSequence(r)
		p.having = randomHaving(r, p.steps)
	}
	if !p.steps[len(p.steps)-1].not && r.IntN(5) == 0 {
		p.within = noTimeLimit
	}
	p.consume, p.lifted = p.action != "modify" && r.IntN(3) == 0, r.IntN(4) == 0
	return p
}

func (p testPattern) yaml() string {
	var text strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	within := fmt.Sprint(p.within, "s")
	if p.within == noTimeLimit {
		within = "session"
	}
	add("---\nid: %s\nby: %s\nwithin: %s\ncooldown: %ds\npriority: %d\nconsume: %v", p.id, p.by, within, p.cooldown, p.weight, p.consume)
	if p.having != nil {
		add("having: '%s'", p.having.cel)
	}
	if p.lifted {
		add("unless: event.args.n == 7")
	}
	add("then:\n  action: %s", p.action)
	switch p.action {
	case "redirect":
		add("  to: human")
	case "modify":
		add("  %s", p.change.yaml)
	}
	if p.skipErrors {
		add("on_error: skip")
	}
	if p.scope != nil {
		add("scope: '%s'", p.scope.cel)
	}
	switch p.shape {
	case "when":
		add("when: '%s'", p.steps[0].cel)
	case "window":
		measure := "event.args.n"
		if p.measuresM {
			measure = "event.args.m"
		}
		add("window:\n  when: '%s'\n  having: %s >= %d", p.steps[0].cel, p.aggregate, p.threshold)
		add("  sum: %[1]s\n  min: %[1]s\n  max: %[1]s\n  distinct: %[1]s", measure)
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
			add("  - {name: s%d, %s}", i, step.yaml())
		}
	}
	return text.String()
}

func (s testStep) yaml() string {
	when, times := s.cel, fmt.Sprint(s.times)
	if s.follows != nil {
		when += " && " + s.follows.cel
	}
	if s.ranged {
		times = strings.Replace(fmt.Sprintf("{min: %d, max: %d}", s.least, s.most), fmt.Sprint(", max: ", unbounded), "", 1)
	}
	return fmt.Sprintf("when: '%s', times: %s, next: %v", when, times, s.next)
}

func randomPatterns(r *rand.Rand, count int) (patterns []testPattern, text string) {
	for i := range count {
		patterns = append(patterns, randomPattern(r, fmt.Sprint("p", i)))
		text += patterns[i].yaml()
	}
	return patterns, text
}
