package mcpproxy

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cepd/cepd/internal/text/eventjson"
)

// streamBacklog is how many messages a slow host may leave unread before it holds up the server.
const streamBacklog = 256

// host is the HTTP side of one proxy. It sends each of the proxy's messages down the right response.
type host struct {
	shared  bool // by hosts without a session, whose ids and progress tokens may clash
	toProxy writer
	stop    context.CancelFunc
	ended   chan struct{}

	mu      sync.Mutex
	streams []*stream
}

// stream is an open HTTP response.
type stream struct {
	id       jsonrpc.ID // of its request, as the server knows it; a GET has none
	ownID    jsonrpc.ID // and as the host does
	ownToken any
	messages chan jsonrpc.Message
	left     <-chan struct{}
}

// ask passes a request on, and streams what belongs to it until its answer.
func (h *host) ask(w http.ResponseWriter, r *http.Request, m *jsonrpc.Request) {
	s := &stream{id: m.ID, ownID: m.ID}
	if h.shared {
		s.id, _ = jsonrpc.MakeID(rand.Text()) // any string will do
		m.ID = s.id
		m.Params = editObject(m.Params, "_meta", func(meta json.RawMessage) json.RawMessage {
			return editObject(meta, "progressToken", func(token json.RawMessage) json.RawMessage {
				s.ownToken = token
				return marshal(s.id.Raw())
			})
		})
	}
	defer h.attach(s, r)()
	h.toProxy.send(m)
	if !h.relay(w, s) && h.shared {
		// Without a session, a host cancels by leaving.
		h.toProxy.send(&jsonrpc.Request{Method: "notifications/cancelled", Params: marshal(mcp.CancelledParams{RequestID: s.id.Raw()})})
	}
}

// listen streams what the server sends apart from any request.
func (h *host) listen(w http.ResponseWriter, r *http.Request) {
	s := &stream{}
	defer h.attach(s, r)()
	h.relay(w, s)
}

func (h *host) attach(s *stream, r *http.Request) (detach func()) {
	s.messages, s.left = make(chan jsonrpc.Message, streamBacklog), r.Context().Done()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.streams = append(h.streams, s)
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.streams = slices.DeleteFunc(h.streams, func(other *stream) bool { return other == s })
	}
}

// relay reports whether the stream came to its end before the host left.
func (h *host) relay(w http.ResponseWriter, s *stream) bool {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-cache")
	for {
		_ = http.NewResponseController(w).Flush() // a host that has left ends the request's context
		var message jsonrpc.Message
		select {
		case message = <-s.messages:
		case <-s.left:
			return false
		case <-h.ended:
			if len(s.messages) > 0 {
				continue
			} else if !s.id.IsValid() {
				return true
			}
			message = &jsonrpc.Response{Error: errServerGone}
		}
		answer, isAnswer := message.(*jsonrpc.Response)
		if isAnswer {
			answer.ID = s.ownID
		}
		if data, err := jsonrpc.EncodeMessage(message); err == nil {
			fmt.Fprintf(w, "event: message\ndata: %s\n\n", data)
		}
		if isAnswer {
			return true
		}
	}
}

func (h *host) route(message jsonrpc.Message) {
	if s := h.streamFor(message); s != nil {
		select {
		case s.messages <- message:
		case <-s.left:
		}
	}
}

// streamFor picks a message's stream, and gives the message the host's own ids back.
func (h *host) streamFor(message jsonrpc.Message) *stream {
	h.mu.Lock()
	defer h.mu.Unlock()
	find := func(id jsonrpc.ID) *stream {
		if i := slices.IndexFunc(h.streams, func(s *stream) bool { return s.id == id }); i >= 0 {
			return h.streams[i]
		}
		return nil
	}
	m, isRequest := message.(*jsonrpc.Request)
	switch {
	case !isRequest:
		return find(message.(*jsonrpc.Response).ID)
	case !h.shared && len(h.streams) > 0:
		return cmp.Or(find(jsonrpc.ID{}), h.streams[0])
	}
	var about struct {
		ProgressToken string
		Meta          object `json:"_meta"`
	}
	_ = json.Unmarshal(m.Params, &about) // what names no request has no stream
	subscription, _ := about.Meta[mcp.MetaKeySubscriptionID].(string)
	id, _ := jsonrpc.MakeID(cmp.Or(about.ProgressToken, subscription))
	s := find(id)
	if s != nil {
		m.Params = editObject(m.Params, "progressToken", func(json.RawMessage) json.RawMessage { return marshal(s.ownToken) })
		m.Params = editObject(m.Params, "_meta", func(meta json.RawMessage) json.RawMessage {
			return editObject(meta, mcp.MetaKeySubscriptionID, func(json.RawMessage) json.RawMessage { return marshal(s.ownID.Raw()) })
		})
	}
	return s
}

// editObject changes one field of a JSON object, if it has that field.
func editObject(data json.RawMessage, name string, change func(json.RawMessage) json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(data, &fields) != nil || fields[name] == nil {
		return data
	}
	fields[name] = change(fields[name])
	return marshal(fields)
}

// marshal is for values that were decoded from JSON, or are as plain.
func marshal(value any) json.RawMessage {
	data, _ := eventjson.Marshal(value)
	return data
}
