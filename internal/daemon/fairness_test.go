package daemon_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cepd/cepd/internal/archive/export"
	"github.com/cepd/cepd/internal/log/turns"
	"github.com/cepd/cepd/internal/testkit/daemontest"
	"github.com/cepd/cepd/schemas"
)

// dear makes an event far slower to judge than to store.
const dear = guard + `---
id: dear
when: event.tool == "dear" && event.text.matches("(a|b|c)*[xy][xy]")
then: {action: warn}
`

func TestAFloodWaitsOutsideTheLogAndHidesNothing(t *testing.T) {
	t.Parallel()
	const count = 150
	flood := slices.Repeat([]string{call("s", "dear", `"text":"`+strings.Repeat("abc", 10_000)+`"`)}, count)
	flood[count/2] = result("s", "crm")
	for name, send := range map[string]func(*testing.T, *daemontest.Daemon){
		"HTTP": func(t *testing.T, d *daemontest.Daemon) { post(t, d.URL(), flood...) },
		"NATS": func(t *testing.T, d *daemontest.Daemon) {
			conn := connect(t, d.Bus.URL())
			for _, event := range flood[1:] {
				must(t, conn.Publish(schemas.EventSubject("a", "s"), []byte(event)))
			}
			publish(t, conn, flood[0])
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := start(t, dear)
			wantVerdict(t, d.URL(), `{"agent":"quiet","session":"s","kind":"state"}`, schemas.Allow)
			var sending sync.WaitGroup
			defer sending.Wait()
			sending.Go(func() { send(t, d) })
			var longest float64
			eventually(t, "the flood is judged", func() bool {
				log, err := d.Store.Bounds(t.Context(), d.Store.LogID(), 0)
				must(t, err)
				longest = max(longest, float64(log.LastSeq)-d.Metric("cepd_lane_position"))
				return d.Metric(`cepd_events_total{status="accepted"}`) == count+1
			})
			if longest > count/5 {
				t.Errorf("a check would have met %v events that were stored and not judged", longest)
			}
			wantVerdict(t, d.URL(), call("s", "mail"), schemas.Terminate)
		})
	}
}

// hog takes an agent's whole turn, with an event that never comes.
func hog(d *daemontest.Daemon, agent string) {
	d.Bus.Turns.Try(turns.Event{Source: new(turns.Source), Agent: agent, Size: schemas.MaxEventBytes})
}

func TestAnAgentThatIsHeldBackIsToldAsInAReplay(t *testing.T) {
	t.Parallel()
	d := start(t, guard)
	conn := connect(t, d.Bus.URL())
	commands, matches := listen(t, conn, "cep.control.>"), listen(t, conn, "cep.matches.>")
	eventually(t, "the agent is told", func() bool {
		wantVerdict(t, d.URL(), `{"agent":"quiet","session":"s","kind":"state"}`, schemas.Allow)
		if strings.Contains(d.Said.String(), "more than its share") {
			return true
		}
		hog(d, "a")
		publish(t, conn, call("s", "read"))
		return false
	})
	told := commands.awaitOf("s", "cepd.limit")
	if told.Agent != "a" || told.Action != schemas.Warn || !strings.Contains(told.Reason, "wait their turn") {
		t.Errorf("got %+v", told)
	}
	if again := replayed(t, d, export.Range{}); len(again) != 1 || again[0].ID != matches.await(1)[0].ID {
		t.Errorf("a replay gives %+v", again)
	}
	d.AwaitMetric(`cepd_limits_reached_total{limit="share"}`, 1)
	d.AwaitMetric("cepd_turn_wait_seconds_count", 2)
}

func TestHTTPSaysWhenATurnDoesNotCome(t *testing.T) {
	t.Parallel()
	d := start(t, guard, "--check-timeout", "50ms")
	for route, want := range map[string]string{"/v1/events": `"resend_from":1`, "/v1/check": `"action":"deny"`} {
		var body string
		eventually(t, route+" answers 429", func() bool {
			var status int
			hog(d, "a")
			status, body = daemontest.Request(t, http.MethodPost, d.URL()+route, call("s", "read"))
			return status == http.StatusTooManyRequests
		})
		if !strings.Contains(body, want) || !strings.Contains(body, "sends more than its share") {
			t.Errorf("%s: %s", route, body)
		}
	}
}
