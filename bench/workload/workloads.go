package workload

import "fmt"

const (
	interleaved = 10_000 // sessions
	windowMs    = 60_000
)

// Stream returns workloads (a) to (e).
func Stream(seed uint64, events int) []func() Workload {
	single := func(name string, rule Rule) func() Workload {
		return func() Workload {
			g := newGenerator(name, seed, rule)
			for range events {
				g.addFor(g.IntN(interleaved), rule)
			}
			return g.workload
		}
	}
	return []func() Workload{
		single("(a) read then send", readThenSend(windowMs)),
		single("(b) joined sequence", writeThenRun(windowMs)),
		single("(c) sliding count", manyRequests(windowMs, 6)),
		func() Workload {
			mix := Mix(seed, events, 100, EventBytes)
			mix.Name = "(d) mix of 100"
			return mix
		},
		single("(e) a loop and a regular expression", writeThenRunScripts(windowMs)),
	}
}

// Mix has so many rules, of which an event concerns one at most, and a session three.
func Mix(seed uint64, events, ruleCount, eventBytes int) Workload {
	rules := make([]Rule, ruleCount)
	for n := range rules {
		rules[n] = numbered(n)
	}
	g := newGenerator(fmt.Sprintf("%d patterns, %d bytes", ruleCount, eventBytes), seed, rules...)
	g.eventBytes = eventBytes
	for range events {
		session := g.IntN(interleaved)
		g.addFor(session, rules[(session+g.IntN(3))%ruleCount])
	}
	return g.workload
}

// Live leads with an event for each rule of (a) to (c) in each session, and nothing
// expires. The events after that match only if the engine has kept them.
func Live(seed uint64, sessions int) Workload {
	const dayMs = 24 * 60 * 60 * 1000
	rules := []Rule{readThenSend(dayMs), writeThenRun(dayMs), manyRequests(dayMs, 1)}
	g := newGenerator(fmt.Sprintf("%d live sessions", sessions), seed, rules...)
	for _, rule := range rules {
		for session := range sessions {
			g.add(session, rule.First, 1)
		}
	}
	g.endLead()
	for range 3000 {
		g.add(g.IntN(sessions), rules[g.IntN(len(rules))].Last, 1)
	}
	return g.workload
}

// HistorySessions is how many sessions take turns in a History workload.
const HistorySessions = 10

// History is checks under the rules of (a) to (c), whose windows always hold the session's
// last `depth` events. Nine checks in ten end a rule, and at any depth some 40% of those match.
func History(seed uint64, checks, depth int) Workload {
	withinMs := int64(depth * HistorySessions)
	read, write, requests := readThenSend(withinMs), writeThenRun(withinMs), manyRequests(withinMs, depth*3/10+1)
	g := newGenerator(fmt.Sprintf("%d events of history", depth), seed, read, write, requests)
	g.checks = true
	for n := range depth*HistorySessions + checks {
		if n == depth*HistorySessions {
			g.endLead()
		}
		like := write.First
		if draw := g.IntN(10); g.IntN(2*depth) == 0 {
			like = read.First
		} else if draw < 9 {
			like = g.workload.Rules[draw%3].Last
		}
		g.add(n%HistorySessions, like, depth/5)
	}
	return g.workload
}
