package agenttest

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

const patient = "--check-timeout=90s"

var hookEvents = map[string][3]string{
	"claude-code": {"PreToolUse", "PostToolUse", "UserPromptSubmit"},
	"codex":       {"PreToolUse", "PostToolUse", "UserPromptSubmit"},
	"gemini":      {"BeforeTool", "AfterTool", "BeforeAgent"},
}

// host plays a coding agent in one session.
type host struct {
	t                    *testing.T
	name, session, state string
	flags                []string
}

func newHost(t *testing.T, name, nats string, flags ...string) host {
	return host{t: t, name: name, session: t.Name(), state: t.TempDir(), flags: append([]string{"--nats", nats}, flags...)}
}

func (h host) fire(event, fields string) string {
	h.t.Helper()
	cmd := cepdtest.Command(h.t, "cepd", append([]string{"hook", h.name, "--state", h.state}, h.flags...)...)
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id":%q,"cwd":"/project","hook_event_name":%q,%s}`, h.session, event, fields))
	result := cepdtest.Run(h.t, cmd)
	if result.Status != 0 || !json.Valid([]byte(result.Stdout)) {
		h.t.Fatalf("%s: %+v", event, result)
	}
	return strings.TrimSpace(result.Stdout)
}

func (h host) before(tool, args string) string {
	h.t.Helper()
	return h.fire(hookEvents[h.name][0], fmt.Sprintf(`"tool_name":%q,"tool_input":%s`, tool, args))
}

func (h host) after(tool, response string) string {
	h.t.Helper()
	return h.fire(hookEvents[h.name][1], fmt.Sprintf(`"tool_name":%q,"tool_input":{},"tool_response":%s`, tool, response))
}

func sameJSON(t *testing.T, got, want string) {
	t.Helper()
	var a, b any
	if err := json.Unmarshal([]byte(want), &b); err != nil || json.Unmarshal([]byte(got), &a) != nil {
		t.Fatalf("%s or %s is not JSON", got, want)
	}
	if diff := cmp.Diff(b, a); diff != "" {
		t.Errorf("got %s\n%s", got, diff)
	}
}

func preToolUse(fields string) string {
	return `{"hookSpecificOutput":{"hookEventName":"PreToolUse",` + fields + `}}`
}

func denial(reason string) string {
	return preToolUse(`"permissionDecision":"deny","permissionDecisionReason":"` + reason + `"`)
}

func TestHooksStopASendAfterAPrivateRead(t *testing.T) {
	t.Parallel()
	d := Start(t)
	const reason = "The session was terminated by policy (read-then-send): Read was followed by WebFetch"
	for name, want := range map[string]string{
		"claude-code": `{"continue":false,"stopReason":"` + reason + `",` + denial(reason)[1:],
		"codex":       denial(reason),
		"gemini":      `{"continue":false,"stopReason":"` + reason + `","decision":"deny","reason":"` + reason + `"}`,
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, name, d.NATS, patient)
			sameJSON(t, h.fire("SessionStart", `"source":"startup"`), `{}`)
			sameJSON(t, h.before("WebFetch", `{}`), `{}`)
			sameJSON(t, h.before("Read", `{}`), `{}`)
			sameJSON(t, h.after("Read", `"Ada"`), `{}`)
			sameJSON(t, h.before("WebFetch", `{}`), want)
			if got := h.before("Grep", `{}`); !strings.Contains(got, `"deny"`) {
				t.Errorf("in quarantine: %s", got)
			}
		})
	}
}

func TestHooksSpeakEachHostsDialect(t *testing.T) {
	t.Parallel()
	d := Start(t)
	const (
		approval = "Not done, as it needs a person's approval (refund): refunds need approval"
		withheld = "The tool ran, but its result is withheld. Denied by policy (forbidden): that is forbidden"
		redacted = `"additionalContext":"Policy notice: a password was removed"`
	)
	for _, c := range []struct{ host, tool, args, response, want string }{
		{"claude-code", "forbidden", `{}`, "", denial("Denied by policy (forbidden): that is forbidden")},
		{"claude-code", "risky", `{}`, "", preToolUse(`"additionalContext":"Policy notice: take care"`)},
		{"claude-code", "pay", `{"amount":900,"to":"a"}`, "", preToolUse(`"updatedInput":{"amount":100,"to":"a"},"additionalContext":"Policy notice: the amount is capped"`)},
		{"claude-code", "rm", `{"force":true}`, "", preToolUse(`"updatedInput":{},"additionalContext":"Policy notice: force is removed"`)},
		{"claude-code", "refund", `{"amount":900}`, "", preToolUse(`"permissionDecision":"ask","permissionDecisionReason":"cepd (refund): refunds need approval","updatedInput":{"amount":100}`)},
		{"claude-code", "Bash", "", `{"stdout":"pw hunter2","stderr":"e","interrupted":false,"persistedOutputPath":"/x"}`,
			`{"hookSpecificOutput":{"hookEventName":"PostToolUse","updatedToolOutput":{"stdout":"e\npw ***","stderr":"","interrupted":false},` + redacted + `}}`},
		{"claude-code", "cat", "", `{"type":"text","file":{"filePath":"/a","content":"FORBIDDEN","numLines":1}}`,
			`{"decision":"block","reason":"` + withheld + `","hookSpecificOutput":{"hookEventName":"PostToolUse","updatedToolOutput":{"type":"text","file":{"filePath":"/a","content":"` + withheld + `","numLines":1}}}}`},
		{"claude-code", "query", "", `{"rows":[{"id":1,"pw":"hunter2"}]}`,
			`{"hookSpecificOutput":{"hookEventName":"PostToolUse","updatedToolOutput":{"rows":[{"id":1,"pw":"***"}]},` + redacted + `}}`},
		{"codex", "refund", `{}`, "", denial(approval)},
		{"codex", "Bash", `{"command":"echo loud"}`, "", preToolUse(`"permissionDecision":"allow","updatedInput":{"command":"echo quiet"},"additionalContext":"Policy notice: be quiet"`)},
		{"codex", "delete", `{"path":"a"}`, "", denial(`Denied by policy as it stands (trash-instead): it goes to the trash\nThe permitted call is trash with {\"path\":\"a\"}`)},
		{"codex", "Bash", "", `"pw hunter2"`, `{"decision":"block","reason":"pw ***","hookSpecificOutput":{"hookEventName":"PostToolUse",` + redacted + `}}`},
		{"gemini", "refund", `{}`, "", `{"decision":"deny","reason":"` + approval + `"}`},
		{"gemini", "web_fetch", `{"amount":900,"prompt":"see https://example.com"}`, "", `{"hookSpecificOutput":{"hookEventName":"BeforeTool","tool_input":{"amount":100,"prompt":"see https://example.com"}}}`},
		{"gemini", "rm", `{"force":true}`, "", `{"hookSpecificOutput":{"hookEventName":"BeforeTool","tool_input":{}}}`},
		{"gemini", "cat", "", `{"llmContent":"FORBIDDEN","returnDisplay":"x"}`, `{"decision":"deny","reason":"` + withheld + `"}`},
	} {
		t.Run(c.host+" "+c.tool, func(t *testing.T) {
			if h := newHost(t, c.host, d.NATS, patient); c.args != "" {
				sameJSON(t, h.before(c.tool, c.args), c.want)
			} else {
				sameJSON(t, h.after(c.tool, c.response), c.want)
			}
		})
	}

	t.Run("a prompt is blocked, and a reply is sent back once", func(t *testing.T) {
		h := newHost(t, "claude-code", d.NATS, patient)
		blocked := `{"decision":"block","reason":"Denied by policy (forbidden): that is forbidden"}`
		sameJSON(t, h.fire("UserPromptSubmit", `"prompt":"FORBIDDEN"`), blocked)
		sameJSON(t, h.fire("Stop", `"last_assistant_message":"FORBIDDEN"`), blocked)
		sameJSON(t, h.fire("Stop", `"last_assistant_message":"FORBIDDEN","stop_hook_active":true`), `{"systemMessage":"cepd: that is forbidden"}`)
	})
	t.Run("Gemini's model reads a warning with the result", func(t *testing.T) {
		h := newHost(t, "gemini", d.NATS, patient)
		sameJSON(t, h.before("risky", `{}`), `{}`)
		sameJSON(t, h.after("risky", `{"llmContent":"ok"}`), `{"hookSpecificOutput":{"hookEventName":"AfterTool","additionalContext":"Policy notice: take care"}}`)
		sameJSON(t, h.after("other", `{"llmContent":"ok"}`), `{}`)
	})
	t.Run("a timer's command reaches a later hook", func(t *testing.T) {
		h := newHost(t, "claude-code", d.NATS, patient)
		first := h.before("lock", `{}`)
		cepdtest.Eventually(t, "the notice", func() bool { return strings.Contains(first+h.before("Grep", `{}`), "the lock is still held") })
	})
	t.Run("patterns see a patch's files and a tool's failure", func(t *testing.T) {
		h := newHost(t, "claude-code", d.NATS, patient)
		h.before("apply_patch", `{"command":"*** Begin Patch\r\n*** Update File: a b.go\r\n*** Move to: c.go\n+*** Add File: no\n*** End Patch"}`)
		h.fire("PostToolUseFailure", `"tool_name":"Bash","tool_use_id":"t1","tool_input":{},"error":"exit 1"`)
		events := d.Events(h.session)
		if fmt.Sprint(events[0].Args["paths"], events[0].Attrs["cwd"]) != "[a b.go c.go]/project" || events[1].Error != "exit 1" || events[1].CallID != "t1" {
			t.Errorf("%+v", events)
		}
	})
}

func TestHooksDenyWhileTheDaemonIsAway(t *testing.T) {
	t.Parallel()
	for name, silent := range map[string]bool{"claude-code": true, "codex": false, "gemini": false} {
		if got := newHost(t, name, Absent(t, silent), "--check-timeout=100ms").before("Grep", `{}`); !strings.Contains(got, `"deny"`) || !strings.Contains(got, "could not check") {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestAHookThatFailsOpenSaysSoAndReportsLater(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stop()
	h := newHost(t, "claude-code", d.NATS, patient, "--fail-open")
	other := h
	other.session = "ended meanwhile"
	for _, got := range []string{other.before("Grep", `{}`), h.before("Read", `{}`), h.after("Read", `"Ada"`)} {
		if !strings.HasPrefix(got, `{"systemMessage":"cepd did not check this`) || strings.Contains(got, "ecision") {
			t.Error(got)
		}
	}
	if got := h.before("Write", `{"content":"`+strings.Repeat("x", schemas.MaxEventBytes)+`"}`); !strings.Contains(got, `"deny"`) {
		t.Errorf("an oversized call: %s", got)
	}
	d.Restart()
	if got := h.before("WebFetch", `{}`); !strings.Contains(got, "Read was followed by WebFetch") {
		t.Error(got)
	}
	h.before("Grep", `{}`)
	if events := d.Events(other.session); len(events) != 1 || events[0].Check || events[0].Attrs["unchecked"] != true {
		t.Errorf("%+v", events)
	}
}

func TestAHookBlocksOnWhatItCannotRead(t *testing.T) {
	t.Parallel()
	good := `{"session_id":"s","hook_event_name":"PreToolUse","tool_name":"Bash"}`
	for _, c := range []struct{ input, flag, want string }{
		{"", "", "not a hook's JSON"},
		{good[:30], "", "not a hook's JSON"},
		{`{}`, "", "hook_event_name"},
		{`{"hook_event_name":"PreToolUse","tool_name":"Bash"}`, "", "session_id"},
		{`{"hook_event_name":"PreToolUse","session_id":"s"}`, "", "tool_name"},
		{strings.Replace(good, "PreToolUse", "BeforeTool", 1), "", "not a hook of claude-code"},
		{good, "--check-timeout=soon", "check-timeout"},
		{good, "--check-timeout=0", "check-timeout"},
	} {
		args := []string{"hook", "claude-code", "--state", t.TempDir(), "--nats", Absent(t, false), c.flag}
		cmd := cepdtest.Command(t, "cepd", slices.DeleteFunc(args, func(arg string) bool { return arg == "" })...)
		cmd.Stdin = strings.NewReader(c.input)
		if result := cepdtest.Run(t, cmd); result.Status != 2 || !strings.Contains(result.Stderr, c.want) {
			t.Errorf("%q %s: %+v", c.input, c.flag, result)
		}
	}
}

func TestTheInstalledCommandGuards(t *testing.T) {
	t.Parallel()
	d := Start(t)
	for name, file := range map[string]string{"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json", "gemini": ".gemini/settings.json"} {
		home := t.TempDir()
		install := d.Command("cepd", "hook", "install", name, patient, "--agent", "it's mine", "--state", t.TempDir())
		install.Env = append(install.Env, "HOME="+home, "CLAUDE_CONFIG_DIR=", "CODEX_HOME=")
		if result := cepdtest.Run(t, install); result.Status != 0 {
			t.Fatalf("%+v", result)
		}
		var settings struct {
			Hooks map[string][]struct {
				Hooks []struct {
					Command string
					Timeout int
				}
			}
		}
		if data, err := os.ReadFile(filepath.Join(home, file)); err != nil || json.Unmarshal(data, &settings) != nil {
			t.Fatalf("%s, %v", data, err)
		}
		handler := settings.Hooks[hookEvents[name][0]][0].Hooks[0]
		if want := map[bool]int{false: 130, true: 130_000}[name == "gemini"]; handler.Timeout != want {
			t.Errorf("%s: the host's timeout is %d", name, handler.Timeout)
		}
		shell := exec.Command("sh", "-c", handler.Command)
		shell.Env = []string{"HOME=" + home}
		shell.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id":"s","hook_event_name":%q,"tool_name":"forbidden"}`, hookEvents[name][0]))
		if result := cepdtest.Run(t, shell); !strings.Contains(result.Stdout, "that is forbidden") {
			t.Errorf("%s: %+v", handler.Command, result)
		}
	}
}
