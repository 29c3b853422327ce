// Package daemontest runs daemons and NATS servers inside a test's own process.
package daemontest

import (
	"net"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
)

// NATS is a plain server with JetStream, as `nats-server -js` runs it.
type NATS struct {
	URL string
	Dir string

	t      testing.TB
	port   int
	server *server.Server
}

// StartNATS runs a server on a free loopback port until the test ends.
func StartNATS(t testing.TB) *NATS {
	t.Helper()
	n := &NATS{t: t, Dir: t.TempDir(), port: server.RANDOM_PORT}
	n.Start()
	t.Cleanup(n.Stop)
	return n
}

// Start runs the server again, on the same port and on Dir.
func (n *NATS) Start() {
	n.t.Helper()
	var err error
	n.server, err = server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: n.port, JetStream: true, StoreDir: n.Dir, JetStreamMaxStore: 1 << 40, NoSigs: true, NoLog: true,
	})
	Must(n.t, err)
	if n.server.Start(); !n.server.ReadyForConnections(cepdtest.Patience) {
		n.t.Fatal("NATS did not start")
	}
	n.URL, n.port = n.server.ClientURL(), n.server.Addr().(*net.TCPAddr).Port
}

// Stop shuts the server down.
func (n *NATS) Stop() {
	n.server.Shutdown()
	n.server.WaitForShutdown()
}

// Must fails the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
