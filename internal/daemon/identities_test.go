package daemon_test

import (
	"slices"
	"testing"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/archive/export"
	"github.com/cepd/cepd/schemas"
)

func TestATokenFixesTheEnvironmentInAReplayToo(t *testing.T) {
	d := start(t, `{id: restart, when: event.check, unless: event.env == "sre", then: {action: deny}}`)
	claim := call("s", "restart", `"env":"sre"`)
	wantVerdict(t, d.URL(), claim, schemas.Allow)

	agent := creds.Identity{Kind: creds.Agent, Name: "a"}
	_, err := d.Gate.Store.IssueWith(agent, creds.Grant{Fixed: creds.Fixed{Env: "web"}})
	must(t, err)
	if _, err := d.Gate.Store.Issue(agent); err == nil {
		t.Error("the agent got a second token, which fixes nothing")
	}
	eventually(t, "the identity is in force", func() bool { return d.Settings().Identities["a"].Env == "web" })
	wantVerdict(t, d.URL(), claim, schemas.Deny)
	if matches := replayed(t, d, export.Range{}); len(matches) != 1 {
		t.Errorf("the replay has %d matches", len(matches))
	}
}

func TestTheDaemonNamesTyposAndCosts(t *testing.T) {
	d := start(t, "tools: [{match: mail, labels: [externl], targets: [too]}]\n---\n{id: any, when: event.check}")
	d.AwaitSaid("nothing reads the label")
	post(t, d.URL(), slices.Repeat([]string{call("s", "mail", `"args":{"to":"x"}`)}, 1000)...)
	d.AwaitSaid("none of its 20 calls")
	d.AwaitMetric(`cepd_pattern_events_total{pattern="any"}`, 1)
}
