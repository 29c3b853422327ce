package expr

import (
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/cepd/cepd/internal/core/event"
)

// Trigger is something that an event must have for a condition to hold. Patterns
// are indexed by their triggers, so that an event meets only those it concerns.
type Trigger struct {
	Kinds event.Kind
	Field IndexField
	Value string
}

// IndexField is a field that patterns are indexed by; a later one is taken to be more selective.
type IndexField int

// The fields. A trigger on NoField asks only for a kind.
const (
	NoField IndexField = iota
	EnvField
	RoleField
	LabelField
	AgentField
	ToolField
	IndexFields
)

var indexFields = map[string]IndexField{
	"event.env": EnvField, "event.role": RoleField, "event.agent": AgentField, "event.tool": ToolField,
}

// Always is the triggers of what any event may concern.
func Always() []Trigger { return []Trigger{{Kinds: event.AnyKind}} }

// KindsOf returns the kinds that fit any of the triggers.
func KindsOf(triggers []Trigger) (kinds event.Kind) {
	for _, trigger := range triggers {
		kinds |= trigger.Kinds
	}
	return kinds
}

// Restrict returns the triggers for events of those kinds.
func Restrict(triggers []Trigger, kinds event.Kind) (restricted []Trigger) {
	for _, trigger := range triggers {
		if trigger.Kinds &= kinds; trigger.Kinds != 0 {
			restricted = append(restricted, trigger)
		}
	}
	return restricted
}

// Both returns triggers for the events that fit a and b.
func Both(a, b []Trigger) []Trigger {
	if selectivity(b) > selectivity(a) {
		a, b = b, a
	}
	return Restrict(a, KindsOf(b))
}

func selectivity(triggers []Trigger) IndexField {
	weakest := IndexFields
	for _, trigger := range triggers {
		weakest = min(weakest, trigger.Field)
	}
	return weakest
}

func combinedTriggers(operator string, parts Clauses) []Trigger {
	triggers := Always()
	switch operator {
	case operators.LogicalAnd:
		for _, part := range parts {
			triggers = Both(part.triggers, triggers)
		}
	case operators.LogicalOr:
		triggers = nil
		for _, part := range parts {
			triggers = slices.Concat(triggers, part.triggers)
		}
	}
	return triggers
}
