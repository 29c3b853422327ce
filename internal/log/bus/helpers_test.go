package bus_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/access/dial"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

const patience = cepdtest.Patience

// rig is the daemon's side of a bus, with no engine behind it.
type rig struct {
	t *testing.T
	*bus.Bus
	streams *bus.Streams
	dir     string
	store   *creds.Store
	logged  *cepdtest.Output
	tokens  map[string]string // by name
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func deadline(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// newRig issues tokens for the agents alice and bob, the operator olga and a daemon.
func newRig(t *testing.T) *rig {
	r := &rig{t: t, dir: filepath.Join(t.TempDir(), "data"), logged: &cepdtest.Output{}, tokens: map[string]string{}}
	r.store = bus.Flags{}.Store(r.dir)
	for name, kind := range map[string]creds.Kind{"alice": creds.Agent, "bob": creds.Agent, "olga": creds.Operator, "daemon": creds.Daemon} {
		r.tokens[name] = must(r.store.Issue(creds.Identity{Kind: kind, Name: name}))
	}
	return r
}

func (r *rig) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(r.logged, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

func (r *rig) tryOpen(flags bus.Flags, layout bus.Layout) error {
	if flags.NATSListen == "" {
		flags.NATSListen = "127.0.0.1:0"
	}
	b, err := bus.Open(flags, r.dir, r.logger())
	if err != nil {
		return err
	}
	r.Bus = b
	r.t.Cleanup(b.Close)
	if r.streams, err = b.Ensure(deadline(r.t), layout); err != nil {
		b.Close()
		return err
	}
	return b.ServeResumes(r.t.Context(), r.streams)
}

func (r *rig) open(flags bus.Flags) *rig {
	r.t.Helper()
	check(r.t, r.tryOpen(flags, bus.Layout{LogBytes: 16 << 20}))
	return r
}

func embedded(t *testing.T) *rig { return newRig(t).open(bus.Flags{}) }

// external runs a separate server on the configuration that cepd prints.
func external(t *testing.T) *rig {
	r := newRig(t)
	s := startServer(t, bus.ServerConfig(must(r.store.List())))
	return r.open(bus.Flags{Flags: dial.Flags{NATS: s.ClientURL(), Token: r.tokens["daemon"]}})
}

func startServer(t *testing.T, config string) *server.Server {
	dir := t.TempDir()
	options := must(server.ProcessConfigFile(cepdtest.WriteFile(t, "nats.conf", config)))
	options.Host, options.Port, options.NoSigs, options.NoLog = "127.0.0.1", server.RANDOM_PORT, true, true
	options.JetStream, options.StoreDir, options.AuthTimeout = true, dir, patience.Seconds()
	s := must(server.NewServer(options))
	s.Start()
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if !s.ReadyForConnections(patience) {
		t.Fatal("the NATS server did not start")
	}
	return s
}

// client connects with the token of that name, or with none.
func (r *rig) client(name string, options ...nats.Option) *nats.Conn {
	r.t.Helper()
	options = append(options, nats.Timeout(patience), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	conn, err := dial.Flags{NATS: r.URL(), Token: r.tokens[name]}.Connect("test", options...)
	check(r.t, err)
	r.t.Cleanup(conn.Close)
	return conn
}

func subscribe(t *testing.T, conn *nats.Conn, subject string) *nats.Subscription {
	subscription := must(conn.SubscribeSync(subject))
	check(t, conn.Flush())
	return subscription
}

func (r *rig) send(conn *nats.Conn, agent, session, body string) uint64 {
	r.t.Helper()
	ack, err := must(jetstream.New(conn)).Publish(deadline(r.t), schemas.EventSubject(agent, session), []byte(body))
	check(r.t, err)
	return ack.Sequence
}

func (r *rig) record(sequence uint64) core.Record {
	m := must(r.streams.Log.GetMsg(deadline(r.t), sequence))
	return bus.Record(m.Subject, m.Sequence, m.Time, m.Data)
}

func (r *rig) logLength() uint64 { return must(r.streams.Log.Info(deadline(r.t))).State.Msgs }

func (r *rig) decide(outcome schemas.Outcome) {
	r.t.Helper()
	_, err := r.JS.Publish(deadline(r.t), bus.OutcomeSubject(&outcome), must(json.Marshal(outcome)), jetstream.WithMsgID(outcome.ID))
	check(r.t, err)
}

func command(id, agent, session string) schemas.Outcome {
	return schemas.Outcome{Type: schemas.TypeCommand, ID: id, Agent: agent, Session: session, Action: schemas.Terminate}
}

func verdict(id, agent, session string) schemas.Outcome {
	return schemas.Outcome{Type: schemas.TypeVerdict, ID: id, Agent: agent, Session: session, Action: schemas.Allow}
}

func match(id, pattern string) schemas.Outcome {
	return schemas.Outcome{Type: schemas.TypeMatch, ID: id, Pattern: pattern, Action: schemas.Log}
}

func nextID(t *testing.T, subscription *nats.Subscription) string {
	t.Helper()
	m, err := subscription.NextMsg(patience)
	check(t, err)
	var outcome schemas.Outcome
	if json.Unmarshal(m.Data, &outcome) != nil || outcome.ID == "" {
		t.Fatalf("%s carried %q, which is no outcome", m.Subject, m.Data)
	}
	return outcome.ID
}
