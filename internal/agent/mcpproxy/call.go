package mcpproxy

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cepd/cepd/internal/agent/guard"
	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

// call is a tool call that was let through.
type call struct {
	asked   schemas.Event // as the host made it
	event   schemas.Event // as it ran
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
	asked := p.eventOf(ctx, name, args, params)
	verdict, session, refusal := p.guard.Check(ctx, asked)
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
		r.forwarded, r.call = true, &call{asked: asked, event: verdict.Event, notices: guard.Notices(verdict)}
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

// eventOf returns the check for a call. One that comes again with the user's input is the same
// event as before, which the daemon takes for a retry: it counts once, and a quarantine still stops it.
func (p *proxy) eventOf(ctx context.Context, name string, args, params object) schemas.Event {
	e := schemas.Event{Kind: schemas.KindToolCall, Tool: p.Prefix + name, Args: args}
	if params["inputResponses"] != nil || params["requestState"] != nil {
		key := roundKey(e, params["requestState"])
		if earlier, ok := p.suspended.Peek(key); ok && p.suspended.Remove(key) {
			return earlier.asked
		}
	}
	e.ID, e.CallID, e.Labels = rand.Text(), rand.Text(), p.labelsOf(ctx, name, params)
	e.Attrs = object{"proxy": "mcp"} // so that patterns know that the user's words may be missing
	return e
}

// roundKey ties a call to its next round, which must have the same tool and arguments.
func roundKey(e schemas.Event, requestState any) string {
	state, _ := requestState.(string)
	if len(e.Args) == 0 {
		e.Args = nil
	}
	return digest(e.Tool, e.Args, state)
}

func digest(values ...any) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(marshal(values)))
}
