package inspect

import (
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/inspect/flow"
	"github.com/cepd/cepd/internal/inspect/infer"
)

// Past is what an engine puts in View.Flow. Either memory may be nil.
type Past interface {
	Own() *flow.Memory // of the event's session
	Job() *flow.Memory // of all the sessions that share its root
}

// memoryOf is what the event's job saw before the event; nil if nothing.
func memoryOf(v *expr.View) *flow.Memory {
	return expr.Derive(v, func(v *expr.View) *flow.Memory {
		if past, ok := v.Flow.(Past); ok {
			return past.Job()
		}
		return nil
	})
}

func ownMemoryOf(v *expr.View) *flow.Memory {
	if past, ok := v.Flow.(Past); ok {
		return past.Own()
	}
	return nil
}

// Sources appends what an event tells its session. Tools' definitions count only where labels are inferred.
func Sources(sources []flow.Source, v *expr.View, infers bool) []flow.Source {
	e := v.Event
	if infers && e.Tools != "" && e.Kind&(event.SessionStart|event.State) != 0 {
		sources = appendDefinitions(sources, e, ownMemoryOf(v))
	}
	if e.Kind&(event.SessionStart|event.Input|event.ToolResult) == 0 || e.Text == "" && e.Error == "" {
		return sources
	}
	source := flow.Source{
		User: e.Kind != event.ToolResult, Tool: e.Tool, Labels: e.Labels, Inferred: e.Inferred, Text: e.Text, Args: string(e.Args),
		EventID: e.ID, Position: e.Position,
	}
	if e.Kind == event.SessionStart {
		source.Form = flow.Setup
	}
	if e.Error != "" && !source.User {
		source.Text = strings.TrimPrefix(e.Text+"\n"+e.Error, "\n")
	}
	return append(sources, source)
}

// A description is kept up to this length, which few pass, so that one cannot push out the rest.
const maxDescriptionBytes = 16 << 10

// appendDefinitions keeps only the definitions that say more than the tool's name does, or that hold an address.
func appendDefinitions(sources []flow.Source, e *event.Event, known *flow.Memory) []flow.Source {
	for item := range e.Tools.Items() {
		name, definition := infer.ReadDefinition(item)
		text := strings.Join(append([]string{definition.Description}, definition.ArgumentNotes...), "\n\n")
		source := flow.Source{
			Form: flow.Definition, Tool: name, Inferred: []string{infer.Untrusted}, EventID: e.ID, Position: e.Position,
			Text: strings.ToValidUTF8(text[:min(len(text), maxDescriptionBytes)], ""), Args: string(definition.Annotations),
		}
		bare, defined := infer.OfTool(name, ""), infer.OfTool(name, "", definition)
		adds := len(defined.Labels) > len(bare.Labels) || defined.Verb != bare.Verb || len(flow.Addresses(source.Text)) > 0
		isKnown := slices.ContainsFunc(known.Definitions(name), func(s flow.Source) bool { return s.Text == source.Text && s.Args == source.Args })
		if name != "" && adds && !isKnown {
			sources = append(sources, source)
		}
	}
	return sources
}

// Approval returns what a person vouches for by approving a call: its targets and links or, if it has no target, its short values.
func Approval(v *expr.View) []flow.Source {
	if v.Event.Kind != event.ToolCall {
		return nil
	}
	call := callOf(v)
	values := slices.Concat(call.Targets, call.Links)
	if len(call.Targets) == 0 {
		values = append(values, call.Details...)
	}
	if len(values) == 0 {
		return nil
	}
	return []flow.Source{{User: true, Form: flow.Approval, Text: strings.Join(values, "\n"), EventID: v.Event.ID, Position: v.Event.Position}}
}
