package console_test

import (
	"testing"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
)

func TestEditor(t *testing.T) {
	t.Parallel()
	b := signedIn(t, cepdtest.Start(t, cepdtest.Options{Patterns: unrelatedPattern}))
	b.visit("Editor")
	accepted := func() {
		t.Helper()
		b.see("button", "Submit as a proposal") // any edit disables it until the daemon has passed the new text
		b.see(".findings", "2 of 2 tests passed.")
	}

	for _, shape := range []string{"sequence", "missing", "window", "repeat", "when"} {
		b.click("[name=shape][value="+shape+"]", "")
		accepted()
	}

	b.fill("step1-value", "lots")
	b.see(".findings .bad", "“lots” is not a number")

	// Nothing that is typed into the form breaks out of its string, in YAML or in CEL.
	const awkward = `it's: "x" #1 \ {é}, [a] || true`
	b.fill("title", awkward)
	b.fill("step1-tool", "pay, bank_*")
	b.fill("step1-argument", "payee.in.full name")
	b.fill("step1-value", awkward)
	for _, comparison := range []string{"is", "is not", "contains", "starts with", "ends with"} {
		b.choose("step1-comparison", comparison)
		accepted()
	}
	b.choose("step1-kind", "output")
	b.choose("action", "log")
	accepted()

	b.fill("yaml", "id: typo\nwhen: event.tol == \"pay\"\n")
	b.see(".findings .bad", "Line 2")
	b.see(".backdrop .bad", "event.tol")
	b.see("footer:has(button:disabled)", "not ready")

	b.must(b.page.Reload())
	b.see(".backdrop .bad", "event.tol")
	b.click("button", "Discard it and use the form")
	accepted()
}
