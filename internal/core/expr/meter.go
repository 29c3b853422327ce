package expr

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// MaxSteps bounds the work of one clause. A step is one turn of a loop, or a
// like amount of text or list that a function goes through inside a loop.
// Counting steps, not time, keeps a replay exact.
const MaxSteps = 200_000

const (
	bytesPerStep = 256
	itemsPerStep = 8
)

// LimitError says that a stated limit was reached.
type LimitError struct {
	Limit   string // the metric's label
	Message string
}

func (e *LimitError) Error() string { return e.Message }

var errTooMuchWork = &LimitError{"work_per_condition", fmt.Sprintf("the condition passed its limit of %d steps", MaxSteps)}

type cost int

const (
	costLoop   cost = iota + 1 // the range of a comprehension
	costLinear                 // an operand that is gone through, inside a loop
	costSquare                 // a list whose items are compared in pairs
)

var (
	pairwiseFunctions = []string{"distinct", "sets.contains", "sets.equivalent", "sets.intersects"}
	freeFunctions     = []string{
		operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot, operators.Conditional, operators.NotStrictlyFalse,
		operators.Index, operators.OptIndex, operators.OptSelect, "or", "orValue", "startsWith", "endsWith",
	}
)

// findCosts notes the nodes whose values are charged for.
func findCosts(e ast.Expr, accumulators []string, costs map[int64]cost) {
	switch e.Kind() {
	case ast.ComprehensionKind:
		loop := e.AsComprehension()
		findCosts(loop.IterRange(), accumulators, costs)
		findCosts(loop.AccuInit(), accumulators, costs)
		findCosts(loop.Result(), accumulators, costs)
		findCosts(loop.LoopStep(), append(accumulators, loop.AccuVar()), costs)
		costs[loop.IterRange().ID()] = costLoop
		return
	case ast.CallKind:
		name := e.AsCall().FunctionName()
		for _, operand := range children(e) {
			switch {
			case slices.Contains(pairwiseFunctions, name):
				costs[operand.ID()] = costSquare
			case len(accumulators) > 0 && !slices.Contains(freeFunctions, name) && !slices.Contains(accumulators, operand.AsIdent()):
				costs[operand.ID()] = costLinear
			}
		}
	}
	for _, child := range children(e) {
		findCosts(child, accumulators, costs)
	}
}

func meter(root ast.Expr) interpreter.InterpretableDecoratorV2 {
	costs := map[int64]cost{}
	findCosts(root, nil, costs)
	return func(node interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
		_, isConstant := node.(interpreter.InterpretableConst)
		_, isLiteral := node.(interpreter.InterpretableConstructor)
		if c := costs[node.ID()]; c == costLoop || c != 0 && !isConstant && !isLiteral {
			_, isCall := node.(interpreter.InterpretableCall)
			return &metered{node, c, isCall}, nil
		}
		return node, nil
	}
}

type metered struct {
	interpreter.InterpretableV2
	cost   cost
	builds bool // a function makes the value
}

func (m *metered) Eval(vars interpreter.Activation) ref.Val {
	if m.isSpent(vars) {
		return types.WrapErr(errTooMuchWork)
	}
	return m.charge(vars, m.InterpretableV2.Eval(vars))
}

func (m *metered) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	if m.isSpent(frame) {
		return types.WrapErr(errTooMuchWork)
	}
	return m.charge(frame, m.InterpretableV2.Exec(frame))
}

// isSpent keeps a value from being built only to be refused: all and exists go on after an error.
func (m *metered) isSpent(vars interpreter.Activation) bool {
	if !m.builds {
		return false
	}
	found, ok := vars.ResolveName(frameVariable)
	return ok && found.(*Frame).budget < 0
}

func (m *metered) charge(vars interpreter.Activation, value ref.Val) ref.Val {
	steps := 0
	if text, isText := value.(types.String); isText {
		steps = len(text) / bytesPerStep
	} else if sized, ok := value.(traits.Sizer); ok {
		items, _ := sized.Size().(types.Int)
		switch m.cost {
		case costLoop:
			steps = int(items)
		case costLinear:
			steps = int(items) / itemsPerStep
		case costSquare:
			steps = int(items*items) / (itemsPerStep * itemsPerStep)
		}
	}
	if steps == 0 {
		return value
	}
	// There is no frame while cel-go folds constants.
	if found, ok := vars.ResolveName(frameVariable); ok {
		f := found.(*Frame)
		if f.budget -= steps; f.budget < 0 {
			return types.WrapErr(errTooMuchWork)
		}
	}
	// A Go map's order would differ from run to run.
	if object, isMap := value.(traits.Mapper); isMap && m.cost == costLoop {
		return types.NewRefValList(types.DefaultTypeAdapter, sortedKeys(object))
	}
	return value
}
