package gateway

import (
	"crypto/rand"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cepd/cepd/schemas"
)

type object = map[string]any

// ownID marks the ids of the answers and messages that the gateway makes up.
const ownID = "cepd_"

// api is one of the three dialects.
type api interface {
	// fields names where a request holds its system prompt and its history.
	fields() (system, history string)
	// prepare makes the changes to a request that the dialect needs.
	prepare(t *turn)
	// read finds the text and the calls in a whole answer.
	read(body object) (*reply, error)
	// amend applies the verdicts to the answer that read was given.
	amend(body object, r *reply)
	// blank is an answer that says nothing.
	blank(r *request) object
	newStream(r *request) stream
}

// reply is what the model answered, and what is to become of it.
type reply struct {
	ids    []string // by which a later request may refer to it; the first is its own
	text   string   // its blocks, on lines of their own
	calls  []*call
	hosted []object // messages with the calls that the provider ran, and their results
	tokens int64

	passed string // the text that the agent may have
	note   string // why something was refused
}

// call is a tool call that the agent is to run.
type call struct {
	node    object // in the answer; a modification changes it in place
	message object // the same, as the transcript reader takes it
	event   schemas.Event
	refusal error
}

func (r *reply) addText(text string) {
	if r.text != "" && text != "" {
		r.text += "\n"
	}
	r.text += text
}

// allowed returns the nodes of the calls that the agent gets.
func (r *reply) allowed() (nodes []any) {
	for _, c := range r.calls {
		if c.refusal == nil {
			nodes = append(nodes, c.node)
		}
	}
	return nodes
}

// noteAfter returns the note, set off from any text before it.
func (r *reply) noteAfter() string {
	if r.passed != "" && r.note != "" {
		return "\n\n" + r.note
	}
	return r.note
}

// detail is the part of the call that holds its name and arguments.
func (c *call) detail() object {
	for _, name := range []string{"function", "custom"} {
		if inner, ok := c.node[name].(object); ok {
			return inner
		}
	}
	return c.node
}

// checkArguments refuses arguments that the agent might read in another way than the patterns.
func (c *call) checkArguments() error {
	arguments, _ := c.detail()["arguments"].(string)
	if value := jsontext.Value(arguments); arguments == "" || value.IsValid() && value.Kind() == '{' {
		return nil
	}
	return errors.New("its arguments are not a JSON object without repeated names")
}

// rewrite puts a verdict's tool and arguments in the call.
func (c *call) rewrite(e schemas.Event) error {
	detail := c.detail()
	if e.Tool != c.event.Tool {
		if detail["name"] == nil {
			return errors.New("a built-in tool cannot be swapped")
		}
		detail["name"] = e.Tool
	}
	args := e.Args
	if args == nil {
		args = object{}
	}
	c.event = e
	for _, field := range []string{"arguments", "input", "action", "operation"} {
		switch detail[field].(type) {
		case object:
			detail[field] = args
			return nil
		case string:
			detail[field] = string(encode(args))
			if text, ok := args["input"].(string); ok && field == "input" && len(args) == 1 {
				detail[field] = text // a custom tool takes plain text
			}
			return nil
		}
	}
	return errors.New("its arguments cannot be rewritten")
}

func newID(prefix string) string { return prefix + ownID + rand.Text() }

func isOwn(id, prefix string) bool { return strings.HasPrefix(id, prefix+ownID) }

func str(value any) string {
	text, _ := value.(string)
	return text
}

func obj(value any) object {
	fields, _ := value.(object)
	return fields
}

func list(value any) []any {
	items, _ := value.([]any)
	return items
}
