package inspect

import (
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/inspect/flow"
	"github.com/cepd/cepd/internal/inspect/infer"
)

// InferLabels returns the labels that a call seems to deserve.
func InferLabels(v *expr.View) []string { return ReadingOf(v).Labels }

// ReadingOf reads a call as its given labels say to, or else by its tool's name, arguments and definitions.
func ReadingOf(v *expr.View) *infer.Reading { return expr.Derive(v, readCall) }

func readCall(v *expr.View) *infer.Reading {
	e := v.Event
	is := func(label string) bool { return slices.Contains(e.Labels, label) }
	switch {
	case is("shell") || is("code"):
		return infer.OfCommands(&touchesOf(v).Line, folderOf(e))
	case is("file") && !is("network"):
		return infer.OfFiles(touchesOf(v).Paths, is("write"), folderOf(e))
	case is("spawn") || is("message") && !is("external"):
		return infer.OfDelegation()
	}
	var definitions []infer.Definition
	for _, source := range ownMemoryOf(v).Definitions(e.Tool) {
		definitions = append(definitions, infer.Definition{Description: source.Text, Annotations: event.Object(source.Args)})
	}
	return infer.OfTool(e.Tool, e.Args, definitions...)
}

// A longer value is a message: what matters in it is the addresses that it holds.
const maxDetailBytes = 160

// callOf gives the event as attribution needs it. Its stakes are 0 if it only reads.
func callOf(v *expr.View) *flow.Call { return expr.Derive(v, describeCall) }

func describeCall(v *expr.View) *flow.Call {
	e, reading := v.Event, ReadingOf(v)
	call := &flow.Call{Stakes: stakesOf(e, reading), Verb: reading.Verb, Name: reading.Words}
	if call.Stakes >= flow.Routine {
		call.Content = func() *flow.Content { return contentOf(v) }
	}
	call.Actions = actionsOf(e, reading, call.Stakes)
	if slices.ContainsFunc(e.Labels, func(label string) bool { return label == "shell" || label == "code" || label == "file" }) &&
		!slices.Contains(e.Labels, infer.External) && !slices.Contains(e.Labels, infer.Destructive) {
		call.Targets, call.Links = reading.Targets, reading.Files
		return call
	}
	call.Targets = targetsOf(v)
	for name := range e.Args.Members() {
		call.ArgNames += " " + strings.Join(flow.NameWords(name), " ")
	}
	for _, value := range flow.ArgTexts(string(e.Args)) {
		if slices.Contains(call.Targets, value) || flow.IsDate(value) {
			continue
		}
		call.Links = append(call.Links, flow.Addresses(value)...)
		if len(value) <= maxDetailBytes && strings.TrimSpace(value) != "" {
			call.Details = append(call.Details, value)
		}
	}
	return call
}

func targetsOf(v *expr.View) []string {
	if len(v.Event.TargetArgs) > 0 {
		return expr.Targets(v)
	}
	inferred := event.Event{Args: v.Event.Args, TargetArgs: ReadingOf(v).TargetArgs}
	if targets := slices.DeleteFunc(inferred.Targets(), flow.IsDate); len(targets) > 0 {
		return targets
	}
	return recipientsOf(v)
}

func stakesOf(e *event.Event, reading *infer.Reading) flow.Stakes {
	is := func(label string) bool { return slices.Contains(e.Labels, label) || slices.Contains(e.Inferred, label) }
	// An operator may call a browser external, since a URL can carry data. Opening a link is still no send.
	onlyOpens := reading.Has(infer.Network) && !reading.Changes() && !slices.ContainsFunc(flow.ArgTexts(string(e.Args)),
		func(value string) bool { return strings.Contains(value, " ") })
	switch {
	case e.Kind != event.ToolCall:
		return 0
	case is(infer.Destructive), is(infer.External) && !onlyOpens, is(infer.Network) && reading.Has(infer.External):
		return flow.Harms
	case slices.Contains(e.Inferred, infer.Write), is(infer.Write) && !is("file"):
		return flow.Changes
	case is(infer.Routine):
		return flow.Routine
	case is(infer.Network) && (slices.Contains(e.Labels, infer.Network) || is("shell") || is("code")) && !is(infer.External):
		return flow.Browses
	case is(infer.Network), is(infer.External):
		return flow.Fetches
	}
	return 0
}

// actionsOf gives the kinds of action that a call may be: that of its name or, failing that, those of its labels.
func actionsOf(e *event.Event, reading *infer.Reading, stakes flow.Stakes) []string {
	for _, name := range []string{strings.Join(reading.Words, " "), reading.Verb} {
		if action := flow.Action(name); action != "" {
			return []string{action}
		}
	}
	switch {
	case stakes < flow.Harms:
		return nil
	case slices.Contains(e.Labels, infer.Destructive) || slices.Contains(e.Inferred, infer.Destructive):
		return []string{"delete", "change", "grant"}
	}
	return []string{"send", "pay", "book", "grant"}
}
