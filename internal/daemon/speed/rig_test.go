// Package speed measures the daemon beside bare JetStream, on the same embedded
// server, accounts and stream settings. Clients, server and daemon share one process.
package speed

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/cepd/cepd/internal/agent/loadgen"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
	"github.com/cepd/cepd/schemas"
)

var must = daemontest.Must

// hundredPatterns has 25 each of four shapes, with distinct conditions, all on tools that the load uses.
func hundredPatterns() string {
	tools := [][2]string{{"search", "query"}, {"read_file", "path"}, {"write_file", "path"}, {"bash", "command"}}
	words := strings.Fields(`account address agenda balance billing budget calendar catalog chart client contract delivery draft
		estimate forecast invoice ledger manual meeting memo order parcel payment policy price`)
	var documents []string
	for i, word := range words {
		on := func(offset int, test string) string {
			tool := tools[(i+offset)%len(tools)]
			return fmt.Sprintf(`'event.kind == "tool_call" && event.tool == %q && event.args.?%s.orValue("").%s'`, tool[0], tool[1], test)
		}
		has := fmt.Sprintf("contains(%q)", word)
		documents = append(documents,
			fmt.Sprintf("id: when.%s\nwhen: %s", word, on(0, fmt.Sprintf("endsWith(%q)", word+".key"))),
			fmt.Sprintf("id: send.%s\nwithin: 30s\nsequence: [{when: %s}, {when: 'event.kind == \"tool_call\" && \"external\" in event.labels'}]", word, on(1, has)),
			fmt.Sprintf("id: join.%s\nwithin: 30s\nsequence: [{name: a, when: %s}, {when: 'event.kind == \"tool_call\" && event.tool == \"send_email\" && event.args.?to.orValue(\"\") == a.args.?path.orValue(\"-\")'}]", word, on(2, has)),
			fmt.Sprintf("id: count.%s\nwithin: 30s\nwindow: {when: %s, having: count > 3}", word, on(3, has)))
	}
	return strings.Join(documents, "\nthen: {action: warn}\n---\n") + "\nthen: {action: warn}\n"
}

type message struct {
	subject string
	data    []byte
}

func load(b *testing.B, count int) []message {
	messages := make([]message, 0, count)
	for e := range loadgen.Events(loadgen.Options{Events: count, Seed: 1, Agents: 10, Sessions: 10_000, Leaks: 0.01}) {
		data, err := json.Marshal(e)
		must(b, err)
		messages = append(messages, message{schemas.EventSubject(e.Agent, e.Session), data})
	}
	return messages
}

// rig is something that reads the log.
type rig struct {
	url      string
	handled  func() int
	archived func() int // nil without an archive
}

// The bare reader's checks come from this agent, and are answered with their own bytes.
const checker = "checker"

func bare(b *testing.B) rig {
	server, err := bus.Open(bus.Flags{NATSListen: "127.0.0.1:0", NoTurns: true}, b.TempDir(), slog.New(slog.DiscardHandler))
	must(b, err)
	b.Cleanup(server.Close)
	streams, err := server.Ensure(b.Context(), bus.Layout{})
	must(b, err)
	consumer, err := streams.Log.OrderedConsumer(b.Context(), jetstream.OrderedConsumerConfig{})
	must(b, err)
	var handled atomic.Int64
	verdicts := schemas.VerdictSubject(checker, "s")
	reading, err := consumer.Consume(func(msg jetstream.Msg) {
		if handled.Add(1); strings.HasSuffix(msg.Subject(), checker) {
			_ = server.Conn.Publish(verdicts, msg.Data())
		}
	}, jetstream.PullMaxMessages(8192))
	must(b, err)
	b.Cleanup(reading.Stop)
	return rig{url: server.URL(), handled: func() int { return int(handled.Load()) }}
}

func guarded(b *testing.B, clickHouse string) rig {
	d := daemontest.Start(b, "--patterns", cepdtest.WriteFile(b, "p.yaml", hundredPatterns()), "--clickhouse", clickHouse)
	// The one record before the events is the configuration.
	events := func(position *prometheus.GaugeVec) func() int {
		return func() int {
			var value dto.Metric
			must(b, position.WithLabelValues("0").Write(&value))
			return int(value.GetGauge().GetValue()) - 1
		}
	}
	r := rig{url: d.Bus.URL(), handled: events(d.Metrics.Position)}
	if clickHouse != "none" {
		d.AwaitMetric("cepd_archive_up", 1)
		r.archived = events(d.Metrics.ArchivePosition)
	}
	b.Cleanup(func() {
		if wrong := d.Metric(`cepd_events_total{status="invalid"}`) + d.Metric("cepd_match_errors_total"); wrong > 0 {
			b.Errorf("%v events were invalid or met an error", wrong)
		}
	})
	return r
}

func (r rig) connect(b *testing.B) *nats.Conn {
	conn, err := nats.Connect(r.url)
	must(b, err)
	b.Cleanup(conn.Close)
	return conn
}

// publisher has up to 4,096 events wait for their acknowledgement.
func (r rig) publisher(b *testing.B) func(message) {
	js, err := jetstream.New(r.connect(b), jetstream.WithPublishAsyncMaxPending(4096), jetstream.WithPublishAsyncTimeout(20*time.Second),
		jetstream.WithPublishAsyncErrHandler(func(_ jetstream.JetStream, _ *nats.Msg, err error) { b.Error(err) }))
	must(b, err)
	b.Cleanup(func() { <-js.PublishAsyncComplete() })
	patient := jetstream.WithStallWait(cepdtest.Patience)
	return func(m message) {
		if _, err := js.PublishAsync(m.subject, m.data, patient); err != nil {
			b.Error(err)
		}
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
