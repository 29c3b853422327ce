package expr

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
)

// growingFunctions can make far more than they are given.
var growingFunctions = []string{"replace", "split", "join", "format", "lists.range", "range"}

const (
	maxCheapItems        = 32
	maxCheapInstructions = 300
)

// Costly names what could make the expression's work grow much faster than the
// event's size, or else returns nothing. The macros that it uses are trusted.
func (v *Value) Costly() string { return costly(v.term.expr, false) }

func costly(e ast.Expr, inLoop bool) string {
	switch e.Kind() {
	case ast.ComprehensionKind:
		if inLoop {
			return "a loop within a loop, or over another's result"
		}
		if inLoop = true; literalItems(e.AsComprehension().IterRange()) > maxCheapItems {
			return "a loop over a long list"
		}
	case ast.CallKind:
		name, args := e.AsCall().FunctionName(), e.AsCall().Args()
		if slices.Contains(growingFunctions, name) || slices.Contains(pairwiseFunctions, name) {
			return name + "()"
		}
		if (name == "matches" || name == "capture") && !smallRegexp(args[len(args)-1]) {
			return "a large or computed regular expression"
		}
	}
	for _, child := range children(e) {
		if why := costly(child, inLoop); why != "" {
			return why
		}
	}
	return ""
}

func literalItems(e ast.Expr) (count int) {
	if e.Kind() == ast.ListKind || e.Kind() == ast.MapKind {
		count = len(children(e))
	}
	for _, child := range children(e) {
		count += literalItems(child)
	}
	return count
}

func smallRegexp(e ast.Expr) bool {
	text, isLiteral := e.AsLiteral().(types.String)
	return isLiteral && regexpSize(string(text)) <= maxCheapInstructions
}
