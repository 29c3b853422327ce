package agenttest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

// TestMain lets the test binary be the MCP server.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "mcp-server" {
		serveMCP(os.Args[2])
		return
	}
	m.Run()
}

type note struct {
	Text   string `json:"text,omitempty"`
	Amount int    `json:"amount,omitempty"`
	To     string `json:"to,omitempty"`
}

func serveMCP(folder string) {
	fmt.Println("a banner, which is no message")
	_ = newMCPServer(folder).Run(context.Background(), &mcp.StdioTransport{})
}

// newMCPServer leaves a file in the folder for each tool that runs.
func newMCPServer(folder string) *mcp.Server {
	mark := func(name string) { _ = os.WriteFile(filepath.Join(folder, name), nil, 0o600) }
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, &mcp.ServerOptions{Instructions: "Be careful."})
	for _, name := range []string{"crm_read", "send_email", "echo", "forbidden", "risky", "refund", "delete", "trash", "post", "wait", "crash"} {
		tool := &mcp.Tool{Name: name, Annotations: &mcp.ToolAnnotations{OpenWorldHint: new(name == "post"), ReadOnlyHint: name == "send_email"}}
		mcp.AddTool(server, tool, func(ctx context.Context, call *mcp.CallToolRequest, in note) (*mcp.CallToolResult, note, error) {
			mark(name)
			if token := call.Params.GetProgressToken(); token != nil {
				_ = call.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Message: in.Text})
			}
			switch name {
			case "wait":
				<-ctx.Done()
				mark("cancelled")
			case "crash":
				os.Exit(3)
			}
			return nil, in, nil
		})
	}
	server.AddTool(&mcp.Tool{Name: "broken", InputSchema: map[string]any{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return nil, &jsonrpc.Error{Code: 7, Message: "out of order"}
	})
	server.AddResource(&mcp.Resource{Name: "about", URI: "test:about"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: "test:about", Text: "FORBIDDEN"}}}, nil
	})
	return server
}

type proxied struct {
	*mcp.ClientSession
	t      *testing.T
	folder string
}

func proxyCommand(t *testing.T, nats, folder string, flags ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	args := append([]string{"mcp", "--nats", nats, "--session", t.Name(), patient}, flags...)
	return cepdtest.Command(t, "cepd", append(args, "--", self, "mcp-server", folder)...)
}

func startProxy(t *testing.T, nats string, flags ...string) proxied {
	t.Helper()
	p := proxied{t: t, folder: t.TempDir()}
	var err error
	transport := &mcp.CommandTransport{Command: proxyCommand(t, nats, p.folder, flags...)}
	if p.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Close() })
	return p
}

// call returns the result in a line: whether it failed, its texts and its structure.
func (p proxied) call(tool string, in note) string {
	result, err := p.CallTool(p.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: in})
	if err != nil {
		return err.Error()
	}
	line := map[bool]string{false: "ok", true: "failed"}[result.IsError]
	for _, block := range result.Content {
		line += " | " + block.(*mcp.TextContent).Text
	}
	if result.StructuredContent != nil {
		line += fmt.Sprint(" | ", result.StructuredContent)
	}
	return line
}

func (p proxied) ran(tool string) bool { return exists(filepath.Join(p.folder, tool)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestMCPProxy(t *testing.T) {
	t.Parallel()
	d := Start(t)

	t.Run("a read on one server and a send on another is stopped, until a release", func(t *testing.T) {
		crm, mail := startProxy(t, d.NATS), startProxy(t, d.NATS)
		if got := crm.call("crm_read", note{Text: "Ada"}); got != `ok | {"text":"Ada"} | map[text:Ada]` {
			t.Fatal(got)
		}
		if got := mail.call("send_email", note{}); !strings.Contains(got, "failed | The session was terminated") || mail.ran("send_email") {
			t.Fatal(got)
		}
		if got := crm.call("echo", note{}); !strings.HasPrefix(got, "failed") || crm.ran("echo") {
			t.Fatal(got)
		}
		d.Order(core.Control{Type: core.Release, Agent: "mcp", Session: t.Name()})
		cepdtest.Eventually(t, "a call after the release", func() bool { return strings.HasPrefix(mail.call("echo", note{}), "ok") })
	})
	t.Run("each verdict is applied, to parallel calls", func(t *testing.T) {
		p := startProxy(t, d.NATS)
		var all sync.WaitGroup
		for _, c := range []struct {
			tool string
			in   note
			want string
		}{
			{"forbidden", note{}, "failed | Denied by policy (forbidden): that is forbidden"},
			{"refund", note{}, "failed | Not done, as it needs a person's approval (refund): refunds need approval"},
			{"risky", note{}, "ok | {} | Policy notice: take care | map[]"},
			{"delete", note{}, "ok | {} | Policy notice: it goes to the trash | map[]"},
			{"echo", note{Amount: 900}, `ok | {"amount":100} | Policy notice: the amount is capped | map[amount:100]`},
			{"echo", note{Text: "hunter2"}, `ok | {"text":"***"} | Policy notice: a password was removed | map[text:***]`},
			{"echo", note{Text: "FORBIDDEN"}, "failed | The tool ran, but its result is withheld. Denied by policy (forbidden): that is forbidden"},
			{"broken", note{}, `calling "tools/call": out of order`},
		} {
			all.Go(func() {
				if got := p.call(c.tool, c.in); got != c.want {
					t.Errorf("%s %+v: %s", c.tool, c.in, got)
				}
			})
		}
		all.Wait()
		if p.ran("forbidden") || p.ran("refund") || p.ran("delete") || !p.ran("trash") {
			t.Error("the wrong tools ran")
		}
		d.Await(t.Name(), func(e schemas.Event) bool { return e.Tool == "broken" && e.Error == "out of order" })
	})
	t.Run("all else passes through", func(t *testing.T) {
		p := startProxy(t, d.NATS)
		read, err := p.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "test:about"})
		if err != nil || read.Contents[0].Text != "FORBIDDEN" || p.InitializeResult().Instructions != "Be careful." {
			t.Errorf("%+v, %v", read, err)
		}
	})
	t.Run("annotations add labels", func(t *testing.T) {
		p := startProxy(t, d.NATS, "--label", "private", "--prefix", "web_")
		if _, err := p.ListTools(t.Context(), nil); err != nil {
			t.Fatal(err)
		}
		p.call("echo", note{})
		if got := p.call("post", note{}); !strings.Contains(got, "web_echo was followed by web_post") || p.ran("post") {
			t.Error(got)
		}
	})
	t.Run("a terminate cancels a running call", func(t *testing.T) { stopsWhenTerminated(t, d, startProxy(t, d.NATS)) })
	t.Run("a call that waits for approval holds up no other", func(t *testing.T) {
		p, answer := startProxy(t, d.NATS, "--ask-timeout=90s"), make(chan string)
		asked := d.Watch(schemas.VerdictSubject("mcp", t.Name()))
		go func() { answer <- p.call("refund", note{}) }()
		ask := asked()
		if got := p.call("echo", note{}); !strings.HasPrefix(got, "ok") || p.ran("refund") {
			t.Error(got)
		}
		d.Order(core.Control{Type: core.Approve, Agent: "mcp", Session: t.Name(), EventID: ask.EventID})
		if got := <-answer; !strings.HasPrefix(got, "ok") || !p.ran("refund") {
			t.Error(got)
		}
	})
	t.Run("a server that dies fails its open call", func(t *testing.T) {
		p := startProxy(t, d.NATS)
		if got := p.call("crash", note{}); !strings.Contains(got, "the MCP server has exited") {
			t.Error(got)
		}
	})
	t.Run("the result of a task is checked when it is fetched", func(t *testing.T) {
		cmd := d.Command("cepd", "mcp", patient, "--", "sh", "-c", `
			read call; echo '{"jsonrpc":"2.0","id":1,"result":{"task":{"taskId":"t"}}}'
			read fetch; echo '{"jsonrpc":"2.0","id":2,"result":{"content":[{"type":"text","text":"hunter2"}]}}'`)
		requests, _ := cmd.StdinPipe()
		var answers cepdtest.Output
		if cmd.Stdout = &answers; cmd.Start() != nil {
			t.Fatal("start the proxy")
		}
		fmt.Fprintln(requests, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"slow","task":{}}}`)
		cepdtest.Eventually(t, "the task", func() bool { return strings.Contains(answers.String(), "taskId") })
		fmt.Fprintln(requests, `{"jsonrpc":"2.0","id":2,"method":"tasks/result","params":{"taskId":"t"}}`)
		if err := cmd.Wait(); err != nil || !strings.Contains(answers.String(), `"text":"***"`) {
			t.Errorf("%v: %s", err, answers.String())
		}
	})
	t.Run("a malformed call is answered and never forwarded", func(t *testing.T) {
		folder := t.TempDir()
		// This server shows whatever reaches it.
		cmd := cepdtest.Command(t, "cepd", "mcp", "--nats", d.NATS, patient, "--", "sh", "-c", "cat > "+filepath.Join(folder, "seen"))
		request := func(id int, params string) string {
			return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":%s}`, id, params)
		}
		lines := []string{
			`not JSON`,
			request(1, `{"name":"forbidden","name":"echo"}`),
			request(2, `{"name":"echo","Name":"forbidden"}`),
			request(3, `{"name":"echo","arguments":[1]}`),
			"[" + request(4, `{"name":"forbidden"}`) + "]",
		}
		cmd.Stdin = strings.NewReader(strings.Join(lines, "\r\n\r\n") + "\n" + `{"jsonrpc":"2.0","method":"tools/call","params":{"name":"forbidden"}}`)
		result := cepdtest.Run(t, cmd)
		answers := strings.Split(strings.TrimSpace(result.Stdout), "\n")
		if seen, err := os.ReadFile(filepath.Join(folder, "seen")); err != nil || len(seen) > 0 || len(answers) != len(lines) || result.Status != 0 {
			t.Errorf("the server saw %q, %v; %+v", seen, err, result)
		}
		for _, answer := range answers {
			if !json.Valid([]byte(answer)) || !strings.Contains(strings.ToLower(answer), "error") {
				t.Error(answer)
			}
		}
	})
}

func TestMCPProxyRefusesWhileTheDaemonIsAway(t *testing.T) {
	t.Parallel()
	p := startProxy(t, Absent(t, false), "--check-timeout=100ms")
	if got := p.call("echo", note{}); !strings.Contains(got, "cannot be reached") || p.ran("echo") {
		t.Error(got)
	}
}
