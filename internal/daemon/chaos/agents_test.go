package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/access/dial"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

const (
	partitions = 3
	buckets    = 12

	patterns = `
tools: [{match: [crm], labels: [private]}, {match: [mail], labels: [external]}]
---
id: leak
within: 1h
sequence:
  - {when: 'event.kind == "tool_call" && "private" in event.labels'}
  - {when: 'event.kind == "tool_call" && "external" in event.labels'}
then: {action: terminate}
---
id: quota
within: 1h
window: {when: 'event.kind == "tool_call" && event.tool == "pay"', having: count > 2}
then: {action: deny}
---
id: stall
within: 1s
sequence:
  - {when: 'event.kind == "tool_call" && event.tool == "slow"'}
  - {not: 'event.kind == "tool_call" && event.tool == "done"'}
then: {action: warn}
---
id: budget
by: user
within: 24h
window: {when: 'event.kind == "tool_call" && event.tool == "buy"', having: count > 5}
then: {action: warn}
---
id: undelivered
by: user
within: 300ms
sequence:
  - {when: 'event.kind == "tool_call" && event.tool == "buy"'}
  - {not: 'event.kind == "tool_call" && event.tool == "done"'}
then: {action: warn}
`
)

// agents send events as clients should: each until the log has acknowledged it.
type agents struct {
	conn *nats.Conn
	js   jetstream.JetStream

	mu           sync.Mutex
	acknowledged int
	commands     map[string]bool // by id
	answered     map[string]bool // by event id
}

func connectAgents(t *testing.T, urls string) *agents {
	a := &agents{commands: map[string]bool{}, answered: map[string]bool{}}
	var err error
	a.conn, err = nats.Connect(urls, nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond),
		nats.PingInterval(dial.PingEvery))
	must(t, err)
	t.Cleanup(a.conn.Close)
	a.js, err = jetstream.New(a.conn)
	must(t, err)
	for _, subject := range []string{"cep.control.>", "cep.verdicts.probe.*"} {
		_, err = a.conn.Subscribe(subject, func(msg *nats.Msg) {
			var out schemas.Outcome
			if err := json.Unmarshal(msg.Data, &out); err != nil {
				t.Error(err)
			}
			a.mu.Lock()
			defer a.mu.Unlock()
			if out.Type == schemas.TypeCommand {
				a.commands[out.ID] = true
			} else {
				a.answered[out.EventID] = true
			}
		})
		must(t, err)
	}
	return a
}

// load runs the agents until it is stopped.
func (a *agents) load(t *testing.T) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	for i := range uint64(4) {
		running.Go(func() { a.work(ctx, t, i) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}

func (a *agents) count() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.acknowledged
}

// received returns the ids of the commands so far.
func (a *agents) received() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Collect(maps.Keys(a.commands))
}

// work runs one agent until ctx ends.
func (a *agents) work(ctx context.Context, t *testing.T, number uint64) {
	random := rand.New(rand.NewPCG(1, number))
	tools := []string{"crm", "mail", "pay", "pay", "slow", "done", "buy", "read", "read", "read"}
	for i := 0; ctx.Err() == nil; i++ {
		e := schemas.Event{
			ID: fmt.Sprint(i), Agent: fmt.Sprint("worker", number), Session: fmt.Sprint(i/40, "-", random.IntN(4)),
			Kind: schemas.KindToolCall, Tool: tools[random.IntN(len(tools))],
		}
		e.Check = e.Tool == "pay"
		e.User = map[string]any{"id": fmt.Sprint("u", random.IntN(5))}
		data, _ := json.Marshal(e)
		for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
			request, cancel := context.WithTimeout(context.Background(), time.Second)
			_, err := a.js.Publish(request, schemas.EventSubject(e.Agent, e.Session), data)
			if cancel(); err == nil {
				break
			} else if time.Since(start) > cepdtest.Patience {
				t.Errorf("the log takes no events: %v", err)
				return
			}
		}
		a.mu.Lock()
		a.acknowledged++
		a.mu.Unlock()
		time.Sleep(10 * time.Millisecond)
	}
}

// awaitVerdicts sends a new check to each partition, again and again, until all are answered.
func (a *agents) awaitVerdicts(t *testing.T) {
	t.Helper()
	waiting := map[int]schemas.Event{}
	for i := 0; len(waiting) < partitions; i++ {
		session := fmt.Sprint(i)
		partition := core.Bucket(core.BySession, buckets, "probe", session) % partitions
		waiting[partition] = schemas.Event{ID: fmt.Sprint(time.Now().UnixNano(), "-", i), Agent: "probe", Session: session, Kind: schemas.KindState, Check: true}
	}
	var sent time.Time
	cepdtest.Eventually(t, "every partition answers", func() bool {
		a.mu.Lock()
		defer a.mu.Unlock()
		again := time.Since(sent) > 100*time.Millisecond
		for partition, e := range waiting {
			if a.answered[e.ID] {
				delete(waiting, partition)
			} else if again {
				data, _ := json.Marshal(e)
				_ = a.conn.Publish(schemas.EventSubject(e.Agent, e.Session), data)
				sent = time.Now()
			}
		}
		return len(waiting) == 0
	})
}
