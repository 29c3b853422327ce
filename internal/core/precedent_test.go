package core

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cepd/cepd/schemas"
)

func precedentOf(effects *Effects) *Precedent {
	p := &Precedent{Outcomes: slices.Clone(effects.Outcomes), Quarantines: slices.Clone(effects.Quarantines)}
	if effects.Status == Invalid {
		p.Cause = effects.Cause
	}
	return p
}

// drifting stands for patterns whose functions have changed: each release objects to the calls that name it.
const drifting = `
macros: {odd: 'event.args.?odd_to.orValue("") == "RELEASE"'}
---
{id: refuse, when: 'event.tool == "pay" && odd', then: {action: deny}}
---
{id: quota, within: 1h, window: {when: 'event.tool == "pay"', having: count > 1}, then: {action: deny}}
---
{id: end, when: 'event.tool == "wipe" && odd', then: {action: terminate}}
---
{id: confirm, when: 'event.tool == "ship" && odd', then: {action: ask}}
---
{id: clamp, when: 'event.tool == "list" && odd', then: {action: modify, args: {limit: "1"}}}
---
{id: rows, within: 1h, window: {when: 'event.tool == "list"', sum: event.args.limit, having: sum > 10.0}, then: {action: deny}}
---
{id: nag, by: agent, cooldown: 1h, when: 'event.tool == "poll" && (odd || !has(event.args.odd_to))', then: {action: warn}}
---
{id: note, when: 'event.tool == "peek" && odd', then: {action: log}}
---
id: escalate
within: 1h
sequence: [{when: 'event.kind == "match" && event.attrs.pattern == "note"'}, {when: 'event.tool == "copy"'}]
then: {action: deny}
---
id: stall
within: 5s
sequence: [{when: 'event.tool == "start" && odd'}, {not: 'event.tool == "finish"'}]
then: {action: terminate, reason: it stalled}
---
{id: review, when: 'event.tool == "merge"', then: {action: ask}}
---
id: frozen
within: 1h
sequence: [{when: 'event.tool == "freeze" && odd'}, {when: 'event.tool == "merge"'}]
then: {action: deny}
`

// upgraded has one release judge what past does, and returns the next release once it has replayed that.
func upgraded(t *testing.T, past func(*harness), known func(*Precedent)) *harness {
	old := start(t, strings.ReplaceAll(drifting, "RELEASE", "old"))
	past(old)
	again := start(t, strings.ReplaceAll(drifting, "RELEASE", "old"))
	h := start(t, strings.ReplaceAll(drifting, "RELEASE", "new"))
	for _, record := range old.log[1:] {
		record.Precedent = precedentOf(again.engine.Step(record))
		known(record.Precedent)
		h.engine.Step(record)
	}
	h.log, h.now = old.log, old.now
	return h
}

func TestWhatAnotherReleaseSentStands(t *testing.T) {
	const (
		check   = `"check":true,`
		odd     = `,"args":{"odd_to":"WHO","limit":6}`
		approve = "approve"
		wait    = "wait"
	)
	for name, c := range map[string]struct {
		past         []string
		next         string // the past's first event again, if empty
		ifOld, ifNew string // what that leads to, by which release finds the past odd
	}{
		"a retry gets the same verdict": {
			[]string{check + `"id":"e","tool":"pay"` + odd}, "",
			"verdict deny refuse", "verdict allow",
		},
		"only what was allowed counts": {
			[]string{check + `"tool":"pay"` + odd}, check + `"tool":"pay"`,
			"verdict allow", "match deny quota, verdict deny quota",
		},
		"a quarantine": {
			[]string{`"tool":"wipe"` + odd}, check + `"tool":"x"`,
			"verdict terminate end", "verdict allow",
		},
		"an approval lets through what waited": {
			[]string{check + `"id":"e","tool":"ship"` + odd, approve}, "",
			"verdict allow confirm", "verdict allow",
		},
		"an approval that was overruled": {
			[]string{check + `"id":"e","tool":"merge"`, `"tool":"freeze"` + odd, approve}, "",
			"verdict deny frozen", "verdict allow review",
		},
		"the modified event is remembered": {
			[]string{check + `"tool":"list"` + odd}, check + `"tool":"list","args":{"limit":6}`,
			"verdict allow", "match deny rows, verdict deny rows",
		},
		"a cooldown follows a command": {
			[]string{`"tool":"poll"` + odd}, `"tool":"poll"`,
			"match warn nag", "match warn nag, command warn nag",
		},
		"a match is fed back": {
			[]string{`"tool":"peek"` + odd}, check + `"tool":"copy"`,
			"match deny escalate, verdict deny escalate", "verdict allow",
		},
		"a timer's quarantine": {
			[]string{`"tool":"start"` + odd, wait}, check + `"tool":"x"`,
			"verdict terminate stall", "verdict allow",
		},
	} {
		for who, want := range map[string]string{"old": c.ifOld, "new": c.ifNew} {
			t.Run(name+"/"+who, func(t *testing.T) {
				h := upgraded(t, func(h *harness) {
					for _, step := range c.past {
						switch step {
						case approve:
							h.control(Control{Type: Approve, Agent: "a", Session: "s", EventID: "e"})
						case wait:
							h.at(9).control(Control{Type: Tick})
						default:
							h.record(Record{Data: eventJSON(strings.ReplaceAll(step, "WHO", who))})
						}
					}
				}, func(*Precedent) {})
				next := Record{Data: h.log[1].Data}
				if c.next != "" {
					next.Data = eventJSON(c.next)
				}
				h.expect(h.record(next), want)
			})
		}
	}
}

func TestAPartialPrecedentOnlyAddsCaution(t *testing.T) {
	checks := []string{
		`"session":"1","id":"e","check":true,"tool":"pay","args":{"odd_to":"old"}`,
		`"session":"2","id":"e","check":true,"tool":"pay","args":{"odd_to":"new"}`,
		`"session":"3","id":"e","check":true,"tool":"ship","args":{"odd_to":"old"}`,
	}
	h := upgraded(t, func(h *harness) {
		for _, check := range checks {
			h.record(Record{Data: eventJSON(check)})
		}
	}, func(p *Precedent) {
		p.Partial, p.Outcomes = true, slices.DeleteFunc(p.Outcomes, func(o schemas.Outcome) bool { return o.Type == schemas.TypeVerdict })
	})
	h.send(checks[0], "verdict deny refuse")
	h.send(checks[1], "verdict deny refuse")
	h.order(Control{Type: Approve, Agent: "a", Session: "3", EventID: "e"}, "verdict allow confirm")
}

func TestAnEventThatWasInvalidStaysSo(t *testing.T) {
	h := start(t, strings.ReplaceAll(drifting, "RELEASE", "new"))
	pay := `"check":true,"tool":"pay"`
	h.expect(h.record(Record{Data: eventJSON(pay), Precedent: &Precedent{Cause: "it was malformed"}}), "verdict deny")
	h.send(pay, "verdict allow")
}

// What follows the precedents shows whether they left the same state.
func TestPrecedentsOfTheSameCodeChangeNothing(t *testing.T) {
	for seed := range uint64(*seeds / 10) {
		r := rand.New(rand.NewPCG(seed, 7))
		log := randomLog(t, r)
		options := Options{History: (&harness{log: log}).history}
		first, second := New(options), New(options)
		for i, record := range log {
			effects := first.Step(record)
			if i < len(log)*2/3 {
				record.Precedent = precedentOf(effects)
			}
			again := second.Step(record)
			effects.Limits, again.Limits = nil, nil // a replay counts none
			if got, want := transcriptOf(t, second, again), transcriptOf(t, first, effects); got != want {
				t.Fatalf("seed %d, record %d: %s\n got %s\nwant %s", seed, i+1, record.Data, got, want)
			}
		}
	}
}
