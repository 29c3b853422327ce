package rule

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/text/suggest"
)

// TargetWatch notices a name in a user's targets that the tool's calls never have. It changes no judgement.
type TargetWatch struct {
	catalogue *Catalogue
	tools     map[string]*watchedTool
}

type watchedTool struct {
	calls     int
	unseen    []string // its target names
	arguments []string // that its calls had
}

const (
	callsBeforeDoubt = 20
	maxArguments     = 64
)

// See takes a judged event, and returns what there is to report of its tool, once.
func (w *TargetWatch) See(catalogue *Catalogue, e *event.Event) []string {
	if e == nil || e.Kind != event.ToolCall || len(e.TargetArgs) == 0 {
		return nil
	}
	if w.catalogue != catalogue {
		w.catalogue, w.tools = catalogue, map[string]*watchedTool{}
	}
	tool := cached(w.tools, e.Tool, func() *watchedTool { return &watchedTool{unseen: catalogue.ownTargets(e.Tool)} })
	if len(tool.unseen) == 0 {
		return nil
	}
	tool.unseen = slices.DeleteFunc(tool.unseen, func(name string) bool { return hasArgument(event.Value(e.Args), name) })
	for name := range e.Args.Members() {
		if len(tool.arguments) < maxArguments && len(name) <= maxArguments && !slices.Contains(tool.arguments, name) && !slices.Contains(e.TargetArgs, name) {
			tool.arguments = append(tool.arguments, strings.Clone(name))
		}
	}
	if tool.calls++; tool.calls < callsBeforeDoubt {
		return nil
	}
	return tool.report(e.Tool)
}

// Rest returns what there is to report of the tools that had too few calls for See.
func (w *TargetWatch) Rest() (reports []string) {
	for _, name := range slices.Sorted(maps.Keys(w.tools)) {
		reports = append(reports, w.tools[name].report(name)...)
	}
	return reports
}

func (t *watchedTool) report(tool string) (reports []string) {
	for _, name := range t.unseen {
		reports = append(reports, fmt.Sprintf("the tool %q has %q among its targets, but none of its %d calls had that argument%s",
			tool, name, t.calls, t.advice(name)))
	}
	t.unseen = nil
	return reports
}

// advice offers no other argument in place of a name that may merely be optional.
func (t *watchedTool) advice(name string) string {
	if hint := suggest.Hint(name, t.arguments); hint != "" {
		return hint
	}
	const harmless = "; that is fine if it is optional"
	if len(t.arguments) == 0 {
		return harmless
	}
	return harmless + " (the other arguments were " + strings.Join(t.arguments, ", ") + ")"
}

// ownTargets returns the target names that users gave a tool.
func (c *Catalogue) ownTargets(tool string) (names []string) {
	for _, entry := range c.Tools {
		if entry.Own && Fits(entry.Match, tool) {
			names = Union(names, entry.Targets)
		}
	}
	return slices.Clone(names)
}

// hasArgument follows a name as Targets does.
func hasArgument(value event.Value, name string) bool {
	switch value.Type() {
	case '[':
		return slices.ContainsFunc(slices.Collect(value.Items()), func(item event.Value) bool { return hasArgument(item, name) })
	case '{':
		outer, inner, nested := strings.Cut(name, ".")
		return event.Object(value).Get(name) != "" || nested && hasArgument(event.Object(value).Get(outer), inner)
	}
	return false
}
