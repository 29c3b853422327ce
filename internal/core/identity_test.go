package core

import (
	"strings"
	"testing"
	"time"

	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/window"
)

const onlyForSRE = `
values: {may_restart: false}
---
for: {team: sre, env: production}
values: {may_restart: true}
---
id: restart
when: '!values.may_restart || event.claimed_role != ""'
then: {action: deny}`

func TestATokenOutweighsAClaim(t *testing.T) {
	const claim, denied = `"check":true,"user":{"team":"sre"},"env":"production"`, "match deny restart, verdict deny restart"
	identities := func(c *Config) {
		c.Identities = map[string]Identity{"intern": {Team: "web"}, "bot": {Team: "sre", Env: "production", Role: "executor"}}
	}
	h := start(t, onlyForSRE, identities)
	h.send(claim, "verdict allow")
	h.send(claim+`,"agent":"intern"`, denied)
	h.send(`"check":true,"agent":"bot"`, "verdict allow")
	h.send(`"check":true,"agent":"bot","role":"main"`, denied)

	h.load(onlyForSRE, identities, func(c *Config) { c.IgnoreClaims = true })
	h.send(claim, denied)
	h.send(`"check":true`, denied) // nor does the session's earlier claim count
	h.send(`"check":true,"agent":"bot","session":"new"`, "verdict allow")
}

func TestStateWithoutATimeLimitEndsWithItsSession(t *testing.T) {
	const hour = 3600
	h := start(t, `{id: p, within: session, sequence: [{when: event.tool == "a"}, {when: event.tool == "b"}], then: {action: log}}`)
	h.send(`"tool":"a"`, "")
	for day := 1; day < 10; day++ {
		h.at(day*24*hour).send(`"tool":"other"`, "")
	}
	h.send(`"tool":"b"`, "match log p")
	h.at(20*24*hour).order(Control{Type: Tick}, "")
	if stats := h.engine.Stats(); stats.Keys != 0 || stats.Bytes != 0 {
		t.Errorf("an idle session left %+v", stats)
	}
	h.send(`"tool":"b"`, "")
}

func TestAProfileChargesEachPatternItsOwnTime(t *testing.T) {
	var now time.Duration
	profile := &window.Profile{Now: func() time.Duration { now += time.Millisecond; return now }}
	h := &harness{TB: t, now: epoch, engine: New(Options{Profile: profile})}
	h.load(`[{id: a, when: event.tool == "a" && event.check}, {id: any, when: event.check}]`)
	h.send(`"tool":"a"`, "")
	h.send(`"tool":"b"`, "")
	costs := profile.Take()
	if *costs["a"] != (window.Cost{Events: 1, Time: time.Millisecond, Slowest: time.Millisecond}) || costs["any"].Time != 2*time.Millisecond {
		t.Errorf("the costs are %+v and %+v", costs["a"], costs["any"])
	}
}

func TestATargetThatNoCallHasIsReportedOnce(t *testing.T) {
	h := start(t, `tools: [{match: mail, targets: [recipent, cc, message.bcc]}]`)
	var watch rule.TargetWatch
	var reports []string
	for i := range 50 {
		args := `"args":{"recipient":"a"}`
		if i == 3 {
			args = `"args":{"cc":[],"message":[{"bcc":"b"}]}`
		}
		reports = append(reports, watch.See(h.engine.Patterns().Rules().Catalogue, h.send(`"tool":"mail",`+args, "").Event)...)
	}
	const want = `the tool "mail" has "recipent" among its targets, but none of its 20 calls had that argument; did you mean "recipient"?`
	if reports = append(reports, watch.Rest()...); len(reports) != 1 || reports[0] != want {
		t.Errorf("the reports are %q", reports)
	}
}

func TestAnUnusedTargetMayBeOptional(t *testing.T) {
	h := start(t, `tools: [{match: mail, targets: [to, cc]}]`)
	var watch rule.TargetWatch
	watch.See(h.engine.Patterns().Rules().Catalogue, h.send(`"tool":"mail","args":{"to":"a","body":"b"}`, "").Event)
	const want = "; that is fine if it is optional (the other arguments were body)"
	if reports := watch.Rest(); len(reports) != 1 || !strings.HasSuffix(reports[0], want) {
		t.Errorf("the reports are %q", reports)
	}
}
