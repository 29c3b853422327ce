package client_test

import (
	"context"
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/testkit/agenttest"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

// link is a network between an agent and a daemon, which a test can cut.
type link struct {
	mu   sync.Mutex
	down bool
	open []net.Conn
}

func newLink(t *testing.T, daemon string) (l *link, address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	l = &link{}
	t.Cleanup(func() {
		listener.Close()
		l.cut(true)
	})
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			l.join(near, strings.TrimPrefix(daemon, "nats://"))
		}
	}()
	return l, listener.Addr().String()
}

func (l *link) join(near net.Conn, daemon string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.down {
		if far, err := net.Dial("tcp", daemon); err == nil {
			l.open = append(l.open, near, far)
			go func() { _, _ = io.Copy(near, far) }()
			go func() { _, _ = io.Copy(far, near) }()
			return
		}
	}
	near.Close()
}

func (l *link) cut(down bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, conn := range l.open {
		conn.Close()
	}
	l.down, l.open = down, nil
}

func TestWhatIsSentWhileTheAgentIsCutOffArrives(t *testing.T) {
	t.Parallel()
	d := agenttest.Start(t)
	network, address := newLink(t, d.NATS)
	c, err := client.Connect(agent, client.Options{NATS: address, Timeout: cepdtest.Patience, AskTimeout: cepdtest.Patience})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	commands, verdicts := make(chan schemas.Outcome, 10), make(chan client.Verdict)
	working := open(t, c, "working", client.SessionOptions{OnCommand: func(o schemas.Outcome) { commands <- o }})
	_ = working.Emit(call("risky"))
	<-commands
	asked := d.Watch(schemas.VerdictSubject(agent, "asking"))
	asking := open(t, c, "asking", client.SessionOptions{})
	go func() { verdicts <- asking.Check(t.Context(), call("refund")) }()
	ask := asked()

	network.cut(true)
	sent := d.Watch(schemas.ControlSubject(agent, "working"))
	d.Order(core.Control{Type: core.Approve, Agent: agent, Session: "asking", EventID: ask.EventID})
	d.Order(core.Control{Type: core.Terminate, Agent: agent, Session: "working"})
	terminate := sent()
	network.cut(false)

	if v := <-verdicts; !v.Allowed() {
		t.Errorf("the approved call got %+v", v)
	}
	if next := <-commands; next.ID != terminate.ID || refusedWith(context.Cause(working.Context())) != schemas.Terminate {
		t.Errorf("after the warning came %+v", next)
	}
}
