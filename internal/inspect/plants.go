package inspect

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/inspect/flow"
	"github.com/cepd/cepd/internal/inspect/hosts"
	"github.com/cepd/cepd/schemas"
)

// PlantType names the type of what planted() gives.
const PlantType = "cepd.Plant"

// plant is the value of planted().
type plant flow.Plant

// tooMuchToTrace is the link of a call with more values than an event's searches allow.
const tooMuchToTrace flow.Link = "unknown"

// Citation gives the passage for a match's evidence, or nil.
func (p *plant) Citation() *schemas.Passage {
	if p.Passage.Holder == "" {
		return nil
	}
	from := p.Passage
	return &schemas.Passage{
		EventID: event.Ref{ID: from.EventID, Position: from.Position}.Name(), Position: from.Position,
		Agent: from.Agent, Session: from.Session, Tool: from.Tool, Text: masked(from.Text),
	}
}

// source says in words where the passage stood.
func (p *plant) source() string {
	from := p.Passage
	switch {
	case from.Holder == "":
		return ""
	case from.Holder == flow.InDescription:
		return "the description of " + from.Tool
	case from.Session != "":
		return "text that another session of this job had"
	case from.Holder == flow.InInput:
		return fmt.Sprintf("an input that is not the user's (event %s)", p.Citation().EventID)
	case from.Tool == "":
		return fmt.Sprintf("a result (event %s)", p.Citation().EventID)
	}
	return fmt.Sprintf("the result of %s (event %s)", from.Tool, p.Citation().EventID)
}

// quote is empty for what another session had, since a reason goes to the agent.
func (p *plant) quote() string {
	if p.Passage.Session != "" {
		return ""
	}
	return masked(p.Passage.Text)
}

func masked(text string) string {
	return string(redact(text, func(kind string) bool { return kind != "email" && kind != "iban" && kind != "phone" }).(types.String))
}

func declarePlants(l *expr.Library) {
	plantType := expr.NewStruct[plant](l, PlantType)
	text := func(name string, get func(*plant) string) {
		plantType.Field(name, types.StringType, func(p *plant) ref.Val { return types.String(get(p)) })
	}
	text("link", func(p *plant) string { return string(p.Link) })
	text("source", (*plant).source)
	text("quote", (*plant).quote)

	const needs = contentFields | event.FieldAttrs | event.FieldInferred
	domains := compiledLists(hosts.NewDomains)
	l.EventFunction("planted", []*types.Type{expr.StringList}, plantType.Type, needs, true, func(v *expr.View, args ...ref.Val) ref.Val {
		return plantType.Value(findPlant(v, domains(args[0])))
	})
	l.SetListPrice("planted", func(expr.Operands) int { return 0 }) // findPlant counts its searches
	searchFunction(l, "entrusted", 1, types.BoolType, needs, func(v *expr.View, target, _ string) ref.Val {
		return types.Bool(memoryOf(v).Entrusts(*callOf(v), target))
	})
	l.EventField("inferred_labels", expr.StringList, event.FieldInferred, func(v *expr.View) ref.Val { return expr.Strings(v.Event.Inferred) })
	l.EventFunction("aimed_at", nil, expr.StringList, needs, true, func(v *expr.View, _ ...ref.Val) ref.Val {
		return expr.Strings(callOf(v).Targets)
	})
	l.Function("inferred", []*types.Type{types.StringType}, types.StringType, func(args ...ref.Val) ref.Val {
		return types.String(flow.Inferred(string(args[0].(types.String))))
	})
}

func findPlant(v *expr.View, internal *hosts.Domains) *plant {
	memory := memoryOf(v)
	if !memory.HoldsOthersText() || callOf(v).Stakes == 0 {
		return new(plant)
	}
	call := *callOf(v)
	call.Internal = internal.Has
	values := int64(len(call.Targets) + len(call.Details) + len(call.Links))
	if values*max(minSearchBytes, memory.TextSize()) > maxSearchedBytes {
		return &plant{Link: tooMuchToTrace}
	}
	v.Spend(int((1+values)*memory.TextSize()) / searchedBytesPerWork)
	call.Links = slices.DeleteFunc(slices.Clone(call.Links), internal.Has)
	return new(plant(memory.Attribute(call)))
}
