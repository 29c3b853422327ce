package core

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const limitReached = "match log cepd.limit"

func (h *harness) flood(count int, fields string) (limits []string, matches int) {
	for i := range count {
		effects := h.record(Record{Data: eventJSON(strings.ReplaceAll(fields, "#", fmt.Sprint(i)))})
		limits = append(limits, effects.Limits...)
		matches += strings.Count(summary(effects.Outcomes), limitReached)
	}
	return slices.Compact(limits), matches
}

func TestAFloodEvictsOnlyItsOwnAgentsState(t *testing.T) {
	for limit, tune := range map[string]func(*Config){
		"keys_per_agent": func(c *Config) { c.Limits.KeysPerAgent = 20 },
		"agent_bytes":    func(c *Config) { c.Limits.AgentBytes = 10_000 },
		"total_bytes":    func(c *Config) { c.Limits.TotalBytes = 10_000 },
	} {
		h := start(t, readThenSend, tune)
		h.send(`"tool":"read"`, "")
		limits, matches := h.flood(500, `"agent":"flood","session":"#","tool":"read"`)
		if !slices.Equal(limits, []string{limit}) || matches != 1 || h.engine.Stats().Keys > 25 {
			t.Errorf("%s: %v reported in %d matches, leaving %+v", limit, limits, matches, h.engine.Stats())
		}
		if got := summary(h.record(Record{Data: eventJSON(`"tool":"send"`)}).Outcomes); !strings.HasSuffix(got, leaked) {
			t.Errorf("%s: the other agent's read was lost: %q", limit, got)
		}
	}
}

func TestAFloodOfASharedKeyKeepsOtherAgentsEvents(t *testing.T) {
	h := start(t, `
id: leak
by: root
within: 1m
sequence: [{name: r, when: 'event.tool == "read"'}, {when: 'event.tool == "send" && event.args.k == r.args.k'}]
then: {action: deny}`, func(c *Config) { c.Limits.EventsPerKey = 50 })
	h.send(`"root":"job","tool":"read","args":{"k":"mine"}`, "")
	if limits, matches := h.flood(200, `"agent":"flood","root":"job","tool":"read","args":{"k":#}`); !slices.Equal(limits, []string{"events_per_key"}) || matches != 1 {
		t.Errorf("%v reported in %d matches", limits, matches)
	}
	h.send(`"tool":"send","args":{"k":"mine"}`, leaked)
	h.send(`"tool":"send","args":{"k":199.0}`, leaked)
	h.send(`"tool":"send","args":{"k":0}`, "")
}

func TestWithNoRoomChecksAreDeniedUntilStateExpires(t *testing.T) {
	h := start(t, "id: p\nby: event.args.k\nwithin: 1m\nwindow: {when: 'true', having: count > 9}", func(c *Config) { c.Limits.KeysPerAgent = 10 })
	h.flood(50, `"args":{"k":#}`)
	if verdict := h.send(`"args":{"k":1},"check":true`, "verdict deny").Outcomes[0]; !strings.Contains(verdict.Error, "limit of 10 sessions and other keys") {
		t.Errorf("got %+v", verdict)
	}
	h.at(181).send(`"args":{"k":1},"check":true`, "verdict allow")
}

func TestRateLimit(t *testing.T) {
	h := start(t, readThenSend, func(c *Config) { c.Limits.EventsPerSecond = 2 })
	h.send(`"check":true`, "verdict allow")
	h.send(`"check":true`, "verdict allow")
	if effects := h.send(`"check":true`, limitReached+", verdict deny"); !strings.Contains(effects.Cause, "rate limit of 2 events a second") {
		t.Errorf("the cause is %q", effects.Cause)
	}
	h.send(`"agent":"b","check":true`, "verdict allow")
	h.at(1).send(`"check":true`, "verdict allow")

	h.at(61).send(`"tool":"x"`, "")
	h.send(`"tool":"x"`, "")
	h.send(`"tool":"x"`, "match warn cepd.limit, command warn cepd.limit")
	h.send(`"tool":"x"`, "")
}

func TestWhatAFunctionBuildsIsBounded(t *testing.T) {
	large := `"check":true,"text":"` + strings.Repeat("x", 300_000) + `","args":{"l":[` + strings.Repeat(`"a",`, 50_000) + `"a"]}`
	for built, small := range map[string]string{
		`event.text.replace("x", event.text)`:                     `"xyy"`,
		`event.text.replace("", event.text, 100)`:                 `"xyxxyyxy"`,
		`event.args.l.join(event.text)`:                           `"axyb"`,
		`event.args.l.map(a, event.text).join()`:                  `"xyxy"`,
		`"%s".format([event.args.l.map(a, {a: event.text})])`:     `"[{a: xy}, {b: xy}]"`,
		`event.args.l.map(a, event.args.l).flatten()[2]`:          `"a"`,
		`[event.args.l.map(a, [event.args.l])].flatten(3).join()`: `"abab"`,
	} {
		h := start(t, "id: p\nthen: {action: ask}\nwhen: |\n  "+built+" == "+small)
		h.send(`"check":true,"text":"xy","args":{"l":["a","b"]}`, "match ask p, verdict ask p")
		if effects := h.send(large, "match deny p, verdict deny p"); !slices.Equal(effects.Limits, []string{"built_size"}) {
			t.Errorf("%s: %v, %s", built, effects.Limits, effects.Outcomes[0].Error)
		}
	}
}

func TestWorkIsBounded(t *testing.T) {
	items := "[" + strings.Repeat("1,", 5000) + "1]"
	for _, condition := range []string{
		"event.args.l.exists(a, event.args.l.exists(b, a != b))",
		"event.args.l.exists(a, event.text.contains(string(a)))",
		"size(event.args.l.distinct()) > 1",
	} {
		h := start(t, "id: p\nthen: {action: ask}\nwhen: "+condition)
		h.send(`"check":true,"args":{"l":[1,1]}`, "verdict allow")
		effects := h.send(`"check":true,"text":"`+strings.Repeat("x", 100_000)+`","args":{"l":`+items+`}`, "match deny p, verdict deny p")
		if !slices.Equal(effects.Limits, []string{"work_per_condition"}) {
			t.Errorf("%s: %v, %s", condition, effects.Limits, effects.Outcomes[0].Error)
		}
	}
}

func TestOnlyJoinsWithoutEqualityMeetTheCandidateLimit(t *testing.T) {
	const three = `
id: p
within: 1m
sequence:
  - {name: a, when: 'event.tool == "a"'}
  - {when: 'event.tool == "b" && event.args.k OP a.args.k', times: 2}
  - {when: 'event.tool == "c" && event.args.k OP a.args.k'}
then: {action: ask}`
	for operator, want := range map[string]string{"==": "verdict allow", "<": "match deny p, verdict deny p"} {
		h := start(t, strings.ReplaceAll(three, "OP", operator))
		h.flood(400, `"tool":"a","args":{"k":#}`)
		h.flood(400, `"tool":"b","args":{"k":#}`)
		h.send(`"tool":"c","args":{"k":399},"check":true`, want)
	}
}

func TestMapsIterateInKeyOrder(t *testing.T) {
	h := start(t, `{id: p, when: 'true', then: {action: log, reason: '${event.args.map(k, k)} ${ {"z": 1, "y": 2, "x": 3, "w": 4}.map(k, k) }'}}`)
	if got := h.send(`"args":{"b":1,"c":null,"a":2}`, "match log p").Outcomes[0].Reason; got != `["a","b"] ["w","x","y","z"]` {
		t.Errorf("got %s", got)
	}
}

func TestTheHotPathDoesNotAllocate(t *testing.T) {
	h := start(t, readThenSend+"---\nid: many\nwithin: 1m\nwindow: {when: 'event.tool == \"list\" && event.args.n > 1', having: count > 1000}\n---\ntools: [{match: '*', labels: [any]}]")
	for fields, want := range map[string]float64{
		`"tool":"other","args":{"n":1},"labels":[],"time":"2026-01-05T09:00:00Z"`: 0,
		`"tool":"list","args":{"n":1}`:                                            0,
		`"tool":"send","session":"t"`:                                             0,
		`"tool":"read"`:                                                           1, // what is remembered of it
	} {
		record := Record{Position: 9, Time: epoch.UnixNano(), Data: eventJSON(fields)}
		if got := testing.AllocsPerRun(100, func() { h.engine.Step(record) }); got > want {
			t.Errorf("%s: %v allocations, want %v", fields, got, want)
		}
	}
}

func TestAMatchAllocatesOnlyItsOutcome(t *testing.T) {
	h := start(t, strings.Replace(readThenSend, "deny", "log", 1))
	h.send(`"id":"r","tool":"read"`, "")
	record := Record{Position: 9, Time: epoch.UnixNano(), Data: eventJSON(`"tool":"send"`)}
	h.expect(h.engine.Step(record), "match log leak")
	const want = 5 // its id, the two lists of evidence, and the event's default id in it and in them
	if got := testing.AllocsPerRun(100, func() { h.engine.Step(record) }); got > want {
		t.Errorf("%v allocations, want %d", got, want)
	}
}
