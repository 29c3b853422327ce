package expr

import (
	"cmp"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

func (p *directPlanner) planCall(e ast.Expr) direct {
	name, parts := e.AsCall().FunctionName(), children(e)
	if name == "orValue" && parts[0].AsCall().FunctionName() == operators.OptSelect {
		return p.planMemberOr(children(parts[0]), parts[1])
	}
	operands, ok := p.planAll(parts)
	if !ok {
		return nil
	}
	switch name {
	case operators.LogicalAnd:
		return shortCircuit(operands, types.False)
	case operators.LogicalOr:
		return shortCircuit(operands, types.True)
	case operators.Conditional:
		return choice(operands[0], operands[1], operands[2])
	case operators.NotStrictlyFalse: // it differs from its operand only on an error
		return operands[0]
	case operators.OptSelect, operators.Index, operators.OptIndex:
		return nil
	}
	if p.overload(e) == overloads.InList && p.fixed(parts[1]) != nil {
		return textIn(operands[0], p.fixed(parts[1]))
	}
	return p.planFunction(e, operands)
}

func (p *directPlanner) planFunction(e ast.Expr, operands []direct) direct {
	var constants []ref.Val
	for _, part := range children(e) {
		constants = append(constants, p.fixed(part))
	}
	function, err := p.priced(e.AsCall().FunctionName(), p.overload(e), constants)
	if err != nil || len(operands) == 0 {
		return nil
	}
	charged, first := p.calls[e.ID()], p.locals
	p.locals += len(operands)
	if !charged {
		if common := commonCall(e.AsCall().FunctionName(), operands, function); common != nil {
			return common
		}
	}
	return func(f *Frame) ref.Val {
		args := f.locals[first : first+len(operands)]
		for i, operand := range operands {
			if args[i] = operand(f); args[i] == nil {
				return nil
			}
		}
		if charged {
			return sure(function.apply(f, args))
		}
		return sure(function.call(args))
	}
}

// commonCall serves the free calls that most clauses end in, such as size(found) > 0, or returns nil.
func commonCall(name string, operands []direct, function *pricedFunction) direct {
	left := operands[0]
	if name == "size" { // of a list or map: that of a text is charged for
		return func(f *Frame) ref.Val {
			if items, isSized := left(f).(traits.Sizer); isSized {
				return items.Size()
			}
			return nil
		}
	}
	holds, isOrdering := orderings[name]
	if !isOrdering {
		return nil
	}
	limit, isWhole := function.constants[1].(types.Int)
	if !isWhole {
		return nil
	}
	return func(f *Frame) ref.Val {
		switch value := left(f).(type) {
		case nil:
			return nil
		case types.Int:
			return types.Bool(holds[cmp.Compare(value, limit)+1])
		default:
			return sure(function.call([]ref.Val{value, limit}))
		}
	}
}

// overload is empty where the operands' types choose one at run time.
func (p *directPlanner) overload(call ast.Expr) string {
	if ids := p.ast.GetOverloadIDs(call.ID()); len(ids) == 1 {
		return ids[0]
	}
	return ""
}

// fixedConversion returns the value of such as duration("90s"), or else nil.
func (p *directPlanner) fixedConversion(call ast.Expr) ref.Val {
	name := call.AsCall().FunctionName()
	if !overloads.IsTypeConversionFunction(name) {
		return nil
	}
	operand := p.fixed(children(call)[0])
	function, err := p.priced(name, p.overload(call), []ref.Val{operand})
	if operand == nil || err != nil {
		return nil
	}
	return sure(function.call([]ref.Val{operand}))
}

// planMemberOr serves object.?name.orValue(absent).
func (p *directPlanner) planMemberOr(selection []ast.Expr, absent ast.Expr) direct {
	operand, name, otherwise := p.plan(selection[0]), selection[1].AsLiteral(), p.plan(absent)
	if operand == nil || otherwise == nil {
		return nil
	}
	return func(f *Frame) ref.Val {
		object, isMap := operand(f).(traits.Mapper)
		if !isMap {
			return nil
		}
		if value, found := object.Find(name); found {
			return sure(value)
		}
		return otherwise(f)
	}
}

func shortCircuit(operands []direct, decisive types.Bool) direct {
	return func(f *Frame) ref.Val {
		for _, operand := range operands {
			switch value, isBool := operand(f).(types.Bool); {
			case !isBool:
				return nil
			case value == decisive:
				return decisive
			}
		}
		return !decisive
	}
}

func choice(condition, then, otherwise direct) direct {
	return func(f *Frame) ref.Val {
		switch holds, isBool := condition(f).(types.Bool); {
		case !isBool:
			return nil
		case bool(holds):
			return then(f)
		}
		return otherwise(f)
	}
}

func textIn(operand direct, list ref.Val) direct {
	texts, onlyTexts := TextItems(list)
	if !onlyTexts || len(texts) == 0 {
		return nil
	}
	set := map[string]bool{}
	for _, text := range texts {
		set[text] = true
	}
	return func(f *Frame) ref.Val {
		if text, isText := operand(f).(types.String); isText {
			return types.Bool(set[string(text)])
		}
		return nil
	}
}
