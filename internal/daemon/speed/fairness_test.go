package speed

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/agent/loadgen"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/chtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
	"github.com/cepd/cepd/schemas"
)

const (
	sdkDeadline = 200 * time.Millisecond
	// The mean pause between the quiet agent's checks.
	quietPause = 10 * time.Millisecond
	// The neighbour has so long to build up a backlog before the first check.
	headStart = 3 * time.Second
)

// A neighbour sends its events in turn, without waiting for an acknowledgement.
type neighbour struct {
	name   string
	every  time.Duration // 0 is as fast as it can
	events func() []schemas.Event
}

var neighbours = []neighbour{
	{"idle", 0, func() []schemas.Event { return nil }},
	{"results", time.Second / 10, func() []schemas.Event {
		random := rand.New(rand.NewPCG(1, 2))
		words := strings.Fields("the order of Ana was shipped to Birch Lane and please confirm invoice 4471 before Monday.")
		text := filled(930_000, func(int) string { return words[random.IntN(len(words))] })
		return []schemas.Event{{Agent: "loud", Session: "s", Kind: schemas.KindToolResult, Tool: "WebFetch", Text: text}}
	}},
	{"wildcards", time.Second / 5, func() (events []schemas.Event) {
		// A session each, since one that is refused again and again is quarantined, and then costs nothing.
		for i := range 300 {
			word := []string{"~/a/b/c/d/e/f*%d", "*?[a-z]%d*", "a*%d"}[i%3]
			line := "cat " + filled(80_000, func(i int) string { return fmt.Sprintf(word, i) })
			events = append(events, schemas.Event{
				Agent: "loud", Session: fmt.Sprint(i), Kind: schemas.KindToolCall, Tool: "Bash", Check: true,
				Args: map[string]any{"command": line},
			})
		}
		return events
	}},
	{"flood", 0, func() []schemas.Event {
		return slices.Collect(loadgen.Events(loadgen.Options{Events: 100_000, Seed: 1, Agents: 1, Sessions: 10_000}))
	}},
}

func filled(size int, word func(i int) string) string {
	var text strings.Builder
	for i := 0; text.Len() < size; i++ {
		text.WriteString(word(i) + " ")
	}
	return text.String()
}

// BenchmarkFairness times b.N checks of a quiet agent, through the Go SDK, beside each neighbour.
// The daemon is a process of its own with default flags. Run it with -benchtime 1000x.
func BenchmarkFairness(b *testing.B) {
	chtest.Install(b)
	for _, n := range neighbours {
		b.Run(n.name, func(b *testing.B) {
			if b.N == 1 {
				return // Go's trial run
			}
			d := cepdtest.Start(b, cepdtest.Options{Sources: []string{"builtin"}, ClickHouse: "local"})
			cepdtest.Eventually(b, "the archive is up", func() bool { return daemontest.Metric(b, d.HTTP, "cepd_archive_up") == 1 })
			defer n.start(b, d.Connect(""))()
			time.Sleep(headStart)

			before, began := daemontest.Metric(b, d.HTTP, "cepd_events_total"), time.Now()
			took := quietChecks(b, d)
			judged := daemontest.Metric(b, d.HTTP, "cepd_events_total") - before - float64(b.N)
			inTime, _ := slices.BinarySearch(took, sdkDeadline)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(len(took)-inTime), "missed")
			b.ReportMetric(milliseconds(took[len(took)/2]), "p50-ms")
			b.ReportMetric(milliseconds(took[len(took)*99/100]), "p99-ms")
			b.ReportMetric(milliseconds(took[len(took)-1]), "max-ms")
			b.ReportMetric(judged/time.Since(began).Seconds(), "neighbour-events/s")
		})
	}
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func (n neighbour) start(b *testing.B, conn *nats.Conn) (stop func()) {
	var messages []message
	for _, e := range n.events() {
		e.ID = "" // or the second round would be retries
		data, err := json.Marshal(e)
		must(b, err)
		messages = append(messages, message{schemas.EventSubject(e.Agent, e.Session), data})
	}
	ctx, cancel := context.WithCancel(b.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for i, began := 0, time.Now(); len(messages) > 0 && ctx.Err() == nil; i++ {
			time.Sleep(time.Until(began.Add(time.Duration(i) * n.every)))
			m := messages[i%len(messages)]
			if err := conn.Publish(m.subject, m.data); err != nil {
				b.Errorf("the neighbour could not send: %v", err)
				return
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// quietChecks returns the sorted times. No check waits for the one before, which would hide all but one of a stall's victims.
func quietChecks(b *testing.B, d *cepdtest.Daemon) []time.Duration {
	c, err := client.Connect("quiet", client.Options{NATS: d.NATS, Timeout: cepdtest.Patience})
	must(b, err)
	defer c.Close()
	sessions := make([]*client.Session, 100)
	for i := range sessions {
		sessions[i], err = c.Session(b.Context(), fmt.Sprint(i), client.SessionOptions{})
		must(b, err)
	}
	random, took := rand.New(rand.NewPCG(1, 3)), make([]time.Duration, b.N)
	var checking sync.WaitGroup
	for i := range took {
		time.Sleep(time.Duration(random.ExpFloat64() * float64(quietPause)))
		checking.Go(func() {
			call := schemas.Event{Kind: schemas.KindToolCall, Tool: "Read", Args: map[string]any{"file_path": fmt.Sprintf("src/%d.go", i)}}
			began := time.Now()
			verdict := sessions[i%len(sessions)].Check(b.Context(), call)
			if took[i] = time.Since(began); !verdict.Allowed() {
				b.Errorf("the quiet agent was refused: %v", verdict.Refusal())
			}
		})
	}
	checking.Wait()
	slices.Sort(took)
	return took
}
