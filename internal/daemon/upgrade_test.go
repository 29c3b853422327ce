package daemon_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/log/journal"
	"github.com/cepd/cepd/internal/log/snapshot"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
	"github.com/cepd/cepd/schemas"
)

// asRelease stands for patterns whose functions change: each release objects to the calls that name it.
func asRelease(name string) string {
	return `
macros: {odd: 'event.args.?odd_to.orValue("") == "` + name + `"'}
---
{id: refuse, when: 'event.tool == "pay" && odd', then: {action: deny}}
---
{id: quota, within: 1h, window: {when: 'event.tool == "pay"', having: count > 1}, then: {action: deny}}
---
{id: end, when: 'event.tool == "wipe" && odd', then: {action: terminate}}
---
{id: confirm, when: 'event.tool == "ship" && odd', then: {action: ask}}
---
{id: always, when: 'event.tool == "poll"', then: {action: warn}}
`
}

func oddTo(release, tool string) string {
	return call(tool+"-"+release, tool, `"id":"e"`, `"args":{"odd_to":"`+release+`"}`)
}

// crashedBeforeUpgrade leaves what a crash of the old release does: a snapshot that
// is behind the log. The snapshot's patterns judge as the new release would.
func crashedBeforeUpgrade(t *testing.T, server *daemontest.NATS) (_ *store.Store, snapshotAt store.Cursor) {
	old := start(t, asRelease("old"), "--nats", server.URL)
	post(t, old.URL(), call("polling", "poll"))
	for tool, action := range map[string]schemas.Action{"pay": schemas.Deny, "wipe": schemas.Terminate, "ship": schemas.Ask} {
		wantVerdict(t, old.URL(), oddTo("old", tool), action)
		wantVerdict(t, old.URL(), oddTo("new", tool), schemas.Allow)
	}
	old.Stop()

	d, err := daemontest.Open(t, "--nats", server.URL, "--patterns", cepdtest.WriteFile(t, "new.yaml", asRelease("new")))
	must(t, err)
	record, _, err := d.Store.LatestConfig(t.Context())
	must(t, err)
	config, err := store.DecodeConfig(record)
	must(t, err)
	if config.Semantics != core.Semantics {
		t.Errorf("the log's configuration has semantics %d", config.Semantics)
	}
	config.Semantics, config.Patterns = 0, d.Patterns().Bundle()
	record.Data = core.Control{Type: core.Configure, Config: &config}.Encode()
	engine := core.New(core.Options{})
	engine.Step(record)
	must(t, d.Store.SnapshotStream.Purge(t.Context()))
	snapshotAt = store.Cursor{Log: d.Store.LogID(), Through: record.Position, Position: record.Position, Time: record.Time}
	must(t, snapshot.Save(t.Context(), d.Store, "0", snapshotAt, engine.Snapshot()))
	forgetDuplicates(t, d.Store)
	return d.Store, snapshotAt
}

// forgetDuplicates does what an upgrade of over two minutes does to the stored outcomes.
func forgetDuplicates(t *testing.T, s *store.Store) {
	config := s.Outputs.CachedInfo().Config
	config.Duplicates = 100 * time.Millisecond
	stored := 0
	eventually(t, "the stream forgets its ids", func() bool {
		// Each change starts the server's sweep, which the first time can still see the old window.
		config.Duplicates++
		_, err := s.JS.UpdateStream(t.Context(), config)
		must(t, err)
		ack, err := s.JS.Publish(t.Context(), "cepd.out.probe", []byte("{}"), jetstream.WithMsgID("probe"))
		if must(t, err); !ack.Duplicate {
			stored++
		}
		return stored == 2
	})
}

func wantOldRefusals(t *testing.T, url string) {
	t.Helper()
	wantVerdict(t, url, oddTo("old", "pay"), schemas.Deny)
	wantVerdict(t, url, call("pay-old", "pay"), schemas.Allow) // what was denied has not used the quota
	wantVerdict(t, url, call("wipe-old", "x"), schemas.Terminate)
	wantVerdict(t, url, oddTo("old", "ship"), schemas.Ask)
}

func wantOldPermissions(t *testing.T, url string) {
	t.Helper()
	wantVerdict(t, url, oddTo("new", "pay"), schemas.Allow)
	wantVerdict(t, url, call("pay-new", "pay"), schemas.Deny)
	wantVerdict(t, url, call("wipe-new", "x"), schemas.Allow)
	wantVerdict(t, url, oddTo("new", "ship"), schemas.Allow)
}

// sentUpTo returns what was heard before the command for a new event, which all that a replay sends precedes.
func sentUpTo(t *testing.T, h *heard, url string) (sent []string) {
	post(t, url, call("marker", "poll"))
	eventually(t, "the marker's command arrives", func() bool {
		sent = nil
		for _, o := range h.all() {
			if o.Session != "marker" && o.Type != "" { // events are heard too
				sent = append(sent, string(o.Type)+" "+o.Session)
			} else if o.Type == schemas.TypeCommand {
				return true
			}
		}
		return false
	})
	return sent
}

func listenToOutcomes(t *testing.T, server *daemontest.NATS) *heard {
	return listen(t, connect(t, server.URL), "cep.>")
}

func TestAnUpgradeAfterACrashKeepsWhatWentOut(t *testing.T) {
	t.Parallel()
	server := daemontest.StartNATS(t)
	crashedBeforeUpgrade(t, server)
	outcomes := listenToOutcomes(t, server)
	d := start(t, asRelease("new"), "--nats", server.URL)
	if sent := sentUpTo(t, outcomes, d.URL()); len(sent) > 0 {
		t.Errorf("the replay sent %q", sent)
	}
	wantOldRefusals(t, d.URL())
	wantOldPermissions(t, d.URL())
	wantVerdict(t, d.URL(), call("later", "wipe", `"args":{"odd_to":"new"}`), schemas.Terminate)
	if status, body := daemontest.Request(t, http.MethodGet, d.URL()+"/readyz?strict", ""); status != http.StatusOK {
		t.Errorf("/readyz?strict: %d %s", status, body)
	}
}

func TestAStandbyKeepsWhatWentOutBeforeAnUpgrade(t *testing.T) {
	t.Parallel()
	server := daemontest.StartNATS(t)
	s, snapshotAt := crashedBeforeUpgrade(t, server)
	owner := start(t, asRelease("new"), "--nats", server.URL, "--snapshot-every", "1h")
	standby := daemontest.Start(t, "--nats", server.URL, "--patterns", owner.Flags.Patterns[0])
	awaitStandbys(t, owner)
	slots, err := snapshot.Slots(t.Context(), s, "0")
	must(t, err)
	// After a slow replay the owner takes a snapshot, which may spare the standby its own replay.
	if slots[0].Cursor.Through == snapshotAt.Through {
		standby.AwaitSaid("taking the outcomes of replayed records from the journal")
	}
	owner.Stop()
	standby.AwaitSaid("going on from standby")
	wantOldRefusals(t, standby.URL())
	wantOldPermissions(t, standby.URL())
}

// The old release died after it had sent the outcomes, and before the journal had them.
func TestAnUpgradeSendsNothingAgainThatTheJournalLacks(t *testing.T) {
	t.Parallel()
	server := daemontest.StartNATS(t)
	s, snapshotAt := crashedBeforeUpgrade(t, server)
	must(t, s.Journal.Purge(t.Context()))
	must(t, journal.NewWriter(s, "0", 0, store.Cursor{}, func(error) {}).Write(t.Context(), snapshotAt, nil))
	outcomes := listenToOutcomes(t, server)
	d := start(t, asRelease("new"), "--nats", server.URL)

	// Nothing shows that the other checks were ever answered, so the new release objects to them.
	for _, sent := range sentUpTo(t, outcomes, d.URL()) {
		if !strings.HasSuffix(sent, "-new") || strings.HasPrefix(sent, "verdict") {
			t.Errorf("the replay sent the %s", sent)
		}
	}
	wantOldRefusals(t, d.URL())
	wantVerdict(t, d.URL(), call("wipe-new", "x"), schemas.Terminate)
}
