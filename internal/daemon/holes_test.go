package daemon_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/archive/archiver"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/daemon/lane"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/chtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
	"github.com/cepd/cepd/schemas"
)

// halve cuts the second half off a stream's first file of messages.
func halve(t *testing.T, dir, stream string) {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(dir, "jetstream", "*", "streams", stream, "msgs", "1.blk"))
	if err != nil || len(files) != 1 {
		t.Fatalf("the stream's first files are %q: %v", files, err)
	}
	info, err := os.Stat(files[0])
	must(t, err)
	must(t, os.Truncate(files[0], info.Size()/2))
}

// pad sends about so many megabytes.
func pad(t *testing.T, url string, megabytes int) {
	t.Helper()
	for range megabytes {
		post(t, url, slices.Repeat([]string{filler}, 50)...)
	}
}

// forgetSnapshots leaves a stopped daemon's log as a crash before the first snapshot does.
func forgetSnapshots(t *testing.T, server *daemontest.NATS) {
	js, err := jetstream.New(connect(t, server.URL))
	must(t, err)
	must(t, js.DeleteObjectStore(t.Context(), bus.SnapshotBucket))
}

func wantReported(t *testing.T, d *daemontest.Daemon, alerts *heard, pattern, metric, warning string) {
	t.Helper()
	if alert := alerts.awaitOf("", pattern); alert.Severity != schemas.Critical {
		t.Errorf("the alert is %+v", alert)
	}
	d.AwaitMetric(metric, 1)
	if status, body := daemontest.Request(t, http.MethodGet, d.URL()+"/readyz?strict", ""); status != 503 || !strings.Contains(body, warning) {
		t.Errorf("/readyz?strict: %d %s", status, body)
	}
}

func TestQuarantinesOutliveTheirRecords(t *testing.T) {
	t.Parallel()
	// The log's files hold 8 MB each.
	for name, c := range map[string]struct {
		megabytesAfter int
		unindexed      bool // as after kill -9: the server reads every file at its start, and not when a reader comes
		partitions     string
	}{
		"a hole that the server finds at its start": {4, true, "1"},
		"a hole that it finds later":                {4, false, "1"},
		"a hole under partitions":                   {4, false, "2"},
		"the log's end":                             {0, true, "1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := daemontest.StartNATS(t)
			args := []string{"--nats", server.URL, "--partitions", c.partitions}
			d := start(t, guard, args...)
			post(t, d.URL(), result("freed", "crm"), call("freed", "mail"))
			remember(t, d.URL(), "before-")
			pad(t, d.URL(), 5)
			post(t, d.URL(), result("lost", "crm"), call("lost", "mail"), result("half-lost", "crm"))
			_, err := d.Order(t.Context(), core.Control{Type: core.Release, Agent: "a", Session: "freed"})
			must(t, err)
			pad(t, d.URL(), c.megabytesAfter)
			wantVerdict(t, d.URL(), call("half-lost", "mail"), schemas.Terminate)
			d.Stop()
			forgetSnapshots(t, server)
			server.Stop()
			halve(t, server.Dir, bus.LogStream)
			if c.unindexed {
				must(t, os.Remove(filepath.Join(server.Dir, "jetstream/$G/streams", bus.LogStream, "msgs/index.db")))
			}
			server.Start()

			alerts := listen(t, connect(t, server.URL), "cep.matches.>")
			d = start(t, guard, args...)
			wantQuarantines := func() {
				t.Helper()
				wantVerdict(t, d.URL(), call("lost", "x"), schemas.Terminate)
				wantVerdict(t, d.URL(), call("half-lost", "x"), schemas.Terminate)
				wantVerdict(t, d.URL(), call("freed", "x"), schemas.Allow)
			}
			wantQuarantines()
			wantRemembered(t, d.URL(), "before-")
			wantReported(t, d, alerts, lane.GapPattern, "cepd_log_gaps_total", "gap in the log")

			// Once a snapshot has the mended state, the hole is no news.
			d.AwaitMetric(`cepd_snapshots_total{result="saved"}`, float64(len(d.Store.Lanes())))
			d.Stop()
			d = start(t, guard, args...)
			wantQuarantines()
			if gaps := d.Metric("cepd_log_gaps_total"); gaps != 0 {
				t.Errorf("%v gaps were reported again", gaps)
			}
		})
	}
}

func TestASnapshotWhoseLastRecordIsInAHoleIsKept(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	d := cepdtest.Start(t, cepdtest.Options{Patterns: guard, Data: data})
	pad(t, d.HTTP, 5)
	remember(t, d.HTTP, "")
	d.Restart()
	pad(t, d.HTTP, 4)
	d.Kill()
	halve(t, filepath.Join(data, "nats"), bus.LogStream)
	d.Restart()
	wantRemembered(t, d.HTTP, "")
	if strings.Contains(d.Log(), "cannot use a snapshot") || !strings.Contains(d.Log(), "GAP IN THE LOG") {
		t.Error("want the snapshot used, and the records behind it reported")
	}
}

const leaks = 40

// leakBeforeArchive has a daemon without an archive judge some leaks, each in a journal entry of its own.
func leakBeforeArchive(t *testing.T, server *daemontest.NATS) *daemontest.Daemon {
	d := start(t, guard, "--nats", server.URL)
	commands := listen(t, connect(t, server.URL), "cep.control.>")
	for i := range leaks {
		session := fmt.Sprint("s", i)
		post(t, d.URL(), result(session, "crm", `"env":"prod"`))
		wantVerdict(t, d.URL(), call(session, "x"), schemas.Allow)
		wantVerdict(t, d.URL(), call(session, "mail"), schemas.Terminate)
		commands.awaitOf(session, "leak")
	}
	return d
}

func TestRowsThatTheJournalLostAreRebuiltFromTheLog(t *testing.T) {
	t.Parallel()
	for _, wholeLog := range []bool{true, false} {
		t.Run(fmt.Sprint("the log has its start: ", wholeLog), func(t *testing.T) {
			t.Parallel()
			server := daemontest.StartNATS(t)
			d := leakBeforeArchive(t, server)
			if !wholeLog {
				must(t, d.Store.Purge(t.Context(), 1))
			}
			d.Stop()
			server.Stop()
			halve(t, server.Dir, bus.JournalStream)
			server.Start()

			alerts := listen(t, connect(t, server.URL), "cep.matches.>")
			d = start(t, guard, "--nats", server.URL, "--clickhouse", chtest.Start(t).DSN())
			awaitRows(t, d, "SELECT count() FROM events", fmt.Sprint(3*leaks))
			for _, rows := range []string{
				"events WHERE status = 'refused' AND verdict = 'terminate' AND has(labels, 'external')",
				"matches WHERE pattern = 'leak'", "commands", "quarantines",
			} {
				awaitRows(t, d, "SELECT count() FROM "+rows, fmt.Sprint(leaks))
			}
			if !wholeLog {
				wantReported(t, d, alerts, archiver.GapPattern, `cepd_archive_gaps_total{result="partial"}`, "gap in the archive")
				return
			}
			awaitRows(t, d, "SELECT count(), countIf(action = 'allow') FROM verdicts", fmt.Sprint(2*leaks, "\t", leaks))
			awaitRows(t, d, "SELECT count() FROM events WHERE env = 'prod'", fmt.Sprint(3*leaks))
			d.AwaitMetric(`cepd_archive_gaps_total{result="rebuilt"}`, 1)
			if warnings := d.Status().Warnings; len(warnings) > 0 {
				t.Errorf("nothing is lost, but the daemon warns of %q", warnings)
			}
		})
	}
}

func TestEventsThatTheLogLostBeforeTheArchiveAreReported(t *testing.T) {
	t.Parallel()
	server := daemontest.StartNATS(t)
	d := start(t, guard, "--nats", server.URL)
	pad(t, d.URL(), 9)
	d.Stop()
	server.Stop()
	halve(t, server.Dir, bus.LogStream)
	server.Start()

	alerts := listen(t, connect(t, server.URL), "cep.matches.>")
	d = start(t, guard, "--nats", server.URL, "--clickhouse", chtest.Start(t).DSN())
	wantReported(t, d, alerts, archiver.GapPattern, `cepd_archive_gaps_total{result="lost"}`, "left the log before they were archived")
	log, err := d.Store.Log.Info(t.Context())
	must(t, err)
	awaitRows(t, d, "SELECT count() FROM events", fmt.Sprint(9*50-log.State.NumDeleted))
}
