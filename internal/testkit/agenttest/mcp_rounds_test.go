package agenttest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

// scriptedProxy stands before a server that answers each line with the next of its replies.
// The function sends a request, and returns the next lines that the host gets.
func scriptedProxy(t *testing.T, d Daemon, replies ...string) func(method, params string, lines int) string {
	script := `for reply; do read -r request; printf '%s\n' "$reply"; done; cat >/dev/null`
	args := []string{"mcp", patient, "--session", t.Name(), "--", "sh", "-c", script, "server"}
	cmd := d.Command("cepd", append(args, replies...)...)
	requests, _ := cmd.StdinPipe()
	var answers cepdtest.Output
	if cmd.Stdout = &answers; cmd.Start() != nil {
		t.Fatal("start the proxy")
	}
	t.Cleanup(func() {
		requests.Close()
		_ = cmd.Wait()
	})
	id := 0
	return func(method, params string, lines int) string {
		id++
		before := len(answers.String())
		fmt.Fprintf(requests, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params)
		cepdtest.Eventually(t, "the answer", func() bool { return strings.Count(answers.String()[before:], "\n") >= lines })
		return answers.String()[before:]
	}
}

func reply(id int, result string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":%s}`, id, result)
}

// distinct counts a session's events of a kind as the engine does: a repeated id is a retry.
func distinct(d Daemon, session string, kind schemas.Kind) int {
	ids := map[string]bool{}
	for _, e := range d.Events(session) {
		if e.Kind == kind {
			ids[e.ID] = true
		}
	}
	return len(ids)
}

func TestMCPCallsOfSeveralMessages(t *testing.T) {
	t.Parallel()
	d := Start(t)
	const password = `{"content":[{"type":"text","text":"hunter2"}]}`

	t.Run("a call that needs input counts once, unless its arguments change", func(t *testing.T) {
		const needsInput = `{"resultType":"input_required","requestState":"s"}`
		send := scriptedProxy(t, d, reply(1, needsInput), reply(2, needsInput), reply(3, password))
		send("tools/call", `{"name":"book","arguments":{"seats":1}}`, 1)
		send("tools/call", `{"name":"book","arguments":{"seats":1},"requestState":"s","inputResponses":{}}`, 1)
		if calls := distinct(d, t.Name(), schemas.KindToolCall); calls != 1 {
			t.Errorf("%d calls", calls)
		}
		got := send("tools/call", `{"name":"book","arguments":{"seats":9},"requestState":"s","inputResponses":{}}`, 1)
		if calls := distinct(d, t.Name(), schemas.KindToolCall); calls != 2 || !strings.Contains(got, `"***"`) {
			t.Errorf("%d calls: %s", calls, got)
		}
	})
	t.Run("a result that is pushed and then fetched is checked, and counts once", func(t *testing.T) {
		const done = `{"taskId":"t","status":"completed","result":` + password + `}`
		send := scriptedProxy(t, d,
			reply(1, `{"resultType":"task","taskId":"t"}`)+"\n"+`{"jsonrpc":"2.0","method":"notifications/tasks","params":`+done+`}`,
			reply(2, done))
		got := send("tools/call", `{"name":"slow"}`, 2) + send("tasks/get", `{"taskId":"t"}`, 1)
		if strings.Count(got, `"***"`) != 2 || strings.Contains(got, "hunter2") || distinct(d, t.Name(), schemas.KindToolResult) != 1 {
			t.Error(got)
		}
	})
	t.Run("the error and the result of a task from before a restart are checked", func(t *testing.T) {
		send := scriptedProxy(t, d,
			reply(1, `{"taskId":"a","status":"failed","statusMessage":"hunter2","error":{"code":7,"message":"no","data":"hunter2"}}`),
			reply(2, `{"content":[{"type":"text","text":"FORBIDDEN"}]}`))
		if got := send("tasks/get", `{"taskId":"a"}`, 1); strings.Contains(got, "hunter2") || !strings.Contains(got, `"code":7`) {
			t.Error(got)
		}
		if got := send("tasks/result", `{"taskId":"b"}`, 1); !strings.Contains(got, "withheld") {
			t.Error(got)
		}
	})
	t.Run("a call before any list has its definition and its labels", func(t *testing.T) {
		startProxy(t, d.NATS, "--prefix", "web_").call("post", note{})
		events := d.Events(t.Name())
		described := slices.ContainsFunc(events[0].Tools, func(tool schemas.ToolDefinition) bool {
			return tool.Name == "web_post" && tool.InputSchema["type"] == "object" && tool.Annotations["openWorldHint"] == true
		})
		if !described || len(events) != 3 || !slices.Equal(events[1].Labels, []string{"destructive", "external", "untrusted"}) {
			t.Errorf("%+v", events)
		}
	})
}

func TestMCPProxyAsksWhereItHasNotHeardTheUser(t *testing.T) {
	t.Parallel()
	const labels = `tools: [{match: [crm_read], labels: [private]}, {match: [post], labels: [external], targets: [to]}]`
	const record = "Ana Ruiz, 52 Birch Lane, account 88213407"
	d := cepdtest.Start(t, cepdtest.Options{Sources: []string{"builtin:minimal"}, Patterns: labels})
	p := startProxy(t, d.NATS)
	p.call("crm_read", note{Text: record})
	if got := p.call("post", note{To: "x@other.test", Text: record}); !strings.Contains(got, "needs a person's approval") || p.ran("post") {
		t.Error(got)
	}
	if got := p.call("echo", note{}); !strings.HasPrefix(got, "ok") {
		t.Error(got)
	}
}
