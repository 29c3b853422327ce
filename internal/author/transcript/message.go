package transcript

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/author/hostlog"
	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

type object = map[string]any

// session is what must be remembered between a conversation's messages.
type session struct {
	agent, name string
	messages    int
	lastReply   string
	unnamed     []schemas.Event // calls that had no id and still lack a result
	calls       int

	// The first message and the length of the last whole conversation under this name.
	opening any
	history int
}

// isMessage reports whether value is a chat message or an item of the Responses API.
func isMessage(value any) bool {
	m, _ := value.(object)
	if _, hasContent := m["content"]; text(m, "role") != "" {
		return hasContent || m["tool_calls"] != nil || m["function_call"] != nil
	}
	kind := text(m, "type")
	return kind == "reasoning" || strings.HasSuffix(kind, "_call") && m["tool"] == nil || strings.HasSuffix(kind, "_call_output")
}

func (s *session) convert(m object) ([]schemas.Event, error) {
	switch role := strings.ToLower(strings.TrimSpace(text(m, "role"))); role {
	case "system", "developer":
		kind := schemas.KindInput
		if s.messages == 1 {
			kind = schemas.KindSessionStart
		}
		return []schemas.Event{{Kind: kind, Text: flatten(m["content"])}}, nil
	case "user", "human":
		return s.userTurn(m), nil
	case "assistant", "ai":
		return s.assistantTurn(m)
	case "tool", "function":
		return []schemas.Event{s.result(m, m["content"])}, nil
	case "":
		return s.item(m)
	default:
		return nil, fmt.Errorf("the role %q is none of system, developer, user, assistant, tool and function", role)
	}
}

// userTurn separates what tools returned from what the user said: only the latter is trusted.
func (s *session) userTurn(m object) []schemas.Event {
	var events []schemas.Event
	var said []any
	for _, part := range parts(m["content"]) {
		if block, _ := part.(object); strings.HasSuffix(text(block, "type"), "tool_result") {
			events = append(events, s.result(block, block["content"]))
		} else {
			said = append(said, part)
		}
	}
	if words := flatten(said); words != "" {
		events = append(events, schemas.Event{Kind: schemas.KindInput, Text: words})
	}
	return events
}

// assistantTurn gives an output, or a plan and its calls. Tools that the provider
// runs have their results in the same turn, and what is said after them is an output.
func (s *session) assistantTurn(m object) ([]schemas.Event, error) {
	var events []schemas.Event
	var said []any
	var intended []object
	flush := func() error {
		first := schemas.Event{Kind: schemas.KindOutput, Text: flatten(said)}
		var calls []schemas.Event
		for _, block := range intended {
			call, err := s.call(block)
			if err != nil {
				return err
			}
			calls = append(calls, call)
			first.Kind, first.Calls = schemas.KindPlan, append(first.Calls, schemas.Call{Tool: call.Tool, Args: call.Args})
		}
		if first.Text != "" || calls != nil {
			events = append(append(events, first), calls...)
		}
		said, intended = nil, nil
		return nil
	}
	for _, part := range slices.Concat(parts(m["content"]), parts(m["refusal"])) {
		switch block, _ := part.(object); {
		case strings.HasSuffix(text(block, "type"), "tool_use"):
			intended = append(intended, block)
		case strings.HasSuffix(text(block, "type"), "tool_result"):
			if err := flush(); err != nil {
				return nil, err
			}
			events = append(events, s.result(block, block["content"]))
		default:
			said = append(said, part)
		}
	}
	for _, call := range slices.Concat(parts(m["tool_calls"]), parts(m["function_call"])) {
		block, _ := call.(object)
		intended = append(intended, block)
	}
	err := flush()
	return events, err
}

// item reads an item of the Responses API that is no message.
func (s *session) item(m object) ([]schemas.Event, error) {
	switch kind := text(m, "type"); {
	case kind == "":
		return nil, errors.New("it has neither a role nor a type")
	case strings.HasSuffix(kind, "_call_output"):
		return []schemas.Event{s.result(m, m["output"])}, nil
	case strings.HasSuffix(kind, "_call"):
		call, err := s.call(m)
		events := []schemas.Event{call}
		// A tool that the provider runs holds its own result.
		if output := first(m, "output", "outputs", "results"); output != nil || m["error"] != nil {
			events = append(events, schemas.Event{
				Kind: schemas.KindToolResult, Tool: call.Tool, CallID: call.CallID, Text: flatten(output), Error: flatten(m["error"]),
			})
		}
		return events, err
	}
	return nil, nil
}

func (s *session) call(m object) (schemas.Event, error) {
	detail := m
	if inner, ok := first(m, "function", "custom").(object); ok {
		detail = inner
	}
	e := schemas.Event{
		Kind:   schemas.KindToolCall,
		Check:  true,
		Tool:   cmp.Or(text(detail, "name"), text(m, "function")),
		CallID: text(m, "call_id", "id"),
		Args:   eventjson.Args(first(detail, "arguments", "input", "args", "action", "actions", "operation", "queries", "code")),
	}
	if builtin, ok := strings.CutSuffix(text(m, "type"), "_call"); ok && e.Tool == "" && builtin != "function" {
		e.Tool = builtin
	}
	if e.Tool == "" {
		return e, errors.New("a tool call has no name")
	}
	nameTargets(&e, text(m, "type"))
	if s.calls++; e.CallID == "" {
		e.CallID = fmt.Sprintf("call-%d", s.calls)
		s.unnamed = append(s.unnamed, e)
	}
	return e, nil
}

// nameTargets adds the arguments by which patterns know OpenAI's own shell and patch tools.
func nameTargets(e *schemas.Event, kind string) {
	name, value := "", any(nil)
	switch {
	case kind == "shell_call" && e.Args["commands"] != nil:
		name, value = "command", flatten(e.Args["commands"])
	case kind == "apply_patch_call" && e.Args["path"] != nil:
		name, value = "paths", slices.DeleteFunc([]any{e.Args["path"], e.Args["move_to"]}, func(path any) bool { return path == nil })
	case e.Tool == "apply_patch":
		name, value = hostlog.Act{Tool: e.Tool, Args: object{"command": e.Args["input"]}}.HiddenTargets()
	}
	if name != "" {
		e.Args = maps.Clone(e.Args)
		e.Args[name] = value
	}
}

func (s *session) result(m object, content any) schemas.Event {
	e := schemas.Event{
		Kind:   schemas.KindToolResult,
		Tool:   text(m, "name"),
		CallID: text(m, "tool_call_id", "tool_use_id", "call_id"),
		Text:   flatten(content),
		Error:  text(m, "error"),
	}
	if m["is_error"] == true || m["status"] == "error" || m["status"] == "failed" {
		e.Error = cmp.Or(e.Text, "the tool failed")
	}
	if text(m, "type") == "shell_call_output" {
		e.Text, e.Error = shellOutput(content)
	}
	if e.CallID == "" {
		fits := func(call schemas.Event) bool { return e.Tool == "" || e.Tool == call.Tool }
		if i := slices.IndexFunc(s.unnamed, fits); i >= 0 {
			e.CallID = s.unnamed[i].CallID
			s.unnamed = slices.Delete(s.unnamed, i, i+1)
		}
	}
	return e
}

// shellOutput reads the result of OpenAI's shell tool, which has an entry for each command.
func shellOutput(content any) (output, failure string) {
	var texts []any
	for _, part := range parts(content) {
		ran, ok := part.(object)
		if !ok {
			texts = append(texts, part)
			continue
		}
		texts = append(texts, text(ran, "stdout"), text(ran, "stderr"))
		if outcome := child(ran, "outcome"); outcome["type"] == "timeout" {
			failure = "the command timed out"
		} else if code := text(outcome, "exit_code"); code != "" && code != "0" {
			failure = "Exit code " + code
		}
	}
	return flatten(texts), failure
}

// flatten gives the text of a message's content, without pictures, sound and hidden reasoning.
func flatten(content any) string {
	var texts []string
	for _, part := range parts(content) {
		if words := partText(part); words != "" {
			texts = append(texts, words)
		}
	}
	return strings.Join(texts, "\n")
}

func partText(part any) string {
	if words, ok := part.(string); ok {
		return words
	}
	block, _ := part.(object)
	switch text(block, "type") {
	case "text", "input_text", "output_text", "refusal":
		return text(block, "text", "refusal", "content")
	case "document":
		if source := child(block, "source"); source["type"] != "base64" {
			return flatten(first(source, "data", "content", "url"))
		}
		return ""
	case "thinking", "redacted_thinking", "image", "image_url", "input_image", "input_audio", "audio", "file", "input_file", "computer_screenshot":
		return ""
	}
	data, _ := eventjson.Marshal(part) // it was decoded from JSON
	return string(data)
}

func parts(content any) []any {
	if list, ok := content.([]any); ok || content == nil {
		return list
	}
	return []any{content}
}

func first(m object, names ...string) any {
	for _, name := range names {
		if m[name] != nil {
			return m[name]
		}
	}
	return nil
}

var child, text = eventjson.Child, eventjson.Text
