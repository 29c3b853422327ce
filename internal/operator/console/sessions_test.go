package console_test

import (
	"regexp"
	"testing"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

const readThenSend = `
id: read-then-send
within: 1h
sequence:
  - when: event.kind == "tool_call" && event.tool == "read"
  - when: event.kind == "tool_call" && event.tool == "send"
then: {action: terminate}
`

func TestTimelineMarksEvidenceAndOperatorReleases(t *testing.T) {
	t.Parallel()
	d := cepdtest.Start(t, cepdtest.Options{Patterns: readThenSend})
	support := startAgent(t, d, "support", "s1")
	support.expect(call("read", nil), schemas.Allow)
	for range 250 { // so that the evidence begins on an earlier page
		if err := support.session.Emit(call("search", nil)); err != nil {
			t.Fatal(err)
		}
	}
	b := signedIn(t, d)
	b.visit("Matches")
	b.see(".empty", "No matches yet")
	support.expect(call("send", nil), schemas.Terminate)

	b.click("main a", "support / s1")
	b.see(".entry.traced:first-child", "readevidence for read-then-send")
	b.see(".entry.traced", "sendterminate")
	if evidence := b.count(".entry.evidence"); evidence != "2" {
		t.Errorf("%s entries are marked as evidence, want 2", evidence)
	}

	b.click("button", "Release")
	b.confirm("a false alarm")
	b.click("button", "Terminate")
	b.click("[name=whole-agent]", "")
	b.confirm("a leaked key")
	b.see(".notice", "The whole agent is quarantined.")
	b.see(".entry", "by on-call")
	startAgent(t, d, "support", "s2").expect(call("search", nil), schemas.Terminate)
	b.visit("Sessions")
	b.see("tr", "held with its agent")
	b.click("button", "Release")
	b.confirm("")
	startAgent(t, d, "support", "s3").expect(call("search", nil), schemas.Allow)
}

func TestSignInAndAnAbsentDaemon(t *testing.T) {
	t.Parallel()
	d := cepdtest.Start(t, cepdtest.Options{Patterns: readThenSend})
	b := openConsole(t, d)
	b.expected = regexp.MustCompile(`^network: .*(401|403|503|net::ERR_)`)

	b.signIn("cepd_wrong.token")
	b.see("[role=alert]", "does not know this token")
	b.signIn(d.AgentToken("support"))
	b.see("[role=alert]", "not an operator’s token")
	b.signIn(" " + d.OperatorToken("on-call") + " ")
	b.visit("Matches")
	b.see(".empty", "No matches yet")

	d.Stop()
	b.see("[role=alert]", "The daemon does not answer.")
	d.Restart()
	support := startAgent(t, d, "support", "s1")
	support.expect(call("read", nil), schemas.Allow)
	support.expect(call("send", nil), schemas.Terminate)
	b.see("main:not(:has([role=alert])) tr", "read-then-send")

	if result := cepdtest.Run(t, d.Command("cepd", "creds", "revoke", "on-call")); result.Status != 0 {
		t.Fatal(result.Stderr)
	}
	b.see(".sign-in", "no longer accepted")

	b.signIn(d.OperatorToken("relief"))
	b.click("button", "Sign out")
	b.see(".sign-in", "")
	if kept := b.eval(`() => JSON.stringify([sessionStorage, localStorage, document.cookie])`); kept != `[{},{},""]` {
		t.Errorf("after signing out, the browser keeps %s", kept)
	}
}
