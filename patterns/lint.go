package patterns

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/text/suggest"
	"github.com/cepd/cepd/schemas"
)

// lint warns of what loads, but is probably not meant.
func (l *loader) lint(builders []*builder) {
	labels := map[string]bool{}
	for _, tool := range l.definitions.tools {
		for _, label := range tool.Labels {
			labels[label] = true
		}
	}
	modifiers := map[string]*builder{}
	for _, b := range builders {
		b.lintArguments()
		b.lintKinds()
		b.lintScope()
		b.lintLabels(labels)
		b.lintModifications(modifiers)
	}
}

func (l *loader) lintTests(builders []*builder) {
	for _, b := range builders {
		// A pattern that reads other patterns' matches cannot be tested alone.
		testedBeside := slices.ContainsFunc(l.suites, func(suite node) bool { return !suite.absent() && suite.file == b.draft.file })
		if len(b.draft.get("tests").items()) == 0 && !testedBeside {
			l.warn(b.draft.get("id"), "the pattern %q has no tests", b.ID)
		}
	}
}

func (b *builder) lintArguments() {
	settled := map[string]bool{}
	for _, e := range b.expressions {
		for _, key := range e.ArgGuards {
			settled[key] = true
		}
	}
	for _, e := range b.expressions {
		for _, read := range e.ArgReads {
			if !settled[read.Name] && !e.harmless && !b.SkipErrors {
				b.warn(e.at.inside(e.offset+read.Offset), "a call without the argument %q makes this fail; test it with has(), or read it with ?%[1]s.orValue()", read.Name)
				settled[read.Name] = true
			}
		}
	}
}

func (b *builder) lintKinds() {
	const both = event.ToolCall | event.ToolResult
	if b.Scope != nil && b.Scope.ComparesKind {
		return
	}
	for _, e := range b.expressions {
		if c := e.condition; c != nil && c.ReadsTool && !c.ComparesKind && expr.KindsOf(c.Triggers)&both == both {
			b.warn(e.at, `this holds for a call and again for its result; add event.kind == "tool_call"`)
		}
	}
}

func (b *builder) lintScope() {
	asksForMatches := slices.ContainsFunc(b.expressions, func(e written) bool { return e.condition != nil && e.SeesMatches })
	if b.Scope != nil && b.Scope.Kinds == event.Match && !asksForMatches {
		b.warn(b.draft.get("scope"), `the pattern sees nothing: a condition sees matches only if it says event.kind == "match" itself`)
	}
}

func (b *builder) lintLabels(known map[string]bool) {
	for _, e := range b.expressions {
		for _, label := range e.Labels {
			if !known[label.Name] {
				b.warn(e.at.inside(e.offset+label.Offset), "no tool has the label %q, so only an event that brings it can match%s",
					label.Name, suggest.Hint(label.Name, slices.Sorted(maps.Keys(known))))
			}
		}
	}
}

// lintModifications warns unless priorities say which of two modifications comes first.
func (b *builder) lintModifications(modifiers map[string]*builder) {
	var modified []string
	if b.Then.Tool != "" {
		modified = append(modified, "tool")
	}
	if b.Then.Text != nil {
		modified = append(modified, "text")
	}
	for _, argument := range b.Then.Args {
		modified = append(modified, "args."+argument.Name)
	}
	for _, field := range modified {
		if b.Mode == schemas.Disabled {
			return
		}
		key := fmt.Sprint(field, " ", b.Priority)
		if other := modifiers[key]; other != nil {
			b.warn(b.draft.get("then"), "%q also modifies %s, and goes first by its id; give one of them a priority", other.ID, field)
		}
		modifiers[key] = b
	}
}
