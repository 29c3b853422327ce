package core

import (
	"slices"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/core/outcome"
)

// A second send is denied only if the first was remembered as done.
const rewrittenOnce = `
id: rewrite
when: event.tool == "send"
then: {action: modify, args: {footer: '"checked"'}}
---
id: once
within: 1h
window: {when: event.tool == "send", having: count > 1}
then: {action: deny}
---
id: confirm
when: has(event.args.confirm)
then: {action: ask}
`

func verdictBytes(limit int) func(*Config) { return func(c *Config) { c.VerdictBytes = limit } }

func sendOf(id string, bodyBytes int, moreArgs string) string {
	return `"id":"` + id + `","tool":"send","check":true,"args":{` + moreArgs + `"body":"` + strings.Repeat("x", bodyBytes) + `"}`
}

const modified = "match modify rewrite, verdict modify rewrite"

func TestAVerdictTooLargeToSendRefusesTheCall(t *testing.T) {
	h := start(t, rewrittenOnce, verdictBytes(2000))
	effects := h.send(sendOf("large", 3000, ""), "match modify rewrite, verdict deny rewrite")
	verdict := effects.Outcomes[1]
	if effects.Status != Refused || !slices.Contains(effects.Limits, "verdict_bytes") {
		t.Errorf("got the status %s and the limits %v", effects.Status, effects.Limits)
	}
	if verdict.Args != nil || !strings.Contains(verdict.Error, "cannot be sent in full") {
		t.Errorf("got %+v", verdict)
	}
	h.send(sendOf("large", 3000, ""), "verdict deny rewrite")
	h.send(sendOf("small", 10, ""), modified)
	h.send(sendOf("second", 10, ""), "match deny once, match modify rewrite, verdict deny once")
}

func TestTheEngineAndTheSenderAgreeOnAVerdictsSize(t *testing.T) {
	for args, sent := range map[string]string{"": modified, `"confirm":1,`: "match ask confirm, match modify rewrite, verdict ask confirm"} {
		check := sendOf("c", 3000, args)
		timeout := func(c *Config) { c.ApprovalTimeout = 1e9 } // which adds a field to an ask
		outcomes := start(t, rewrittenOnce, timeout).send(check, sent).Outcomes
		size := len(outcome.Encode(&outcomes[len(outcomes)-1], 1<<20))
		start(t, rewrittenOnce, timeout, verdictBytes(size)).send(check, sent)

		h := start(t, rewrittenOnce, timeout, verdictBytes(size-1))
		if effects := h.record(Record{Data: eventJSON(check)}); effects.Verdict != "deny" || len(h.engine.Approvals()) > 0 {
			t.Errorf("one byte over gave %s, and %d approvals wait", summary(effects.Outcomes), len(h.engine.Approvals()))
		}
	}
}

func TestAnApprovalTooLargeToSendRefusesTheCall(t *testing.T) {
	h := start(t, rewrittenOnce, verdictBytes(2000))
	h.send(sendOf("c", 1000, `"confirm":1,`), "match ask confirm, match modify rewrite, verdict ask confirm")
	approval := Control{Type: Approve, Agent: "a", Session: "s", EventID: "c", Operator: "kim", Reason: strings.Repeat("fine ", 200)}
	if effects := h.order(approval, "verdict deny confirm"); effects.Status != "" || effects.Outcomes[0].Operator != "kim" {
		t.Errorf("got the status %q and %+v", effects.Status, effects.Outcomes[0])
	}
	h.send(sendOf("next", 10, ""), modified)
}
