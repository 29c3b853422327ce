// Package chaos kills and pauses real NATS servers, daemons and ClickHouse under load.
package chaos

import (
	"fmt"
	"net"
	"os"
	"os/exec"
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

// startCluster returns three servers by name, and their URLs.
func startCluster(t *testing.T) (map[string]*natsProcess, string) {
	ports := freePorts(t, 6)
	var routes, urls []string
	for i := range 3 {
		urls = append(urls, fmt.Sprint("nats://127.0.0.1:", ports[i]))
		routes = append(routes, fmt.Sprintf(`"nats://127.0.0.1:%d"`, ports[3+i]))
	}
	servers := map[string]*natsProcess{}
	for i := range 3 {
		n := &natsProcess{name: fmt.Sprint("n", i)}
		n.config = fmt.Sprintf(`server_name: %s
			listen: "127.0.0.1:%d"
			jetstream: {store_dir: %q, max_file_store: 100GB}
			cluster: {name: chaos, listen: "127.0.0.1:%d", routes: [%s]}`, n.name, ports[i], t.TempDir(), ports[3+i], strings.Join(routes, ", "))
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
	return servers, strings.Join(urls, ",")
}

func freePorts(t *testing.T, count int) (ports []int) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}
