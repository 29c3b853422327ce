// Package mcpproxy stands between an MCP client and a server, on standard input and
// output or over HTTP. It checks tool calls and their results, and passes all else through.
package mcpproxy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/agent/guard"
)

const (
	// orderWait is how long a call waits for the one before, which may be waiting for a person.
	orderWait = 100 * time.Millisecond
	// maxRemembered bounds the tasks, and the calls that wait for the user's input.
	maxRemembered = 4096
)

var errServerGone = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the MCP server has exited"}

// Config says which session a proxy speaks in, and how patterns see the server's tools.
type Config struct {
	Client         *client.Client
	Session        string
	SessionOptions client.SessionOptions
	Prefix         string   // goes before each tool's name
	Labels         []string // go on each call
	Logger         *slog.Logger

	StatedHintsOnly bool // an annotation that the server omits gives no label
}

type proxy struct {
	Config
	guard          *guard.Guard
	toClient       writer
	toServer       connection
	calls, results sync.WaitGroup
	lastCall       chan struct{} // closed once the latest call is forwarded or refused
	initialized    atomic.Bool   // the host has shaken hands, as before the protocol of 2026-07-28
	listing        sync.Mutex    // held while the proxy asks for the tools
	tasks          *lru.Cache[string, *call]
	suspended      *lru.Cache[string, *call] // those that wait for the user's input, by roundKey

	mu      sync.Mutex
	pending map[jsonrpc.ID]*request
	tools   map[string]tool
}

// request is one that the client has sent, and the server has not answered.
type request struct {
	method    string
	call      *call // whose result the response holds, if any
	forwarded bool
	answered  bool // by the proxy, as the session was terminated
	cancel    context.CancelFunc
	release   func() bool
	own       chan *jsonrpc.Response // set if the proxy sent it
}

// Run connects to the server and serves the client until either has finished. If a
// Command failed, the error is an *exec.ExitError.
func Run(ctx context.Context, c Config, server Server, stdin io.Reader, stdout io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p := &proxy{Config: c, pending: map[jsonrpc.ID]*request{}, tools: map[string]tool{}}
	p.tasks, _ = lru.New[string, *call](maxRemembered) // fails only for a size below 1
	p.suspended, _ = lru.New[string, *call](maxRemembered)
	var err error
	if p.guard, err = guard.Open(c.Client, c.Session, c.SessionOptions); err != nil {
		return err
	}
	defer p.guard.Close()
	p.toClient.to = stdout
	if p.toServer, err = server.connect(ctx, p); err != nil {
		return err
	}

	clientDone := make(chan error, 1)
	go func() {
		err := readMessages(stdin, func(m jsonrpc.Message) { p.fromClient(ctx, m) }, p.rejectClientLine)
		p.calls.Wait()
		clientDone <- err
		cancel()
	}()
	err = p.toServer.receive()
	cancel()
	p.results.Wait()
	p.failPending()
	select {
	case clientErr := <-clientDone:
		err = errors.Join(err, clientErr)
	default:
	}
	return cmp.Or(err, p.toServer.wait())
}

func (p *proxy) rejectClientLine(_ []byte, cause error) {
	problem, _ := json.Marshal(jsonrpc.Error{Code: jsonrpc.CodeParseError, Message: cause.Error()})
	p.toClient.line(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":null,"error":%s}`, problem))
}

func (p *proxy) fromClient(ctx context.Context, message jsonrpc.Message) {
	m, isRequest := message.(*jsonrpc.Request)
	switch {
	case !isRequest:
		p.toServer.send(message)
	case m.Method == "tools/call" && !m.IsCall():
		p.Logger.Warn("a tools/call without an id was dropped")
	case m.IsCall():
		p.admit(ctx, m)
	case m.Method != "notifications/cancelled" || !p.cancelCheck(m.Params):
		p.toServer.send(message)
	}
}

func (p *proxy) admit(ctx context.Context, m *jsonrpc.Request) {
	r := &request{method: m.Method, forwarded: m.Method != "tools/call"}
	if m.Method == "initialize" {
		p.initialized.Store(true)
	}
	p.mu.Lock()
	_, inUse := p.pending[m.ID]
	if !inUse {
		p.pending[m.ID] = r
		if m.Method == "tasks/result" || m.Method == "tasks/get" {
			r.call = p.callOfTask(taskID(m.Params))
		}
		if !r.forwarded {
			ctx, r.cancel = context.WithCancel(ctx)
		}
	}
	p.mu.Unlock()
	switch {
	case inUse:
		p.fail(m.ID, jsonrpc.CodeInvalidRequest, "another request with this id is still open")
	case r.forwarded:
		p.toServer.send(m)
	default:
		previous, done := p.lastCall, make(chan struct{})
		p.lastCall = done
		p.calls.Go(func() {
			defer close(done)
			defer r.cancel()
			if previous != nil {
				select {
				case <-previous:
				case <-time.After(orderWait):
				}
			}
			p.checkCall(ctx, m, r)
		})
	}
}

// cancelCheck gives up a call that the server has not heard of, and reports whether there was one.
func (p *proxy) cancelCheck(params json.RawMessage) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := p.pending[cancelledID(params)]
	if r == nil || r.forwarded {
		return false
	}
	r.cancel()
	return true
}

func cancelledID(params json.RawMessage) jsonrpc.ID {
	var cancelled mcp.CancelledParams
	_ = json.Unmarshal(params, &cancelled) // what is malformed names no request
	id, _ := jsonrpc.MakeID(cancelled.RequestID)
	return id
}

func (p *proxy) fromServer(message jsonrpc.Message) {
	ctx := context.Background() // the tool has run, so its result is checked even if the host has left
	if m, ok := message.(*jsonrpc.Request); ok && m.Method == "notifications/tasks" {
		p.checkNotification(ctx, m) // in line, so that a task's states keep their order
		return
	}
	m, isResponse := message.(*jsonrpc.Response)
	if !isResponse {
		p.toClient.send(message)
		return
	}
	p.mu.Lock()
	r := p.pending[m.ID]
	if r != nil && r.forwarded {
		delete(p.pending, m.ID)
	} else {
		r = nil
	}
	p.mu.Unlock()
	switch {
	case r == nil:
		// A lenient client might take it for a tool's result, which nobody has checked.
		p.Logger.Warn("a response to no open request was dropped", "id", m.ID.Raw())
	case r.own != nil:
		r.own <- m
	case r.call != nil:
		if id := taskID(m.Result); id != "" && r.method == "tools/call" {
			p.tasks.Add(id, r.call) // now, as the next message may be about it
		}
		p.results.Go(func() { p.checkResponse(ctx, m, r) })
	default:
		if r.method == "tools/list" {
			p.learnTools(m.Result)
		}
		p.toClient.send(m)
	}
}

func (p *proxy) failPending() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for id, r := range p.pending {
		if !r.answered {
			r.answered = true
			p.toClient.send(&jsonrpc.Response{ID: id, Error: errServerGone})
		}
	}
}

func (p *proxy) fail(id jsonrpc.ID, code int64, message string) {
	p.toClient.send(&jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: code, Message: message}})
}
