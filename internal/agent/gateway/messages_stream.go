package gateway

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/cepd/cepd/internal/author/transcript"
	"github.com/cepd/cepd/internal/text/eventjson"
)

// messagesStream holds a call's block from its start, and sends it whole once it is allowed.
type messagesStream struct {
	answer  reply
	blocks  map[string]*streamedBlock // by index
	usage   object
	numbers numbering
	whole   bool
}

type streamedBlock struct {
	value object
	call  *call
	input strings.Builder
}

func (s *messagesStream) read(f *frame) ([]*frame, error) {
	if f.done {
		return nil, nil // only message_stop ends the answer
	}
	index := fmt.Sprint(f.data["index"])
	block := s.blocks[index]
	switch f.kind() {
	case "error":
		f.failed = true
	case "message_start":
		return s.start(f)
	case "content_block_start":
		return s.startBlock(f, index), nil
	case "content_block_delta", "content_block_stop":
		if block == nil {
			return nil, errors.New("a block goes on that has not started")
		}
		delta := obj(f.data["delta"])
		block.input.WriteString(str(delta["partial_json"]))
		if block.call != nil {
			return nil, nil
		}
		if block.value["type"] == "text" {
			f.text, f.endsText = str(delta["text"]), delta == nil
		}
	case "message_delta":
		s.addUsage(f.data)
		f.hold = true
	case "message_stop":
		f.hold, f.last, s.whole = true, true, true
	}
	return []*frame{f}, nil
}

// start also reads the blocks that a message may have from the start, as if they had streamed.
func (s *messagesStream) start(f *frame) ([]*frame, error) {
	started := obj(f.data["message"])
	s.answer.ids = []string{str(started["id"])}
	s.addUsage(started)
	frames := []*frame{f}
	for i, block := range list(started["content"]) {
		f.hold, started["content"] = true, []any{}
		for _, part := range []*frame{
			event("content_block_start", object{"index": i, "content_block": block}),
			event("content_block_stop", object{"index": i}),
		} {
			more, err := s.read(part)
			if err != nil {
				return nil, err
			}
			frames = append(frames, more...)
		}
	}
	return frames, nil
}

func (s *messagesStream) startBlock(f *frame, index string) []*frame {
	started := obj(f.data["content_block"])
	block := &streamedBlock{value: maps.Clone(started)}
	block.call = s.answer.addBlock(block.value)
	s.blocks[index], f.call, f.hold = block, block.call, block.call != nil
	if text := str(started["text"]); started["type"] == "text" && text != "" {
		started["text"] = ""
		return []*frame{f, s.moreText(f, text)}
	}
	return []*frame{f}
}

func (s *messagesStream) addUsage(holder object) {
	for name, count := range obj(holder["usage"]) {
		if count != nil {
			s.usage[name] = count
		}
	}
}

func (s *messagesStream) reply() (*reply, bool) {
	for _, block := range s.blocks {
		if block.input.Len() == 0 || block.value == nil {
			continue
		}
		var input object
		if eventjson.Unmarshal([]byte(block.input.String()), &input) == nil && input != nil {
			block.value["input"] = input
		} else if block.call != nil {
			block.value["arguments"] = block.input.String() // which checkArguments refuses
		}
	}
	s.answer.tokens = transcript.Tokens(object{"usage": s.usage})
	return &s.answer, s.whole && s.answer.ids != nil
}

func (*messagesStream) setText(f *frame, text string) bool {
	obj(f.data["delta"])["text"] = text
	return true
}

func (*messagesStream) moreText(f *frame, text string) *frame {
	more := event("content_block_delta", object{"index": f.data["index"], "delta": object{"type": "text_delta", "text": text}})
	more.text = text
	return more
}

func (s *messagesStream) finish(held []*frame, r *reply, extra string) (frames []*frame) {
	for _, f := range held {
		if kind := f.kind(); extra != "" && (f.call != nil || kind == "message_delta" || kind == "message_stop") {
			start := event("content_block_start", object{"index": "note", "content_block": textBlock("")})
			frames = append(frames, start, s.moreText(start, extra), event("content_block_stop", object{"index": "note"}))
			extra = ""
		}
		endTurn(obj(f.data["message"]), r)
		endTurn(obj(f.data["delta"]), r)
		if f.call == nil {
			frames = append(frames, f)
		} else if f.call.refusal == nil {
			obj(f.data["content_block"])["name"], obj(f.data["content_block"])["input"] = f.call.node["name"], object{}
			input := object{"type": "input_json_delta", "partial_json": string(encode(f.call.node["input"]))}
			frames = append(frames, f,
				event("content_block_delta", object{"index": f.data["index"], "delta": input}),
				event("content_block_stop", object{"index": f.data["index"]}))
		}
	}
	return frames
}

func (s *messagesStream) sending(f *frame) {
	if index := f.data["index"]; index != nil {
		f.data["index"] = s.numbers.of(index)
	}
}

func (*messagesStream) blank(body object) []*frame {
	end := object{"delta": object{"stop_reason": body["stop_reason"], "stop_sequence": nil}, "usage": body["usage"]}
	body["stop_reason"] = nil
	return []*frame{event("message_start", object{"message": body}), event("message_delta", end), event("message_stop", object{})}
}

func (*messagesStream) failure(problem object) *frame { return event("error", problem) }
