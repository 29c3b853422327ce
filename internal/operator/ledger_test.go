package operator_test

import (
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/operator/ledger"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
	"github.com/cepd/cepd/schemas"
)

func (c client) awaitEdits(count int) []ledger.Entry {
	c.t.Helper()
	cepdtest.Eventually(c.t, "the edit is entered", func() bool { return len(c.ledger("files")) >= count })
	return c.ledger("files")
}

func TestEditsToTheFilesAreEntered(t *testing.T) {
	t.Parallel()
	c := start(t, cepdtest.Options{Patterns: guard})
	c.awaitEdits(1)
	c.await("the token is entered", "/v1/ledger", `"issue"`)
	c.check("s", "read")
	c.writePatterns(guard + "---\n" + readThenSend)
	contains(t, c.awaitEdits(2)[0].Detail, `"added":["read-then-send"]`, `+id: read-then-send`)
	c.want(schemas.Deny, "s", "send") // it was warmed

	c.Restart()
	c.Stop()
	c.writePatterns(strings.Replace(guard, "action: ask", "action: log", 1))
	c.Restart()
	if edits := c.awaitEdits(3); len(edits) != 3 || edits[0].Why != "a daemon started" {
		t.Fatalf("the edits: %+v", edits)
	}
	contains(t, c.run(0, "ledger", "show", "5"), `changed: ["pay"]`, `removed: ["read-then-send"]`, "\n-then: {action: ask", "\n+then: {action: log")

	verified := c.run(0, "ledger", "verify")
	contains(t, verified, "intact: 5 entries", "Only the chain was checked")
	head, export := verified[len(verified)-65:len(verified)-1], c.run(0, "ledger", "export")
	c.Stop()
	c.run(0, "ledger", "verify", cepdtest.WriteFile(t, "l.jsonl", "\ufeff"+strings.ReplaceAll(export, "\n", "\r\n")), "--head", head)
	contains(t, c.run(1, "ledger", "verify", cepdtest.WriteFile(t, "l.jsonl", strings.Replace(export, "action: log", "action: ask", 1))), "entry 5 was altered")
}

func TestARolloutKeepsTheFilesAndFlagsThatAnotherDaemonPutInForce(t *testing.T) {
	t.Parallel()
	server := daemontest.StartNATS(t)
	old := start(t, cepdtest.Options{NATS: server.URL, Patterns: guard, Args: []string{"--observe"}})
	start(t, cepdtest.Options{NATS: server.URL, Patterns: guard + "---\n" + denying("new")})
	old.want(schemas.Deny, "s", "new")

	old.call(201, "POST /v1/proposals", object{"yaml": denying("x")})
	old.run(0, "rollout", "1", "enforced")
	old.want(schemas.Deny, "s", "x")
	old.want(schemas.Deny, "s", "new")
}

func TestSeveralDaemonsShareOneLedger(t *testing.T) {
	t.Parallel()
	server, receiver := daemontest.StartNATS(t), startReceiver(t, 0)
	options := cepdtest.Options{NATS: server.URL, Sources: []string{cepdtest.WriteFile(t, "p.yaml", guard)}, Args: []string{
		"--partitions", "2", "--alerts", cepdtest.WriteFile(t, "a.yaml", "webhooks: [{url: '"+receiver.URL+"', severity: medium}]"),
	}}
	a, b := start(t, options), start(t, options)
	cepdtest.Eventually(t, "both tokens are entered", func() bool { return strings.Count(a.get("/v1/ledger"), `"issue"`) == 2 })
	a.PatternsFile = options.Sources[0]
	a.writePatterns(guard + "# edited\n")
	b.awaitEdits(2)

	a.call(201, "POST /v1/proposals", object{"yaml": denying("x")})
	b.run(0, "rollout", "1", "enforced")
	a.want(schemas.Deny, "s", "x")
	b.call(200, "POST /v1/approvals/"+a.want(schemas.Ask, "s", "pay").ID+"/approve", nil)

	// As if a daemon had died after entering a change.
	js, err := jetstream.New(a.Connect(""))
	must(t, err)
	must(t, (&ledger.Ledger{JS: js}).Add(t.Context(), ledger.New("operator:bob", "rollout", "pattern:wipe", "", object{"stage": "disabled"})))
	a.await("the change is finished", "/v1/patterns/wipe", `"stage":"disabled"`)

	receiver.await(`"pattern":"pay"`)
	a.await("the message is noted as sent", "/v1/alerts", `"last_sent"`)
	sender, survivor := a, b
	if strings.Contains(b.Log(), "sending alerts") {
		sender, survivor = b, a
	}
	sender.Stop()
	cepdtest.Eventually(t, "the other daemon has taken over", survivor.Ready)
	survivor.check("s", "leak")
	survivor.want(schemas.Deny, "s", "pay")
	if all := receiver.await(`"pattern":"pay-after-leak"`); strings.Count(all, `"pattern":"x"`) != 1 {
		t.Errorf("the first match was not sent once:\n%s", all)
	}
	contains(t, survivor.Log(), "sending alerts")
	if edits := survivor.ledger("files"); len(edits) != 2 {
		t.Errorf("the edits: %+v", edits)
	}
	contains(t, survivor.run(0, "ledger", "verify"), "intact: 9 entries")

	_, err = js.Publish(t.Context(), ledger.Subject, []byte(`{"v":1,"number":10,"action":"autonomy","detail":"{\"level\":3}"}`))
	must(t, err)
	contains(t, survivor.run(1, "ledger", "verify"), "entry 10 was altered")
	survivor.await("the daemon warns", "/v1/status", "entry 10 was altered")
	contains(t, survivor.run(0, "autonomy"), "Level 1")
}
