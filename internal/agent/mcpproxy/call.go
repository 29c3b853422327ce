package mcpproxy

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

// call is a tool call that was let through.
type call struct {
	event   schemas.Event
	notices []string
}

func (p *proxy) checkCall(ctx context.Context, m *jsonrpc.Request, r *request) {
	forget := func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.pending, m.ID)
	}
	params, name, args, err := readCall(m.Params)
	if err != nil {
		forget()
		p.fail(m.ID, jsonrpc.CodeInvalidParams, err.Error())
		return
	}
	p.mu.Lock()
	labels := slices.Concat(p.Labels, p.hints[name])
	p.mu.Unlock()
	verdict, session, refusal := p.guard.check(ctx, schemas.Event{
		Kind: schemas.KindToolCall, Tool: p.Prefix + name, CallID: rand.Text(), Args: args, Labels: labels,
	})
	if refusal == nil && (verdict.Tool != "" || verdict.Args != nil) {
		params["name"], params["arguments"] = strings.TrimPrefix(verdict.Event.Tool, p.Prefix), verdict.Event.Args
		if verdict.Event.Args == nil {
			delete(params, "arguments")
		}
		m.Params, refusal = eventjson.Marshal(params)
	}

	p.mu.Lock()
	cancelled := ctx.Err() != nil
	if !cancelled && refusal == nil {
		r.forwarded, r.call = true, &call{event: verdict.Event, notices: noticeOf(verdict)}
		r.release = context.AfterFunc(session.Context(), func() { p.abandon(m.ID, r, context.Cause(session.Context())) })
	}
	p.mu.Unlock()
	switch {
	case cancelled:
		forget()
	case refusal != nil:
		forget()
		p.toClient.send(&jsonrpc.Response{ID: m.ID, Result: toolError(refusal.Error())})
	default:
		p.toServer.send(m)
	}
}

// readCall refuses parameters that a server might read in another way than the proxy.
func readCall(data json.RawMessage) (params object, name string, args object, err error) {
	if !jsontext.Value(data).IsValid(jsontext.AllowInvalidUTF8(true)) || eventjson.Unmarshal(data, &params) != nil {
		return nil, "", nil, errors.New("the parameters of tools/call must be a JSON object without repeated names")
	}
	for key := range params {
		for _, known := range []string{"name", "arguments"} {
			if key != known && strings.EqualFold(key, known) {
				return nil, "", nil, fmt.Errorf("the parameter %q must be spelt %q", key, known)
			}
		}
	}
	name, _ = params["name"].(string)
	args, isObject := params["arguments"].(object)
	if name == "" || !isObject && params["arguments"] != nil {
		return nil, "", nil, errors.New("tools/call needs a name, and its arguments must be an object")
	}
	return params, name, args, nil
}

// abandon answers a running call whose session was terminated, and tells the server to stop.
func (p *proxy) abandon(id jsonrpc.ID, r *request, cause error) {
	p.mu.Lock()
	running := p.pending[id] == r && !r.answered
	r.answered = r.answered || running
	p.mu.Unlock()
	if running {
		params, _ := json.Marshal(mcp.CancelledParams{RequestID: id.Raw(), Reason: cause.Error()})
		p.toClient.send(&jsonrpc.Response{ID: id, Result: toolError(cause.Error())})
		p.toServer.send(&jsonrpc.Request{Method: "notifications/cancelled", Params: params})
	}
}

// learnHints turns annotations into labels. They come from the server, so they only ever add.
func (p *proxy) learnHints(result json.RawMessage) {
	var list struct {
		Tools []struct {
			Name        string
			Annotations mcp.ToolAnnotations
		}
	}
	_ = json.Unmarshal(result, &list) // a malformed hint is skipped, and the rest are read
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, tool := range list.Tools {
		a, labels := tool.Annotations, slices.Clone(p.hints[tool.Name])
		if a.OpenWorldHint != nil && *a.OpenWorldHint {
			labels = append(labels, "untrusted")
			if !a.ReadOnlyHint {
				labels = append(labels, "external")
			}
		}
		if a.DestructiveHint != nil && *a.DestructiveHint && !a.ReadOnlyHint {
			labels = append(labels, "destructive")
		}
		slices.Sort(labels)
		p.hints[tool.Name] = slices.Compact(labels)
	}
}

func noticeOf(v client.Verdict) []string {
	if v.Action == schemas.Warn || v.Action == schemas.Modify {
		return []string{v.Reason}
	}
	return nil
}
