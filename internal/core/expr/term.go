package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/parser"
	"github.com/zeebo/xxh3"
)

// term is a checked expression, or a part of one that lies in no loop.
type term struct {
	compiler *Compiler
	env      *cel.Env
	ast      *ast.AST
	expr     ast.Expr
	scope    *Scope
}

func (t term) at(e ast.Expr) term {
	t.expr = e
	return t
}

// macroNamed returns the macro that a name stands for here, or nil.
func (t term) macroNamed(name string) *Value {
	if name == "" || t.scope.step(name) >= 0 || t.scope.aggregate(name) {
		return nil
	}
	return t.compiler.macros[name]
}

// resolved looks through a macro's name.
func (t term) resolved() term {
	if macro := t.macroNamed(t.expr.AsIdent()); macro != nil {
		return macro.term.resolved()
	}
	return t
}

// call returns a call's function and operands, its target first.
func (t term) call() (function string, operands []term) {
	if t.expr.Kind() != ast.CallKind {
		return "", nil
	}
	for _, operand := range children(t.expr) {
		operands = append(operands, t.at(operand).resolved())
	}
	return t.expr.AsCall().FunctionName(), operands
}

// path returns a chain of fields such as [event args to], or nil.
func (t term) path() []string {
	t = t.resolved()
	switch t.expr.Kind() {
	case ast.IdentKind:
		return []string{t.expr.AsIdent()}
	case ast.SelectKind:
		if outer := t.at(t.expr.AsSelect().Operand()).path(); outer != nil && !t.expr.AsSelect().IsTestOnly() {
			return append(outer, t.expr.AsSelect().FieldName())
		}
	}
	return nil
}

func (t term) dotted() string { return strings.Join(t.path(), ".") }

func (t term) plan() (cel.Program, error) {
	part := ast.NewCheckedAST(ast.NewAST(t.expr, t.ast.SourceInfo()), t.ast.TypeMap(), t.ast.ReferenceMap())
	return t.env.PlanProgram(part, cel.CustomDecoratorV2(t.meter().decorate), cel.EvalOptions(cel.OptOptimize))
}

// evalOnce serves loading, errors and explanations, where planning each time costs little.
func (t term) evalOnce(f *Frame) ref.Val {
	f.Spend(planWork)
	program, err := t.plan()
	if err != nil {
		return types.WrapErr(err)
	}
	value, _ := f.run(nil, program, t.scope)
	return f.bounded(value)
}

// constant returns the term's value if that depends on no variable, or else nil.
func (t term) constant() ref.Val {
	if t.expr.Kind() == ast.LiteralKind {
		return t.expr.AsLiteral()
	}
	if facts := t.facts(); facts.ReadsEvent || facts.ReadsAggregates || len(facts.Steps) > 0 {
		return nil
	}
	if costly(t.expr, false) != "" {
		return nil // loading a file must stay cheap, whatever running it would cost
	}
	f := t.compiler.NewFrame()
	f.Event = f.Open(new(View), nil, nil)
	if value := t.evalOnce(f); !types.IsError(value) {
		return value
	}
	return nil
}

func (t term) String() string {
	text, _ := parser.Unparse(t.expr, t.ast.SourceInfo(), parser.WrapOnColumn(MaxSourceLength))
	return text
}

// fingerprint is equal for terms that mean the same, whatever their layout. It takes
// in the macros and constants that they use. The step asEvent, if any, reads as event.
func (t term) fingerprint(asEvent string) uint64 {
	var text []byte
	walkFree(t.expr, nil, func(e ast.Expr, locals []string) bool {
		text = fmt.Appendf(text, "(%d/%d ", e.Kind(), len(children(e)))
		switch name := e.AsIdent(); {
		case e.Kind() == ast.LiteralKind:
			text = fmt.Appendf(text, "%s %q", e.AsLiteral().Type().TypeName(), fmt.Sprint(e.AsLiteral().Value()))
		case e.Kind() == ast.SelectKind:
			text = fmt.Append(text, e.AsSelect().FieldName(), e.AsSelect().IsTestOnly())
		case e.Kind() == ast.CallKind:
			text = fmt.Append(text, e.AsCall().FunctionName(), e.AsCall().IsMemberFunction())
		case e.Kind() == ast.ListKind:
			text = fmt.Append(text, e.AsList().OptionalIndices())
		case e.Kind() == ast.ComprehensionKind:
			text = fmt.Append(text, e.AsComprehension().IterVar(), " ", e.AsComprehension().AccuVar())
		case name == "" || slices.Contains(locals, name):
			text = append(text, name...)
		case name == asEvent:
			text = append(text, "event"...)
		case t.compiler.constants[name] != nil:
			text = fmt.Append(text, t.compiler.constants[name].Type().TypeName(), Hash(t.compiler.constants[name]))
		case t.compiler.varied[name] != nil:
			text = fmt.Append(text, t.compiler.varied[name].fingerprint)
		case t.macroNamed(name) != nil:
			text = fmt.Append(text, t.macroNamed(name).Fingerprint)
		default:
			text = fmt.Append(text, name, t.scope.step(name))
		}
		return true
	})
	return xxh3.Hash(text)
}

func children(e ast.Expr) []ast.Expr {
	switch e.Kind() {
	case ast.SelectKind:
		return []ast.Expr{e.AsSelect().Operand()}
	case ast.CallKind:
		if call := e.AsCall(); call.IsMemberFunction() {
			return append([]ast.Expr{call.Target()}, call.Args()...)
		}
		return e.AsCall().Args()
	case ast.ListKind:
		return e.AsList().Elements()
	case ast.MapKind:
		var parts []ast.Expr
		for _, entry := range e.AsMap().Entries() {
			parts = append(parts, entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
		}
		return parts
	case ast.StructKind:
		var parts []ast.Expr
		for _, field := range e.AsStruct().Fields() {
			parts = append(parts, field.AsStructField().Value())
		}
		return parts
	case ast.ComprehensionKind:
		loop := e.AsComprehension()
		return []ast.Expr{loop.IterRange(), loop.AccuInit(), loop.LoopCondition(), loop.LoopStep(), loop.Result()}
	}
	return nil
}

// walkFree visits each node with the loop variables in force there; visit says whether to go deeper.
func walkFree(e ast.Expr, locals []string, visit func(e ast.Expr, locals []string) bool) {
	if !visit(e, locals) {
		return
	}
	const firstInsideLoop = 2
	for i, child := range children(e) {
		if loop := e.AsComprehension(); e.Kind() == ast.ComprehensionKind && i == firstInsideLoop {
			locals = append(slices.Clip(locals), loop.IterVar(), loop.AccuVar())
		}
		walkFree(child, locals, visit)
	}
}
