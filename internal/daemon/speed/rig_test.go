// Package speed measures the daemon beside a plain JetStream server with one account,
// whose stream has the same settings and is read in the same way. Clients, server and daemon share one process.
package speed

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/cepd/cepd/internal/agent/loadgen"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/log/tail"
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

// embedded starts cepd's own server, with its two accounts.
func embedded(b *testing.B) (*bus.Bus, jetstream.StreamConfig) {
	own, err := bus.Open(bus.Flags{NATSListen: "127.0.0.1:0", NoTurns: true}, b.TempDir(), slog.New(slog.DiscardHandler))
	must(b, err)
	streams, err := own.Ensure(b.Context(), bus.Layout{})
	must(b, err)
	return own, streams.Log.CachedInfo().Config
}

func twoAccounts(b *testing.B) rig {
	own, _ := embedded(b)
	b.Cleanup(own.Close)
	return counting(b, own.URL(), own.Conn)
}

func bare(b *testing.B) rig {
	own, log := embedded(b)
	own.Close()
	plain, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: b.TempDir(), NoSigs: true})
	must(b, err)
	plain.Start()
	b.Cleanup(func() { plain.Shutdown(); plain.WaitForShutdown() })
	if !plain.ReadyForConnections(cepdtest.Patience) {
		b.Fatal("the plain server did not start")
	}
	conn, err := nats.Connect("", nats.InProcessServer(plain))
	must(b, err)
	b.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	must(b, err)
	log.MaxBytes = -1 // a plain server would refuse to reserve more than its disk has
	_, err = js.CreateStream(b.Context(), log)
	must(b, err)
	return counting(b, plain.ClientURL(), conn)
}

// counting reads the log as a lane does, but only counts and answers.
func counting(b *testing.B, url string, conn *nats.Conn) rig {
	js, err := jetstream.New(conn)
	must(b, err)
	reader := tail.Open(b.Context(), js, tail.Options{
		Stream: bus.LogStream, Verify: func(context.Context, uint64) error { return nil }, Report: func(error) {},
	})
	b.Cleanup(reader.Close)
	var handled atomic.Int64
	verdicts := schemas.VerdictSubject(checker, "s")
	go func() {
		for batch, err := reader.Wait(nil); err == nil; batch, err = reader.Wait(batch.Messages) {
			for _, m := range batch.Messages {
				if strings.HasSuffix(m.Subject, checker) {
					_ = conn.Publish(verdicts, m.Data)
				}
			}
			handled.Add(int64(len(batch.Messages)))
		}
	}()
	return rig{url: url, handled: func() int { return int(handled.Load()) }}
}

func guarded(b *testing.B, patterns, clickHouse string) rig {
	d := daemontest.Start(b, "--patterns", patterns, "--clickhouse", clickHouse)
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
