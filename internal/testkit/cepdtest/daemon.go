package cepdtest

import (
	"cmp"
	"context"
	"crypto/tls"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/access/dial"
)

// Options say how to start a daemon. The zero value gives the builtin patterns,
// an embedded NATS server and no archive.
type Options struct {
	Patterns   string   // YAML, loaded after Sources
	Sources    []string // "builtin" or absolute paths
	Data       string   // default: a temporary folder
	ClickHouse string   // default: none
	NATS       string   // an external server's URL
	Args       []string // further flags
	Env        []string
	NoWait     bool // return once it listens, ready or not
}

// Daemon is a running `cepd serve`. It is stopped when the test ends, and its
// log is shown if the test failed.
type Daemon struct {
	NATS         string // URL
	HTTP         string // URL, without a trailing slash
	Data         string
	PatternsFile string // holds Options.Patterns

	t       testing.TB
	options Options
	log     *Output
	process *os.Process
	exited  chan struct{}
}

// Start runs a daemon on free loopback ports, and waits until it is ready.
func Start(t testing.TB, options Options) *Daemon {
	t.Helper()
	d := &Daemon{t: t, options: options, Data: cmp.Or(options.Data, filepath.Join(t.TempDir(), "data")), log: &Output{}}
	if options.Patterns != "" {
		d.PatternsFile = WriteFile(t, "patterns.yaml", options.Patterns)
	}
	t.Cleanup(func() {
		d.Stop()
		if t.Failed() {
			t.Logf("cepd serve said:\n%s", d.Log())
		}
	})
	d.Restart()
	return d
}

var (
	natsField = regexp.MustCompile(`\bnats="?((?:nats|tls)://[^\s"]+)`)
	httpField = regexp.MustCompile(`\bhttp="?((?:https?://)?[^\s"]+:[1-9]\d*)[\s"]`)
)

// Restart stops the daemon if it runs, and starts it on the same folder and ports.
func (d *Daemon) Restart() {
	d.t.Helper()
	d.Stop()
	cmd := command(context.Background(), d.t, "cepd", d.arguments())
	cmd.Dir = os.TempDir() // a folder made now would be removed before the daemon stops
	cmd.Env = append(cmd.Env, d.options.Env...)
	cmd.Stdout, cmd.Stderr = d.log, d.log
	earlier := len(d.Log())
	if err := cmd.Start(); err != nil {
		d.t.Fatal(err)
	}
	exited := make(chan struct{})
	d.process, d.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()

	d.await("cepd serve logs its addresses", func() bool {
		said := d.Log()[earlier:]
		natsURL, address := natsField.FindStringSubmatch(said), httpField.FindStringSubmatch(said)
		if address == nil || natsURL == nil && d.options.NATS == "" {
			return false
		}
		if d.HTTP != "" {
			return true // a restart keeps the ports, and other goroutines may be reading them
		}
		if d.NATS = d.options.NATS; d.NATS == "" {
			d.NATS = natsURL[1]
		}
		if d.HTTP = "http://" + hostPort(address[1]); slices.Contains(d.options.Args, "--tls-cert") {
			d.HTTP = "https://" + hostPort(address[1])
		}
		return true
	})
	if !d.options.NoWait {
		d.await("cepd serve is ready", d.Ready)
	}
}

func (d *Daemon) arguments() []string {
	args := []string{"serve", "--data", d.Data, "--http", hostPort(d.HTTP), "--clickhouse", cmp.Or(d.options.ClickHouse, "none")}
	if d.options.NATS == "" {
		args = append(args, "--nats-listen", hostPort(d.NATS))
	} else {
		args = append(args, "--nats", d.options.NATS)
	}
	for _, source := range append(slices.Clone(d.options.Sources), d.PatternsFile) {
		if source != "" {
			args = append(args, "--patterns", source)
		}
	}
	return append(args, d.options.Args...)
}

func hostPort(url string) string {
	if _, rest, found := strings.Cut(url, "://"); found {
		return rest
	}
	return cmp.Or(url, "127.0.0.1:0")
}

func (d *Daemon) await(what string, holds func() bool) {
	d.t.Helper()
	Eventually(d.t, what, func() bool {
		select {
		case <-d.exited:
			d.t.Fatalf("cepd serve ended before this happened: %s", what)
		default:
		}
		return holds()
	})
}

var probe = &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{
	DisableKeepAlives: true,
	TLSClientConfig:   &tls.Config{InsecureSkipVerify: true}, // only asks the test's own daemon if it is ready
}}

// Ready reports whether /readyz answers 200.
func (d *Daemon) Ready() bool {
	response, err := probe.Get(d.HTTP + "/readyz")
	if err != nil {
		return false
	}
	_ = response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// Log returns all that the daemon has written, over its restarts.
func (d *Daemon) Log() string { return d.log.String() }

// Signal sends the daemon a signal, such as SIGSTOP or SIGHUP.
func (d *Daemon) Signal(signal os.Signal) { _ = d.process.Signal(signal) }

// Kill ends the daemon as kill -9 does.
func (d *Daemon) Kill() {
	d.Signal(os.Kill)
	<-d.exited
}

// Stop shuts the daemon down, and fails the test if that hangs.
func (d *Daemon) Stop() {
	if d.process == nil {
		return
	}
	d.Signal(syscall.SIGTERM)
	d.Signal(syscall.SIGCONT)
	select {
	case <-d.exited:
	case <-time.After(Patience):
		d.t.Error("cepd serve did not shut down")
		d.Kill()
	}
}

// Env returns the variables that point a client at the daemon.
func (d *Daemon) Env() []string {
	return []string{"CEPD_NATS=" + d.NATS, "CEPD_HTTP=" + d.HTTP, "CEPD_DATA=" + d.Data}
}

// Command is the package's Command, pointed at the daemon.
func (d *Daemon) Command(program string, args ...string) *exec.Cmd {
	d.t.Helper()
	cmd := Command(d.t, program, args...)
	cmd.Env = append(cmd.Env, d.Env()...)
	return cmd
}

// Connect opens a NATS connection until the test ends. The token may be empty.
func (d *Daemon) Connect(token string, options ...nats.Option) *nats.Conn {
	d.t.Helper()
	conn, err := dial.Flags{NATS: d.NATS, Token: token}.Connect("test", append(options, nats.Timeout(Patience))...)
	if err != nil {
		d.t.Fatal(err)
	}
	d.t.Cleanup(conn.Close)
	return conn
}

// AgentToken issues a token for an agent.
func (d *Daemon) AgentToken(name string) string { return d.issue(creds.Agent, name) }

// OperatorToken issues a token for an operator.
func (d *Daemon) OperatorToken(name string) string { return d.issue(creds.Operator, name) }

func (d *Daemon) issue(kind creds.Kind, name string) string {
	token, err := creds.Open(filepath.Join(d.Data, creds.FileName)).Issue(creds.Identity{Kind: kind, Name: name})
	if err != nil {
		d.t.Fatal(err)
	}
	return token
}
