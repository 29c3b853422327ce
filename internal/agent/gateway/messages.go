package gateway

import (
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/author/transcript"
)

// messagesAPI is Anthropic's Messages.
type messagesAPI struct{}

func (messagesAPI) fields() (system, history string) { return "system", "messages" }

func (messagesAPI) prepare(*turn) {}

func (messagesAPI) read(body object) (*reply, error) {
	r := &reply{ids: []string{str(body["id"])}, tokens: transcript.Tokens(body)}
	for _, part := range list(body["content"]) {
		if block := obj(part); block["type"] == "text" {
			r.addText(str(block["text"]))
		} else {
			r.addBlock(block)
		}
	}
	return r, nil
}

// addBlock notes a block that is a call or a result. It returns the call, if the agent is to run it.
func (r *reply) addBlock(block object) *call {
	said := object{"role": "assistant", "content": []any{block}}
	switch kind := str(block["type"]); {
	case kind == "tool_use":
		r.calls = append(r.calls, &call{node: block, message: said})
		return r.calls[len(r.calls)-1]
	case strings.HasSuffix(kind, "_tool_use"), strings.HasSuffix(kind, "_tool_result"):
		r.hosted = append(r.hosted, said)
	}
	return nil
}

func (messagesAPI) amend(body object, r *reply) {
	content, calls, rest := []any{}, r.calls, r.passed
	for _, part := range list(body["content"]) {
		switch block := obj(part); {
		case block["type"] == "tool_use":
			if calls[0].refusal == nil {
				content = append(content, block)
			}
			calls = calls[1:]
		case block["type"] != "text" || r.passed == r.text:
			content = append(content, part)
		case rest != "":
			content, rest = append(content, textBlock(rest)), ""
		}
	}
	if r.passed == r.text {
		rest = ""
	}
	if extra := rest + r.noteAfter(); extra != "" {
		// Text after a call would part it from its result, so the note goes before the calls.
		first := slices.IndexFunc(content, func(part any) bool { return obj(part)["type"] == "tool_use" })
		if first < 0 {
			first = len(content)
		}
		content = slices.Insert(content, first, any(textBlock(extra)))
	}
	body["content"] = content
	endTurn(body, r)
}

// endTurn corrects the stop reason of an answer that has lost its calls.
func endTurn(holder object, r *reply) {
	if holder["stop_reason"] == "tool_use" && len(r.allowed()) == 0 {
		holder["stop_reason"] = "end_turn"
	}
}

func textBlock(text string) object { return object{"type": "text", "text": text} }

func (messagesAPI) blank(q *request) object {
	return object{
		"id": newID("msg_"), "type": "message", "role": "assistant", "model": q.model, "content": []any{},
		"stop_reason": "end_turn", "stop_sequence": nil, "usage": object{"input_tokens": 0, "output_tokens": 0},
	}
}

func (messagesAPI) newStream(*request) stream {
	return &messagesStream{blocks: map[string]*streamedBlock{}, usage: object{}, numbers: numbering{}}
}
