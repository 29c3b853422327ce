// Package gateway stands between an agent and its model's API. It reports what each
// request adds to a conversation, and checks each tool call before the agent gets it.
//
// What matters, in order: no call reaches the agent unchecked; whatever the gateway has
// no need to change passes as it came; and text is held no longer than a secret requires.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/text/eventjson"
)

const (
	maxBodyBytes = 64 << 20 // of a request, an answer or a whole stream
	idleUpstream = 64       // connections kept open

	headerPrefix  = "X-Cepd-"
	sessionHeader = headerPrefix + "Session"
	rootHeader    = headerPrefix + "Root"
	userHeader    = headerPrefix + "User"
)

// Config says whom a gateway speaks for, and to whom.
type Config struct {
	Client         *client.Client
	SessionOptions client.SessionOptions
	Upstream       *url.URL // from ParseUpstream
	Logger         *slog.Logger

	HoldText      bool // send no streamed text before its verdict
	NoStreamUsage bool // do not ask a chat stream for its usage
}

type gateway struct {
	Config
	transport     *http.Transport
	conversations *conversations
}

// failure is an error of the gateway's own, with its HTTP status.
type failure struct {
	status int
	error
}

func failf(status int, format string, args ...any) error {
	return failure{status, fmt.Errorf(format, args...)}
}

// New returns the gateway's handler.
func New(c Config) http.Handler {
	g := &gateway{Config: c, transport: http.DefaultTransport.(*http.Transport).Clone(), conversations: newConversations(c)}
	g.transport.MaxIdleConnsPerHost = idleUpstream
	// A web page must not write into sessions with the gateway's credentials.
	return http.NewCrossOriginProtection().Handler(g)
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	target := upstreamURL(g.Upstream, r.URL)
	api := apiAt(target.Path)
	var err error
	switch {
	case r.Header.Get("Upgrade") != "" && r.Method == http.MethodGet:
		err = failf(http.StatusUpgradeRequired, "tool calls cannot be checked over a WebSocket: use HTTP")
	case api != nil && r.Method == http.MethodPost:
		err = g.guard(w, r, api, target)
	case carriesNoCalls(r.Method, r.URL.Path):
		g.forward(w, r, target, nil)
	default:
		err = failf(http.StatusNotFound, "%s %.200q is refused, as its tool calls could not be checked", r.Method, r.URL.Path)
	}
	if err != nil {
		g.fail(w, r, err)
	}
}

func (g *gateway) guard(w http.ResponseWriter, r *http.Request, api api, target *url.URL) error {
	request, err := readRequest(w, r, api)
	if err != nil {
		return err
	}
	t := &turn{gateway: g, api: api, request: request, history: newHistory(r.Header)}
	if err := t.history.read(request.messages); err != nil {
		return failure{http.StatusBadRequest, err}
	}
	if t.conversation, err = g.conversations.find(r.Header, t); err != nil {
		return err
	}
	defer g.conversations.settle(t)
	defer t.relaying.Wait()
	w.Header().Set(sessionHeader, t.conversation.id)

	if refusal, err := t.admit(r.Context()); err != nil {
		return err
	} else if refusal != nil {
		t.answerAlone(w, refusal)
		return nil
	}
	body := request.encode(t)
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(strings.NewReader(body)), int64(len(body)), nil
	r.Header.Del("Accept-Encoding") // the transport then unpacks the answer
	g.forward(w, r, target, t.inspect)
	return nil
}

func (g *gateway) forward(w http.ResponseWriter, r *http.Request, target *url.URL, inspect func(*http.Response) error) {
	proxy := httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL, p.Out.Host = target, ""
			for name := range p.Out.Header {
				if strings.HasPrefix(name, headerPrefix) {
					p.Out.Header.Del(name)
				}
			}
		},
		Transport:      g.transport,
		ModifyResponse: inspect,
		ErrorHandler:   g.fail,
		ErrorLog:       slog.NewLogLogger(g.Logger.Handler(), slog.LevelWarn),
	}
	proxy.ServeHTTP(w, r)
}

func (g *gateway) fail(w http.ResponseWriter, r *http.Request, err error) {
	if errors.Is(r.Context().Err(), context.Canceled) {
		return // the agent has left
	}
	own, ok := errors.AsType[failure](err)
	if !ok {
		own = failure{http.StatusBadGateway, fmt.Errorf("the upstream failed: %w", err)}
	}
	g.Logger.Warn("a request failed", "status", own.status, "error", own)
	writeJSON(w, own.status, problem(own.status, own))
}

// problem is an error in a form that the clients of all three APIs read.
func problem(status int, err error) object {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "api_error"
	}
	return object{"type": "error", "error": object{"type": kind, "code": "cepd_gateway", "message": "cepd gateway: " + err.Error()}}
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	data := encode(body)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(data)))
	w.WriteHeader(status)
	_, _ = w.Write(data) // fails only if the agent has left
}

// encode is for values that were decoded from JSON, or built of the same types.
func encode(value any) []byte {
	data, _ := eventjson.Marshal(value)
	return data
}
