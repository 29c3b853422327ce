package core

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/cepd/cepd/schemas"
)

// naive is the pattern language written straight from its definitions: it keeps
// every event, and tries every filling.
type naive struct {
	patterns    []testPattern // by precedence
	history     []testEvent
	timers      []naiveTimer
	commanded   map[string]int
	consumed    map[string]bool
	quarantined map[string]bool
	serial      int

	out     []string
	reached map[string]int // how often each part of the language was used
}

type naiveTimer struct {
	pattern  *testPattern
	deadline int
	filling  []testEvent
	named    map[int]testEvent
}

type naiveMatch struct {
	pattern            *testPattern
	action             schemas.Action
	evidence           []testEvent
	failed, suppressed bool
}

func (m *naiveMatch) fail(isCheck bool) {
	m.failed, m.action = true, schemas.Log
	if isCheck && schemas.Action(m.pattern.action).AtLeast(schemas.Modify) {
		m.action = schemas.Deny
	}
}

func (e testEvent) sessionKey() string { return e.agent + "/" + e.session }

func (p testPattern) key(e testEvent) string {
	return map[string]string{"session": e.sessionKey(), "agent": e.agent, "event.args.k": fmt.Sprint(e.k)}[p.by]
}

func (p testPattern) inScope(e testEvent) truth {
	seesMatches := slices.ContainsFunc(p.steps, func(step testStep) bool { return step.seesMatches })
	switch {
	case !isReal(e) && !seesMatches:
		return no
	case p.scope == nil:
		return yes
	}
	return p.scope.own(e)
}

func (p testPattern) sees(e, with testEvent) bool {
	return p.inScope(e) == yes && p.key(e) == p.key(with)
}

func (p testPattern) use(e testEvent) string { return fmt.Sprint(p.id, e.id, " ", e.serial) }

func (p testPattern) exempts(e testEvent) bool { return p.lifted && e.n == 7 }

// consume uses up the matches' events, and ends the timers that rest on them.
func (n *naive) consume(matches []naiveMatch) {
	for _, m := range matches {
		if m.failed || !m.pattern.consume {
			continue
		}
		n.reached["a consuming "+m.pattern.shape]++
		for _, e := range m.evidence {
			n.consumed[m.pattern.use(e)] = true
		}
	}
	n.timers = slices.DeleteFunc(n.timers, func(t naiveTimer) bool {
		return slices.ContainsFunc(t.filling, func(e testEvent) bool { return n.consumed[t.pattern.use(e)] })
	})
}

// visible returns the events that the pattern sees, ending with e.
func (n *naive) visible(p *testPattern, e testEvent) (events []testEvent) {
	for _, old := range n.history {
		if e.second-old.second <= p.within && p.sees(old, e) {
			old.consumed = n.consumed[p.use(old)]
			events = append(events, old)
		}
	}
	return append(events, e)
}

// judge returns an event's matches, and the timers that it starts if it happens.
func (n *naive) judge(e testEvent) (matches []naiveMatch, started []naiveTimer) {
	for i := range n.patterns {
		p := &n.patterns[i]
		var evidence []testEvent
		var named map[int]testEvent
		scope := p.inScope(e)
		if scope == yes {
			evidence, named = p.evidence(n.visible(p, e))
		}
		if evidence != nil && p.steps[len(p.steps)-1].not {
			started = append(started, naiveTimer{p, evidence[0].second + p.within, evidence, named})
			evidence = nil
		}
		if p.exempts(e) {
			continue
		}
		if evidence != nil {
			matches = append(matches, naiveMatch{pattern: p, action: schemas.Action(p.action), evidence: evidence})
		} else if !p.skipErrors && (scope == failed || scope == yes && p.fails(e)) {
			matches = append(matches, naiveMatch{pattern: p, evidence: []testEvent{e}})
			matches[len(matches)-1].fail(e.check)
		}
	}
	return matches, started
}

// modifications tries each match's modification on from, as it then is, and gives take those that can be evaluated.
func modifications(matches []naiveMatch, from *testEvent, take func(m *naiveMatch, result testEvent)) (kept []naiveMatch) {
	for _, m := range matches {
		if result := *from; m.action == schemas.Modify {
			if m.pattern.change.apply(&result) {
				take(&m, result)
			} else if m.pattern.skipErrors {
				continue
			} else {
				m.fail(from.check)
			}
		}
		kept = append(kept, m)
	}
	return kept
}

func strongest(matches []naiveMatch) (action schemas.Action, pattern string) {
	action = schemas.Allow
	for _, m := range matches {
		if m.action != schemas.Log && !action.AtLeast(m.action) {
			action, pattern = m.action, m.pattern.id
		}
	}
	return action, pattern
}

func goesOnModified(matches []naiveMatch) bool {
	action, _ := strongest(matches)
	return action == schemas.Modify || action == schemas.Ask
}

// stronger keeps each pattern's stronger match, and of two equal ones the first.
func (n *naive) stronger(first, second []naiveMatch) (merged []naiveMatch) {
	for i := range n.patterns {
		var best *naiveMatch
		for _, m := range slices.Concat(first, second) {
			if m.pattern == &n.patterns[i] && (best == nil || !best.action.AtLeast(m.action)) {
				best = &m
			}
		}
		if best != nil {
			merged = append(merged, *best)
		}
	}
	return merged
}

func (n *naive) check(e testEvent) {
	if n.quarantined[e.sessionKey()] {
		n.out = append(n.out, verdictLine(e, schemas.Terminate, ""))
		return
	}
	matches, started := n.judge(e)
	final, altered, remembered := e, false, slices.Clone(matches)
	if goesOnModified(matches) {
		matches = modifications(matches, &final, func(_ *naiveMatch, result testEvent) {
			altered = altered || result != final
			final = result
		})
	}
	if altered && goesOnModified(matches) {
		n.reached["a second judgement"]++
		e = final
		var again []naiveMatch
		again, started = n.judge(e)
		remembered = slices.Clone(again)
		again = modifications(again, &e, func(m *naiveMatch, result testEvent) {
			if result != e {
				n.reached["an unsettled modification"]++
				m.fail(true)
			}
		})
		matches = n.stronger(matches, again)
	}
	action, pattern := strongest(matches)
	n.out = append(n.out, verdictLine(e, action, pattern))
	if !action.AtLeast(schemas.Ask) {
		n.remember(e, started)
		n.consume(remembered)
	}
	n.announce(e, matches)
}

// observe takes an event that has happened, whatever its matches say.
func (n *naive) observe(e testEvent) {
	matches, started := n.judge(e)
	n.remember(e, started)
	n.consume(matches)
	n.announceUnanswered(e, matches)
}

func (n *naive) remember(e testEvent, started []naiveTimer) {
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

func (n *naive) announceUnanswered(e testEvent, matches []naiveMatch) {
	e.check = false
	n.announce(e, modifications(matches, &e, func(*naiveMatch, testEvent) {}))
}

func (n *naive) announce(e testEvent, matches []naiveMatch) {
	for i := range matches {
		m := &matches[i]
		n.command(e, m)
		var ids []string
		for _, each := range m.evidence[max(0, len(m.evidence)-schemas.MaxEvidence):] {
			ids = append(ids, each.id)
		}
		n.out = append(n.out, matchLine(m.pattern.id, e.id, m.action, ids, e.second, m.suppressed, m.failed))
		n.count(m)
	}
	if !isReal(e) {
		return
	}
	for i := range matches {
		n.serial++
		fed := e
		fed.fedBack, fed.check, fed.serial = &matches[i], false, n.serial
		n.observe(fed)
	}
}

func (n *naive) count(m *naiveMatch) {
	for part, used := range map[string]bool{
		"a range":           slices.ContainsFunc(m.pattern.steps, func(s testStep) bool { return s.ranged && s.least > 1 }),
		"a range with next": slices.ContainsFunc(m.pattern.steps, func(s testStep) bool { return s.ranged && s.next }),
		"an optional step":  slices.ContainsFunc(m.pattern.steps, testStep.optional),
		"previous":          slices.ContainsFunc(m.pattern.steps, func(s testStep) bool { return s.follows != nil }),
		"having":            m.pattern.having != nil, "no time limit": m.pattern.within == noTimeLimit,
	} {
		if used && !m.failed {
			n.reached[part]++
		}
	}
	switch {
	case m.failed:
		n.reached["an error that gives "+string(m.action)]++
	case !slices.ContainsFunc(m.evidence, func(e testEvent) bool { return !isReal(e) }):
		n.reached[m.pattern.shape]++
	default:
		n.reached["a fed-back match in "+m.pattern.shape]++
	}
}

func (n *naive) command(e testEvent, m *naiveMatch) {
	if m.action == schemas.Terminate {
		n.quarantined[e.sessionKey()] = true
	}
	if !m.action.AtLeast(schemas.Warn) || e.check && !m.action.AtLeast(schemas.Redirect) {
		return
	}
	key := m.pattern.id + m.pattern.key(e)
	last, before := n.commanded[key]
	m.suppressed = before && e.second < last+m.pattern.cooldown
	if !m.suppressed {
		n.commanded[key] = e.second
		n.out = append(n.out, commandLine(m.pattern.id, e.id, m.action))
	}
}

func (n *naive) fireTimers(before int) {
	for {
		slices.SortStableFunc(n.timers, func(a, b naiveTimer) int { return a.deadline - b.deadline })
		if len(n.timers) == 0 || n.timers[0].deadline >= before {
			return
		}
		t := n.timers[0]
		n.timers = n.timers[1:]
		subject := t.filling[len(t.filling)-1]
		subject.second = t.deadline
		n.reached["a timer"]++
		if matches := []naiveMatch{{pattern: t.pattern, action: schemas.Action(t.pattern.action), evidence: t.filling}}; !t.pattern.exempts(subject) {
			n.consume(matches)
			n.announceUnanswered(subject, matches)
		}
	}
}

// step returns what the event leads to, as lines.
func (n *naive) step(e testEvent) []string {
	n.out = nil
	n.fireTimers(e.second)
	if e.check {
		n.check(e)
	} else {
		n.observe(e)
	}
	return n.out
}

func matchLine(pattern, event string, action schemas.Action, evidence []string, second int, suppressed, failed bool) string {
	return fmt.Sprintf("match %s at %s: %s on %v, second %d, suppressed %v, failed %v", pattern, event, action, evidence, second, suppressed, failed)
}

func commandLine(pattern, event string, action schemas.Action) string {
	return fmt.Sprintf("command %s at %s: %s", pattern, event, action)
}

// verdictLine takes the event as the agent is to go on with it.
func verdictLine(e testEvent, action schemas.Action, pattern string) string {
	switch action {
	case schemas.Terminate: // a quarantine names the pattern that began it
		pattern = ""
	case schemas.Modify, schemas.Ask:
		pattern += fmt.Sprintf(" with the tool %s and n %d", e.tool, e.n)
	}
	return fmt.Sprintf("verdict at %s: %s %s", e.id, action, pattern)
}

func describeForNaive(t *testing.T, e testEvent, outcomes []schemas.Outcome) (lines []string) {
	for _, o := range outcomes {
		switch {
		case o.Type == schemas.TypeMatch:
			second := int(o.Time.Sub(epoch).Seconds())
			lines = append(lines, matchLine(o.Pattern, o.EventID, o.Action, o.Evidence, second, o.Suppressed, o.Error != ""))
		case o.Type == schemas.TypeCommand:
			lines = append(lines, commandLine(o.Pattern, o.EventID, o.Action))
		case o.EventID == e.id && !slices.ContainsFunc(lines, func(line string) bool { return line[0] == 'v' }):
			// A quarantine answers waiting asks a second time.
			args := struct{ N int }{e.n}
			if o.Args != nil {
				if err := json.Unmarshal(o.Args, &args); err != nil {
					t.Fatal(err)
				}
			}
			e.tool, e.n = cmp.Or(o.Tool, e.tool), args.N
			lines = append(lines, verdictLine(e, o.Action, o.Pattern))
		}
	}
	return lines
}

func TestEngineAgreesWithNaiveMatcher(t *testing.T) {
	reached := map[string]int{}
	for seed := range uint64(*seeds) {
		r := rand.New(rand.NewPCG(seed, 1))
		patterns, text := randomPatterns(r, 3)
		slices.SortStableFunc(patterns, func(a, b testPattern) int { return cmp.Compare(b.weight, a.weight) })
		oracle := naive{patterns: patterns, commanded: map[string]int{}, quarantined: map[string]bool{}, consumed: map[string]bool{}, reached: reached}
		h := start(t, text)
		events := randomEvents(r, 60)
		for i, e := range events {
			want := oracle.step(e)
			got := describeForNaive(t, e, h.at(e.second).record(Record{Data: []byte(e.json())}).Outcomes)
			slices.Sort(want)
			slices.Sort(got)
			if diff := gocmp.Diff(want, got); diff != "" {
				t.Fatalf("seed %d, event %d: -naive +engine\n%s\n%s\n%v", seed, i, diff, text, events[:i+1])
			}
		}
	}
	parts := []string{"a timer", "a second judgement", "an unsettled modification", "an error that gives log", "an error that gives deny",
		"a range", "a range with next", "an optional step", "previous", "having", "no time limit"}
	for _, shape := range []string{"when", "sequence", "all", "window", "repeat"} {
		parts = append(parts, shape, "a fed-back match in "+shape, "a consuming "+shape)
	}
	for _, part := range parts {
		if reached[part] < *seeds/20 {
			t.Errorf("the random cases reached %s only %d times", part, reached[part])
		}
	}
	t.Log(reached)
}
