package mcpproxy

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/net/http/httpguts"
)

const (
	versionHeader = "Mcp-Protocol-Version"
	// codeUndelivered is the SDK's error for a request that the server gave no answer to.
	codeUndelivered = -32005
)

// Remote is a server over Streamable HTTP.
type Remote struct {
	url    string
	header http.Header
}

// NewRemote takes the headers to send as "Name: value". Its errors repeat no value, which may be a key.
func NewRemote(address string, headers []string) (Remote, error) {
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return Remote{}, errors.New("the server's URL must start with http:// or https://")
	}
	r := Remote{url: address, header: http.Header{}}
	for i, line := range headers {
		name, value, found := strings.Cut(strings.TrimSpace(line), ":")
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return Remote{}, fmt.Errorf(`header %d must have the form "Name: value"`, i+1)
		}
		r.header.Add(name, strings.TrimSpace(value))
	}
	return r, nil
}

// remoteConnection is the SDK's transport, and what the SDK's client would add to it.
type remoteConnection struct {
	Remote
	proxy     *proxy
	transport mcp.Connection
	ctx       context.Context
	requests  sync.WaitGroup

	mu        sync.Mutex
	open      map[jsonrpc.ID]context.CancelFunc
	stopped   bool
	handshake jsonrpc.ID
	version   string // that the handshake agreed on
}

// argumentHeaders is the key under which a request's context holds its own headers.
type argumentHeaders struct{}

func (r Remote) connect(ctx context.Context, p *proxy) (connection, error) {
	c := &remoteConnection{Remote: r, proxy: p, open: map[jsonrpc.ID]context.CancelFunc{}}
	// A redirect would take the headers, and any key in them, to another host.
	client := &http.Client{Transport: c, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	var err error
	if c.transport, err = (&mcp.StreamableClientTransport{Endpoint: r.url, HTTPClient: client, MaxEventSize: maxLineBytes}).Connect(ctx); err != nil {
		return nil, err
	}
	var abort context.CancelFunc
	c.ctx, abort = context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() {
		time.AfterFunc(shutdownWait, abort)
		c.stop()
		abort()
	})
	return c, nil
}

// RoundTrip adds the headers that the transport does not know of.
func (c *remoteConnection) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	own, _ := r.Context().Value(argumentHeaders{}).(http.Header)
	maps.Copy(r.Header, own)
	maps.Copy(r.Header, c.header)
	c.mu.Lock()
	if c.version != "" && r.Header.Get(versionHeader) == "" {
		r.Header.Set(versionHeader, c.version)
	}
	c.mu.Unlock()
	return http.DefaultTransport.RoundTrip(r)
}

func (c *remoteConnection) send(message jsonrpc.Message) {
	m, isRequest := message.(*jsonrpc.Request)
	if isRequest && m.IsCall() {
		c.request(m)
		return
	}
	if isRequest && m.Method == "notifications/cancelled" {
		defer c.close(cancelledID(m.Params))
		if !c.proxy.initialized.Load() {
			return // without a session, closing the request is what cancels it
		}
	}
	if err := c.transport.Write(c.ctx, message); err != nil {
		c.proxy.Logger.Warn("a message did not reach the server", "error", err)
	}
}

// request does not wait, as the server may answer the POST only once the tool is done.
func (c *remoteConnection) request(m *jsonrpc.Request) {
	ctx := context.WithValue(c.ctx, argumentHeaders{}, c.headersOf(m))
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return // the proxy fails what is pending
	}
	if m.Method == "initialize" {
		c.handshake = m.ID
	}
	ctx, c.open[m.ID] = context.WithCancel(ctx)
	c.requests.Go(func() {
		if err := c.transport.Write(ctx, m); err != nil {
			c.deliver(&jsonrpc.Response{ID: m.ID, Error: serverError(err)})
		}
		<-ctx.Done()
	})
}

func serverError(err error) error {
	if theirs, ok := errors.AsType[*jsonrpc.Error](err); ok && theirs.Code != codeUndelivered {
		return theirs
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // without the URL, which may hold a key
	}
	return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the MCP server did not answer: " + err.Error()}
}

// headersOf mirrors the arguments that a tool's schema marks with x-mcp-header, as they are after any modification.
func (c *remoteConnection) headersOf(m *jsonrpc.Request) http.Header {
	header := http.Header{}
	if m.Method == "tools/call" {
		_, name, args, _ := readCall(m.Params) // it was read before
		known, _ := c.proxy.tool(name)
		mirror(header, known.definition.InputSchema, args)
	}
	return header
}

func mirror(header http.Header, schema object, value any) {
	switch value := value.(type) {
	case object:
		properties, _ := schema["properties"].(object)
		for name, inner := range value {
			property, _ := properties[name].(object)
			mirror(header, property, inner)
		}
	case string, bool, json.Number:
		name, _ := schema["x-mcp-header"].(string)
		text := fmt.Sprint(value)
		unprintable := strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
		if unprintable || text != strings.TrimSpace(text) || strings.HasPrefix(text, "=?base64?") {
			text = "=?base64?" + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
		}
		if httpguts.ValidHeaderFieldName(name) {
			header.Set("Mcp-Param-"+name, text)
		}
	}
}

func (c *remoteConnection) receive() error {
	// A request that failed with the connection may still be handing its error to the host.
	defer c.abandon()
	for {
		message, err := c.transport.Read(c.ctx)
		if errors.Is(err, io.EOF) || c.ctx.Err() != nil {
			return nil
		} else if err != nil {
			return fmt.Errorf("the MCP server failed: %w", err)
		}
		c.deliver(message)
	}
}

func (c *remoteConnection) deliver(message jsonrpc.Message) {
	if m, ok := message.(*jsonrpc.Response); ok {
		c.mu.Lock()
		if m.ID == c.handshake {
			var agreed struct{ ProtocolVersion string }
			_ = json.Unmarshal(m.Result, &agreed) // a failed handshake agrees on none
			c.version, c.handshake = agreed.ProtocolVersion, jsonrpc.ID{}
		}
		// Taken out first, as the host may use the id again once it has the answer.
		if done := c.open[m.ID]; done != nil {
			delete(c.open, m.ID)
			defer done()
		}
		c.mu.Unlock()
	}
	c.proxy.fromServer(message)
}

func (c *remoteConnection) close(id jsonrpc.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.open[id]; cancel != nil {
		delete(c.open, id)
		cancel()
	}
}

// stop takes no more requests, and waits for the open ones.
func (c *remoteConnection) stop() {
	c.mu.Lock()
	c.stopped = true
	c.mu.Unlock()
	c.requests.Wait()
}

// abandon is stop, but cancels the open requests.
func (c *remoteConnection) abandon() {
	c.mu.Lock()
	c.stopped = true
	for _, cancel := range c.open {
		cancel()
	}
	c.mu.Unlock()
	c.requests.Wait()
}

func (c *remoteConnection) wait() error {
	_ = c.transport.Close() // a server that does not hear of the end forgets the session by itself
	return nil
}
