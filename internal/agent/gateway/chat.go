package gateway

import (
	"errors"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/author/transcript"
)

var errChoices = errors.New("its answer has several choices")

// chatAPI is OpenAI's Chat Completions.
type chatAPI struct{}

func (chatAPI) fields() (system, history string) { return "", "messages" }

// prepare asks a stream for its usage, which it otherwise leaves out.
func (chatAPI) prepare(t *turn) {
	q := t.request
	options := obj(q.field("stream_options"))
	if !q.streamed || t.NoStreamUsage || options["include_usage"] == true {
		return
	}
	if options == nil {
		options = object{}
	}
	options["include_usage"], q.hideUsage = true, true
	q.set("stream_options", options)
}

func (chatAPI) read(body object) (*reply, error) {
	choices := list(body["choices"])
	if len(choices) > 1 {
		return nil, errChoices
	}
	r := &reply{ids: []string{str(body["id"])}, tokens: transcript.Tokens(body)}
	if len(choices) == 0 {
		return r, nil
	}
	said := obj(obj(choices[0])["message"])
	r.text = transcript.Text(said["content"])
	for _, node := range list(said["tool_calls"]) {
		r.calls = append(r.calls, chatCall(obj(node)))
	}
	if node := obj(said["function_call"]); node != nil {
		r.calls = append(r.calls, chatCall(node))
	}
	return r, nil
}

func chatCall(node object) *call {
	return &call{node: node, message: object{"role": "assistant", "tool_calls": []any{node}}}
}

func (chatAPI) amend(body object, r *reply) {
	choice := object{"index": 0, "finish_reason": "stop"}
	if choices := list(body["choices"]); len(choices) > 0 && obj(choices[0]) != nil {
		choice = obj(choices[0])
	}
	said := obj(choice["message"])
	if said == nil {
		said = object{"role": "assistant"}
	}
	body["choices"], choice["message"] = []any{choice}, said
	if r.passed != r.text || r.note != "" {
		said["content"] = r.passed + r.noteAfter()
		delete(choice, "logprobs") // they spell the original
	}
	switch allowed := r.allowed(); {
	case len(allowed) == 0 && len(r.calls) > 0:
		delete(said, "tool_calls")
		delete(said, "function_call")
		choice["finish_reason"] = "stop"
	case len(allowed) < len(r.calls):
		delete(said, "function_call")
		said["tool_calls"] = allowed
	}
}

func (chatAPI) blank(q *request) object {
	return object{
		"id": newID("chatcmpl-"), "object": "chat.completion", "created": time.Now().Unix(), "model": q.model,
		"choices": []any{object{"index": 0, "finish_reason": "stop", "message": object{"role": "assistant", "content": ""}}},
		"usage":   object{"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0},
	}
}

func (chatAPI) newStream(q *request) stream {
	return &chatStream{hideUsage: q.hideUsage, open: map[string]*call{}, arguments: map[*call]*strings.Builder{}}
}
