package gateway

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/author/transcript"
)

// responsesAPI is OpenAI's Responses.
type responsesAPI struct{}

// hostedCalls are run by the provider. A call of any other kind, known or not, is checked.
var hostedCalls = []string{"web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call", "mcp_call"}

func (responsesAPI) fields() (system, history string) { return "instructions", "input" }

// prepare squares a request with what the upstream has stored, which lacks what the
// gateway made up, and still has the calls that it refused.
func (responsesAPI) prepare(t *turn) {
	q := t.request
	previous := q.previous
	if isOwn(previous, "resp_") {
		if _, previous, _ = strings.Cut(previous, "."); previous == "" {
			q.set("previous_response_id", nil)
		} else {
			q.set("previous_response_id", previous)
		}
	}
	for i, m := range q.messages {
		if !isOwn(str(m.value["id"]), "msg_") {
			continue
		}
		delete(m.value, "id")
		m.raw, m.removed = nil, m.value["role"] == nil
		// The upstream refuses reasoning without the call that followed it.
		for j := i - 1; j >= 0 && isReasoning(q.messages[j].value); j-- {
			q.messages[j].removed = true
		}
	}
	t.conversation.mu.Lock()
	defer t.conversation.mu.Unlock()
	if debt := t.conversation.owed; q.thread != "" || previous != "" && previous == debt.response {
		for _, result := range slices.Backward(debt.results) {
			q.messages = slices.Insert(q.messages, 0, &message{value: result})
		}
	}
}

func isReasoning(item object) bool {
	return item["type"] == "reasoning" || item["role"] == nil && strings.HasPrefix(str(item["id"]), "rs_")
}

// refusedResult is the item that answers a refused call, if the call is of this API and its kind has one.
func refusedResult(c *call) object {
	kind, reason := str(c.node["type"]), c.refusal.Error()
	result := object{"type": kind + "_output", "call_id": c.node["call_id"], "output": reason}
	switch kind {
	case "function_call", "custom_tool_call":
	case "apply_patch_call":
		result["status"] = "failed"
	case "shell_call":
		result["output"] = []any{object{"stdout": "", "stderr": reason, "outcome": object{"type": "exit", "exit_code": 1}}}
	case "mcp_approval_request":
		return object{"type": "mcp_approval_response", "approval_request_id": c.node["id"], "approve": false}
	default:
		return nil
	}
	return result
}

func (responsesAPI) read(body object) (*reply, error) {
	r := &reply{ids: []string{str(body["id"])}, tokens: transcript.Tokens(body)}
	for _, item := range list(body["output"]) {
		for _, part := range textParts(obj(item)) {
			r.addText(str(part["text"]))
		}
		r.addItem(obj(item))
	}
	return r, nil
}

func textParts(item object) (parts []object) {
	for _, part := range list(item["content"]) {
		if item["type"] == "message" && obj(part)["type"] == "output_text" {
			parts = append(parts, obj(part))
		}
	}
	return parts
}

// isAgentsCall reports whether the agent is to run an item, or to approve it.
func isAgentsCall(item object) bool {
	kind := str(item["type"])
	return kind == "mcp_approval_request" ||
		strings.HasSuffix(kind, "_call") && !slices.Contains(hostedCalls, kind) && item["execution"] != "server"
}

// addItem notes a finished item. It returns the call, if the agent is to run it.
func (r *reply) addItem(item object) *call {
	if id := str(item["id"]); id != "" {
		r.ids = append(r.ids, id)
	}
	kind := str(item["type"])
	if !isAgentsCall(item) {
		if strings.HasSuffix(kind, "_call") || strings.HasSuffix(kind, "_call_output") {
			r.hosted = append(r.hosted, item)
		}
		return nil
	}
	c := &call{node: item, message: item}
	if kind == "mcp_approval_request" {
		c.message = maps.Clone(item)
		c.message["type"] = "mcp_call"
	}
	r.calls = append(r.calls, c)
	return c
}

func (responsesAPI) amend(body object, r *reply) {
	output, calls, rest := []any{}, r.calls, r.passed
	if r.passed == r.text {
		rest = ""
	}
	for _, item := range list(body["output"]) {
		for _, part := range textParts(obj(item)) {
			if r.passed != r.text {
				replacePart(part, rest)
				rest = ""
			}
		}
		refused := false
		if isAgentsCall(obj(item)) {
			refused, calls = calls[0].refusal != nil, calls[1:]
		}
		if !refused {
			output = append(output, item)
		}
	}
	if extra := rest + r.noteAfter(); extra != "" {
		output = append(output, noteItem(extra))
	}
	body["output"] = output
	delete(body, "output_text") // some servers repeat the text here
}

// replacePart changes a part's text, and drops what spells or points into the old one.
func replacePart(part object, text string) {
	if part["text"] != text {
		part["text"], part["annotations"] = text, []any{}
		delete(part, "logprobs")
	}
}

func noteItem(text string) object {
	part := object{"type": "output_text", "text": text, "annotations": []any{}}
	return object{"type": "message", "id": newID("msg_"), "role": "assistant", "status": "completed", "content": []any{part}}
}

func (responsesAPI) blank(q *request) object {
	// The id carries the last real one, to which a request that goes on from it must refer.
	previous := q.previous
	if isOwn(previous, "resp_") {
		_, previous, _ = strings.Cut(previous, ".")
	}
	return object{
		"id": newID("resp_") + "." + previous, "object": "response", "created_at": time.Now().Unix(), "model": q.model,
		"status": "completed", "output": []any{}, "tools": []any{}, "tool_choice": "auto", "parallel_tool_calls": true,
		"usage": object{
			"input_tokens": 0, "output_tokens": 0, "total_tokens": 0,
			"input_tokens_details": object{"cached_tokens": 0}, "output_tokens_details": object{"reasoning_tokens": 0},
		},
	}
}

func (responsesAPI) newStream(*request) stream {
	return &responsesStream{items: map[string]*streamedItem{}, numbers: numbering{}}
}
