package expr

import (
	"errors"
	"fmt"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// TheEvent is what Blame returns for the variable event.
const TheEvent = -1

// Blame returns the step, or TheEvent, whose content made an expression fail. The
// frame must be as it was then. If it cannot be pinned on one of them, ok is false.
func Blame(f *Frame, err error) (variable int, ok bool) {
	failure, isFailure := errors.AsType[*Failure](err)
	if _, isLimit := errors.AsType[*LimitError](err); isLimit || !isFailure {
		return 0, false
	}
	return failure.value.term.blame(f)
}

func (t term) soleVariable() (variable int, ok bool) {
	facts := t.facts()
	for step := range facts.Steps {
		return step, len(facts.Steps) == 1 && !facts.ReadsEvent
	}
	return TheEvent, facts.ReadsEvent
}

func (t term) blame(f *Frame) (variable int, ok bool) {
	if variable, ok := t.soleVariable(); ok {
		return variable, true
	}
	function, operands := t.call()
	if function == operators.Conditional {
		if holds, isBool := operands[0].evalOnce(f).(types.Bool); isBool && bool(holds) {
			return operands[1].blame(f)
		} else if isBool {
			return operands[2].blame(f)
		}
	}
	if function == "" {
		operands = t.freePaths()
	}
	var misfits []term
	for i, operand := range operands {
		value := operand.evalOnce(f)
		if types.IsError(value) {
			return operand.blame(f)
		}
		if function != "" && !fits(function, i, value) {
			misfits = append(misfits, operand)
		}
	}
	if len(misfits) != 1 {
		return 0, false
	}
	return misfits[0].soleVariable()
}

// fits guesses what an operand should have been, when only the operands together fail.
func fits(function string, index int, value ref.Val) bool {
	if function == operators.In {
		_, isContainer := value.(traits.Container)
		return index == 0 || isContainer
	}
	if _, isOperator := operators.FindReverse(function); isOperator {
		return isNumber(value)
	}
	return value.Type() == types.StringType
}

// freePaths returns the chains of fields, such as event.args.to, that the term reads.
func (t term) freePaths() (paths []term) {
	walkFree(t.expr, nil, func(e ast.Expr, locals []string) bool {
		name := e.AsIdent()
		for inner := e; inner.Kind() == ast.SelectKind && !inner.AsSelect().IsTestOnly(); {
			inner = inner.AsSelect().Operand()
			name = inner.AsIdent()
		}
		if name == "" || slices.Contains(locals, name) || e == t.expr {
			return !e.AsSelect().IsTestOnly()
		}
		if name != e.AsIdent() || name != "event" {
			paths = append(paths, t.at(e))
		}
		return false
	})
	return paths
}

// Readings returns what the clause read, each as "event.tool is "mail"".
func (c *Clause) Readings(f *Frame) (readings []string) {
	paths := c.term.freePaths()
	if c.term.path() != nil {
		paths = []term{c.term}
	}
	for _, path := range paths {
		shown := "absent"
		if value := path.evalOnce(f); !types.IsError(value) {
			text, _ := JSON(value)
			shown = string(text)
		}
		if len(shown) > longestQuote {
			shown = fmt.Sprintf("%.*s…", longestQuote, shown)
		}
		readings = addNew(readings, path.String()+" is "+shown)
	}
	return readings
}
