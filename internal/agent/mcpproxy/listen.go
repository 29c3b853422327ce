package mcpproxy

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	sessionHeader = "Mcp-Session-Id"
	// maxHosts bounds the connections to the server, as many hosts never end their session.
	maxHosts = 64
	// sessionless is the id under which all requests without a session share one connection.
	sessionless = ""
)

// Listener serves hosts over Streamable HTTP. Each MCP session gets a proxy of its own.
type Listener struct {
	config  Config
	server  Server
	ctx     context.Context
	running sync.WaitGroup

	mu    sync.Mutex
	hosts *lru.Cache[string, *host]
}

// NewListener returns a handler whose proxies run until ctx ends.
func NewListener(ctx context.Context, c Config, server Server) *Listener {
	l := &Listener{config: c, server: server, ctx: ctx}
	l.hosts, _ = lru.NewWithEvict(maxHosts, func(_ string, h *host) { h.stop() }) // fails only for a size below 1
	return l
}

// Close ends every session, and waits for its server.
func (l *Listener) Close() {
	l.hosts.Purge()
	l.running.Wait()
}

func (l *Listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	id := r.Header.Get(sessionHeader)
	h, known := l.hosts.Get(id)
	switch {
	case r.Header.Get("Origin") != "":
		refuse(w, http.StatusForbidden, "requests from a web page are refused")
	case id != sessionless && !known:
		refuse(w, http.StatusNotFound, "the session has ended")
	case r.Method == http.MethodPost:
		l.post(w, r, id, h)
	case r.Method == http.MethodGet && id != sessionless:
		h.listen(w, r)
	case r.Method == http.MethodDelete && id != sessionless:
		l.hosts.Remove(id)
		w.WriteHeader(http.StatusNoContent)
	default:
		w.Header().Set("Allow", http.MethodPost)
		refuse(w, http.StatusMethodNotAllowed, "without a session, only POST is served")
	}
}

func (l *Listener) post(w http.ResponseWriter, r *http.Request, id string, h *host) {
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxLineBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		refuse(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("a message may have %d MiB", maxLineBytes>>20))
		return
	}
	message, malformed := jsonrpc.DecodeMessage(data)
	if err != nil || malformed != nil {
		refuse(w, http.StatusBadRequest, fmt.Sprint("the body must be one JSON-RPC message: ", errors.Join(err, malformed)))
		return
	}
	m, isRequest := message.(*jsonrpc.Request)
	if !isRequest || !m.IsCall() {
		// Without a session, the ids in it could be those of another host.
		if id != sessionless {
			h.toProxy.send(message)
		}
		w.WriteHeader(http.StatusAccepted)
		return
	}
	if m.Method == "initialize" {
		id = rand.Text()
		w.Header().Set(sessionHeader, id)
	}
	if h == nil || m.Method == "initialize" {
		h = l.open(id)
	}
	h.ask(w, r, m)
}

func (l *Listener) open(id string) *host {
	l.mu.Lock()
	defer l.mu.Unlock()
	if h, ok := l.hosts.Get(id); ok {
		return h
	}
	ctx, stop := context.WithCancel(l.ctx)
	requests, toProxy := io.Pipe()
	answers, fromProxy := io.Pipe()
	h := &host{shared: id == sessionless, toProxy: writer{to: toProxy}, stop: stop, ended: make(chan struct{})}
	l.hosts.Add(id, h)
	l.running.Go(func() {
		if err := Run(ctx, l.config, l.server, requests, fromProxy); err != nil {
			l.config.Logger.Warn("a connection to the server ended", "error", err)
		}
		requests.Close()
		fromProxy.Close()
	})
	l.running.Go(func() {
		_ = readMessages(answers, h.route, func([]byte, error) {}) // the proxy wrote them
		answers.Close()
		l.mu.Lock()
		if current, _ := l.hosts.Peek(id); current == h {
			l.hosts.Remove(id)
		}
		l.mu.Unlock()
		close(h.ended)
	})
	return h
}

func refuse(w http.ResponseWriter, status int, reason string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	problem := jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: reason}
	_ = json.NewEncoder(w).Encode(object{"jsonrpc": "2.0", "id": nil, "error": problem}) // the host may have left
}
