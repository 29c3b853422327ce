package console_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

const echoingPattern = `
id: echo
when: event.kind == "tool_call" && has(event.args.note)
then: {action: ask, reason: "${event.args.note}"}
`

func TestHostileTextStaysText(t *testing.T) {
	t.Parallel()
	const (
		markup  = `"><img src=x class=planted onerror=console.log(1)><script>console.log(2)</script>`
		hostile = markup + "\u202e\u200b\x1b"
		shown   = markup + "U+202E U+200B U+001B"
	)
	d := cepdtest.Start(t, cepdtest.Options{Patterns: echoingPattern})
	event := call(hostile, map[string]any{
		"note": hostile, hostile: []any{hostile}, "__proto__": map[string]any{"onclick": "x"},
		"account":  json.Number("12345678901234567890123"),
		"key":      "AKIA" + "Q3EGUNRY5PLXW2ZD",
		"payee":    "p\u0430ypal",
		"smuggled": "\U000E0068\U000E0069",
		"padded":   "ls" + strings.Repeat("\n", 500) + strings.Repeat("\u2060", 50_000) + "the tail",
	})
	event.Labels, event.Text, event.Role = []string{hostile}, hostile, hostile
	verdict := startAgent(t, d, hostile, "#/?&"+hostile).begin(event)
	b := signedIn(t, d)

	staysText := func(selector string) {
		t.Helper()
		b.see(selector, shown)
		if n := b.count(".planted, body script"); n != "0" {
			t.Errorf("at %s, an event's text became %s elements", selector, n)
		}
		if strings.ContainsAny(b.eval(`() => document.documentElement.outerHTML`), "\u202e\u200b\u2060\x1b") {
			t.Errorf("at %s, an invisible character is in the page", selector)
		}
	}

	staysText("td.lead")
	b.visit("Approvals")
	b.see(".approval", "[REDACTED")
	b.click("button", "Reveal")
	b.see(".approval", "Q3EGUNRY5PLXW2ZD")
	b.see(".approval footer:has(.primary:disabled)", "Show all of it to approve.")
	b.click("button", "Show all")
	staysText(".approval dt")
	b.see(".approval .literal", "12345678901234567890123")
	b.see(".approval .text", "U+2060×50000the tail")
	b.see(".approval .unseen", "hidden text: hi")
	b.see(".approval .notice", "invisible or reorder text")
	b.see(".approval .notice", "(U+0430)")
	b.fill("why", markup)
	b.click("button", "Approve")
	verdict(schemas.Allow)

	b.visit("Sessions")
	staysText("td.lead")
	b.visit("Matches")
	staysText("td.who")
	b.click("td.who a", "")
	staysText(".entry.traced")
	b.click("button", "Terminate")
	staysText("dialog h2")
	b.confirm(markup)
	b.visit("Ledger")
	b.click(".record summary", "terminate")
	staysText(".record .values")
	b.see(".record summary", markup)

	// The policy is a second line of defence. Tripping it also shows that this test would hear of a violation.
	if said := b.complaints.String(); said != "" {
		t.Fatalf("the browser complained: %s", said)
	}
	b.expected = regexp.MustCompile(`TrustedHTML|Content Security Policy`)
	refusal := b.eval(`() => {
		document.body.setAttribute('style', 'display: none');
		try { document.body.innerHTML = '<b>x</b>'; } catch (error) { return error.name; }
	}`)
	if refusal != "TypeError" {
		t.Errorf("writing markup gave %s, want a TypeError", refusal)
	}
	cepdtest.Eventually(t, "the violation is reported", func() bool { return strings.Contains(b.complaints.String(), "Content Security Policy") })
}
