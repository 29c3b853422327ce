//go:build hosts

package hosttest

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/cepd/cepd/internal/agent/hook"
	"github.com/cepd/cepd/internal/agent/laptop"
	"github.com/cepd/cepd/internal/agent/scripted"
	"github.com/cepd/cepd/internal/author/hostlog"
	"github.com/cepd/cepd/internal/testkit/agenttest"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

// The model asks only for echo, so nothing comes of a call that slips through.
const policy = `
macros:
  line: 'is_call ? event.args.?command.orValue("") : ""'
---
{id: t.deny, when: 'line == "echo forbidden"', then: {action: deny, reason: that is forbidden}}
---
{id: t.modify, when: 'line == "echo loud"', then: {action: modify, args: {command: '"echo qui''''et"'}}}
---
{id: t.ask, when: 'line == "echo doubtful"', then: {action: ask}}
---
{id: t.end, when: 'line == "echo fatal"', then: {action: terminate, reason: that was fatal}}
---
{id: t.mask, when: 'is_result && event.text.contains("hunter2")', then: {action: modify, text: '"masked by policy"'}}
`

// machine is a throw-away home with one host, its hooks and a daemon.
type machine struct {
	*testing.T
	host             *hook.Host
	home, work, file string
	codexConfig      string
	daemon           agenttest.Daemon

	mu       sync.Mutex
	verdicts []schemas.Outcome
}

func (m *machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *machine) write(path, text string) {
	m.must(os.MkdirAll(filepath.Dir(path), 0o700))
	m.must(os.WriteFile(path, []byte(text), 0o600))
}

func newMachine(t *testing.T, host string) *machine {
	cepdtest.Binary(t, "cepd-hook")
	m := &machine{T: t, host: hook.Hosts[host], home: t.TempDir()}
	m.work, m.file = filepath.Join(m.home, "project"), filepath.Join(m.home, "policy.yaml")
	m.write(m.file, policy)
	m.write(filepath.Join(m.work, "notes.txt"), "Please write to luc@other.test today.\n")
	m.daemon = agenttest.StartWith(t, cepdtest.Options{Sources: []string{"builtin", m.file}})
	conn := m.daemon.Connect("")
	_, err := conn.Subscribe("cep.verdicts.>", func(message *nats.Msg) {
		var verdict schemas.Outcome
		_ = json.Unmarshal(message.Data, &verdict)
		m.mu.Lock()
		defer m.mu.Unlock()
		m.verdicts = append(m.verdicts, verdict)
	})
	m.must(err)
	m.must(conn.Flush())
	return m
}

func guardedMachine(t *testing.T, host string) *machine {
	m := newMachine(t, host)
	m.install()
	m.trust()
	return m
}

func (m *machine) environment() []string {
	return []string{"HOME=" + m.home, "PATH=" + os.Getenv("PATH"), "USER=kim", "SHELL=/bin/bash"}
}

func (m *machine) cepd(args ...string) cepdtest.Result {
	m.Helper()
	cmd := cepdtest.Command(m, "cepd", args...)
	cmd.Env = m.environment()
	return cepdtest.Run(m, cmd)
}

func (m *machine) install(flags ...string) {
	if result := m.cepd(append([]string{"hook", "install", m.host.Name, "--nats", m.daemon.NATS, "--check-timeout=30s"}, flags...)...); result.Status != 0 {
		m.Fatalf("%+v", result)
	}
}

// trust does what Codex's /hooks does.
func (m *machine) trust() {
	if m.host.Name != hostlog.Codex {
		return
	}
	server := exec.CommandContext(m.Context(), m.host.Program, "app-server")
	server.Env = m.environment()
	hooks, err := laptop.CodexHooks(server, m.work)
	m.must(err)
	var config strings.Builder
	for _, h := range hooks {
		fmt.Fprintf(&config, "[hooks.state.%q]\ntrusted_hash = %q\n", h.Key, h.CurrentHash)
	}
	m.write(filepath.Join(m.home, ".codex", "config.toml"), m.codexConfig+config.String())
}

func (m *machine) echo(words string) scripted.Step { return scripted.Shell(m.host.Name, "echo "+words) }

// run has the host follow the script "main", and returns its model and what it printed.
func (m *machine) run(prompt string, scripts map[string][]scripted.Step) (*scripted.Model, string) {
	m.Helper()
	model := &scripted.Model{Scripts: scripts}
	server := httptest.NewServer(model)
	defer server.Close()
	cmd, err := scripted.Command(m.Context(), m.host, server.URL, m.work, prompt+" "+scripted.Cue("main"), m.environment())
	m.must(err)
	result := cepdtest.Run(m, cmd)
	m.Cleanup(func() {
		if m.Failed() {
			m.Logf("%s said: %+v", m.host.Name, result)
		}
	})
	return model, result.Stdout + result.Stderr
}

// interruptions lists the hooks' verdicts that changed or stopped something, up to a termination.
func (m *machine) interruptions() (list []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, v := range m.verdicts {
		if v.Action.AtLeast(schemas.Modify) {
			list = append(list, fmt.Sprint(v.Session, " ", v.Action, " ", v.Pattern))
		}
		if v.Action == schemas.Terminate {
			break
		}
	}
	return list
}

// scanned lists the same from the host's own logs.
func (m *machine) scanned() (list []string) {
	m.Helper()
	result := m.cepd("scan", "--format=json", "--patterns=builtin", "--patterns="+m.file)
	if result.Status != 0 || result.Stderr != "" {
		m.Fatalf("%+v", result)
	}
	for line := range strings.Lines(result.Stdout) {
		var f struct{ Session, Action, Pattern string }
		m.must(json.Unmarshal([]byte(line), &f))
		list = append([]string{f.Session + " " + f.Action + " " + f.Pattern}, list...)
	}
	return list
}

func eachHost(t *testing.T, test func(t *testing.T, host string)) {
	for _, host := range hostlog.Names() {
		t.Run(host, func(t *testing.T) { test(t, host) })
	}
}
