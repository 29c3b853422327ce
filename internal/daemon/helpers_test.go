package daemon_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/cepd/cepd/internal/archive/export"
	"github.com/cepd/cepd/internal/author/replay"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
	"github.com/cepd/cepd/schemas"
)

// guard has a pattern for each thing that a daemon must remember or send.
const guard = `
tools:
  - {match: [crm], labels: [private]}
  - {match: [mail], labels: [external], targets: [to]}
---
id: leak
within: 1h
sequence:
  - {name: read, when: 'event.kind == "tool_result" && "private" in event.labels'}
  - {name: send, when: 'event.kind == "tool_call" && "external" in event.labels'}
then: {action: terminate, reason: 'sent ${send.args.?body.orValue("")}'}
---
id: quota
within: 1h
window: {when: 'event.kind == "tool_call" && event.tool == "pay"', having: count > 3}
then: {action: deny}
---
id: stall
within: 2s
sequence:
  - {name: call, when: 'event.kind == "tool_call" && event.tool == "slow"'}
  - {not: 'event.kind == "tool_result" && event.tool == "slow"'}
then: {action: warn}
---
id: clamp
when: event.kind == "tool_call" && event.tool == "list"
then: {action: modify, args: {limit: "10"}}
---
id: confirm
when: event.kind == "tool_call" && event.tool == "deploy"
then: {action: ask}
`

// secret is shaped like a GitHub token, and is none.
var secret = "ghp_" + strings.Repeat("aB3dE9", 6)

var (
	must       = daemontest.Must
	eventually = cepdtest.Eventually
)

func start(t testing.TB, yaml string, args ...string) *daemontest.Daemon {
	t.Helper()
	return daemontest.Start(t, append([]string{"--patterns", cepdtest.WriteFile(t, "patterns.yaml", yaml)}, args...)...)
}

// call and result write an event of agent "a". More members follow as JSON.
func call(session, tool string, more ...string) string { return line(session, "tool_call", tool, more) }

func result(session, tool string, more ...string) string {
	return line(session, "tool_result", tool, more)
}

func line(session, kind, tool string, more []string) string {
	members := fmt.Sprintf(`"agent":"a","session":%q,"kind":%q,"tool":%q`, session, kind, tool)
	return "{" + strings.Join(append([]string{members}, more...), ",") + "}"
}

func post(t testing.TB, url string, events ...string) {
	t.Helper()
	if status, body := daemontest.Request(t, http.MethodPost, url+"/v1/events", strings.Join(events, "\n")); status != http.StatusAccepted {
		t.Fatalf("POST /v1/events: %d %s", status, body)
	}
}

func check(t testing.TB, url, event string) schemas.Outcome {
	t.Helper()
	status, body := daemontest.Request(t, http.MethodPost, url+"/v1/check", event)
	if status != http.StatusOK {
		t.Fatalf("POST /v1/check: %d %s", status, body)
	}
	return decode[schemas.Outcome](t, body)
}

func wantVerdict(t testing.TB, url, event string, want schemas.Action) {
	t.Helper()
	if verdict := check(t, url, event); verdict.Action != want {
		t.Fatalf("%s got %s (%s), want %s", event, verdict.Action, verdict.Reason, want)
	}
}

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	return value
}

func connect(t testing.TB, url string) *nats.Conn {
	t.Helper()
	conn, err := nats.Connect(url, nats.MaxReconnects(-1), nats.ReconnectWait(nats.DefaultReconnectJitter), nats.Timeout(cepdtest.Patience))
	must(t, err)
	t.Cleanup(conn.Close)
	return conn
}

// publish sends an event over NATS, and waits until the log has it.
func publish(t testing.TB, conn *nats.Conn, event string) {
	t.Helper()
	names := decode[schemas.Event](t, event)
	ack, err := conn.Request(schemas.EventSubject(names.Agent, names.Session), []byte(event), cepdtest.Patience)
	must(t, err)
	if bytes.Contains(ack.Data, []byte(`"error"`)) {
		t.Fatalf("the log refused an event: %s", ack.Data)
	}
}

// heard is what a plain subscriber has received.
type heard struct {
	t        testing.TB
	mu       sync.Mutex
	outcomes []schemas.Outcome
}

func listen(t testing.TB, conn *nats.Conn, subject string) *heard {
	t.Helper()
	h := &heard{t: t}
	_, err := conn.Subscribe(subject, func(msg *nats.Msg) {
		var out schemas.Outcome
		if err := json.Unmarshal(msg.Data, &out); err != nil {
			t.Errorf("%s: %v", msg.Subject, err)
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		h.outcomes = append(h.outcomes, out)
	})
	must(t, err)
	must(t, conn.FlushTimeout(cepdtest.Patience))
	return h
}

func (h *heard) all() []schemas.Outcome {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.outcomes)
}

func (h *heard) await(count int) []schemas.Outcome {
	h.t.Helper()
	eventually(h.t, fmt.Sprint(count, " outcomes arrive"), func() bool { return len(h.all()) >= count })
	return h.all()
}

func (h *heard) awaitOf(session, pattern string) (found schemas.Outcome) {
	h.t.Helper()
	eventually(h.t, pattern+" arrives for session "+session, func() bool {
		return slices.ContainsFunc(h.all(), func(o schemas.Outcome) bool {
			found = o
			return o.Session == session && o.Pattern == pattern
		})
	})
	return found
}

// replayed returns the matches of a replay of the daemon's exported log.
func replayed(t testing.TB, d *daemontest.Daemon, stretch export.Range) (matches []schemas.Outcome) {
	t.Helper()
	var exported bytes.Buffer
	_, err := export.Log(context.Background(), &exported, d.Store, stretch)
	must(t, err)
	run := replay.Replay{Patterns: d.Patterns(), Recorded: true, Warn: func(string) {}, Each: func(_ replay.Entry, effects *core.Effects) error {
		for _, out := range effects.Outcomes {
			if out.Type == schemas.TypeMatch {
				matches = append(matches, out)
			}
		}
		return nil
	}}
	must(t, run.Run([]replay.File{{Name: "export", Reader: &exported}}))
	return matches
}

// otherSession returns a name that the daemon's partitions put in another lane than session.
func otherSession(d *daemontest.Daemon, session string) string {
	for i := 0; ; i++ {
		if other := fmt.Sprint(session, i); d.Store.SessionLane("a", other).Name != d.Store.SessionLane("a", session).Name {
			return other
		}
	}
}
