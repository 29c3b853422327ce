package daemon_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/log/snapshot"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
	"github.com/cepd/cepd/schemas"
)

func awaitStandbys(t *testing.T, d *daemontest.Daemon) {
	t.Helper()
	eventually(t, "each lane has a standby", func() bool {
		for _, holder := range d.Status().Lanes {
			if holder.Standby == "" {
				return false
			}
		}
		return true
	})
}

func TestAStandbyGoesOnFromWhatItFollowed(t *testing.T) {
	t.Parallel()
	server := daemontest.StartNATS(t)
	commands := listen(t, connect(t, server.URL), "cep.control.>")
	active := cepdtest.Start(t, cepdtest.Options{Patterns: guard, NATS: server.URL})
	remember(t, active.HTTP, "before-")
	standby := daemontest.Start(t, "--nats", server.URL, "--patterns", active.PatternsFile)
	awaitStandbys(t, standby)
	remember(t, standby.URL(), "during-")

	// The standby has to warm a new pattern as the owner does.
	post(t, standby.URL(), call("s", "refund"), call("s", "refund"))
	refunds := "---\nid: refunds\nwithin: 1h\nwindow: {when: 'event.tool == \"refund\"', having: count > 2}\nthen: {action: deny}\n"
	must(t, os.WriteFile(active.PatternsFile, []byte(guard+refunds), 0o600))
	eventually(t, "the pattern is in force", func() bool { return standby.Metric("cepd_patterns") == 6 })
	remember(t, standby.URL(), "last-")
	active.Kill()

	awaitShares(t, standby, 1)
	wantVerdict(t, standby.URL(), call("s", "refund"), schemas.Deny)
	for _, prefix := range []string{"before-", "during-", "last-"} {
		wantRemembered(t, standby.URL(), prefix)
	}
	if commands.awaitOf("last-read", "leak"); len(commands.all()) != 6 {
		t.Errorf("want one command for each leak: %+v", commands.all())
	}
	standby.AwaitSaid("going on from standby")
}

func TestAColdStandbyTakesOverFromTheLog(t *testing.T) {
	t.Parallel()
	server := daemontest.StartNATS(t)
	active := cepdtest.Start(t, cepdtest.Options{Patterns: guard, NATS: server.URL})
	standby := start(t, guard, "--nats", server.URL, "--cold-standby")
	remember(t, standby.URL(), "")
	active.Kill()
	awaitShares(t, standby, 1)
	wantRemembered(t, standby.URL(), "")
	if strings.Contains(standby.Said.String(), "from standby") {
		t.Error("it followed the lane")
	}
}

func TestAQueryOutlastsTheLanesOwner(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"nobody hears it": syscall.SIGKILL, "the owner drops it": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := daemontest.StartNATS(t)
			active := cepdtest.Start(t, cepdtest.Options{Patterns: guard, NATS: server.URL})
			defer active.Kill()
			standby := start(t, guard, "--nats", server.URL)
			wantVerdict(t, standby.URL(), call("s", "x"), schemas.Allow)
			awaitStandbys(t, standby)

			active.Signal(signal)
			sessions, err := standby.Sessions(t.Context(), core.SessionQuery{Limit: 10})
			if err != nil || len(sessions) != 1 {
				t.Errorf("got %+v, %v", sessions, err)
			}
		})
	}
}

func TestAJoiningDaemonFollowsItsLanesBeforeItGetsThem(t *testing.T) {
	t.Parallel()
	server := daemontest.StartNATS(t)
	first := start(t, guard, "--nats", server.URL, "--partitions", "5")
	for i := range 5 {
		remember(t, first.URL(), fmt.Sprint(i))
	}
	second := start(t, guard, "--nats", server.URL)
	awaitShares(t, second, 3, 3)
	if followed := strings.Count(second.Said.String(), "going on from standby"); followed < 3 {
		t.Errorf("it had followed %d of its three lanes", followed)
	}
	for i := range 5 {
		wantRemembered(t, second.URL(), fmt.Sprint(i))
	}
}

func TestAStandbyThatMissedPurgedRecordsStartsFromASnapshot(t *testing.T) {
	t.Parallel()
	server := daemontest.StartNATS(t)
	active := start(t, guard, "--nats", server.URL, "--snapshot-every", "50ms")
	standby := cepdtest.Start(t, cepdtest.Options{Sources: active.Flags.Patterns, NATS: server.URL})
	awaitStandbys(t, active)

	whileDeaf(t, connect(t, server.URL), standby, func(jetstream.Stream) {
		remember(t, active.URL(), "")
		bounds, err := active.Store.Bounds(t.Context(), active.Store.LogID(), 0)
		must(t, err)
		eventually(t, "both snapshots cover the events", func() bool {
			slots, err := snapshot.Slots(t.Context(), active.Store, "0")
			return err == nil && slots[1].Cursor.Through >= bounds.LastSeq
		})
		must(t, active.Store.Purge(t.Context(), bounds.LastSeq))
		post(t, active.URL(), call("after", "x"))
	})
	eventually(t, "the standby notices", func() bool { return strings.Contains(standby.Log(), "the log has lost records") })
	active.Stop()
	eventually(t, "the standby takes over", standby.Ready)
	wantRemembered(t, standby.HTTP, "")
	if strings.Contains(standby.Log(), "GAP") {
		t.Error("it reported a gap")
	}
}
