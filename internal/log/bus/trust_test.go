package bus_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

// forEachClient covers every client that is not a daemon, on both kinds of server.
func forEachClient(t *testing.T, test func(t *testing.T, r *rig, name string)) {
	t.Run("anonymous", func(t *testing.T) { test(t, embedded(t), "") })
	for _, name := range []string{"alice", "olga"} {
		t.Run(name, func(t *testing.T) { test(t, embedded(t), name) })
		t.Run(name+" on the printed configuration", func(t *testing.T) { test(t, external(t), name) })
	}
}

func forEachServer(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Run("embedded", func(t *testing.T) { test(t, embedded(t)) })
	t.Run("printed configuration", func(t *testing.T) { test(t, external(t)) })
}

// refused does something on a new connection, and wants the server to object.
func (r *rig) refused(name, what string, act func(*nats.Conn) error) {
	r.t.Helper()
	conn := r.client(name)
	defer conn.Close()
	check(r.t, act(conn))
	check(r.t, conn.Flush())
	if err := conn.LastError(); !errors.Is(err, nats.ErrPermissionViolation) {
		r.t.Errorf("%q may %s: %v", name, what, err)
	}
}

func (r *rig) mayNotPublish(name, subject string) {
	r.t.Helper()
	r.refused(name, "publish to "+subject, func(conn *nats.Conn) error { return conn.PublishRequest(subject, "_INBOX.x", []byte("{}")) })
}

func (r *rig) mayNotSubscribe(name, subject string) {
	r.t.Helper()
	r.refused(name, "subscribe to "+subject, func(conn *nats.Conn) error { _, err := conn.SubscribeSync(subject); return err })
}

var daemonOnlySubjects = []string{
	"cep.verdicts.alice.s", "cep.control.alice.s", "cep.matches.p", "cep.missed.alice.s",
	bus.GlobalControl, bus.ConfigControl, bus.WideControl, bus.BucketControl(0), "cepd.log.0.agent.bob",
	"cepd.out.control.alice.s", bus.JournalSubject("0"),
	"$KV.CEPD_LEASES.0", "$KV.CEPD_STATE.x", "$KV.CEPD_HANDLED.x", "$O.CEPD_SNAPSHOTS.M.x",
}

func TestOnlyTheDaemonWritesOutcomesControlRecordsAndBuckets(t *testing.T) {
	forEachClient(t, func(t *testing.T, r *rig, name string) {
		for _, subject := range daemonOnlySubjects {
			r.mayNotPublish(name, subject)
		}
		for _, request := range []string{
			"STREAM.PURGE.CEPD_LOG", "STREAM.DELETE.CEPD_LOG", "STREAM.UPDATE.CEPD_LOG", "STREAM.CREATE.MINE", "STREAM.MSG.GET.CEPD_LOG",
			"CONSUMER.CREATE.CEPD_OUT", "CONSUMER.CREATE.CEPD_OUT.mine.cepd.out.control.alice.s", "DIRECT.GET.KV_CEPD_LEASES", "INFO",
		} {
			r.mayNotPublish(name, "$JS.API."+request)
		}
		r.mayNotPublish(name, "$SYS.REQ.SERVER.PING")
	})
}

func TestOnlyTheDaemonReadsEvents(t *testing.T) {
	forEachClient(t, func(_ *testing.T, r *rig, name string) {
		for _, subject := range []string{">", "cep.>", "cep.events.>", "cep.events.bob.s", "cep.*.alice.s", "cep.resume.>", "cepd.>", "$SYS.>", "refused.>"} {
			r.mayNotSubscribe(name, subject)
		}
	})
}

func TestAgentActsAndReadsOnlyAsItself(t *testing.T) {
	forEachServer(t, func(t *testing.T, r *rig) {
		for _, subject := range []string{"cep.events.bob.s", "cep.events.*.s", "cep.events.%61lice.s", "cep.resume.bob.s", "_INBOX.other"} {
			r.mayNotPublish("alice", subject)
		}
		for _, subject := range []string{"cep.verdicts.bob.s", "cep.verdicts.*.s", "cep.control.>", "cep.missed.bob.s", "cep.matches.>"} {
			r.mayNotSubscribe("alice", subject)
		}
		if n := r.logLength(); n != 0 {
			t.Fatalf("the log took %d refused events", n)
		}

		alice := r.client("alice")
		if got := r.record(r.send(alice, "alice", "s", "{}")); got.Agent != "alice" {
			t.Errorf("stored %+v", got)
		}
		verdicts, commands := subscribe(t, alice, "cep.verdicts.alice.*"), subscribe(t, alice, "cep.control.alice.s")
		r.decide(verdict("v", "alice", "s"))
		r.decide(command("c", "alice", "s"))
		if got := nextID(t, verdicts) + nextID(t, commands); got != "vc" {
			t.Errorf("alice got %q", got)
		}
		if got := ids(resume(t, alice, "alice", "s", schemas.Resume{})); got != "c" {
			t.Errorf("alice missed %q", got)
		}
	})
}

func TestOperatorWatchesButIsNoAgent(t *testing.T) {
	forEachServer(t, func(t *testing.T, r *rig) {
		r.mayNotPublish("olga", "cep.events.olga.s")
		matches := subscribe(t, r.client("olga"), "cep.matches.>")
		r.decide(match("m", "p"))
		if got := nextID(t, matches); got != "m" {
			t.Errorf("got %q", got)
		}
	})
}

// The server writes an acknowledgement, or a trace, wherever the client asks.
func TestReplyAndTraceSubjectsWriteNothing(t *testing.T) {
	forEachServer(t, func(t *testing.T, r *rig) {
		watcher := r.client("olga")
		watched := []*nats.Subscription{
			subscribe(t, watcher, "cep.verdicts.>"), subscribe(t, watcher, "cep.control.>"), subscribe(t, watcher, "cep.matches.>"),
		}
		missed := subscribe(t, r.client("alice"), "cep.missed.alice.s")
		alice := r.client("alice")
		for _, target := range append([]string{"cep.events.bob.s", "cep.resume.bob.s"}, daemonOnlySubjects...) {
			check(t, alice.PublishRequest("cep.events.alice.s", target, []byte("mine")))
			check(t, alice.PublishRequest("cep.resume.alice.other", target, []byte(`{"id":"x"}`)))
			check(t, alice.PublishMsg(&nats.Msg{Subject: "cep.events.alice.s", Data: []byte("mine"), Header: nats.Header{"Nats-Trace-Dest": {target}}}))
		}
		// Acknowledgements leave in order, so after these the steered ones have arrived.
		r.send(alice, "alice", "s", "mine")
		last := r.send(alice, "alice", "s", "mine")

		for sequence := uint64(1); sequence <= last; sequence++ {
			if got := r.record(sequence); got.Control || got.Agent != "alice" || string(got.Data) != "mine" {
				t.Errorf("the log holds %q as %q", got.Data, got.Agent)
			}
		}
		for _, name := range []string{bus.OutputStream, bus.JournalStream, "KV_CEPD_LEASES", "KV_CEPD_STATE", "KV_CEPD_HANDLED", "OBJ_CEPD_SNAPSHOTS"} {
			if state := must(r.JS.Stream(deadline(t), name)).CachedInfo().State; state.LastSeq != 0 {
				t.Errorf("%s was written to", name)
			}
		}
		r.decide(verdict("real verdict", "x", "y"))
		r.decide(command("real command", "x", "y"))
		r.decide(match("real match", "p"))
		check(t, alice.Publish("cep.resume.alice.s", []byte(`{"id":"real"}`)))
		for _, subscription := range append(watched, missed) {
			if got := nextID(t, subscription); !strings.HasPrefix(got, "real") {
				t.Errorf("%s carried %q", subscription.Subject, got)
			}
		}
	})
}

func TestHeadersCannotRemoveOrScheduleRecords(t *testing.T) {
	r := embedded(t)
	r.send(r.client("bob"), "bob", "s", "kept")
	alice := r.client("alice")
	for _, header := range []nats.Header{
		{"Nats-Rollup": {"all"}},
		{"Nats-Rollup": {"sub"}},
		{"Nats-TTL": {"1s"}},
		{"Nats-Incr": {"+1"}},
		{"Nats-Schedule": {"@every 1s"}, "Nats-Schedule-Target": {bus.GlobalControl}},
		{"Nats-Schedule-Next": {"purge"}, "Nats-Scheduler": {bus.ConfigControl}},
		{"Nats-Batch-Id": {"b"}, "Nats-Batch-Sequence": {"1"}, "Nats-Batch-Commit": {"1"}},
		{"Nats-Stream-Source": {"CEPD_LOG 1"}},
		{"Nats-Expected-Last-Sequence": {"99"}},
	} {
		reply := must(alice.RequestMsg(&nats.Msg{Subject: "cep.events.alice.s", Header: header, Data: []byte("{}")}, patience))
		var ack struct{ Error *jetstream.APIError }
		if check(t, json.Unmarshal(reply.Data, &ack)); ack.Error == nil {
			t.Errorf("%v was accepted: %s", header, reply.Data)
		}
	}
	// A reply subject of this form starts a fast batch, whose headers are checked elsewhere.
	answers := subscribe(t, alice, "_INBOX.batch.>")
	check(t, alice.PublishMsg(&nats.Msg{Subject: "cep.events.alice.s", Reply: "_INBOX.batch.id.1.ok.1.2.$FI", Header: nats.Header{"Nats-Rollup": {"all"}}}))
	if answer := must(answers.NextMsg(patience)).Data; !strings.Contains(string(answer), "batch publish is disabled") {
		t.Errorf("a fast batch got %s", answer)
	}
	if r.logLength() != 1 || string(r.record(1).Data) != "kept" {
		t.Error("the log changed")
	}
}

func TestHeadersCannotMakeAControlRecord(t *testing.T) {
	r := embedded(t)
	header := nats.Header{"Nats-Subject": {bus.GlobalControl}}
	must(r.client("alice").RequestMsg(&nats.Msg{Subject: "cep.events.alice.control", Header: header, Data: []byte(`{"v":1,"type":"tick"}`)}, patience))
	r.send(r.client(""), "control", "control", `{"v":1,"type":"tick"}`)
	for sequence, agent := range map[uint64]string{1: "alice", 2: "control"} {
		if got := r.record(sequence); got.Control || got.Agent != agent {
			t.Errorf("stored %+v", got)
		}
	}
}

func TestMessageIDOfOneAgentDoesNotShutOutAnother(t *testing.T) {
	r := embedded(t)
	publish := func(name string) *jetstream.PubAck {
		return must(must(jetstream.New(r.client(name))).Publish(deadline(t), "cep.events."+name+".s", nil, jetstream.WithMsgID("1")))
	}
	publish("alice")
	// Far sooner than JetStream's usual two minutes.
	cepdtest.Eventually(t, "bob's event is stored", func() bool { return !publish("bob").Duplicate })
}

func TestMisspeltAgentTokenNamesNoAgent(t *testing.T) {
	r := embedded(t)
	conn := r.client("")
	for i, token := range []string{"%61lice", "a:b", "%2e", "%"} {
		must(conn.Request(fmt.Sprintf("cep.events.%s.s", token), nil, patience))
		if got := r.record(uint64(i + 1)); !strings.HasPrefix(got.Agent, token+" (not escaped") {
			t.Errorf("token %q gave agent %q", token, got.Agent)
		}
	}
}
