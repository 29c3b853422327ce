package console_test

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/go-rod/rod"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
	"github.com/cepd/cepd/schemas"
)

const wipeAndPay = `
id: wipe
when: event.kind == "tool_call" && event.tool == "wipe"
then: {action: deny, reason: first}
tests: [{events: [{tool: wipe, expect: deny}]}]
---
id: pay
when: event.kind == "tool_call" && event.tool == "pay"
then: {action: ask}
`

func operate(t *testing.T, d *cepdtest.Daemon, args ...string) string {
	t.Helper()
	cmd := d.Command("cepd", args...)
	cmd.Env = append(cmd.Env, "CEPD_TOKEN="+d.OperatorToken("colleague"))
	result := cepdtest.Run(t, cmd)
	if result.Status != 0 {
		t.Fatalf("cepd %q: %+v", args, result)
	}
	return result.Stdout
}

func (b *tab) search(text string) {
	b.t.Helper()
	b.with("input[type=search]", "", func(e *rod.Element) error { return e.Input(text) })
}

func TestAPatternsHistoryAndExemptions(t *testing.T) {
	t.Parallel()
	d := cepdtest.Start(t, cepdtest.Options{Patterns: wipeAndPay})
	cleaner := startAgent(t, d, "cleaner", "s1")
	b := signedIn(t, d)
	open := func() {
		b.visit("Patterns")
		b.click("main a", "wipe")
	}
	open()
	b.click("a", "Edit as a draft")
	b.see(".backdrop", "reason: first")

	second, _, _ := strings.Cut(strings.Replace(wipeAndPay, "first", "second", 1), "---")
	operate(t, d, "proposals", "submit", cepdtest.WriteFile(t, "second.yaml", second))
	b.visit("Proposals")
	b.click("main a", "#1")
	b.see(".diff .added", "reason: second")
	operate(t, d, "rollout", "1", "enforced")
	open()
	b.click("a", "Edit as a draft")
	b.see(".backdrop", "reason: second")

	open()
	b.click("button", "Compare")
	b.see(".diff .removed", "reason: first")
	b.click("button", "Go back to this")
	b.confirm("")
	b.see("tr", "superseded")
	if reason := cleaner.begin(call("wipe", nil))(schemas.Deny).Reason; reason != "first" {
		t.Errorf("the version %q judges", reason)
	}

	b.visit("Matches")
	b.click("button", "Exempt")
	b.confirm("that is its job")
	cleaner.expect(call("wipe", nil), schemas.Allow)
	open()
	b.see("tr", `event.agent == "cleaner"in 29 d`)
}

func TestOnCall(t *testing.T) {
	t.Parallel()
	d := cepdtest.Start(t, cepdtest.Options{Patterns: wipeAndPay})
	events := []string{
		`{"agent":"first","session":"needle","kind":"tool_call","tool":"wipe"}`,
		`{"agent":"first","session":"needle","kind":"output","text":"` + strings.Repeat("long ", 5000) + `the end"}`,
	}
	for i := range 1100 {
		events = append(events, fmt.Sprintf(`{"agent":"crowd","session":"c%d","kind":"tool_call","tool":"wipe"}`, i))
	}
	daemontest.Request(t, "POST", d.HTTP+"/v1/events", strings.Join(events, "\n"))
	payer := startAgent(t, d, "payer", "s1")
	paid := payer.begin(call("pay", nil))
	b := signedIn(t, d)
	b.expected = regexp.MustCompile(`^network: .*net::ERR_`)
	b.visit("Approvals")
	b.see(".approval", "pay")
	operate(t, d, "approvals", "refuse", strings.Fields(operate(t, d, "approvals", "--format", "tsv"))[0])
	paid(schemas.Deny)
	b.see(".approval.settled", "Refused by colleague")

	operate(t, d, "sessions", "terminate", "crowd", "--whole-agent")
	b.visit("Overview")
	b.see("tr", "crowd / c1099")
	b.visit("Sessions")
	b.see("tbody tr:first-child:has(button)", "crowd / every session")
	b.eval(`() => getSelection().selectAllChildren(document.querySelector('tbody td'))`)
	operate(t, d, "sessions", "release", "crowd", "--whole-agent")
	b.eval(`() => document.dispatchEvent(new Event('visibilitychange'))`)
	b.see("tr", "payer / s1")
	b.search("needle")
	b.click("main a", "first / needle")
	b.see(".facts", "Calls1")
	b.click("button", "Read all of it")
	b.see(".text", "the end")
	b.search("wipe")
	b.see(".entry:only-child", "wipe")

	b.visit("Matches")
	b.search("needle")
	b.see("tr", "first / needle")
	d.Signal(syscall.SIGSTOP)
	defer d.Signal(syscall.SIGCONT)
	b.see("aside", "No answer")
	b.see(".health", "Not live")
}

func TestTheFormSaysWhatWasMeant(t *testing.T) {
	t.Parallel()
	b := signedIn(t, cepdtest.Start(t, cepdtest.Options{Patterns: unrelatedPattern}))
	b.visit("Editor")
	judges := func(want string, events ...string) {
		t.Helper()
		b.see("button", "Submit as a proposal")
		b.fill("events", strings.Join(events, "\n"))
		b.click("button", "Judge the events")
		b.see(".steps", "1.")
		if got := b.eval(`() => [...document.querySelectorAll('.steps > li > .row > .badge')].map((each) => each.textContent).join(' ')`); got != want {
			t.Errorf("%q gave %q, want %q", events, got, want)
		}
	}
	pay := func(args string) string { return `{"tool":"pay","check":true,"args":` + args + `}` }
	judges("ask ask allow", pay(`{"amount":1000.5}`), pay(`{"amount":"2000"}`), pay(`{"amount":3}`))
	b.choose("step1-comparison", "is")
	b.fill("step1-value", "12345")
	judges("ask ask ask allow", pay(`{"amount":"12345"}`), pay(`{"amount":12345}`), pay(`{"amount":["x","12345"]}`), pay(`{"amount":["x"]}`))
	b.fill("step1-argument", " ")
	b.choose("step1-comparison", "contains")
	b.fill("step1-value", "DROP TABLE")
	judges("allow ask", pay(`{"command":"ls"}`), pay(`{"command":"psql -c 'DROP TABLE a'"}`))

	b.choose("action", "modify")
	b.see(".findings .bad", "Name the argument that is changed")
	if stale := b.eval(`() => document.querySelector('[name=yaml]').value`); stale != "" {
		t.Errorf("after an error, the YAML is still %q", stale)
	}
	b.fill("setArgument", "dry run")
	b.fill("setValue", `it's "on"`)
	judges("modify", pay(`{"command":"DROP TABLE a"}`))
	b.choose("action", "redirect")
	b.choose("step1-kind", "tool_result")
	judges("redirect allow", `{"kind":"tool_result","tool":"pay","text":"DROP TABLE"}`, `{"kind":"tool_result","tool":"pay","args":{"a":"DROP TABLE"}}`)
}
