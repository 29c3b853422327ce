// Package agenttest holds what the tests of the agent's side share, and the
// end-to-end tests of cepd hook, mcp, run and prompt.
package agenttest

import (
	_ "embed"
	"encoding/json"
	"log/slog"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

// Policy has a pattern for each action.
//
//go:embed policy.yaml
var Policy string

// Daemon is a real daemon with Policy, whose log a test can read and write to.
type Daemon struct {
	*cepdtest.Daemon
	t testing.TB
}

// Start runs a daemon until the test ends.
func Start(t testing.TB) Daemon {
	t.Helper()
	return StartWith(t, cepdtest.Options{Patterns: Policy})
}

const doubt = `---
id: doubt
review: optional
when: call && event.args.?text.orValue("").startsWith("please-")
then: {action: ask, reason: It is doubtful.}
`

// StartReviewed is Start with a reviewer, which a call's "text" tells what to answer: see (*cepdtest.Reviewer).Follow.
func StartReviewed(t testing.TB, thinking time.Duration) Daemon {
	t.Helper()
	flags := cepdtest.StartReviewer(t).Follow(thinking).Flags()
	return Daemon{Daemon: cepdtest.Start(t, cepdtest.Options{Patterns: Policy + doubt, Args: flags}), t: t}
}

// StartWith is Start under other patterns or flags.
func StartWith(t testing.TB, options cepdtest.Options) Daemon {
	t.Helper()
	return Daemon{Daemon: cepdtest.Start(t, options), t: t}
}

func (d Daemon) attach(use func(*bus.Bus, *bus.Streams) error) {
	d.t.Helper()
	b, err := bus.Attach(bus.Flags{}, d.Data, slog.New(slog.DiscardHandler))
	if err != nil {
		d.t.Fatal(err)
	}
	defer b.Close()
	streams, err := b.Ensure(d.t.Context(), bus.Layout{})
	if err == nil {
		err = use(b, streams)
	}
	if err != nil {
		d.t.Fatal(err)
	}
}

// Order writes an operator's order into the log.
func (d Daemon) Order(order core.Control) {
	d.t.Helper()
	order.Operator = "tester"
	d.attach(func(b *bus.Bus, s *bus.Streams) error {
		bucket := core.Bucket(s.Key, s.Buckets, order.Agent, order.Session)
		_, err := b.JS.Publish(d.t.Context(), bus.BucketControl(bucket), order.Encode())
		return err
	})
}

// Events returns what the log holds of a session or, for "", of all.
func (d Daemon) Events(session string) []schemas.Event {
	d.t.Helper()
	var events []schemas.Event
	d.attach(func(_ *bus.Bus, s *bus.Streams) error {
		info, err := s.Log.Info(d.t.Context())
		if err != nil {
			return err
		}
		for position := max(info.State.FirstSeq, 1); position <= info.State.LastSeq; position++ {
			m, err := s.Log.GetMsg(d.t.Context(), position)
			if err != nil {
				return err
			}
			var e schemas.Event
			if json.Unmarshal(m.Data, &e) == nil && e.Kind != "" && (session == "" || e.Session == session) {
				events = append(events, e)
			}
		}
		return nil
	})
	return events
}

// Await returns the session's first event that fits, once the log holds one.
func (d Daemon) Await(session string, fits func(schemas.Event) bool) (found schemas.Event) {
	d.t.Helper()
	cepdtest.Eventually(d.t, "an event of "+session, func() bool {
		for _, found = range d.Events(session) {
			if fits(found) {
				return true
			}
		}
		return false
	})
	return found
}

// Watch returns a function that waits for the next outcome on a subject.
func (d Daemon) Watch(subject string) func() schemas.Outcome {
	d.t.Helper()
	conn := d.Connect("")
	subscription, err := conn.SubscribeSync(subject)
	if err != nil || conn.Flush() != nil {
		d.t.Fatalf("subscribe to %s: %v", subject, err)
	}
	return func() (o schemas.Outcome) {
		d.t.Helper()
		var m *nats.Msg
		if m, err = subscription.NextMsg(cepdtest.Patience); err == nil {
			err = json.Unmarshal(m.Data, &o)
		}
		if err != nil {
			d.t.Fatalf("wait on %s: %v", subject, err)
		}
		return o
	}
}

// Absent returns the address of a daemon that is away: it hangs up or, if silent, never speaks.
func Absent(t testing.TB, silent bool) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var accepting sync.WaitGroup
	t.Cleanup(func() {
		listener.Close()
		accepting.Wait()
	})
	accepting.Go(func() {
		for !silent {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			conn.Close()
		}
	})
	return listener.Addr().String()
}
