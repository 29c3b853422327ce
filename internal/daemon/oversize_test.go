package daemon_test

import (
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/testkit/daemontest"
	"github.com/cepd/cepd/schemas"
)

// Together, the two modifications make a verdict twice the size of its check.
const doubledOnce = `
id: footer
when: event.tool == "send"
then: {action: modify, args: {footer: '"checked"'}}
---
id: quote
when: event.tool == "send"
then: {action: modify, text: event.args.body}
---
id: once
within: 1h
window: {when: event.tool == "send", having: count > 1}
then: {action: deny}
`

func TestACheckWhoseVerdictPassesTheServersPayloadUsesNoQuota(t *testing.T) {
	d := start(t, doubledOnce, "--nats", daemontest.StartNATS(t).URL)
	send := func(bytes int) string {
		return call("s", "send", `"args":{"body":"`+strings.Repeat("x ", bytes/2)+`"}`)
	}
	if verdict := check(t, d.URL(), send(600_000)); verdict.Action != schemas.Deny || !strings.Contains(verdict.Error, "cannot be sent in full") {
		t.Fatalf("got %s: %s", verdict.Action, verdict.Error)
	}
	wantVerdict(t, d.URL(), send(10), schemas.Modify)
	wantVerdict(t, d.URL(), send(10), schemas.Deny)
}
