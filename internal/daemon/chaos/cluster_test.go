// Package chaos kills, pauses and cuts off real NATS servers, daemons and ClickHouse under load.
package chaos

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/cepd/cepd/internal/archive/localch"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
)

const configVariable = "CHAOS_NATS_CONFIG"

var must = daemontest.Must

// TestMain lets the test binary be nats-server too, so that there is nothing to install.
func TestMain(m *testing.M) {
	localch.BecomeEngineIfAsked()
	config := os.Getenv(configVariable)
	if config == "" {
		os.Exit(m.Run())
	}
	options := &server.Options{}
	if err := options.ProcessConfigString(config); err != nil {
		server.PrintAndDie(err.Error())
	}
	s, err := server.NewServer(options)
	if err != nil {
		server.PrintAndDie(err.Error())
	}
	s.ConfigureLogger()
	s.Start()
	_, _ = os.Stdin.Read(make([]byte, 1)) // until the test has gone
}

type natsProcess struct {
	name, config string
	port         int // for clients
	said         cepdtest.Output
	cmd          *exec.Cmd
}

func (n *natsProcess) start(t *testing.T) {
	n.cmd = exec.Command(os.Args[0])
	n.cmd.Env = append(os.Environ(), configVariable+"="+n.config)
	n.cmd.Stderr = &n.said
	_, err := n.cmd.StdinPipe()
	must(t, err)
	must(t, n.cmd.Start())
}

func (n *natsProcess) signal(signal syscall.Signal) { _ = n.cmd.Process.Signal(signal) }

func (n *natsProcess) kill() {
	n.signal(syscall.SIGKILL)
	_ = n.cmd.Wait()
}

// startCluster returns three servers by name. They reach each other only through the network: they tell
// clients of no address, and each other only of one that leads nowhere.
func startCluster(t *testing.T, links *network) map[string]*natsProcess {
	names := []string{"n0", "n1", "n2"}
	nowhere := links.listen(func(net.Conn) {})
	ports, release := reservePorts(t, 6)
	routes := map[string][]string{}
	for _, name := range names {
		for i, other := range names {
			if other != name {
				routes[name] = append(routes[name], strconv.Quote(links.link(name, other, ports[3+i])))
			}
		}
	}
	release()
	servers := map[string]*natsProcess{}
	for i, name := range names {
		n := &natsProcess{name: name, port: ports[i]}
		n.config = fmt.Sprintf(`server_name: %s
			listen: "127.0.0.1:%d"
			jetstream: {store_dir: %q, max_file_store: 100GB}
			cluster: {name: chaos, listen: "127.0.0.1:%d", routes: [%s], advertise: %q, no_advertise: true}`,
			name, n.port, t.TempDir(), ports[3+i], strings.Join(routes[name], ", "), nowhere)
		n.start(t)
		t.Cleanup(func() {
			if n.kill(); t.Failed() {
				t.Logf("%s said:\n%s", n.name, &n.said)
			}
		})
		servers[n.name] = n
	}
	for _, n := range servers {
		cepdtest.Eventually(t, "the cluster forms", func() bool { return strings.Contains(n.said.String(), "metadata leader") })
	}
	return servers
}

// reservePorts keeps free ports from the proxies until they are released.
func reservePorts(t *testing.T, count int) (ports []int, release func()) {
	var listeners []net.Listener
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		listeners, ports = append(listeners, listener), append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, func() {
		for _, listener := range listeners {
			_ = listener.Close()
		}
	}
}
