package patterns

import (
	"strings"
	"unicode/utf8"

	"github.com/google/cel-go/common/types"

	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/inspect"
	"github.com/cepd/cepd/schemas"
)

var thenKeys = []string{"action", "reason", "cites", "to", "tool", "args", "text"}

// defaultFlow is where a redirect leads that only the actions definition asked for.
const defaultFlow = "human"

func (b *builder) readThen(n node, bySeverity schemas.Action) {
	f := b.fields(n, `"then"`, thenKeys)
	before := len(b.errors)
	then := &b.Then
	then.Action = choice(b.report, f.get("action"), "action", bySeverity, actions...)
	actionIsKnown := len(b.errors) == before && !f.unknown
	then.To, then.Tool = b.text(f.get("to")), b.text(f.get("tool"))
	then.Text = b.value(f.get("text"), b.outcomeScope, types.StringType)
	note(&b.decided, then.Action, then.To, then.Tool, then.Text)
	for _, e := range b.entries(f.get("args"), `"args"`) {
		argument := rule.Argument{Name: e.key.Value}
		if e.value.absent() {
			argument.Value = b.valueOf("null", written{at: e.value}, nil)
		} else {
			argument.Value = b.value(e.value, b.outcomeScope)
		}
		then.Args = append(then.Args, argument)
		note(&b.decided, argument.Name, argument.Value)
	}
	if b.scalar(f.get("reason"), "text") {
		b.readReason(f.get("reason"))
	}
	if then.Cites = b.value(f.get("cites"), b.outcomeScope, types.NewObjectType(inspect.PlantType)); then.Cites != nil {
		note(&b.decided, then.Cites)
	}
	if actionIsKnown {
		b.checkThen(f)
	}
}

func (b *builder) checkThen(f fields) {
	then, at := &b.Then, f.node
	if at.Node == nil {
		at = b.draft.node
	}
	modifies := then.Tool != "" || len(then.Args) > 0 || !f.get("text").absent()
	switch {
	case then.Action == schemas.Modify && !modifies:
		b.fail(at, `the action modify needs "tool", "args" or "text"`)
	case then.Action != schemas.Modify && modifies:
		b.fail(at, `"tool", "args" and "text" need the action modify, but the action is %s`, then.Action)
	case strings.Contains(then.Tool, "${"):
		b.fail(f.get("tool"), `"tool" is a plain name, and takes no ${...}`)
	case len(then.Tool) > schemas.MaxNameBytes:
		b.fail(f.get("tool"), "a tool's name has at most %d bytes", schemas.MaxNameBytes)
	case then.Action == schemas.Redirect && then.To == "" && f.get("action").absent():
		then.To = defaultFlow
	case then.Action == schemas.Redirect && then.To == "":
		b.fail(f.get("action"), `a redirect needs "to", the flow that the agent should enter`)
	case then.Action != schemas.Redirect && then.To != "" && !f.get("action").absent():
		b.fail(f.get("to"), `"to" needs the action redirect, but the action is %s`, then.Action)
	}
}

// readReason splits text with ${CEL} in it.
func (b *builder) readReason(n node) {
	text := strings.TrimRight(n.Value, " \n")
	for at := 0; at < len(text); {
		fixed, rest, found := strings.Cut(text[at:], "${")
		part := rule.ReasonPart{Text: fixed}
		at = len(text) - len(rest)
		switch offset, end := utf8.RuneCountInString(text[:at]), closingBrace(rest); {
		case !found:
		case end < 0:
			b.fail(n.inside(offset-2), `this "${" is never closed`)
			return
		default:
			part.Value = b.valueOf(rest[:end], written{at: n, offset: offset, harmless: true}, b.outcomeScope)
			at += end + 1
		}
		b.Then.Reason = append(b.Then.Reason, part)
		note(&b.decided, part.Text, part.Value)
	}
}

// closingBrace finds the end of an expression, passing over its own braces and strings.
func closingBrace(text string) int {
	depth, quote := 0, byte(0)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == '{':
			depth++
		case c == '}' && depth == 0:
			return i
		case c == '}':
			depth--
		}
	}
	return -1
}
