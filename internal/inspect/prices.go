package inspect

import (
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/inspect/flow"
)

const (
	// parseWork is that of a byte of a command line, a script or code.
	parseWork = 64
	// A search of a session's memory counts one for so many of its bytes.
	searchedBytesPerWork = 8
)

// ObservingWork is that of adding an event's sources to a session's memory, and of fingerprinting them later.
func ObservingWork(e *event.Event, sources []flow.Source) int {
	bytes := len(e.Tools)
	for _, source := range sources {
		bytes += len(source.Text) + len(source.Args)
	}
	return expr.ScanWork * bytes
}

// textAndListPrice is that of scanning a text, and then looking in it for each item of a list.
func textAndListPrice(args expr.Operands) int {
	const bytesPerWork = 16
	text, _ := args[0].(types.String)
	return expr.Reading(expr.ScanWork)(args) + len(text)*expr.Items(args[1])/bytesPerWork
}

// sumOver adds up the prices of a list's items, until they are past what any clause may take.
func sumOver(items ref.Val, price func(item ref.Val) int) (work int) {
	list, isList := items.(traits.Lister)
	for i := 0; isList && i < expr.Items(list) && work <= expr.MaxClauseWork; i++ {
		work += expr.ScanWork + price(list.Get(types.Int(i)))
	}
	return work
}

// filterPrice is that of a function which tries each item of its first operand against a compiled list.
func filterPrice[T any](lists func(ref.Val) *T, price func(list *T, item ref.Val) int) expr.Price {
	return func(args expr.Operands) int {
		if _, isList := args[1].(traits.Lister); !isList || expr.Items(args[0]) == 0 {
			return 0
		}
		list := lists(args[1])
		return sumOver(args[0], func(item ref.Val) int { return price(list, item) })
	}
}

// lookUpPrice is that of a function which scans its first operand, and looks it up in a compiled list.
func lookUpPrice(args expr.Operands) int { return expr.Reading(expr.ScanWork)(expr.Operands{args[0]}) }
