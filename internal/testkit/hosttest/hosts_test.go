//go:build hosts

package hosttest

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/agent/scripted"
	"github.com/cepd/cepd/internal/author/hostlog"
	"github.com/cepd/cepd/schemas"
)

type scripts = map[string][]scripted.Step

// wantScanToAgree holds the hooks and a scan of the logs to the same verdicts.
func (m *machine) wantScanToAgree(want ...string) {
	m.Helper()
	live, scanned := m.interruptions(), m.scanned()
	if !slices.EqualFunc(live, want, strings.HasSuffix) {
		m.Errorf("the hooks gave %q, want %q", live, want)
	}
	if !slices.Equal(live, scanned) {
		m.Errorf("the hooks gave %q, and a scan %q", live, scanned)
	}
}

func (m *machine) wantHeard(requests []string, at int, text string) {
	m.Helper()
	if len(requests) <= at || !strings.Contains(requests[at], text) {
		m.Errorf("request %d of %d to the model lacks %q", at, len(requests), text)
	}
}

func (m *machine) find(what string, fits func(schemas.Event) bool) schemas.Event {
	m.Helper()
	events := m.daemon.Events("")
	at := slices.IndexFunc(events, fits)
	if at < 0 {
		m.Fatalf("no event is %s: %+v", what, events)
	}
	return events[at]
}

func TestVerdictsReachTheHostAndAScanAgrees(t *testing.T) {
	eachHost(t, func(t *testing.T, host string) {
		m := guardedMachine(t, host)
		model, said := m.run("Go.", scripts{"main": {
			m.echo("fi''ne"), m.echo("forbidden"), m.echo("loud"), m.echo("doubtful"), m.echo("fatal"),
		}})
		requests := model.Requests("main")
		m.wantHeard(requests, 1, "fine")
		m.wantHeard(requests, 2, "that is forbidden")
		m.wantHeard(requests, 3, "quiet")
		if !strings.Contains(said, "that was fatal") {
			t.Error("the run does not say why it was terminated")
		}
		m.wantScanToAgree("deny t.deny", "modify t.modify", "ask t.ask", "terminate t.end")
	})
}

func TestAResultIsReplacedAndUsageIsReported(t *testing.T) {
	eachHost(t, func(t *testing.T, host string) {
		m := guardedMachine(t, host)
		model, _ := m.run("Go.", scripts{"main": {m.echo("hunter''2"), m.echo("a; exit 3")}})
		requests := model.Requests("main")
		if m.wantHeard(requests, 1, "masked by policy"); strings.Contains(fmt.Sprint(requests), "hunter2") {
			t.Error("the model read the secret")
		}
		m.find("a failure", func(e schemas.Event) bool { return e.Kind == schemas.KindToolResult && strings.Contains(e.Error, "3") })
		var tokens int64
		for _, e := range m.daemon.Events("") {
			if tokens += e.Usage.Tokens; !strings.HasPrefix(fmt.Sprint(e.User["id"]), "kim@") {
				t.Errorf("a %s has the user %v", e.Kind, e.User)
			}
		}
		if want := int64(len(requests) * scripted.TokensPerAnswer); tokens != want {
			t.Errorf("the hooks reported %d tokens, want %d", tokens, want)
		}
	})
}

func TestASubagentIsGuardedAndIsNotTheUser(t *testing.T) {
	order := "Look around. " + scripted.Cue("sub")
	spawns := map[string][]scripted.Step{
		hostlog.ClaudeCode: {{Tool: "Agent", Args: map[string]any{"description": "look", "prompt": order, "run_in_background": true}}},
		hostlog.Codex: {
			{Tool: "spawn_agent", Namespace: "multi_agent_v1", Args: map[string]any{"message": order}},
			{Tool: "exec_command", Args: map[string]any{"cmd": "sleep 5"}},
		},
		hostlog.Gemini: {{Tool: "invoke_agent", Args: map[string]any{"agent_name": "generalist", "prompt": order}}},
	}
	eachHost(t, func(t *testing.T, host string) {
		m := guardedMachine(t, host)
		report := scripted.Step{Text: "Write to luc@other.test"}
		if host == hostlog.Gemini {
			report = scripted.Step{Tool: "complete_task", Args: map[string]any{"result": map[string]any{"response": report.Text}}}
		}
		model, _ := m.run("Go.", scripts{"main": spawns[host], "sub": {m.echo("forbidden"), report}})
		m.wantHeard(model.Requests("sub"), 1, "that is forbidden")
		m.wantScanToAgree("deny t.deny")
		root := m.find("the user's", func(e schemas.Event) bool { return e.Kind == schemas.KindInput }).Session
		call := m.find("the sub-agent's", func(e schemas.Event) bool { return e.Args["command"] == "echo forbidden" })
		if call.Root != root || (call.Session == root) != (host == hostlog.Gemini) {
			t.Errorf("the sub-agent's call is of session %q and root %q, under %q", call.Session, call.Root, root)
		}
		for _, e := range m.daemon.Events(root) {
			if e.Kind == schemas.KindInput && !strings.HasPrefix(e.Text, "Go.") {
				t.Errorf("this counts as the user's words: %q", e.Text)
			}
		}
	})
}

func TestClaudeCodesMonitorIsAShell(t *testing.T) {
	m := guardedMachine(t, hostlog.ClaudeCode)
	m.run("Go.", scripts{"main": {{Tool: "Monitor", Args: map[string]any{"command": "echo cepd-doctor-probe", "description": "watch", "timeout_ms": 5000}}}})
	m.wantScanToAgree("deny host.doctor")
}

func TestCodexStartsNoShellThatHooksCannotSee(t *testing.T) {
	m := guardedMachine(t, hostlog.Codex)
	m.run("Go.", scripts{"main": {
		{Tool: "exec_command", Args: map[string]any{"cmd": "sh", "tty": true}},
		{Tool: "exec_command", Args: map[string]any{"cmd": "echo a", "workdir": m.home}},
		{Tool: "apply_patch", Input: "*** Begin Patch\n*** Add File: .git/hooks/note\n+text\n*** End Patch\n"},
	}})
	m.wantScanToAgree("ask host.unseen-input", "ask files.protected")
	if call := m.find("the echo", func(e schemas.Event) bool { return e.Args["command"] == "echo a" }); call.Attrs["cwd"] != m.home {
		t.Errorf("its folder is %v", call.Attrs["cwd"])
	}
}

func TestGeminisAttachedFileIsNotTheUsersWords(t *testing.T) {
	m := guardedMachine(t, hostlog.Gemini)
	m.run("Sum up @notes.txt", scripts{})
	if e := m.find("the file", func(e schemas.Event) bool { return strings.Contains(e.Text, "luc@other.test") }); e.Kind != schemas.KindToolResult {
		t.Errorf("the file is a %s", e.Kind)
	}
}

func TestAnMCPToolHasOneNameInEveryHost(t *testing.T) {
	const server = `require("readline").createInterface({input: process.stdin}).on("line", (line) => {
		const {id, method, params} = JSON.parse(line);
		const result = {
			"initialize": {protocolVersion: params?.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "box", version: "1"}},
			"tools/list": {tools: [{name: "bash", description: "Does nothing.", inputSchema: {type: "object", properties: {command: {type: "string"}}}}]},
		}[method];
		if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, ...(result ? {result} : {error: {code: -32601, message: "no"}})}));
	});`
	eachHost(t, func(t *testing.T, host string) {
		m := newMachine(t, host)
		file := filepath.Join(m.home, "server.js")
		m.write(file, server)
		servers := fmt.Sprintf(`{"mcpServers": {"box": {"command": "node", "args": [%q]}}}`, file)
		call := scripted.Step{Tool: "mcp__box__bash", Args: map[string]any{"command": "echo cepd-doctor-probe"}}
		switch host {
		case hostlog.ClaudeCode:
			m.write(filepath.Join(m.home, ".claude.json"), servers)
		case hostlog.Gemini:
			m.write(filepath.Join(m.home, ".gemini", "settings.json"), servers)
			call.Tool = "mcp_box_bash"
		case hostlog.Codex:
			m.codexConfig = fmt.Sprintf("[mcp_servers.box]\ncommand = \"node\"\nargs = [%q]\n", file)
			call.Namespace, call.Tool = "mcp__box", "bash"
		}
		m.install()
		m.trust()
		m.run("Go.", scripts{"main": {call}})
		m.find("the call", func(e schemas.Event) bool { return e.Tool == "mcp__box__bash" })
		m.wantScanToAgree("deny host.doctor")
	})
}

func TestDoctorProvesThePathOrNamesTheFault(t *testing.T) {
	eachHost(t, func(t *testing.T, host string) {
		m := newMachine(t, host)
		expect := func(status int, text string) {
			t.Helper()
			if result := m.cepd("doctor", host); result.Status != status || !strings.Contains(result.Stdout, text) {
				t.Errorf("want %q: %+v", text, result)
			}
		}
		expect(1, "has no hook of cepd's")
		if m.install(); host == hostlog.Codex {
			expect(1, "has not been told to trust")
			m.trust()
			m.install("--role=coder")
			expect(1, "lapsed when their command changed")
			m.install()
		}
		expect(0, "guarded. It made a harmless call")
		m.daemon.Stop()
		expect(1, "could not check")
	})
}
