package bus_test

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/log/turns"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

// large is more than any window of turns, so the event after it waits.
var large = strings.Repeat("x", 600_000)

type waits struct{ count atomic.Int64 }

func (w *waits) Waited(time.Duration) { w.count.Add(1) }
func (*waits) Slowed(string, string)  {}

// takingTurns gives the bus a lane that never judges anything.
func takingTurns(t *testing.T) (*rig, *waits) {
	r, seen := embedded(t), new(waits)
	r.Turns.Serve(1, seen)
	t.Cleanup(r.Turns.Judging())
	return r, seen
}

// speak sends all at once, without waiting for the server's answer to CONNECT.
func (r *rig) speak(text string) *net.TCPConn {
	conn := must(net.Dial("tcp", strings.TrimPrefix(r.URL(), "nats://")))
	r.t.Cleanup(func() { _ = conn.Close() })
	check(r.t, conn.SetDeadline(time.Now().Add(patience)))
	must(fmt.Fprint(conn, text))
	return conn.(*net.TCPConn)
}

const connect = `CONNECT {"verbose":false,"headers":true}` + "\r\n"

func TestNoSpellingOfAMessageAvoidsItsTurn(t *testing.T) {
	const header = "NATS/1.0\r\nA: b\r\n\r\n"
	// A body that looks like the protocol must stay a body.
	const tricky = "\r\nPUB cep.events.a.s 1\r\nx\r\n"
	for name, line := range map[string]string{
		"plain":      fmt.Sprintf("PUB cep.events.a.s %d\r\n", len(large)),
		"lower case": fmt.Sprintf("pUb\t cep.events.a.s\t_INBOX.x  %d\r\n", len(large)),
		"headers":    fmt.Sprintf("hpub cep.events.a.s _INBOX.x %d %d\r\n%s", len(header), len(header+large), header),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, seen := takingTurns(t)
			// The client has stopped sending long before its last events get their turn.
			check(t, r.speak(connect+line+large+"\r\n"+
				fmt.Sprintf("PUB cep.events.a.s %d\r\n%s\r\nPUB cep.events.a.s 0\r\n\r\n", len(tricky), tricky)).CloseWrite())
			cepdtest.Eventually(t, "all is stored", func() bool { return r.logLength() == 3 })
			for i, want := range []string{large, tricky, ""} {
				if got := string(r.record(uint64(i + 1)).Data); got != want {
					t.Errorf("record %d is %.40q", i+1, got)
				}
			}
			if seen.count.Load() == 0 {
				t.Error("nothing waited behind the large event")
			}
		})
	}
}

func TestAnEventInAnothersNameDoesNotUseItsTurn(t *testing.T) {
	r, _ := takingTurns(t)
	alice := r.client("alice")
	check(t, alice.Publish(schemas.EventSubject("bob", "s"), []byte(large)))
	check(t, alice.FlushTimeout(patience))
	if !r.Turns.Try(turns.Event{Source: new(turns.Source), Agent: "bob", Size: len(large)}) {
		t.Error("bob has to wait for what alice sent")
	}
}

func TestTheServersRefusalsPassTheDoor(t *testing.T) {
	r := newRig(t).open(bus.Flags{})
	for text, want := range map[string]string{
		"PUB cep.events.a.s 4000000\r\n":            "Authorization Violation",
		connect + "PUB cep.events.a.s 99999999\r\n": "Maximum Payload Violation",
		connect + "NONSENSE\r\n":                    "Unknown Protocol Operation",
	} {
		var said strings.Builder
		_, _ = bufio.NewReader(r.speak(text)).WriteTo(&said) // until the server hangs up
		if !strings.Contains(said.String(), want) {
			t.Errorf("to %q it said %q", text, said.String())
		}
	}
}

func TestWithoutTurnsTheServerListensItself(t *testing.T) {
	r := newRig(t).open(bus.Flags{NoTurns: true})
	r.send(r.client(""), "a", "s", "{}")
	check(t, r.RestartEmbedded())
	if sequence := r.send(r.client("alice"), "alice", "s", "{}"); sequence != 2 {
		t.Errorf("the second event has position %d", sequence)
	}
}
