package gateway

import (
	"fmt"
	"maps"
	"strings"

	"github.com/cepd/cepd/internal/author/transcript"
)

// chatStream takes each call out of the chunks that carry it, and sends it whole once it is allowed.
type chatStream struct {
	hideUsage bool
	envelope  object // what every chunk repeats
	answer    reply
	open      map[string]*call // by index
	arguments map[*call]*strings.Builder
	legacy    bool // the call came as function_call
	whole     bool
}

func choiceOf(f *frame) object {
	if choices := list(f.data["choices"]); len(choices) > 0 {
		return obj(choices[0])
	}
	return nil
}

func (s *chatStream) read(f *frame) ([]*frame, error) {
	if f.done {
		f.hold, f.last, s.whole = true, true, true
		return []*frame{f}, nil
	}
	choice := choiceOf(f)
	if len(list(f.data["choices"])) > 1 || choice["index"] != nil && fmt.Sprint(choice["index"]) != "0" {
		return nil, errChoices
	}
	if s.envelope == nil || choice != nil && str(s.envelope["id"]) == "" {
		s.envelope = object{"id": f.data["id"], "object": "chat.completion.chunk", "created": f.data["created"], "model": f.data["model"]}
	}
	s.answer.tokens = max(s.answer.tokens, transcript.Tokens(f.data))
	delete(choice, "message") // some servers repeat the answer so far, calls and all

	delta := obj(choice["delta"])
	for _, piece := range list(delta["tool_calls"]) {
		s.addPiece(obj(piece))
	}
	if piece := obj(delta["function_call"]); piece != nil {
		s.legacy = true
		s.addPiece(object{"function": piece})
	}
	carriedCall := len(list(delta["tool_calls"])) > 0 || delta["function_call"] != nil
	delete(delta, "tool_calls")
	delete(delta, "function_call")

	f.text, f.failed = str(delta["content"]), f.data["error"] != nil
	if str(choice["finish_reason"]) != "" {
		f.hold, s.whole = true, true
	}
	emptied := carriedCall && len(delta) == 0 && !f.hold && f.data["usage"] == nil
	if emptied || choice == nil && f.data["usage"] != nil && s.hideUsage {
		return nil, nil
	}
	return []*frame{f}, nil
}

// addPiece adds to a call. Some servers give every call the same index, or none, so a new id starts a new call.
func (s *chatStream) addPiece(piece object) {
	index := fmt.Sprint(piece["index"])
	c := s.open[index]
	if id := str(piece["id"]); c == nil || id != "" && c.node["id"] != nil && id != c.node["id"] {
		c = chatCall(object{})
		s.open[index], s.answer.calls = c, append(s.answer.calls, c)
		s.arguments[c] = &strings.Builder{}
	}
	for name, value := range piece {
		if name != "function" && name != "custom" {
			if value != nil && value != "" {
				c.node[name] = value
			}
			continue
		}
		if obj(value) == nil {
			continue
		}
		if c.node[name] == nil {
			c.node[name] = object{}
		}
		s.addDetail(c, obj(c.node[name]), obj(value))
	}
}

func (s *chatStream) addDetail(c *call, detail, piece object) {
	for name, value := range piece {
		text, isText := value.(string)
		switch {
		case value == nil:
		case isText && (name == "arguments" || name == "input"):
			s.arguments[c].WriteString(text)
			detail[name] = s.arguments[c].String()
		case isText && name == "name" && text != detail[name]:
			detail[name] = str(detail[name]) + text
		default:
			detail[name] = value
		}
	}
}

func (s *chatStream) reply() (*reply, bool) {
	s.answer.ids = []string{str(s.envelope["id"])}
	if s.legacy {
		for i, c := range s.answer.calls {
			s.answer.calls[i] = chatCall(c.detail())
		}
	}
	return &s.answer, s.whole
}

func (*chatStream) setText(f *frame, text string) bool {
	obj(choiceOf(f)["delta"])["content"] = text
	return true
}

func (s *chatStream) moreText(_ *frame, text string) *frame {
	f := s.chunk(object{"content": text}, nil)
	f.text = text
	return f
}

func (s *chatStream) chunk(delta object, finishReason any) *frame {
	data := object{"choices": []any{object{"index": 0, "delta": delta, "finish_reason": finishReason}}}
	maps.Copy(data, s.envelope)
	return &frame{data: data}
}

func (s *chatStream) finish(held []*frame, r *reply, extra string) (frames []*frame) {
	var ending []*frame
	for _, f := range held {
		if r.passed != r.text {
			delete(choiceOf(f), "logprobs") // they spell the original
		}
		if delta := obj(choiceOf(f)["delta"]); f.hold && len(delta) > 0 {
			frames, choiceOf(f)["delta"] = append(frames, s.chunk(delta, nil)), object{}
		}
		if f.hold || ending != nil {
			ending = append(ending, f)
		} else {
			frames = append(frames, f)
		}
	}
	if extra != "" {
		frames = append(frames, s.moreText(nil, extra))
	}
	allowed := r.allowed()
	for i, node := range allowed {
		if s.legacy {
			frames = append(frames, s.chunk(object{"function_call": node}, nil))
		} else {
			obj(node)["index"] = i
			frames = append(frames, s.chunk(object{"tool_calls": []any{node}}, nil))
		}
	}
	for _, f := range ending {
		if choice := choiceOf(f); str(choice["finish_reason"]) != "" && len(allowed) == 0 && len(r.calls) > 0 {
			choice["finish_reason"] = "stop"
		}
	}
	return append(frames, ending...)
}

func (*chatStream) sending(*frame) {}

func (s *chatStream) blank(body object) []*frame {
	s.envelope = object{"id": body["id"], "object": "chat.completion.chunk", "created": body["created"], "model": body["model"]}
	return []*frame{s.chunk(object{"role": "assistant"}, nil), s.chunk(object{}, "stop"), {done: true}}
}

func (*chatStream) failure(problem object) *frame {
	return &frame{data: object{"error": problem["error"]}}
}
