package bus_test

import (
	"sync"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/cepd/cepd/internal/access/dial"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

func plainServer(t *testing.T) *rig {
	return newRig(t).open(bus.Flags{Flags: dial.Flags{NATS: startServer(t, "").ClientURL()}})
}

func TestPlainClientSendsEventsAndSeesOutcomes(t *testing.T) {
	for name, start := range map[string]func(*testing.T) *rig{"embedded": embedded, "plain server": plainServer} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			conn := r.client("")
			check(t, conn.Publish(schemas.EventSubject("a.b", "s 1"), []byte("core")))
			if sequence := r.send(conn, "ü", "s", "acknowledged"); sequence != 2 {
				t.Fatalf("stored at %d, want 2", sequence)
			}
			if got := r.record(1); got.Agent != "a.b" || got.Control || string(got.Data) != "core" || got.Time == 0 {
				t.Errorf("stored %+v", got)
			}

			subscriptions := map[string]*nats.Subscription{
				"v": subscribe(t, conn, "cep.verdicts.a%2Eb.s"),
				"c": subscribe(t, conn, "cep.control.>"),
				"m": subscribe(t, conn, "cep.matches.exfil.*"),
			}
			r.decide(verdict("v", "a.b", "s"))
			r.decide(command("c", "a.b", "s"))
			r.decide(match("m", "exfil.send"))
			for want, subscription := range subscriptions {
				if got := nextID(t, subscription); got != want {
					t.Errorf("%s carried %q, want %q", subscription.Subject, got, want)
				}
			}

			r.decide(command("c", "a.b", "s"))
			r.decide(command("c2", "a.b", "s"))
			if got := nextID(t, subscriptions["c"]); got != "c2" {
				t.Errorf("command %q was delivered twice", got)
			}
			check(t, r.Conn.Publish(schemas.VerdictSubject("a.b", "s"), []byte(`{"id":"direct"}`)))
			if got := nextID(t, subscriptions["v"]); got != "direct" {
				t.Errorf("got verdict %q, want the one published directly", got)
			}
		})
	}
}

func TestRestartKeepsThePortTheLogAndTheConnection(t *testing.T) {
	r := embedded(t)
	url := r.URL()
	r.send(r.client(""), "a", "s", "before")
	r.decide(command("c", "a", "s"))
	check(t, r.RestartEmbedded())
	check(t, r.EmbeddedHealth())
	cepdtest.Eventually(t, "the daemon reconnects", func() bool { return r.Conn.Stats().Reconnects > 0 && r.Conn.Flush() == nil })
	conn := r.client("")
	if sequence := r.send(conn, "a", "s", "after"); sequence != 2 || r.URL() != url || ids(resume(t, conn, "a", "s", schemas.Resume{})) != "c" {
		t.Errorf("stored at %d, on %s", sequence, r.URL())
	}
	r.Close()
	wantError(t, r.EmbeddedHealth(), "stopped")
	wantError(t, r.RestartEmbedded(), "closed")
}

// The server's own check gives up after a millisecond, so any pause of its caller can look like a fault.
func TestABusyMachineIsNoFaultOfTheServer(t *testing.T) {
	r := embedded(t)
	var probes sync.WaitGroup
	for range 200 {
		probes.Go(func() {
			for range 100 {
				if err := r.EmbeddedHealth(); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	probes.Wait()
}
