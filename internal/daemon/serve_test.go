package daemon_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go"

	"github.com/cepd/cepd/internal/archive/export"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
	"github.com/cepd/cepd/schemas"
)

func TestALeakEndsTheSessionAndItsMatchIsMasked(t *testing.T) {
	t.Parallel()
	d := start(t, guard)
	conn := connect(t, d.Bus.URL())
	commands, matches := listen(t, conn, "cep.control.a.s"), listen(t, conn, "cep.matches.leak")
	publish(t, conn, result("s", "crm"))
	publish(t, conn, call("s", "mail", `"args":{"body":"`+secret+`"}`))

	if command := commands.await(1)[0]; command.Action != schemas.Terminate || len(command.Evidence) != 2 {
		t.Errorf("the command is %+v", command)
	}
	if reason := matches.await(1)[0].Reason; strings.Contains(reason, secret) || !strings.Contains(reason, "REDACTED") {
		t.Errorf("the match's reason is %q", reason)
	}
	wantVerdict(t, d.URL(), call("s", "anything"), schemas.Terminate)
	d.AwaitMetric(`cepd_matches_total{action="terminate",mode="enforce",pattern="leak"}`, 1)
	d.AwaitMetric(`cepd_events_total{status="accepted"}`, 2)
}

func TestFiftyConcurrentChecksAgainstAQuotaOfThree(t *testing.T) {
	t.Parallel()
	d := start(t, guard)
	conn := connect(t, d.Bus.URL())
	verdicts := listen(t, conn, "cep.verdicts.a.s")
	var agents sync.WaitGroup
	for i := range 50 {
		event := call("s", "pay", `"check":true`, fmt.Sprintf(`"id":"c%d"`, i))
		agents.Go(func() {
			if i%2 == 0 {
				publish(t, conn, event)
			} else if verdict := check(t, d.URL(), event); verdict.EventID != fmt.Sprint("c", i) {
				t.Errorf("check c%d got the verdict on %s", i, verdict.EventID)
			}
		})
	}
	agents.Wait()
	count := map[schemas.Action]int{}
	for _, verdict := range verdicts.await(50) {
		count[verdict.Action]++
	}
	if diff := cmp.Diff(map[schemas.Action]int{schemas.Allow: 3, schemas.Deny: 47}, count); diff != "" {
		t.Error(diff)
	}
}

func TestAReplayOfTheExportedLogGivesTheLiveMatches(t *testing.T) {
	t.Parallel()
	d := start(t, guard)
	conn := connect(t, d.Bus.URL())
	matches := listen(t, conn, "cep.matches.>")
	for i := range 20 {
		s := fmt.Sprint("s", i)
		post(t, d.URL(), result(s, "crm"), call(s, "slow"), call(s, "pay"), call(s, "pay"), call(s, "list"))
		must(t, conn.Publish("cep.events.a."+s, []byte("{broken")))
		if i == 10 {
			changed := strings.Replace(guard, "count > 3", "count > 1", 1)
			must(t, os.WriteFile(d.Flags.Patterns[0], []byte(changed), 0o600))
			d.AwaitMetric(`cepd_reloads_total{result="ok"}`, 1)
		}
		if i%3 == 0 {
			check(t, d.URL(), call(s, "mail"))
		}
	}
	matches.awaitOf("s19", "stall")

	want := replayed(t, d, export.Range{})
	kinds := map[string]bool{}
	for _, match := range want {
		kinds[match.Pattern] = true
	}
	if len(kinds) != 4 {
		t.Errorf("only these patterns matched: %v", kinds)
	}
	if diff := cmp.Diff(want, matches.await(len(want))); diff != "" {
		t.Errorf("replayed (-) and live (+):\n%s", diff)
	}
}

func TestAnUnansweredAskIsDeniedOnASilentStream(t *testing.T) {
	t.Parallel()
	d := start(t, guard, "--approval-timeout", "100ms")
	verdicts := listen(t, connect(t, d.Bus.URL()), "cep.verdicts.a.s")
	event := call("s", "deploy", `"id":"e"`)
	wantVerdict(t, d.URL(), event, schemas.Ask)
	if second := verdicts.await(2)[1]; second.Action != schemas.Deny || second.EventID != "e" {
		t.Errorf("the second verdict is %+v", second)
	}
	wantVerdict(t, d.URL(), event, schemas.Deny)
}

func TestObserveMatchesButNeverActs(t *testing.T) {
	t.Parallel()
	d := start(t, guard, "--observe")
	matches := listen(t, connect(t, d.Bus.URL()), "cep.matches.>")
	post(t, d.URL(), result("s", "crm"))
	wantVerdict(t, d.URL(), call("s", "mail"), schemas.Allow)
	if match := matches.awaitOf("s", "leak"); match.Mode != schemas.Shadow {
		t.Errorf("the match is %+v", match)
	}
}

func TestLimitsAreReportedAndCounted(t *testing.T) {
	t.Parallel()
	d := start(t, guard, "--max-keys-per-agent", "2")
	matches := listen(t, connect(t, d.Bus.URL()), "cep.matches.>")
	post(t, d.URL(), call("1", "x"), call("2", "x"), call("3", "x"))
	matches.awaitOf("3", "cepd.limit")
	d.AwaitMetric(`cepd_limits_reached_total{limit="keys_per_agent"}`, 1)
}

func TestAnAgentOverItsRateIsToldSo(t *testing.T) {
	t.Parallel()
	d := start(t, guard, "--rate-limit", "5")
	conn := connect(t, d.Bus.URL())
	commands := listen(t, conn, "cep.control.a.s")
	status, body := daemontest.Request(t, http.MethodPost, d.URL()+"/v1/events", strings.Repeat(call("s", "x")+"\n", 500))
	receipt := decode[struct {
		Accepted   int
		ResendFrom int `json:"resend_from"`
	}](t, body)
	if status != http.StatusTooManyRequests || receipt.Accepted < 5 || receipt.ResendFrom != receipt.Accepted+1 || !strings.Contains(body, "rate limit of 5") {
		t.Errorf("POST /v1/events: %d %s", status, body)
	}
	d.AwaitMetric(`cepd_limits_reached_total{limit="events_per_second"}`, float64(500-receipt.Accepted))
	post(t, d.URL(), `{"agent":"b","session":"s","kind":"state"}`)

	for range 500 {
		must(t, conn.Publish("cep.events.a.s", []byte(call("s", "x"))))
	}
	if warning := commands.awaitOf("s", "cepd.limit"); warning.Action != schemas.Warn || !strings.Contains(warning.Reason, "rate limit of 5") {
		t.Errorf("the command is %+v", warning)
	}
	d.AwaitMetric(`cepd_events_total{status="invalid"}`, 400)
}

func TestAnEmptyReplacementIsSent(t *testing.T) {
	t.Parallel()
	d := start(t, "id: blank\nwhen: event.kind == \"output\"\nthen: {action: modify, text: '\"\"'}\n")
	if verdict := check(t, d.URL(), `{"agent":"a","session":"s","kind":"output","text":"x"}`); verdict.Text == nil || *verdict.Text != "" {
		t.Errorf("the verdict is %+v", verdict)
	}
}

func TestAVerdictTooLargeForNATSDenies(t *testing.T) {
	t.Parallel()
	d := start(t, "id: double\nwhen: event.kind == \"output\" && event.text.size() < 600000\nthen: {action: modify, text: event.text + event.text}\n",
		"--nats", daemontest.StartNATS(t).URL)
	wantVerdict(t, d.URL(), `{"agent":"a","session":"s","kind":"output","text":"`+strings.Repeat("x", 550_000)+`"}`, schemas.Deny)
	wantVerdict(t, d.URL(), call("s", "x"), schemas.Allow)
}

func TestAgentsHeadersDoNotStopTheLane(t *testing.T) {
	t.Parallel()
	d := start(t, guard)
	conn := connect(t, d.Bus.URL())
	for _, status := range []string{"100", "409", "404"} {
		must(t, conn.PublishMsg(&nats.Msg{Subject: "cep.events.a.s", Header: nats.Header{"Status": {status}, "Nats-Last-Consumer": {"99"}}}))
	}
	d.AwaitMetric(`cepd_events_total{status="invalid"}`, 3)
	wantVerdict(t, d.URL(), call("s", "x"), schemas.Allow)
	if strings.Contains(d.Said.String(), "a message was lost") {
		t.Error("the reader took an event for the server's word")
	}
}

func TestBadOptionsAreRefusedWithTheirCause(t *testing.T) {
	t.Parallel()
	good := cepdtest.WriteFile(t, "p.yaml", guard)
	wide := cepdtest.WriteFile(t, "p.yaml", "id: w\nby: user\nwithin: 1h\nwindow: {when: 'true', having: count > 1}\nthen: {action: deny}\n")
	for cause, args := range map[string][]string{
		"is no size":           {good, "--log-max-bytes", "lots"},
		"at least 4MiB":        {good, "--log-max-bytes", "1kB"},
		"cannot be negative":   {good, "--approval-timeout=-1s"},
		"16 buckets":           {good, "--partitions", "17"},
		"ClickHouse DSN":       {good, "--clickhouse", "://"},
		"--http":               {good, "--http", "8470"},
		"no such file":         {good + "l"},
		"cannot answer deny":   {wide, "--partitions", "2"},
		"name a cluster with":  {good, "--replicas", "3"},
		`"","session","agent"`: {good, "--partition-by", "user"},
	} {
		if _, err := daemontest.Open(t, append([]string{"--patterns"}, args...)...); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%v: got %v, want %q", args[1:], err, cause)
		}
	}
}

func TestThePromptAndHealthRoutes(t *testing.T) {
	t.Parallel()
	d := start(t, guard)
	for path, want := range map[string]string{"/v1/prompt": `"text"`, "/healthz": "ok", "/readyz?strict": `"ready":true`, "/metrics": "cepd_ready 1"} {
		if status, body := daemontest.Request(t, http.MethodGet, d.URL()+path, ""); status != http.StatusOK || !strings.Contains(body, want) {
			t.Errorf("%s: %d %s", path, status, body)
		}
	}
}
