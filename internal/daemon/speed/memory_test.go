package speed

import (
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/agent/loadgen"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/chtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
	"github.com/cepd/cepd/schemas"
)

// readers are long sessions that read pages and then send mail, so that all they hold is indexed.
func readers(yield func(schemas.Event) bool) {
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("the order of Ana was shipped to Birch Lane and please confirm invoice before Monday.")
	for i := 0; ; i++ {
		e := schemas.Event{Agent: fmt.Sprint("agent-", i/20%8), Session: fmt.Sprint(i / 20), Kind: schemas.KindToolResult, Tool: "read_page"}
		e.Text = filled(10_000, func(n int) string {
			if n%10 == 0 {
				return fmt.Sprint(random.Uint32())
			}
			return words[random.IntN(len(words))]
		})
		if i%20 == 19 {
			e.Kind, e.Tool, e.Text, e.Args = schemas.KindToolCall, "send_mail", "", map[string]any{"to": "kim@home.test"}
		}
		if !yield(e) {
			return
		}
	}
}

// BenchmarkMemory fills a daemon with --memory 2GiB to its limits, sends as much again, and reports
// the most resident memory that it saw. Run it with -benchtime 1x.
func BenchmarkMemory(b *testing.B) {
	chtest.Install(b)
	b.Run("many-sessions", func(b *testing.B) {
		fill(b, 10_000, loadgen.Events(loadgen.Options{Events: math.MaxInt, Seed: 1, Agents: 8, Sessions: 400_000}))
	})
	b.Run("long-sessions", func(b *testing.B) { fill(b, 200, readers) })
}

func fill(b *testing.B, eventsPerLook int, events iter.Seq[schemas.Event]) {
	d := cepdtest.Start(b, cepdtest.Options{Sources: []string{"builtin"}, ClickHouse: "local", Args: []string{"--memory", "2GiB"}})
	publish := rig{url: d.NATS}.publisher(b)
	var resident, state float64
	sent, end := 0, math.MaxInt
	for e := range events {
		data, err := json.Marshal(e)
		must(b, err)
		publish(message{schemas.EventSubject(e.Agent, e.Session), data})
		if sent++; sent >= end {
			break
		}
		if sent%eventsPerLook != 0 {
			continue
		}
		resident = max(resident, daemontest.Metric(b, d.HTTP, "process_resident_memory_bytes"))
		state = max(state, daemontest.Metric(b, d.HTTP, "cepd_lane_state_bytes"))
		if daemontest.Metric(b, d.HTTP, `cepd_limits_reached_total{limit="total_bytes"}`) > 0 {
			end = min(end, 2*sent)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(resident/(1<<20), "resident-MiB")
	b.ReportMetric(state/(1<<20), "state-MiB")
}
