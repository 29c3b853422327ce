package agenttest

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/agent/mcpproxy"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
)

const withSessions, withoutSessions = "2025-11-25", "2026-07-28"

// remoteServer serves the test's tools to whoever has the key and names a protocol version.
func remoteServer(t *testing.T, folder, version string) *httptest.Server {
	tools := newMCPServer(folder)
	schema := map[string]any{"type": "object", "properties": map[string]any{
		"text":   map[string]any{"type": "string", "x-mcp-header": "Text"},
		"amount": map[string]any{"type": "integer", "x-mcp-header": "Amount"},
	}}
	mcp.AddTool(tools, &mcp.Tool{Name: "routed", InputSchema: schema}, func(_ context.Context, _ *mcp.CallToolRequest, in note) (*mcp.CallToolResult, note, error) {
		return nil, in, nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, &mcp.StreamableHTTPOptions{
		Stateless: version == withoutSessions, PropagateRequestCancellation: true,
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer a,b" || r.Header.Get("Mcp-Session-Id") != "" && r.Header.Get("Mcp-Protocol-Version") != version {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server
}

func connectHost(t *testing.T, transport mcp.Transport, folder, version string, options *mcp.ClientOptions) proxied {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil || session.InitializeResult().ProtocolVersion != version {
		t.Fatalf("connect with %s: %v", version, err)
	}
	t.Cleanup(func() { session.Close() })
	return proxied{ClientSession: session, t: t, folder: folder}
}

// listeningProxy returns the URL of a proxy that serves HTTP.
func listeningProxy(t *testing.T, d Daemon, server ...string) string {
	cmd := d.Command("cepd", append([]string{"mcp", patient, "--session", t.Name(), "--listen", "127.0.0.1:0"}, server...)...)
	var said cepdtest.Output
	if cmd.Stderr = &said; cmd.Start() != nil {
		t.Fatal("start the proxy")
	}
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		stuck := time.AfterFunc(cepdtest.Patience, func() { _ = cmd.Process.Kill() })
		if err := cmd.Wait(); !stuck.Stop() || err != nil {
			t.Errorf("the proxy did not stop cleanly: %v\n%s", err, said.String())
		}
	})
	var found []string
	cepdtest.Eventually(t, "the proxy listens", func() bool {
		found = regexp.MustCompile(`url=(\S+)\s`).FindStringSubmatch(said.String())
		return found != nil
	})
	return found[1] + "/mcp"
}

// obeys runs calls that are refused, modified and redacted, and one that a terminate ends.
func obeys(t *testing.T, d Daemon, p proxied) {
	if got := p.call("forbidden", note{}); !strings.Contains(got, "that is forbidden") || p.ran("forbidden") {
		t.Error(got)
	}
	if got := p.call("echo", note{Text: "hunter2", Amount: 900}); !strings.HasPrefix(got, `ok | {"amount":100,"text":"***"}`) {
		t.Error(got)
	}
	stopsWhenTerminated(t, d, p)
}

// stopsWhenTerminated ends the session during a call, which the server must then hear of.
func stopsWhenTerminated(t *testing.T, d Daemon, p proxied) {
	answer := make(chan string)
	go func() { answer <- p.call("wait", note{}) }()
	cepdtest.Eventually(t, "the tool starts", func() bool { return p.ran("wait") })
	d.Order(core.Control{Type: core.Terminate, Agent: "mcp", Session: t.Name()})
	if got := <-answer; !strings.Contains(got, "terminated") {
		t.Error(got)
	}
	cepdtest.Eventually(t, "the server cancels", func() bool { return p.ran("cancelled") })
}

func TestMCPOverHTTP(t *testing.T) {
	t.Parallel()
	d := Start(t)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	const key = "--header=Authorization: Bearer a,b"

	for _, version := range []string{withSessions, withoutSessions} {
		t.Run("before a remote server, in "+version, func(t *testing.T) {
			folder := t.TempDir()
			cmd := d.Command("cepd", "mcp", patient, "--session", t.Name(), key, "--url", remoteServer(t, folder, version).URL)
			p := connectHost(t, &mcp.CommandTransport{Command: cmd}, folder, version, nil)
			if got := p.call("routed", note{Text: "grün", Amount: 900}); !strings.HasPrefix(got, `ok | {"amount":100,"text":"grün"}`) {
				t.Error(got)
			}
			obeys(t, d, p)
		})
		t.Run("serving two hosts, in "+version, func(t *testing.T) {
			folder := t.TempDir()
			url := listeningProxy(t, d, "--", self, "mcp-server", folder)
			var hosts sync.WaitGroup
			var p proxied
			for _, name := range []string{"a", "b"} {
				var progress cepdtest.Output
				p = connectHost(t, &mcp.StreamableClientTransport{Endpoint: url}, folder, version, &mcp.ClientOptions{
					ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
						fmt.Fprint(&progress, r.Params.ProgressToken, r.Params.Message)
					},
				})
				host := p
				hosts.Go(func() {
					call := &mcp.CallToolParams{Name: "echo", Arguments: note{Text: name}, Meta: mcp.Meta{"progressToken": 7}}
					if result, err := host.CallTool(t.Context(), call); err != nil || fmt.Sprint(result.StructuredContent) != "map[text:"+name+"]" {
						t.Errorf("%+v, %v", result, err)
					}
				})
				defer cepdtest.Eventually(t, "the host's own progress", func() bool { return progress.String() == "7"+name })
			}
			hosts.Wait()
			obeys(t, d, p)
		})
	}
	t.Run("a remote server that is away fails the call", func(t *testing.T) {
		folder := t.TempDir()
		remote := remoteServer(t, folder, withoutSessions)
		url := listeningProxy(t, d, key, "--url", remote.URL+"?key=hunter3")
		p := connectHost(t, &mcp.StreamableClientTransport{Endpoint: url}, folder, withoutSessions, nil)
		remote.Close()
		if got := p.call("echo", note{}); !strings.Contains(got, "the MCP server did not answer") || strings.Contains(got, "hunter3") {
			t.Error(got)
		}
	})
	t.Run("a wrong key is named", func(t *testing.T) {
		cmd := d.Command("cepd", "mcp", "--url", remoteServer(t, t.TempDir(), withSessions).URL)
		cmd.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}`)
		if result := cepdtest.Run(t, cmd); !strings.Contains(result.Stdout, `"error"`) || !strings.Contains(result.Stdout+result.Stderr, "Unauthorized") {
			t.Errorf("%+v", result)
		}
	})
	t.Run("a slow host is answered before the proxy ends", func(t *testing.T) {
		c, err := client.Connect("slow", client.Options{NATS: d.NATS, Timeout: cepdtest.Patience})
		daemontest.Must(t, err)
		defer c.Close()
		refusing, err := mcpproxy.NewRemote(remoteServer(t, t.TempDir(), withSessions).URL, nil)
		daemontest.Must(t, err)
		for range 10 {
			var stdout slowHost
			stdin := strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}`)
			_ = mcpproxy.Run(t.Context(), mcpproxy.Config{Client: c, Logger: slog.New(slog.DiscardHandler)}, refusing, stdin, &stdout)
			if !strings.Contains(stdout.String(), `"error"`) {
				t.Fatalf("the host has read %q", stdout.String())
			}
		}
	})
	t.Run("bad requests are refused", func(t *testing.T) {
		url := listeningProxy(t, d, "--", self, "mcp-server", t.TempDir())
		for header, want := range map[string]int{"Origin": 403, "Mcp-Session-Id": 404, "Other": 400} {
			request, _ := http.NewRequest(http.MethodPost, url, strings.NewReader("no JSON"))
			request.Header.Set(header, "x")
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			if response.Body.Close(); response.StatusCode != want {
				t.Errorf("with %s: %s", header, response.Status)
			}
		}
	})
}

type slowHost struct{ cepdtest.Output }

func (h *slowHost) Write(p []byte) (int, error) {
	time.Sleep(20 * time.Millisecond)
	return h.Output.Write(p)
}
