package core

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/schemas"
	"github.com/cepd/cepd/window"
)

const readThenSend = `
id: leak
within: 30s
sequence: [{when: 'event.tool == "read"'}, {when: 'event.tool == "send"'}]
then: {action: deny}
`

const leaked = "match deny leak, command deny leak"

func TestAPanicBecomesAnErrorMatch(t *testing.T) {
	h := start(t, readThenSend)
	h.engine.lane.(*localLane).decider.judge.trace = func(_ *expr.Frame, j *window.Judgement) {
		if j.View.Event.Tool == "boom" {
			panic("boom")
		}
	}
	h.send(`"tool":"read"`, "")
	if effects := h.send(`"tool":"boom","check":true`, "match log cepd.panic, verdict deny"); effects.Status != Invalid || effects.Outcomes[0].Error != "internal error: boom" {
		t.Errorf("got %+v", effects)
	}
	h.send(`"tool":"send"`, leaked)
}

func TestAnEventIsHeldToItsSubject(t *testing.T) {
	h := start(t, readThenSend, func(c *Config) { c.Buckets, c.PartitionKey = 16, BySession })
	bucket := Bucket(BySession, 16, "a", "s")
	h.expect(h.record(Record{Agent: "a", Bucket: bucket, Data: eventJSON(`"check":true`)}), "verdict allow")
	h.expect(h.record(Record{Agent: "a", Bucket: (bucket + 1) % 16, Data: eventJSON(`"check":true`)}), "verdict deny")
	forged := h.expect(h.record(Record{Agent: "b", Bucket: bucket, Data: eventJSON(`"check":true`)}), "verdict deny")
	if forged.Outcomes[0].Agent != "b" {
		t.Errorf("the answer went to %q", forged.Outcomes[0].Agent)
	}
}

func TestARetryGetsTheSameVerdictFor256Events(t *testing.T) {
	h := start(t, readThenSend)
	first := h.send(`"id":"c","tool":"send","check":true`, "verdict allow").Outcomes[0]
	for i := range 255 {
		h.at(1).send(fmt.Sprintf(`"id":%q,"tool":"read"`, strings.Repeat(fmt.Sprint(i), i%2)), "")
	}
	if again := h.send(`"id":"c","tool":"send","check":true`, "verdict allow").Outcomes[0]; again.ID != first.ID || again.Time != first.Time {
		t.Errorf("got %+v, want %+v", again, first)
	}
	h.send(`"tool":"read"`, "")
	h.send(`"id":"c","tool":"send","check":true`, "match deny leak, verdict deny leak")
}

func TestReloadKeepsStateWhereMatchingIsUnchanged(t *testing.T) {
	h := start(t, readThenSend+"cooldown: 10s")
	h.send(`"tool":"read"`, "")
	h.send(`"tool":"send"`, leaked)
	reworded := strings.ReplaceAll(readThenSend, " == ", "==") + "cooldown: 10s\ntitle: reworded"
	h.load(reworded).send(`"tool":"send"`, "match deny leak")
	h.load(strings.Replace(reworded, "action: deny", "action: redirect, to: x", 1)).send(`"tool":"send"`, "match redirect leak, command redirect leak")
	h.load(strings.Replace(readThenSend, "30s", "40s", 1)).send(`"tool":"send"`, "")
}

func TestANewPatternIsWarmedWithoutActingOnThePast(t *testing.T) {
	const hangs = "---\nid: hangs\nwithin: 5s\nsequence: [{when: 'event.tool == \"read\"'}, {not: 'event.tool == \"done\"'}]"
	h := start(t, "id: other\nwhen: 'false'")
	h.send(`"tool":"read"`, "")
	h.send(`"tool":"send"`, "")
	h.at(8).send(`"tool":"read","session":"late"`, "")
	config := configOf(t, readThenSend+hangs, func(c *Config) { c.WarmFrom = 1 })
	h.at(10).order(Control{Type: Configure, Config: &config}, "")
	h.send(`"tool":"send"`, leaked)
	h.at(14).order(Control{Type: Tick}, "match warn hangs, command warn hangs")
}

func TestObserveAndCanary(t *testing.T) {
	const always = "id: p\nwhen: 'true'\nthen: {action: terminate}\n"
	h := start(t, always, func(c *Config) { c.Observe = true })
	if match := h.send(`"check":true`, "match terminate p, verdict allow").Outcomes[0]; match.Mode != schemas.Shadow {
		t.Errorf("the match is %+v", match)
	}
	enforced := func(percent int) map[int]bool {
		h, sessions := start(t, fmt.Sprint(always, "canary: ", percent)), map[int]bool{}
		for i := range 1000 {
			if h.record(Record{Data: eventJSON(fmt.Sprintf(`"session":"%d","check":true`, i))}).Verdict == schemas.Terminate {
				sessions[i] = true
			}
		}
		return sessions
	}
	few, more := enforced(10), enforced(50)
	for session := range few {
		if !more[session] {
			t.Fatalf("session %d left the canary as it grew", session)
		}
	}
	if len(few) < 70 || len(few) > 130 || len(more) < 450 || len(more) > 550 {
		t.Errorf("10%% and 50%% are %d and %d of 1000", len(few), len(more))
	}
}

func TestOperatorsQuarantineAndRelease(t *testing.T) {
	h := start(t, readThenSend)
	h.send(`"tool":"read"`, "")
	h.order(Control{Type: Terminate, Agent: "a", Session: "s", Operator: "op"}, "command terminate cepd.operator")
	h.send(`"check":true`, "verdict terminate cepd.operator")
	h.order(Control{Type: Release, Agent: "a", Session: "s"}, "")
	h.send(`"tool":"send","check":true`, "verdict allow")

	h.order(Control{Type: Terminate, Agent: "a"}, "command terminate cepd.operator")
	h.at(1e7).send(`"session":"new","check":true`, "verdict terminate cepd.operator")
	h.send(`"agent":"b","check":true`, "verdict allow")
	if sessions := h.engine.Sessions(SessionQuery{Limit: 2}); len(sessions) != 2 || !sessions[0].Quarantined || sessions[0].Session != "" {
		t.Errorf("the sessions are %+v", sessions)
	}
	h.order(Control{Type: Release, Agent: "a"}, "")
	h.send(`"session":"new","check":true`, "verdict allow")
	if cause := h.order(Control{Type: Release, Agent: "a"}, "").Cause; cause == "" {
		t.Error("a second release says nothing")
	}
}

func TestSessionsComeLatestFirst(t *testing.T) {
	h := start(t, readThenSend)
	for i := range 50 {
		h.at(i).send(fmt.Sprintf(`"agent":"a%d","session":"%d"`, i%2, i), "")
	}
	for agent, want := range map[string]string{"": "49 48 47 ", "a0": "48 46 44 ", "nobody": ""} {
		got := ""
		for _, info := range h.engine.Sessions(SessionQuery{Agent: agent, Limit: 3}) {
			got += info.Session + " "
		}
		if got != want {
			t.Errorf("agent %q: got %q, want %q", agent, got, want)
		}
	}
}

func TestApprovals(t *testing.T) {
	h := start(t, `
id: confirm
when: event.tool == "pay"
then: {action: ask}
---
id: cap
when: event.tool == "pay" && event.args.?n.orValue(0) > 9
then: {action: modify, args: {n: "9"}}
---
id: quota
within: 1h
window: {when: 'event.kind == "tool_call" && event.tool == "pay"', having: count > 2}
then: {action: deny}`, func(c *Config) { c.ApprovalTimeout = time.Minute })
	const asked = "match ask confirm, verdict ask confirm"
	answer := func(kind ControlType, id string) Control {
		return Control{Type: kind, Agent: "a", Session: "s", EventID: id, Operator: "op"}
	}
	h.send(`"id":"big","tool":"pay","args":{"n":50},"check":true`, "match modify cap, "+asked)
	for _, id := range []string{"once", "third", "no", "late"} {
		h.send(fmt.Sprintf(`"id":%q,"call_id":%[1]q,"tool":"pay","check":true`, id), asked)
	}
	h.order(answer(Refuse, "no"), "verdict deny confirm")

	h.order(answer(Approve, "once"), "verdict allow confirm")
	h.order(answer(Approve, "once"), "")
	h.send(`"id":"once","call_id":"once","tool":"pay","check":true`, "verdict allow confirm")
	h.send(`"kind":"tool_result","call_id":"once"`, "match ask confirm, command ask confirm") // and the call counts once

	if verdict := h.order(answer(Approve, "big"), "verdict modify confirm").Outcomes[0]; string(verdict.Args) != `{"n":9}` || verdict.Operator != "op" {
		t.Errorf("got %+v", verdict)
	}
	h.order(answer(Approve, "third"), "match deny quota, verdict deny quota")
	if deadline, _ := h.engine.NextDeadline(); len(h.engine.Approvals()) != 1 || deadline != epoch.Add(time.Minute).UnixNano() {
		t.Errorf("waiting: %+v", h.engine.Approvals())
	}
	h.at(61).order(Control{Type: Tick}, "verdict deny confirm")
}

func TestABadCallCannotMakeAPatternForget(t *testing.T) {
	h := start(t, `
id: over
within: 1m
sequence:
  - {name: quote, when: 'event.tool == "quote"'}
  - when: event.tool == "pay" && event.args.n > quote.args.n
then: {action: ask}`)
	const failed = "match deny over, verdict deny over"
	h.send(`"tool":"quote","args":{"n":5}`, "")
	for _, args := range []string{`{}`, `{}`, `{"n":"9"}`, `{"n":"9"}`} {
		h.send(`"tool":"pay","check":true,"args":`+args, failed)
	}
	h.send(`"tool":"pay","check":true,"args":{"n":9}`, "match ask over, verdict ask over")

	h.send(`"tool":"quote","args":{"n":"5"}`, "")
	h.send(`"tool":"pay","check":true,"args":{"n":1}`, failed)
	h.send(`"tool":"pay","check":true,"args":{"n":1}`, "verdict allow")
}

func TestAnAgentCannotClaimAnotherRole(t *testing.T) {
	h := start(t, `
tools: [{match: bash, labels: [shell]}]
roles: {reader: {agents: [r-*], deny_labels: [shell]}, admin: {agents: [root]}}
---
id: forbidden
when: '!event.permitted || event.calls.exists(c, !c.permitted)'
---
id: claim
when: event.claimed_role != ""`)
	h.send(`"agent":"r-1","tool":"bash"`, "match warn forbidden, command warn forbidden")
	h.send(`"agent":"r-1","kind":"plan","calls":[{"tool":"bash"}]`, "match warn forbidden, command warn forbidden")
	h.send(`"agent":"r-1","role":"admin"`, "match warn claim, command warn claim")
	h.send(`"agent":"other","role":"admin"`, "match warn claim, command warn claim")
	h.send(`"agent":"root","role":"admin","tool":"bash"`, "")
}

func TestAPatternsCostIncludesItsExceptions(t *testing.T) {
	// Each stretch of work that is timed takes one tick.
	var ticks time.Duration
	profile := &Profile{Now: func() time.Duration { ticks++; return ticks }}
	h := &harness{TB: t, now: epoch, engine: New(Options{Profile: profile})}
	h.load(`
- {id: lifted, when: size(event.tool) > 0, unless: event.tool == "x"}
- {id: missed, when: size(event.tool) > 9}`)
	h.send(`"tool":"x"`, "")
	costs := profile.Take()
	for id, want := range map[string]time.Duration{"lifted": 2, "missed": 1} {
		if cost := costs[id]; cost.Events != 1 || cost.Time != want {
			t.Errorf("%s cost %+v, want %d ticks for one event", id, *cost, want)
		}
	}
}
