package daemon_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/daemon/lane"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/log/snapshot"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
	"github.com/cepd/cepd/schemas"
)

// remember leaves a quarantine, a spent quota and half a sequence, for wantRemembered.
func remember(t testing.TB, url, prefix string) {
	t.Helper()
	post(t, url, result(prefix+"ended", "crm"), call(prefix+"ended", "mail"), result(prefix+"read", "crm"))
	for range 3 {
		wantVerdict(t, url, call(prefix+"spent", "pay"), schemas.Allow)
	}
}

func wantRemembered(t testing.TB, url, prefix string) {
	t.Helper()
	wantVerdict(t, url, call(prefix+"ended", "x"), schemas.Terminate)
	wantVerdict(t, url, call(prefix+"spent", "pay"), schemas.Deny)
	wantVerdict(t, url, call(prefix+"read", "mail"), schemas.Terminate)
	wantVerdict(t, url, call(prefix+"new", "pay"), schemas.Allow)
}

func TestKillNineForgetsNothing(t *testing.T) {
	t.Parallel()
	d := cepdtest.Start(t, cepdtest.Options{Patterns: guard})
	remember(t, d.HTTP, "snapshot-")
	d.Restart()
	remember(t, d.HTTP, "tail-")
	d.Kill()
	d.Restart()
	wantRemembered(t, d.HTTP, "snapshot-")
	wantRemembered(t, d.HTTP, "tail-")
	if !strings.Contains(d.Log(), "restored a snapshot") || strings.Contains(d.Log(), "GAP") {
		t.Error("want a snapshot restored, and no gap")
	}
}

func TestASuccessorSendsNothingAgain(t *testing.T) {
	t.Parallel()
	server := daemontest.StartNATS(t)
	conn := connect(t, server.URL)
	commands := listen(t, conn, "cep.control.>")
	d := cepdtest.Start(t, cepdtest.Options{Patterns: guard, NATS: server.URL})
	for i := range 20 {
		post(t, d.HTTP, result(fmt.Sprint(i), "crm"), call(fmt.Sprint(i), "mail"))
	}
	d.Kill()
	publish(t, conn, result("last", "crm"))
	publish(t, conn, call("last", "mail"))
	start(t, guard, "--nats", server.URL)
	commands.awaitOf("last", "leak")
	if got := commands.all(); len(got) != 21 {
		t.Errorf("%d commands arrived, want each of 21 once", len(got))
	}
}

func TestCatchingUpFiresOnlyTheTimersThatRanOut(t *testing.T) {
	t.Parallel()
	server := daemontest.StartNATS(t)
	start(t, guard, "--nats", server.URL).Stop()
	conn := connect(t, server.URL)
	matches := listen(t, conn, "cep.matches.stall")
	// With nobody judging, one call is answered in time and one never.
	must(t, conn.Publish("cep.events.a.answered", []byte(call("answered", "slow"))))
	for range 300 {
		must(t, conn.Publish("cep.events.a.other", []byte(call("other", "x"))))
	}
	publish(t, conn, result("answered", "slow"))
	publish(t, conn, call("silent", "slow"))
	time.Sleep(2100 * time.Millisecond) // both deadlines pass on the wall clock

	start(t, guard, "--nats", server.URL)
	matches.awaitOf("silent", "stall")
	if got := matches.all(); len(got) != 1 {
		t.Errorf("the matches are %+v", got)
	}
}

// twoSnapshots leaves a stopped daemon's state in two snapshots, with more state in the newer.
func twoSnapshots(t *testing.T, server *daemontest.NATS) (js jetstream.JetStream, newer, older snapshot.Slot) {
	d := start(t, guard, "--nats", server.URL)
	remember(t, d.URL(), "1-")
	d.Stop()
	d = start(t, guard, "--nats", server.URL)
	remember(t, d.URL(), "2-")
	d.Stop()

	d, err := daemontest.Open(t, "--nats", server.URL, "--patterns", d.Flags.Patterns[0])
	must(t, err)
	slots, err := snapshot.Slots(t.Context(), d.Store, "0")
	must(t, err)
	if slots[1].Cursor.Through == 0 || slots[0].Cursor.Through <= slots[1].Cursor.Through {
		t.Fatalf("the snapshots are %+v", slots)
	}
	must(t, d.Store.Purge(t.Context(), slots[1].Cursor.Through))
	return d.Bus.JS, slots[0], slots[1]
}

func overwrite(t *testing.T, js jetstream.JetStream, slot snapshot.Slot) {
	objects, err := js.ObjectStore(t.Context(), bus.SnapshotBucket)
	must(t, err)
	info, err := objects.GetInfo(t.Context(), slot.Name)
	must(t, err)
	data, err := objects.GetBytes(t.Context(), slot.Name)
	must(t, err)
	data[len(data)/2] ^= 1
	_, err = objects.Put(t.Context(), info.ObjectMeta, strings.NewReader(string(data)))
	must(t, err)
}

func loseParts(t *testing.T, js jetstream.JetStream, slot snapshot.Slot) {
	objects, err := js.ObjectStore(t.Context(), bus.SnapshotBucket)
	must(t, err)
	info, err := objects.GetInfo(t.Context(), slot.Name)
	must(t, err)
	stream, err := js.Stream(t.Context(), "OBJ_"+bus.SnapshotBucket)
	must(t, err)
	must(t, stream.Purge(t.Context(), jetstream.WithPurgeSubject("$O.*.C."+info.NUID)))
}

func TestADamagedSnapshotFallsBackToTheOneBefore(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func(*testing.T, jetstream.JetStream, snapshot.Slot){"a bit flipped": overwrite, "parts lost": loseParts} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := daemontest.StartNATS(t)
			js, newer, _ := twoSnapshots(t, server)
			damage(t, js, newer)
			d := start(t, guard, "--nats", server.URL)
			wantRemembered(t, d.URL(), "1-")
			wantRemembered(t, d.URL(), "2-")
			if damaged, gaps := d.Metric(`cepd_snapshots_total{result="damaged"}`), d.Metric("cepd_log_gaps_total"); damaged != 1 || gaps != 0 {
				t.Errorf("%v snapshots were damaged, with %v gaps", damaged, gaps)
			}
		})
	}
}

func TestThePartsOfAnUnfinishedSnapshotAreSweptAway(t *testing.T) {
	t.Parallel()
	server := daemontest.StartNATS(t)
	js, _, _ := twoSnapshots(t, server)
	d := start(t, guard, "--nats", server.URL)
	orphan, err := js.Publish(t.Context(), "$O."+bus.SnapshotBucket+".C.unfinished", []byte("part"))
	must(t, err)
	must(t, snapshot.Sweep(t.Context(), d.Store, 0))

	stream, err := js.Stream(t.Context(), orphan.Stream)
	must(t, err)
	if _, err := stream.GetMsg(t.Context(), orphan.Sequence); err == nil {
		t.Error("the part is still there")
	}
	slots, err := snapshot.Slots(t.Context(), d.Store, "0")
	must(t, err)
	for _, slot := range slots {
		_, err := snapshot.Load(t.Context(), d.Store, slot)
		must(t, err)
	}
}

func TestAGapIsReportedEverywhere(t *testing.T) {
	t.Parallel()
	server := daemontest.StartNATS(t)
	js, newer, older := twoSnapshots(t, server)
	overwrite(t, js, newer)
	overwrite(t, js, older)
	alerts := listen(t, connect(t, server.URL), "cep.matches.>")
	d := start(t, guard, "--nats", server.URL)

	if alert := alerts.awaitOf("", lane.GapPattern); alert.Severity != schemas.Critical {
		t.Errorf("the alert is %+v", alert)
	}
	d.AwaitSaid("level=ERROR msg=\"GAP IN THE LOG")
	d.AwaitMetric("cepd_log_gaps_total", 1)
	if status, body := daemontest.Request(t, http.MethodGet, d.URL()+"/readyz?strict", ""); status != 503 || !strings.Contains(body, "gap in the log") {
		t.Errorf("/readyz?strict: %d %s", status, body)
	}
	wantRemembered(t, d.URL(), "2-") // what the log still held
}

func TestAPurgeByHandAheadOfARunningLaneIsAGap(t *testing.T) {
	t.Parallel()
	server := daemontest.StartNATS(t)
	d := cepdtest.Start(t, cepdtest.Options{Patterns: guard, NATS: server.URL})
	remember(t, d.HTTP, "")
	conn := connect(t, server.URL)
	alerts := listen(t, conn, "cep.matches.>")
	whileDeaf(t, conn, d, func(log jetstream.Stream) {
		publish(t, conn, call("unseen", "x"))
		must(t, log.Purge(t.Context()))
	})
	alerts.awaitOf("", lane.GapPattern)
	wantRemembered(t, d.HTTP, "")
	eventually(t, "the log has the patterns again", func() bool {
		return strings.Contains(cepdtest.Run(t, d.Command("cepd", "export")).Stdout, "purged by hand")
	})
}

// whileDeaf pauses a daemon, and keeps the server from sending it what the log gets meanwhile.
func whileDeaf(t *testing.T, conn *nats.Conn, d *cepdtest.Daemon, do func(log jetstream.Stream)) {
	js, err := jetstream.New(conn)
	must(t, err)
	log, err := js.Stream(t.Context(), bus.LogStream)
	must(t, err)
	d.Signal(syscall.SIGSTOP)
	defer d.Signal(syscall.SIGCONT)
	for name := range log.ConsumerNames(t.Context()).Name() {
		_ = log.DeleteConsumer(t.Context(), name) // its reader may just have done so
	}
	do(log)
}

func TestTheDaemonOutlastsARestartOfNATS(t *testing.T) {
	t.Parallel()
	server := daemontest.StartNATS(t)
	d := start(t, guard, "--nats", server.URL)
	remember(t, d.URL(), "")
	server.Stop()
	eventually(t, "the daemon is not ready", func() bool { return !d.Bus.Conn.IsConnected() })
	if status, body := daemontest.Request(t, http.MethodGet, d.URL()+"/readyz", ""); status != 503 || !strings.Contains(body, "not connected") {
		t.Errorf("/readyz: %d %s", status, body)
	}
	if status, body := daemontest.Request(t, http.MethodPost, d.URL()+"/v1/check", call("s", "x")); status != 503 || !strings.Contains(body, `"deny"`) {
		t.Errorf("/v1/check: %d %s", status, body)
	}
	server.Start()
	d.AwaitReady()
	wantRemembered(t, d.URL(), "")
	if gaps := d.Metric("cepd_log_gaps_total"); gaps != 0 {
		t.Errorf("%v gaps were reported", gaps)
	}
}

func TestALostLogIsMadeAgainAndReported(t *testing.T) {
	t.Parallel()
	server := daemontest.StartNATS(t)
	d := start(t, guard, "--nats", server.URL)
	remember(t, d.URL(), "old-")
	server.Stop()
	server.Dir = t.TempDir()
	server.Start()
	d.AwaitSaid("NATS has lost the log")
	eventually(t, "the lane starts afresh", func() bool { return strings.Count(d.Said.String(), "msg=judging") > 1 })
	d.AwaitReady()
	remember(t, d.URL(), "")
	wantRemembered(t, d.URL(), "")
}

// A power cut can take the end of the log, and leave a snapshot and a journal that have seen it.
func TestALogThatLostItsEndIsJudgedAgain(t *testing.T) {
	t.Parallel()
	server := daemontest.StartNATS(t)
	log, saved := server.Dir+"/jetstream/$G/streams/"+bus.LogStream, t.TempDir()+"/log"
	d := start(t, guard, "--nats", server.URL)
	remember(t, d.URL(), "kept-")
	d.Stop()
	server.Stop()
	must(t, os.CopyFS(saved, os.DirFS(log)))
	server.Start()
	d = start(t, guard, "--nats", server.URL)
	post(t, d.URL(), slices.Repeat([]string{call("lost", "x")}, 5)...)
	d.Stop()
	server.Stop()
	must(t, os.RemoveAll(log))
	must(t, os.CopyFS(log, os.DirFS(saved)))
	server.Start()

	// These take the positions of the lost records.
	conn := connect(t, server.URL)
	commands := listen(t, conn, "cep.control.>")
	publish(t, conn, result("after", "crm"))
	for range 10 {
		publish(t, conn, call("after", "mail"))
	}
	d = start(t, guard, "--nats", server.URL)
	if command := commands.awaitOf("after", "leak"); command.Position != 9 {
		t.Errorf("the command is %+v", command)
	}
	d.AwaitSaid("GAP IN THE LOG")
	wantRemembered(t, d.URL(), "kept-")
}
