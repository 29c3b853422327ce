package inspect

import (
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/inspect/flow"
)

// So many of a call's values are looked up, its targets first.
const maxTracedValues = 12

// Dossier is what a reviewer may know of a call. It holds no result, and nothing in it is masked.
type Dossier struct {
	Tool, Args string
	Values     []TracedValue
	History    []flow.Step
}

// TracedValue is one of a call's values, and where it had stood before.
type TracedValue struct {
	Value       string
	Appearances []flow.Appearance
}

// UserSpokeAt returns the position of the user's latest words in the event's job, or 0.
func UserSpokeAt(v *expr.View) uint64 { return memoryOf(v).UserSpokeAt() }

// DossierOf describes a call against its job's past. The result shares no memory with the event.
func DossierOf(v *expr.View) Dossier {
	memory, call := memoryOf(v), callOf(v)
	dossier := Dossier{Tool: strings.Clone(v.Event.Tool), Args: strings.Clone(string(v.Event.Args))}
	if memory == nil {
		return dossier
	}
	dossier.History = memory.History()
	most := min(maxTracedValues, int(maxSearchedBytes/max(minSearchBytes, memory.TextSize())))
	for _, value := range slices.Concat(call.Targets, call.Links, call.Details) {
		if len(dossier.Values) == most {
			break
		}
		if !slices.ContainsFunc(dossier.Values, func(known TracedValue) bool { return known.Value == value }) {
			dossier.Values = append(dossier.Values, TracedValue{strings.Clone(value), memory.Appearances(value)})
		}
	}
	return dossier
}
