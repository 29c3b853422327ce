package mcpproxy

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

const (
	// listWait is how long a call waits for the list of tools that the proxy asked for.
	listWait = 5 * time.Second
	// metaPrefix starts the names in _meta by which a request stands in for a handshake.
	metaPrefix = "io.modelcontextprotocol/"
)

// tool is what the server has said of one of its tools.
type tool struct {
	definition schemas.ToolDefinition
	labels     []string // all that its annotations have ever given
}

// learnTools reads a page of the server's tools, reports them, and returns the next page's cursor.
func (p *proxy) learnTools(result json.RawMessage) (cursor string) {
	var page struct {
		Tools      []schemas.ToolDefinition
		NextCursor string
	}
	_ = eventjson.Unmarshal(result, &page) // a malformed field is skipped, and the rest are read
	p.mu.Lock()
	for i, definition := range page.Tools {
		labels := slices.Concat(p.tools[definition.Name].labels, p.hintLabels(definition.Annotations))
		slices.Sort(labels)
		page.Tools[i].Name = p.Prefix + definition.Name
		p.tools[definition.Name] = tool{definition: page.Tools[i], labels: slices.Compact(labels)}
	}
	p.mu.Unlock()
	p.describe(page.Tools...)
	return page.NextCursor
}

func (p *proxy) describe(tools ...schemas.ToolDefinition) {
	if err := p.guard.Session().Describe(tools...); err != nil {
		p.Logger.Warn("patterns will know a tool by its name alone", "error", err)
	}
}

// hintLabels turns annotations into labels. They come from the server, so they only ever add.
func (p *proxy) hintLabels(hints object) (labels []string) {
	holds := func(name string) bool {
		value, stated := hints[name].(bool)
		return value || !stated && !p.StatedHintsOnly
	}
	if holds("openWorldHint") {
		labels = append(labels, "untrusted")
	}
	// Many servers give no hints at all. By MCP's defaults each of their reads would be
	// a send and a deletion, so what such a tool does is left to its definition.
	hinted := slices.ContainsFunc([]string{"readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"},
		func(name string) bool { return hints[name] != nil })
	if !hinted || hints["readOnlyHint"] == true {
		return labels
	}
	if holds("openWorldHint") {
		labels = append(labels, "external")
	}
	if holds("destructiveHint") {
		labels = append(labels, "destructive")
	}
	return labels
}

// labelsOf returns the labels of a call, and sees that the daemon has its tool's definition.
// A host may have cached the list of tools, and then the proxy asks for it.
func (p *proxy) labelsOf(ctx context.Context, name string, params object) []string {
	known, found := p.tool(name)
	if !found {
		p.listing.Lock()
		defer p.listing.Unlock()
		known, found = p.tool(name)
	}
	if !found {
		if err := p.listTools(ctx, params); err != nil {
			p.Logger.Warn("the server's tools could not be listed", "error", err)
		}
		p.mu.Lock()
		if known, found = p.tools[name]; !found {
			known.labels = p.hintLabels(nil)
		}
		if ctx.Err() == nil {
			p.tools[name] = known // so that its next call does not wait again
		}
		p.mu.Unlock()
	}
	if known.definition.Name != "" {
		p.describe(known.definition)
	}
	return slices.Concat(p.Labels, known.labels)
}

func (p *proxy) tool(name string) (tool, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	known, found := p.tools[name]
	return known, found
}

// listTools asks for every page of tools, in the protocol version of the host's call.
func (p *proxy) listTools(ctx context.Context, call object) error {
	theirs, _ := call["_meta"].(object)
	meta := maps.Clone(theirs)
	maps.DeleteFunc(meta, func(name string, _ any) bool { return !strings.HasPrefix(name, metaPrefix) })
	params := object{}
	if meta[metaPrefix+"protocolVersion"] != nil {
		params["_meta"] = meta
	} else if !p.initialized.Load() {
		return errors.New("the host has named no protocol version")
	}
	ctx, cancel := context.WithTimeout(ctx, listWait)
	defer cancel()
	for params["cursor"] != "" {
		result, err := p.ask(ctx, "tools/list", params)
		if err != nil {
			return err
		}
		params["cursor"] = p.learnTools(result)
	}
	return nil
}

// ask sends a request of the proxy's own, whose answer the host never sees.
func (p *proxy) ask(ctx context.Context, method string, params object) (json.RawMessage, error) {
	id, _ := jsonrpc.MakeID("cepd-" + rand.Text()) // any string will do
	answer := make(chan *jsonrpc.Response, 1)
	p.mu.Lock()
	p.pending[id] = &request{method: method, forwarded: true, answered: true, own: answer}
	p.mu.Unlock()
	p.toServer.send(&jsonrpc.Request{ID: id, Method: method, Params: marshal(params)})
	select {
	case response := <-answer:
		return response.Result, response.Error
	case <-ctx.Done():
		return nil, fmt.Errorf("%s got no answer: %w", method, ctx.Err())
	}
}
