package bus_test

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/cepd/cepd/internal/access/dial"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

func startCluster(t *testing.T, config string) (servers []*server.Server) {
	var listeners []net.Listener // hold each port until its server starts
	var routes []string
	for range 3 {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		listeners, routes = append(listeners, listener), append(routes, fmt.Sprintf(`"nats://%s"`, listener.Addr()))
	}
	for i, listener := range listeners {
		check(t, listener.Close())
		cluster := fmt.Sprintf("server_name: n%d\ncluster { name: c, listen: %q, routes: [%s] }\n", i, listener.Addr(), strings.Join(routes[:max(i, 1)], ", "))
		servers = append(servers, startServer(t, config+cluster))
	}
	return servers
}

func TestPrintedConfigurationHoldsAcrossACluster(t *testing.T) {
	r := newRig(t)
	servers := startCluster(t, bus.ServerConfig(must(r.store.List())))
	flags := bus.Flags{Flags: dial.Flags{NATS: servers[0].ClientURL(), Token: r.tokens["daemon"]}}
	check(t, r.tryOpen(flags, bus.Layout{Replicas: 3, LogBytes: 16 << 20}))
	for name := range r.JS.StreamNames(deadline(t)).Name() {
		if config := must(r.JS.Stream(deadline(t), name)).CachedInfo().Config; config.Replicas != 3 || config.AllowDirect {
			t.Errorf("want three replicas, of which only the leader is read: %+v", config)
		}
	}

	// Wherever the streams' leaders are, two of these clients reach them over a route.
	for i, s := range servers {
		alice := must(dial.Flags{NATS: s.ClientURL(), Token: r.tokens["alice"]}.Connect("test", nats.Timeout(patience)))
		defer alice.Close()
		session := fmt.Sprint(i)
		commands := subscribe(t, alice, schemas.ControlSubject("alice", session))
		cepdtest.Eventually(t, "the servers know of each other's subscribers", func() bool {
			_, err := alice.Request("cep.events.alice.s", []byte("mine"), time.Second)
			check(t, r.Conn.Publish(commands.Subject, []byte(`{"id":"probe"}`)))
			_, probeErr := commands.NextMsg(100 * time.Millisecond)
			return err == nil && probeErr == nil
		})
		for _, target := range []string{commands.Subject, "cep.events.bob.s", bus.GlobalControl} {
			check(t, alice.PublishRequest("cep.events.alice.s", target, []byte("mine")))
		}
		r.send(alice, "alice", "s", "mine")
		r.decide(command("real"+session, "alice", session))
		for nextID(t, commands) == "probe" {
		}
		if got := ids(resume(t, alice, "alice", session, schemas.Resume{})); got != "real"+session {
			t.Errorf("on %s, alice missed %q", s.Name(), got)
		}
	}
	for sequence := range r.logLength() {
		if got := r.record(sequence + 1); got.Agent != "alice" || string(got.Data) != "mine" {
			t.Errorf("the log holds %q as %q", got.Data, got.Agent)
		}
	}
}
