package gateway

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/author/transcript"
)

const textDelta = "response.output_text.delta"

// responsesStream holds a call's item from its start, and sends it whole once it is allowed.
// The API repeats each text when its part, its item and the response are done, so those
// frames are made to agree with what was sent.
type responsesStream struct {
	answer   reply
	items    map[string]*streamedItem // by output_index
	order    []*streamedItem
	numbers  numbering
	sequence int
	output   []any // the items that were sent
	changed  bool  // a verdict has changed the text
	whole    bool
}

type streamedItem struct {
	index    any
	id       string
	isCall   bool
	call     *call // once it is done
	done     bool
	streamed map[string]bool             // by content_index: its text has been read
	sent     map[string]*strings.Builder // and what the agent has of it
}

func (s *responsesStream) read(f *frame) ([]*frame, error) {
	if f.done {
		return nil, nil // only the whole response ends the answer
	}
	kind := f.kind()
	if response := obj(f.data["response"]); response != nil {
		return s.readResponse(f, response), nil
	}
	if f.failed = kind == "error"; f.data["output_index"] == nil && f.data["item"] == nil {
		if kind == textDelta || strings.Contains(kind, "function_call") || strings.Contains(kind, "custom_tool_call") {
			return nil, errors.New("an event names no item")
		}
		return []*frame{f}, nil
	}
	index, value := fmt.Sprint(f.data["output_index"]), obj(f.data["item"])
	item, known := s.items[index]
	if !known && value == nil && kind != textDelta {
		return nil, nil // clients can do nothing with it either
	}
	if !known {
		item = &streamedItem{index: f.data["output_index"], streamed: map[string]bool{}, sent: map[string]*strings.Builder{}}
		s.items[index], s.order = item, append(s.order, item)
	}
	if value != nil {
		item.id = str(value["id"])
	}
	starts := isAgentsCall(value) && !item.isCall
	item.isCall = item.isCall || starts
	if kind == "response.output_item.done" && !item.done {
		item.done, item.call = true, s.answer.addItem(value)
	}
	if item.isCall {
		if f.hold = true; starts {
			return []*frame{f}, nil // it keeps the call's place
		}
		return nil, nil
	}
	return append(s.readText(f, item), f), nil
}

// readText notes a delta. For a text that a frame has whole, and that never streamed, it returns one.
func (s *responsesStream) readText(f *frame, item *streamedItem) (deltas []*frame) {
	if f.kind() == textDelta {
		f.text, item.streamed[fmt.Sprint(f.data["content_index"])] = str(f.data["delta"]), true
		return nil
	}
	for index, holder := range textHolders(f) {
		if f.endsText = strings.HasSuffix(f.kind(), ".done"); !f.endsText || item.streamed[index] || holder["text"] == "" {
			continue
		}
		item.streamed[index] = true
		deltas = append(deltas, &frame{text: str(holder["text"]), hold: true, endsText: true})
	}
	return deltas
}

// textHolders yields the objects of a frame that hold a whole text, by content_index.
func textHolders(f *frame) iter.Seq2[string, object] {
	return func(yield func(string, object) bool) {
		index := fmt.Sprint(f.data["content_index"])
		switch part := obj(f.data["part"]); {
		case f.kind() == "response.output_text.done":
			yield(index, f.data)
		case part["type"] == "output_text":
			yield(index, part)
		case obj(f.data["item"])["type"] == "message":
			for i, part := range list(obj(f.data["item"])["content"]) {
				if obj(part)["type"] == "output_text" && !yield(fmt.Sprint(i), obj(part)) {
					return
				}
			}
		}
	}
}

// readResponse reads a frame that holds the whole response. Items that only the last one has are streamed first.
func (s *responsesStream) readResponse(f *frame, response object) (frames []*frame) {
	kind, output := f.kind(), list(response["output"])
	if len(output) > 0 {
		response["output"] = []any{}
	}
	f.failed = kind == "response.failed"
	if kind != "response.completed" && kind != "response.incomplete" {
		return []*frame{f}
	}
	for i, value := range output {
		index := any(i)
		sameID := func(item *streamedItem) bool { return item.id != "" && item.id == obj(value)["id"] }
		if at := slices.IndexFunc(s.order, sameID); at >= 0 {
			index = s.order[at].index
		}
		item := s.items[fmt.Sprint(index)]
		if obj(value) == nil || item != nil && item.done {
			continue
		}
		missed := []*frame{event("response.output_item.done", object{"output_index": index, "item": value})}
		if item == nil {
			missed = slices.Insert(missed, 0, added(index, obj(value)))
		}
		for _, part := range missed {
			more, _ := s.read(part) // it names its item
			frames = append(frames, more...)
		}
	}
	s.answer.ids = slices.Insert(s.answer.ids, 0, str(response["id"]))
	s.answer.tokens = transcript.Tokens(response)
	f.hold, f.last, s.whole = true, true, true
	return append(frames, f)
}

func (s *responsesStream) reply() (*reply, bool) { return &s.answer, s.whole }

func (*responsesStream) setText(f *frame, text string) bool {
	if f.data == nil {
		return false
	}
	f.data["delta"], f.data["logprobs"] = text, []any{}
	return true
}

func (*responsesStream) moreText(f *frame, text string) *frame {
	more := event(textDelta, object{
		"item_id": f.data["item_id"], "output_index": f.data["output_index"], "content_index": f.data["content_index"],
		"delta": text, "logprobs": []any{},
	})
	more.text = text
	return more
}

func (s *responsesStream) finish(held []*frame, r *reply, extra string) (frames []*frame) {
	s.changed = r.passed != r.text
	for _, f := range held {
		item := s.items[fmt.Sprint(f.data["output_index"])]
		switch {
		case f.data == nil: // it stood for a text that never streamed
		case f.last && extra != "":
			frames = append(append(frames, s.noteFrames(noteItem(extra))...), f)
		case f.last || item == nil || !item.isCall:
			frames = append(frames, f)
		case item.call != nil && item.call.refusal == nil:
			frames = append(frames, callFrames(item.index, item.call.node)...)
		}
	}
	return frames
}

// added announces an item, without what its deltas bring.
func added(index any, item object) *frame {
	empty := maps.Clone(item)
	for field, nothing := range map[string]any{"arguments": "", "input": "", "content": []any{}, "status": "in_progress"} {
		if _, isObject := empty[field].(object); empty[field] != nil && !isObject {
			empty[field] = nothing
		}
	}
	return event("response.output_item.added", object{"output_index": index, "item": empty})
}

func callFrames(index any, item object) []*frame {
	frames := []*frame{added(index, item)}
	for kind, field := range map[string]string{"function_call": "arguments", "custom_tool_call": "input"} {
		if item["type"] == kind {
			name := "response." + kind + "_" + field
			frames = append(frames,
				event(name+".delta", object{"item_id": item["id"], "output_index": index, "delta": item[field]}),
				event(name+".done", object{"item_id": item["id"], "output_index": index, "name": item["name"], field: item[field]}))
		}
	}
	return append(frames, event("response.output_item.done", object{"output_index": index, "item": item}))
}

func (s *responsesStream) noteFrames(item object) []*frame {
	const index = "note"
	part := obj(list(item["content"])[0])
	inPart := func(kind string, data object) *frame {
		maps.Copy(data, object{"item_id": item["id"], "output_index": index, "content_index": 0})
		return event(kind, data)
	}
	return []*frame{
		added(index, item),
		inPart("response.content_part.added", object{"part": object{"type": "output_text", "text": "", "annotations": []any{}}}),
		inPart(textDelta, object{"delta": part["text"], "logprobs": []any{}}),
		inPart("response.output_text.done", object{"text": part["text"], "logprobs": []any{}}),
		inPart("response.content_part.done", object{"part": part}),
		event("response.output_item.done", object{"output_index": index, "item": item}),
	}
}

func (s *responsesStream) sending(f *frame) {
	if item := s.items[fmt.Sprint(f.data["output_index"])]; item != nil {
		s.agree(f, item)
	}
	if f.kind() == "response.output_item.done" {
		s.output = append(s.output, f.data["item"])
	}
	if f.last {
		response := obj(f.data["response"])
		response["output"] = append([]any{}, s.output...)
		delete(response, "output_text") // some servers repeat the text here
	}
	if index := f.data["output_index"]; index != nil {
		f.data["output_index"] = s.numbers.of(index)
	}
	f.data["sequence_number"] = s.sequence
	s.sequence++
}

// agree makes a frame that repeats a text say what the agent was sent.
func (s *responsesStream) agree(f *frame, item *streamedItem) {
	sent := func(index string) *strings.Builder {
		if item.sent[index] == nil {
			item.sent[index] = &strings.Builder{}
		}
		return item.sent[index]
	}
	if f.kind() == textDelta {
		sent(fmt.Sprint(f.data["content_index"])).WriteString(str(f.data["delta"]))
	}
	for index, holder := range textHolders(f) {
		if s.changed || !strings.HasSuffix(f.kind(), ".done") {
			replacePart(holder, sent(index).String())
		}
	}
}

func (*responsesStream) blank(body object) []*frame {
	begun := maps.Clone(body)
	begun["status"] = "in_progress"
	return []*frame{event("response.created", object{"response": begun}), event("response.completed", object{"response": body})}
}

// failure has the error twice: where the API puts it, and where OpenAI's clients look for one to raise.
func (*responsesStream) failure(problem object) *frame {
	inner := obj(problem["error"])
	return event("error", object{"code": inner["code"], "message": inner["message"], "param": nil, "error": inner})
}
