package operator_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

func TestAnApprovalCoversOneActionOnce(t *testing.T) {
	t.Parallel()
	c := start(t, cepdtest.Options{Patterns: guard})
	args := object{"note": "\x1b[2Jhello\u202e\U000e0041", "key": awsKey, "amount": json.Number("9007199254740993")}
	ask := c.want(schemas.Ask, "s", "pay", "id", "p1", "args", args)
	c.Restart()

	listed := c.run(0, "approvals") + c.run(0, "approvals", "show", ask.ID[:6])
	contains(t, listed, ask.ID[:12], `hello\u202e\udb40\udc41`, "9007199254740993", "--reveal")
	lacks(t, listed, "\x1b", awsKey)
	contains(t, c.run(0, "approvals", "show", ask.ID, "--reveal"), awsKey)

	agent := c.Connect("")
	verdicts, err := agent.SubscribeSync(schemas.VerdictSubject("bot", "s"))
	must(t, err)
	must(t, agent.Flush())
	contains(t, c.run(0, "approvals", "approve", ask.ID[:12], "--why", "expected"), "got allow")
	msg, err := verdicts.NextMsg(cepdtest.Patience)
	must(t, err)
	var second schemas.Outcome
	if must(t, json.Unmarshal(msg.Data, &second)); second.Action != schemas.Allow || second.EventID != "p1" || second.Operator != "alice" {
		t.Errorf("the agent got %+v", second)
	}
	c.call(404, "POST /v1/approvals/"+ask.ID+"/approve", nil)
	if entries := c.ledger("approval:" + ask.ID); len(entries) != 1 || entries[0].Who != "operator:alice" || entries[0].Why != "expected" {
		t.Errorf("the ledger has %+v", entries)
	}

	again := c.want(schemas.Ask, "s", "pay", "args", args)
	contains(t, c.call(200, "POST /v1/approvals/"+again.ID+"/refuse", object{"why": "Not twice."}), `"action":"deny"`, "Not twice.")

	overtaken := c.want(schemas.Ask, "s", "pay")
	c.want(schemas.Allow, "s", "leak")
	contains(t, c.run(1, "approvals", "approve", overtaken.ID), "deny from pay-after-leak")
	contains(t, c.run(0, "approvals"), "Nothing waits")
}

func TestAnUnansweredAskIsDenied(t *testing.T) {
	t.Parallel()
	c := start(t, cepdtest.Options{Patterns: guard, Args: []string{"--approval-timeout", "300ms"}})
	ask := c.want(schemas.Ask, "s", "pay", "id", "p")
	c.await("the request has gone", "/v1/approvals", `"approvals":[]`)
	c.call(404, "POST /v1/approvals/"+ask.ID+"/approve", nil)
	c.want(schemas.Deny, "s", "pay", "id", "p")
}

func TestTerminateAndReleaseAcrossPartitions(t *testing.T) {
	t.Parallel()
	c := start(t, cepdtest.Options{Patterns: guard, Args: []string{"--partitions", "2"}})
	const odd = "a/b ?\x1b[31m"
	for _, session := range []string{odd, "s1", "s2", "s3"} {
		c.want(schemas.Allow, session, "leak")
	}
	contains(t, c.run(1, "sessions", "release", "bot", odd), "not in quarantine")
	c.run(0, "sessions", "terminate", "bot", odd, "--why", "a leak")
	c.want(schemas.Terminate, odd, "read")
	c.want(schemas.Allow, "s1", "read")
	held := c.run(0, "sessions", "--quarantined")
	contains(t, held, "alice: a leak")
	lacks(t, held, "\x1b", "s1")
	contains(t, c.get("/v1/sessions?limit=2"), `"more":true`)
	contains(t, c.get("/v1/sessions?agent=other"), `"sessions":[]`)

	contains(t, c.run(1, "sessions", "terminate", "bot"), "--whole-agent")
	c.run(0, "sessions", "terminate", "bot", "--whole-agent")
	for _, session := range []string{"s1", "s2", "s3", "new"} {
		c.want(schemas.Terminate, session, "read")
	}
	if listed := c.run(0, "sessions"); strings.Count(listed, "(whole agent)") != 1 {
		t.Errorf("the agent is not listed once:\n%s", listed)
	}
	contains(t, c.run(1, "sessions", "release", "bot", "s1"), "release that first")
	c.run(0, "sessions", "release", "bot", "--whole-agent")
	c.want(schemas.Deny, "s1", "pay")
	c.want(schemas.Terminate, odd, "read")
	c.run(0, "sessions", "release", "bot", odd)
	c.want(schemas.Ask, odd, "pay") // its windows were cleared
}
