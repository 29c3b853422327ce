package console_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/chtest"
	"github.com/cepd/cepd/schemas"
)

const unrelatedPattern = `
id: no-drop
when: event.kind == "tool_call" && event.tool == "drop_table"
then: {action: deny}
`

func TestPatternGoesFromDraftToEnforced(t *testing.T) {
	t.Parallel()
	chtest.Install(t)
	d := cepdtest.Start(t, cepdtest.Options{Patterns: unrelatedPattern, ClickHouse: "local"})
	billing := startAgent(t, d, "billing", "s1")
	refund := func(amount int) schemas.Event { return call("refund", map[string]any{"amount": amount}) }
	billing.expect(refund(700), schemas.Allow)
	b := signedIn(t, d)

	b.visit("Editor")
	b.fill("id", "refunds.large")
	b.fill("step1-tool", "refund")
	b.fill("step1-value", "500")
	b.fill("reason", "A refund of ${event.args.amount}")
	b.see(".findings", "It adds refunds.large.")
	b.fill("events", `{"tool": "refund", "args": {"amount": 20}, "check": true}`+"\n"+`{"tool": "refund", "args": {"amount": 900}, "check": true}`)
	b.click("button", "Judge the events")
	b.see(".steps li:nth-child(1)", "allow")
	b.see(".steps li:nth-child(2)", "A refund of 900")
	b.click("button", "Submit as a proposal")
	b.confirm("too many large refunds")
	b.see("[aria-current=step]", "Candidate")

	b.visit("Sessions") // once the timeline has the first refund, so has the archive
	b.click("main a", "billing / s1")
	b.see("aside", "archive up")
	b.see("main:not(:has(.notice)) .entry", "700")
	b.visit("Proposals")
	b.click("main a", "refunds.large")
	b.click("button", "Run the backtest")
	b.see(".difference summary", "allow→askrefunds.large1 event in 1 session")
	b.see(".example", "A refund of 700")

	b.click("button", "Run in shadow")
	b.confirm("")
	b.see("[aria-current=step]", "Shadow")
	billing.expect(refund(800), schemas.Allow)
	b.see(".card", "Recent matches")
	b.click("button", "Start a canary")
	b.fill("percent", "25")
	b.confirm("")
	b.see("[aria-current=step]", "Canary 25%")
	b.click("button", "Enforce")
	b.confirm("the canary was quiet")
	b.see("[aria-current=step]", "Enforced")

	b.visit("Approvals")
	b.see(".empty", "No agent is waiting")
	first := billing.begin(refund(900))
	b.see(".approval", "A refund of 900")
	b.click("button", "Approve")
	if verdict := first(schemas.Allow); verdict.Operator != "on-call" {
		t.Errorf("the approval names the operator %q", verdict.Operator)
	}
	b.see(".settled", "Approved.")
	second := billing.begin(refund(901))
	b.fill("why", "ask the customer first")
	b.click("button", "Refuse")
	if verdict := second(schemas.Deny); !strings.Contains(verdict.Reason, "ask the customer first") {
		t.Errorf("the refusal's reason is %q", verdict.Reason)
	}

	b.visit("Matches")
	b.see("tr", "would askrefunds.largeA refund of 800")
	b.visit("Overview")
	b.see(".chart .bar.ask", "")
	b.see(".chart .trace[d^=M]", "")
	b.visit("Ledger")
	b.see(".record", "the canary was quiet")
	b.click("button", "Verify")
	b.see(".notice", "The chain is intact.")

	b.visit("Patterns")
	b.see("tr", "refunds.largeA large paymentenforced")
	b.click("main a", "refunds.large")
	b.click("main a", "proposal 1")
	b.click("button", "Roll back")
	b.confirm("")
	b.see("[aria-current=step]", "Candidate")
	billing.expect(refund(902), schemas.Allow)
	b.click("button", "Reject")
	b.confirm("")
	b.see(".facts", "rejected")
}

func TestOperatorTestsAlertsMovesAPatternAndSetsAutonomy(t *testing.T) {
	t.Parallel()
	webhook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(webhook.Close)
	alerts := cepdtest.WriteFile(t, "alerts.yaml", "webhooks:\n  - name: pager\n    url: "+webhook.URL)
	d := cepdtest.Start(t, cepdtest.Options{Patterns: unrelatedPattern, Args: []string{"--alerts", alerts}})
	admin := startAgent(t, d, "admin", "s1")
	b := signedIn(t, d)

	b.click("button", "Send a test")
	b.see(".toast", "pager: the test message was delivered.")

	b.visit("Patterns")
	b.click("main a", "no-drop")
	b.click("button", "Disable")
	b.confirm("")
	admin.expect(call("drop_table", nil), schemas.Allow)
	b.click("button", "Roll back")
	b.confirm("")
	admin.expect(call("drop_table", nil), schemas.Deny)
	b.click("main a", "Edit as a draft")
	b.see(".findings", "It replaces no-drop.")

	b.visit("Proposals")
	b.click("button", "Set level 2")
	b.confirm("")
	b.see("[aria-current=step]", "Straight to shadow")
}
