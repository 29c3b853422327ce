package inspect

import (
	"slices"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
)

// Preparation is what a set of patterns is likely to derive from an event alone. It is safe for concurrent use.
type Preparation struct{ ofCalls, ofResults []func(*expr.View) }

// PreparationFor returns nil if the patterns read nothing that takes long.
func PreparationFor(usage expr.Usage) *Preparation {
	var p Preparation
	add := func(to *[]func(*expr.View), field string, derive func(*expr.View)) {
		if usage.Fields[field] {
			*to = append(*to, derive)
		}
	}
	add(&p.ofCalls, "commands", func(v *expr.View) { touchesOf(v) })
	add(&p.ofCalls, "effects", func(v *expr.View) { effectsOf(v) })
	add(&p.ofCalls, "scripts", func(v *expr.View) { scriptsOf(v) })
	add(&p.ofResults, "steady_digest", func(v *expr.View) { outcomeOf(v) })
	if len(p.ofCalls)+len(p.ofResults) == 0 {
		return nil
	}
	return &p
}

// Prepare derives from a labelled event, whose view has no frame.
func (p *Preparation) Prepare(v *expr.View) {
	var steps []func(*expr.View)
	switch v.Event.Kind {
	case event.ToolCall:
		steps = p.ofCalls
	case event.ToolResult:
		steps = p.ofResults
	}
	for _, derive := range steps {
		derive(v)
	}
}

// PreparedFor reports whether what Prepare derived from one event holds for another.
// Of a result it reads only the texts, since that gets the rest from its call.
func PreparedFor(prepared, e *event.Event) bool {
	if prepared.Kind != e.Kind || prepared.Text != e.Text || prepared.Error != e.Error {
		return false
	}
	return e.Kind == event.ToolResult || prepared.Tool == e.Tool && prepared.Args == e.Args && prepared.Attrs == e.Attrs &&
		slices.Equal(prepared.Labels, e.Labels) && slices.Equal(prepared.TargetArgs, e.TargetArgs)
}
