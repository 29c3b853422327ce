package main

import (
	"strings"
	"testing"
	"time"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/chtest"
	"github.com/cepd/cepd/sink"
)

func TestAudit(t *testing.T) {
	data := t.TempDir()
	server := chtest.StartIn(t, data)
	archive, err := sink.Open(server.DSN())
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	row := sink.Event{Time: time.Now(), Status: "accepted", Agent: "a;b=c", Session: "s", Kind: "tool_call", Tool: "=crm"}
	if err := archive.Insert(t.Context(), &sink.Batch{Events: []sink.Event{row, row}}); err != nil {
		t.Fatal(err)
	}
	run := func(args ...string) cepdtest.Result {
		cmd := cepdtest.Command(t, "cepd", args...)
		cmd.Env = append(cmd.Env, "CEPD_DATA="+data, "CEPD_AGENT=another")
		return cepdtest.Run(t, cmd)
	}
	prints := func(want string, args ...string) {
		t.Helper()
		if got := run(append([]string{"audit"}, args...)...); got.Status != 0 || got.Stdout != want || got.Stderr != "" {
			t.Errorf("%q gave %+v, want %q", args, got, want)
		}
	}
	const count = "SELECT count() FROM events"
	prints("1\n", "--format=tsv", "--sql", count)
	prints("count()\n1\n", "--format=tsv", "--header", "--sql", count+";")
	prints("tool\n'=crm\n", "--format=csv", "--sql", "SELECT tool FROM events WHERE agent = {a:String}", "--param", "a=a;b=c")
	prints(`{"count()":1}`+"\n", "--format=json", "--sql", count, "--clickhouse", strings.TrimSpace(run("clickhouse", "dsn").Stdout))

	for want, args := range map[string][]string{
		"unlabelled":      {},
		"narrow a report": {"--sql", count, "--since", "7d"},
		"--since":         {"sessions", "--since", "a while"},
		"no archive":      {"sessions", "--data", t.TempDir()},
		"can only read":   {"--sql", "TRUNCATE stored_events"},
	} {
		if got := run(append([]string{"audit"}, args...)...); got.Status != 1 || got.Stdout != "" || !strings.Contains(got.Stderr, want) {
			t.Errorf("%q gave %+v", args, got)
		}
	}

	if err := server.Close(); err != nil {
		t.Fatal(err)
	}
	prints("1\n", "--format=tsv", "--sql", count)
	if got := run("audit", "unlabelled", "--since=1h"); !strings.Contains(got.Stdout, "\n=crm ") {
		t.Errorf("got %+v", got)
	}
}
