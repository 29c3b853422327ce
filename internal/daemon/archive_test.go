package daemon_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/cepd/cepd/internal/archive/audit"
	"github.com/cepd/cepd/internal/archive/export"
	"github.com/cepd/cepd/internal/archive/localch"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/chtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
	"github.com/cepd/cepd/internal/text/table"
	"github.com/cepd/cepd/schemas"
)

// query returns the answer as TSV, or the error as text.
func query(t testing.TB, d *daemontest.Daemon, sql string) string {
	var out bytes.Buffer
	if d.Archive() == nil {
		return "no archive"
	}
	if err := audit.Print(t.Context(), &out, d.Archive(), audit.Query{SQL: sql}, audit.Style{Format: table.TSV}); err != nil {
		return err.Error()
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func awaitRows(t testing.TB, d *daemontest.Daemon, sql, want string) {
	t.Helper()
	var got string
	defer func() {
		if got != want {
			t.Logf("%s\ngave %q\nwant %q", sql, got, want)
		}
	}()
	eventually(t, "the archive catches up", func() bool { got = query(t, d, sql); return got == want })
}

func TestTheArchiveHasEventsAsJudged(t *testing.T) {
	t.Parallel()
	chtest.Install(t)
	d := start(t, guard, "--clickhouse", "local")
	post(t, d.URL(),
		call("s", "crm", `"id":"call"`, `"call_id":"c"`, `"args":{"key":"`+secret+`"}`, `"user":{"id":"u"}`, `"env":"prod"`, `"time":"2199-01-01T00:00:00Z"`),
		`{"agent":"a","session":"s","id":"result","kind":"tool_result","call_id":"c","text":"plain","usage":{"tokens":7}}`,
		`{"agent":"a","session":"s","id":"plan","kind":"plan","calls":[{"tool":"mail","args":{"to":"x"}},{"tool":"y"}],"text":"a\n\u0067`+secret[1:]+`"}`,
		call("s", "x", `"id":"twice"`), call("s", "x", `"id":"twice"`))
	daemontest.Request(t, http.MethodPost, d.URL()+"/v1/events", "{\"agent\":\"a\",\"text\":\"\xff "+secret)
	wantVerdict(t, d.URL(), call("s", "list", `"id":"list"`, `"args":{"limit":99}`), schemas.Modify)
	wantVerdict(t, d.URL(), call("s", "deploy", `"id":"ask"`, `"args":{"k":"`+secret+`"}`), schemas.Ask)
	_, err := d.Order(t.Context(), core.Control{Type: core.Approve, Agent: "a", Session: "s", EventID: "ask", Operator: "op"})
	must(t, err)
	wantVerdict(t, d.URL(), call("s", "mail", `"id":"send"`, `"args":{"to":"Bo <b@x.org>","body":"`+secret+`"}`), schemas.Terminate)

	awaitRows(t, d, "SELECT count() FROM events", "7")
	for sql, want := range map[string]string{
		"SELECT tool, labels[1], user_id, env, tokens, args LIKE '%key%REDACTED%' FROM events WHERE id = 'result'": "crm\tprivate\tu\tprod\t7\t1",
		"SELECT calls FROM events WHERE id = 'plan'":                                                               `[{"tool":"mail","args":{"to":"x"}},{"tool":"y"}]`,
		"SELECT args, verdict, raw LIKE '%99%' FROM events WHERE id = 'list'":                                      "{\"limit\":10}\tmodify\t1",
		"SELECT status, verdict, targets[1] FROM events WHERE id = 'send'":                                         "refused\tterminate\tb@x.org",
		"SELECT id, tool FROM approved_events":                                                                     "ask\tdeploy",
		"SELECT id FROM retries":                                                                                   "twice",
		"SELECT agent, cause LIKE '%JSON%' FROM refused_input":                                                     "a\t1",
		"SELECT action, operator FROM verdicts WHERE event_id = 'ask' ORDER BY time":                               "ask\t\nallow\top",
		"SELECT action FROM commands":                                                                              "terminate",
		"SELECT session FROM quarantines":                                                                          "s",
		"SELECT id FROM events WHERE position IN (SELECT arrayJoin(evidence_positions) FROM matches WHERE pattern = 'leak') ORDER BY position": "result\nsend",
	} {
		if got := query(t, d, sql); got != want {
			t.Errorf("%s\ngave %q\nwant %q", sql, got, want)
		}
	}
	for _, name := range []string{"stored_events", "stored_outcomes"} {
		if all := query(t, d, "SELECT * FROM "+name); strings.Contains(all, secret[4:]) || !strings.Contains(all, "REDACTED") {
			t.Errorf("%s is not masked:\n%s", name, all)
		}
	}

	// Both exports replay to the live match, with the daemon running and without.
	for _, running := range []bool{true, false} {
		if !running {
			d.Stop()
		}
		for _, args := range [][]string{{"--session", "s"}, {"--since", "1h"}, {"--session", "s", "--source", "log"}} {
			exported := cepdtest.Run(t, cepdtest.Command(t, "cepd", append([]string{"export", "--data", d.Flags.Data, "--nats", ""}, args...)...))
			file := cepdtest.WriteFile(t, "export.jsonl", exported.Stdout)
			replay := cepdtest.Run(t, cepdtest.Command(t, "cepd", "replay", "--format", "json", "--patterns", d.Flags.Patterns[0], file))
			if exported.Status != 0 || !strings.Contains(replay.Stdout, `"evidence":["result","send"]`) {
				t.Errorf("export %v, running %v: %+v\nreplay: %+v", args, running, exported, replay)
			}
		}
	}
}

func TestWhatWasJudgedWithoutAnArchiveIsArchivedLater(t *testing.T) {
	t.Parallel()
	chtest.Install(t)
	data := t.TempDir()
	d := start(t, guard, "--data", data)
	post(t, d.URL(), result("s", "crm"), call("s", "mail", `"text":"`+secret+`"`))
	d.Stop()
	d = start(t, guard, "--data", data, "--clickhouse", "local", "--no-mask")
	awaitRows(t, d, "SELECT count(), max(text) FROM events", "2\t"+secret)

	// A clean stop archives what it had acknowledged.
	post(t, d.URL(), slices.Repeat([]string{call("late", "x")}, 50)...)
	d.Stop()
	counted := cepdtest.Run(t, cepdtest.Command(t, "cepd", "audit", "--data", data, "--format", "tsv", "--sql", "SELECT count() FROM events"))
	if counted.Stdout != "52\n" {
		t.Errorf("after the stop: %+v", counted)
	}
}

func TestAnArchiveThatIsInstalledLaterCatchesUp(t *testing.T) {
	t.Parallel()
	library, err := localch.Install(t.Context(), localch.InstallOptions{})
	must(t, err)
	home := t.TempDir()
	d := cepdtest.Start(t, cepdtest.Options{Patterns: guard, ClickHouse: "local", Env: []string{"CEPD_CLICKHOUSE_HOME=" + home}})
	eventually(t, "the daemon says how to install it", func() bool { return strings.Contains(d.Log(), "cepd clickhouse install") })
	remember(t, d.HTTP, "")

	installed := filepath.Dir(library)
	must(t, os.Symlink(installed, filepath.Join(home, filepath.Base(installed))))
	eventually(t, "the archive takes rows", func() bool {
		_, page := daemontest.Request(t, http.MethodGet, d.HTTP+"/metrics", "")
		return strings.Contains(page, `cepd_archive_position{lane="0"} 7`)
	})
	if counted := cepdtest.Run(t, d.Command("cepd", "audit", "--format", "tsv", "--sql", "SELECT count() FROM events")); counted.Stdout != "6\n" {
		t.Errorf("the archive's events: %+v", counted)
	}
}

var filler = call("bulk", "x", `"text":"`+strings.Repeat("x", 20_000)+`"`)

func TestALogWaitsForAnArchiveThatHangs(t *testing.T) {
	t.Parallel()
	clickHouse := chtest.Start(t)
	d := start(t, guard, "--clickhouse", clickHouse.DSN(), "--log-max-bytes", "4MiB")
	awaitRows(t, d, "SELECT count() FROM events", "0")
	must(t, syscall.Kill(clickHouse.PID(), syscall.SIGSTOP))
	resume := func() { _ = syscall.Kill(clickHouse.PID(), syscall.SIGCONT) }
	defer resume()

	remember(t, d.URL(), "") // detection goes on
	stored := 6
	for {
		status, body := daemontest.Request(t, http.MethodPost, d.URL()+"/v1/events", filler)
		if status != http.StatusAccepted {
			if status != http.StatusServiceUnavailable || !strings.Contains(body, `"resend_from":1`) {
				t.Fatalf("a full log: %d %s", status, body)
			}
			break
		}
		if stored++; stored > 1000 {
			t.Fatal("the log dropped what was not archived")
		}
	}
	eventually(t, "the daemon says that the log is full", func() bool {
		return strings.Contains(strings.Join(d.Status().Problems, ""), "the log is full")
	})

	resume()
	d.AwaitReady()
	awaitRows(t, d, "SELECT count() FROM events", fmt.Sprint(stored))
	wantRemembered(t, d.URL(), "")
}

func TestWithoutAnArchiveTheOldestIsTrimmedAndTheStateKept(t *testing.T) {
	t.Parallel()
	args := []string{"--data", t.TempDir(), "--log-max-bytes", "4MiB", "--partitions", "2"}
	d := start(t, guard, args...)
	remember(t, d.URL(), "")
	// All of it goes to one lane: the quiet ones must not hold the log.
	for range 400 {
		eventually(t, "the log takes an event", func() bool {
			status, _ := daemontest.Request(t, http.MethodPost, d.URL()+"/v1/events", filler)
			return status == http.StatusAccepted
		})
	}
	d.AwaitSaid("will never be archived")
	d.AwaitMetric("cepd_unarchived_trims_total", 1)
	d.Stop()

	d = start(t, guard, args...)
	wantRemembered(t, d.URL(), "")
	if gaps := d.Metric("cepd_log_gaps_total"); gaps != 0 {
		t.Errorf("%v gaps were reported", gaps)
	}
	// The configuration's own record has gone, and an export still opens with it.
	var exported bytes.Buffer
	summary, err := export.Log(t.Context(), &exported, d.Store, export.Range{})
	must(t, err)
	if first, _, _ := strings.Cut(exported.String(), "\n"); summary.Purged == 0 || !strings.Contains(first, `"type":"config"`) {
		t.Errorf("the export is %+v, and opens with %.200s", summary, first)
	}
}

func TestArchivedRecordsLeaveTheLogAfterTheRetention(t *testing.T) {
	t.Parallel()
	d := start(t, guard, "--clickhouse", chtest.Start(t).DSN(), "--log-retention", "10ms", "--snapshot-every", "20ms")
	remember(t, d.URL(), "")
	eventually(t, "the log and the journal are purged", func() bool {
		log, err := d.Store.Log.Info(t.Context())
		must(t, err)
		journal, err := d.Store.Journal.Info(t.Context())
		must(t, err)
		return log.State.Msgs == 0 && journal.State.Msgs == 1
	})
	if rows := query(t, d, "SELECT count() FROM events"); rows != "6" {
		t.Errorf("the log was purged with %s of 6 events archived", rows)
	}
	wantRemembered(t, d.URL(), "")
	if _, _, err := d.Store.LatestConfig(t.Context()); err != nil {
		t.Errorf("the configuration went with the log: %v", err)
	}
}
