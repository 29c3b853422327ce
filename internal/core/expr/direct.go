package expr

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// direct evaluates a part of an expression with cel-go's values and functions, and at the meter's prices.
// It saves looking up names, which is most of the interpreter's time.
// On any error or unusual value it gives nil, and the interpreter starts over, so the two cannot differ on the hard cases.
type direct func(*Frame) ref.Val

// directPlanner gives a nil direct for syntax that only the interpreter knows.
type directPlanner struct {
	*meter
	inScope []local
	locals  int
}

// local is a variable of a loop or of cel.bind.
type local struct {
	name    string
	slot    int
	initial direct // of an accumulator, which is computed when it is first read
}

// EmptyList is shared, since most filters keep nothing.
var EmptyList ref.Val = types.NewRefValList(types.DefaultTypeAdapter, nil)

func (t term) planDirect() direct {
	p := &directPlanner{meter: t.meter()}
	body := p.plan(t.expr)
	if body == nil {
		return nil
	}
	locals := p.locals
	return func(f *Frame) ref.Val {
		outer := f.locals
		if len(f.spareLocals) < locals {
			f.spareLocals = make([]ref.Val, 64+locals)
		}
		spare := f.spareLocals
		f.locals, f.spareLocals = spare[:locals], spare[locals:]
		defer func() {
			_ = recover() // the interpreter meets the panic again, and reports it
			clear(spare[:locals])
			f.locals, f.spareLocals = outer, spare
		}()
		return body(f)
	}
}

func sure(value ref.Val) ref.Val {
	if _, failed := value.(*types.Err); failed {
		return nil
	}
	return value
}

func (p *directPlanner) plan(e ast.Expr) direct {
	node := p.planUncharged(e)
	if _, isKey := p.keys[e.ID()]; !isKey || node == nil {
		return node
	}
	return func(f *Frame) ref.Val {
		if key := node(f); key != nil {
			return sure(f.chargeKey(key))
		}
		return nil
	}
}

func (p *directPlanner) planAll(parts []ast.Expr) (nodes []direct, ok bool) {
	for _, part := range parts {
		nodes = append(nodes, p.plan(part))
	}
	return nodes, !slices.ContainsFunc(nodes, func(node direct) bool { return node == nil })
}

func (p *directPlanner) planUncharged(e ast.Expr) direct {
	if value := p.fixed(e); value != nil {
		return func(*Frame) ref.Val { return value }
	}
	switch e.Kind() {
	case ast.IdentKind:
		return p.planName(e.AsIdent())
	case ast.SelectKind:
		return p.planSelect(e.AsSelect())
	case ast.CallKind:
		return p.planCall(e)
	case ast.ListKind:
		return p.planList(e.AsList())
	case ast.ComprehensionKind:
		return p.planLoop(e.AsComprehension())
	}
	return nil
}

func (p *directPlanner) local(name string) *local {
	for i := range slices.Backward(p.inScope) {
		if p.inScope[i].name == name {
			return &p.inScope[i]
		}
	}
	return nil
}

// fixed returns the value of what the interpreter too computes only once, or else nil.
func (p *directPlanner) fixed(e ast.Expr) ref.Val {
	switch e.Kind() {
	case ast.LiteralKind:
		return e.AsLiteral()
	case ast.IdentKind:
		if reference := p.ast.ReferenceMap()[e.ID()]; reference != nil {
			return reference.Value
		}
	case ast.CallKind:
		return p.fixedConversion(e)
	case ast.ListKind:
		if len(e.AsList().OptionalIndices()) > 0 {
			return nil
		}
		var items []ref.Val
		for _, item := range e.AsList().Elements() {
			if items = append(items, p.fixed(item)); items[len(items)-1] == nil {
				return nil
			}
		}
		return types.NewRefValList(types.DefaultTypeAdapter, items)
	}
	return nil
}

func (p *directPlanner) planName(name string) direct {
	if variable := p.local(name); variable != nil {
		slot, initial := variable.slot, variable.initial
		return func(f *Frame) ref.Val {
			if f.locals[slot] == nil {
				f.locals[slot] = initial(f)
			}
			return f.locals[slot]
		}
	}
	if macro := p.macroNamed(name); macro != nil {
		return func(f *Frame) ref.Val { return sure(macro.eval(f)) }
	}
	return func(f *Frame) ref.Val {
		found, _ := (*activation)(f).ResolveName(name)
		value, _ := found.(ref.Val)
		return sure(value)
	}
}

func (p *directPlanner) planSelect(selection ast.SelectExpr) direct {
	of, name, testOnly := selection.Operand(), selection.FieldName(), selection.IsTestOnly()
	operand := p.plan(of)
	if operand == nil {
		return nil
	}
	field := p.compiler.library.structs[p.ast.GetType(of.ID()).TypeName()][name]
	if field == nil {
		return selectMember(operand, types.String(name), testOnly)
	}
	read := func(target any) ref.Val {
		if testOnly {
			return types.Bool(field.IsSet(target))
		}
		value, _ := field.GetFrom(target)
		return sure(value.(ref.Val))
	}
	if variable := of.AsIdent(); (variable == "event" || variable == "session") && p.local(variable) == nil {
		return func(f *Frame) ref.Val { return read(f.Event) }
	}
	return func(f *Frame) ref.Val {
		if value := operand(f); value != nil {
			return read(value.Value())
		}
		return nil
	}
}

func selectMember(operand direct, name ref.Val, testOnly bool) direct {
	return func(f *Frame) ref.Val {
		object, isMap := operand(f).(traits.Mapper)
		if !isMap {
			return nil
		}
		value, found := object.Find(name)
		if testOnly {
			return types.Bool(found)
		}
		return sure(value)
	}
}

func (p *directPlanner) planList(list ast.ListExpr) direct {
	nodes, ok := p.planAll(list.Elements())
	if !ok || len(list.OptionalIndices()) > 0 {
		return nil
	}
	return func(f *Frame) ref.Val {
		items := make([]ref.Val, len(nodes))
		for i, node := range nodes {
			if items[i] = node(f); items[i] == nil {
				return nil
			}
		}
		return types.NewRefValList(types.DefaultTypeAdapter, items)
	}
}

func (p *directPlanner) planLoop(loop ast.ComprehensionExpr) direct {
	over, initial := p.plan(loop.IterRange()), p.plan(loop.AccuInit())
	accumulator, item, outer := p.locals, p.locals+1, len(p.inScope)
	p.locals += 2
	p.inScope = append(p.inScope, local{loop.AccuVar(), accumulator, initial})
	result := p.plan(loop.Result())
	p.inScope = append(p.inScope, local{name: loop.IterVar(), slot: item})
	goesOn, step := p.plan(loop.LoopCondition()), p.plan(loop.LoopStep())
	p.inScope = p.inScope[:outer]
	if over == nil || initial == nil || result == nil || goesOn == nil || step == nil || loop.HasIterVar2() {
		return nil
	}
	stepsPerTurn, collects := p.ranges[loop.IterRange().ID()], loop.AccuInit().Kind() == ast.ListKind
	return func(f *Frame) ref.Val {
		items, isList := f.enterLoop(over(f), stepsPerTurn).(traits.Lister)
		if !isList {
			return nil
		}
		f.locals[accumulator] = nil
		turns := items.Size().(types.Int)
		if turns == 0 {
			return result(f)
		}
		for i := range turns {
			if collects && i > 0 {
				f.locals[accumulator] = growable(f.locals[accumulator])
			}
			f.locals[item] = sure(items.Get(i))
			more := goesOn(f)
			if more == types.False {
				break
			}
			if more == nil || f.locals[item] == nil {
				return nil
			}
			if f.locals[accumulator] = step(f); f.locals[accumulator] == nil {
				return nil
			}
		}
		value := result(f)
		if collected, isOpen := value.(traits.MutableLister); isOpen {
			return collected.ToImmutableList()
		}
		return value
	}
}

// growable keeps map and filter from copying their result on each turn, and costs nothing while that is empty.
func growable(list ref.Val) ref.Val {
	if _, grows := list.(traits.MutableLister); grows || Items(list) == 0 {
		return list
	}
	return types.NewMutableList(types.DefaultTypeAdapter).Add(list)
}
