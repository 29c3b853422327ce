package otlp

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

// conversion gathers a signal's events. Every request to a model repeats the conversation,
// so an event's id depends only on what it is, and not on the signal that told of it.
type conversion struct {
	signal
	events []schemas.Event
	said   map[string]int // how often the conversation has held each text
}

// eventsOf returns a signal's events in order, without agent or session.
func eventsOf(s signal) []schemas.Event {
	c := &conversion{signal: s, said: map[string]int{}}
	switch role, isMessage := strings.CutSuffix(strings.TrimPrefix(s.name, "gen_ai."), ".message"); {
	case text(s.attributes, "gen_ai.operation.name") == "execute_tool":
		c.toolSpan()
	case s.name == "gen_ai.choice":
		message, _ := s.body["message"].(object)
		c.flatMessage("assistant", message)
	case isMessage && strings.HasPrefix(s.name, "gen_ai."):
		c.flatMessage(role, s.body)
	default:
		c.inference()
	}
	return c.events
}

func (c *conversion) add(at time.Time, e schemas.Event, identity ...string) {
	e.ID, e.Time = fmt.Sprintf("otlp-%x", xxh3.HashString128(fmt.Sprintf("%s%q", e.Kind, identity)).Bytes()), at
	e.Env, e.Attrs = text(c.attributes, "deployment.environment.name"), object{"otlp": true}
	if user := text(c.attributes, "user.id", "enduser.id"); user != "" {
		e.User = object{"id": user}
	}
	c.events = append(c.events, e)
}

func (c *conversion) say(at time.Time, role, words string) {
	kind, known := map[string]schemas.Kind{
		"system": schemas.KindSessionStart, "developer": schemas.KindSessionStart, "user": schemas.KindInput, "assistant": schemas.KindOutput,
	}[role]
	if known && words != "" {
		c.said[role+words]++
		c.add(at, schemas.Event{Kind: kind, Text: words}, words, fmt.Sprint(c.said[role+words]))
	}
}

func (c *conversion) call(at time.Time, id, tool string, args any) {
	e := schemas.Event{Kind: schemas.KindToolCall, CallID: id, Tool: cmp.Or(tool, "unknown"), Args: eventjson.Args(args)}
	// Some models number their calls afresh in each turn.
	identity := text(object{"": e.Args}, "")
	c.add(at, e, id, tool, identity)
}

func (c *conversion) result(at time.Time, id, tool, output, failure string) {
	c.add(at, schemas.Event{Kind: schemas.KindToolResult, CallID: id, Tool: tool, Text: output, Error: failure}, id, output, failure)
}

func (c *conversion) toolSpan() {
	id, tool := cmp.Or(text(c.attributes, "gen_ai.tool.call.id"), c.span), text(c.attributes, "gen_ai.tool.name")
	c.call(c.start, id, tool, c.attributes["gen_ai.tool.call.arguments"])
	c.result(c.end, id, tool, text(c.attributes, "gen_ai.tool.call.result"), c.failure)
}

// inference reads a model's span, or the log record with its details.
func (c *conversion) inference() {
	c.message(c.start, object{"role": "system", "parts": c.attributes["gen_ai.system_instructions"]})
	var tools []schemas.ToolDefinition
	for _, tool := range objects(c.attributes["gen_ai.tool.definitions"]) {
		if function, isWrapped := tool["function"].(object); isWrapped {
			tool = function
		}
		if schema, _ := structured(tool["parameters"]).(object); text(tool, "name") != "" {
			tools = append(tools, schemas.ToolDefinition{Name: text(tool, "name"), Description: text(tool, "description"), InputSchema: schema})
		}
	}
	if len(tools) > 0 {
		c.add(c.start, schemas.Event{Kind: schemas.KindState, Tools: tools}, text(c.attributes, "gen_ai.tool.definitions"))
	}
	for _, message := range objects(c.attributes["gen_ai.input.messages"]) {
		c.message(c.start, message)
	}
	input, _ := c.attributes["gen_ai.usage.input_tokens"].(int64)
	output, _ := c.attributes["gen_ai.usage.output_tokens"].(int64)
	// An agent's span sums those of its requests.
	if input+output > 0 && !strings.HasPrefix(text(c.attributes, "gen_ai.operation.name"), "invoke_") {
		c.add(c.end, schemas.Event{Kind: schemas.KindState, Usage: schemas.Usage{Tokens: input + output}}, c.trace, c.span)
	}
	for _, message := range objects(c.attributes["gen_ai.output.messages"]) {
		c.message(c.end, message)
	}
}

func (c *conversion) message(at time.Time, message object) {
	for _, part := range objects(message["parts"]) {
		switch text(part, "type") {
		case "text":
			c.say(at, text(message, "role"), text(part, "content"))
		case "tool_call":
			c.call(at, text(part, "id"), text(part, "name"), part["arguments"])
		case "tool_call_response":
			c.result(at, text(part, "id"), "", text(part, "response", "result"), "")
		}
	}
}

// flatMessage reads the log records of the conventions before version 1.37, which hold one message each.
func (c *conversion) flatMessage(role string, body object) {
	if role == "tool" {
		c.result(c.end, text(body, "id"), "", text(body, "content"), "")
		return
	}
	c.say(c.end, role, text(body, "content"))
	for _, call := range objects(body["tool_calls"]) {
		function, _ := call["function"].(object)
		c.call(c.end, text(call, "id"), text(function, "name"), function["arguments"])
	}
}
