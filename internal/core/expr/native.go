package expr

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/cepd/cepd/internal/core/event"
)

// test answers a common clause without cel-go. Where it is not sure, as with an
// absent argument, cel-go decides, so the two cannot differ on the hard cases.
type test func(*Frame) (holds, sure bool)

type operand func(*event.Event) scalar

type scalar struct {
	kind   scalarKind
	text   string
	number float64
	read   int // the bytes that were gone through to find it
}

// read applies an operand, and counts the work of finding its value and of one pass over it.
func (f *Frame) read(get operand, v *View) scalar {
	s := get(v.Event)
	f.Spend(s.read + len(s.text))
	s.read = 0
	return s
}

type scalarKind byte

const (
	otherScalar scalarKind = iota
	textScalar
	numberScalar
)

// exactNumber leaves to cel-go the integers that a double cannot hold.
func exactNumber(number float64) scalar {
	if math.Abs(number) < 1<<53 {
		return scalar{kind: numberScalar, number: number}
	}
	return scalar{}
}

func fieldOperand(t term) operand { return operandOn(t, "event") }

// operandOn reads a field of the variable, or a member such as args.to or args.?to.orValue("").
func operandOn(t term, variable string) operand {
	var absent scalar
	path := t.path()
	if function, operands := t.call(); function == "orValue" {
		selection, parts := operands[0].call()
		if selection != operators.OptSelect {
			return nil
		}
		key, _ := literalText(parts[1].expr)
		path, absent = append(parts[0].path(), key), constantScalar(operands[1].constant())
		if len(path) != 3 || path[1] == "usage" {
			return nil
		}
	}
	if len(path) < 2 || path[0] != variable && (variable != "event" || path[0] != "session") {
		return nil
	}
	if path[0] == variable {
		path[0] = "event"
	}
	fields := t.compiler.library
	dotted := strings.Join(path, ".")
	if get := fields.textFields[dotted]; get != nil {
		return func(e *event.Event) scalar { return scalar{kind: textScalar, text: get(e)} }
	}
	if get := fields.numberFields[dotted]; get != nil {
		return func(e *event.Event) scalar { return exactNumber(get(e)) }
	}
	if len(path) != 3 || fields.objectFields[path[0]+"."+path[1]] == nil {
		return nil
	}
	get, key := fields.objectFields[path[0]+"."+path[1]], path[2]
	return func(e *event.Event) (s scalar) {
		object := get(e)
		switch value := object.Get(key); value.Type() {
		case 0:
			s = absent
		case '"':
			s = scalar{kind: textScalar, text: value.Text()}
		case '0':
			_, number, _ := value.Number()
			s = exactNumber(number)
		}
		s.read = len(object)
		return s
	}
}

func aggregateOperand(t term) func(*Frame) scalar {
	switch name := t.expr.AsIdent(); {
	case !t.scope.aggregate(name):
		return nil
	case name == "count":
		return func(f *Frame) scalar { return exactNumber(float64(f.Aggregates.Count)) }
	default:
		return func(f *Frame) scalar { return constantScalar(f.Aggregates.named(name)) }
	}
}

// test compares a join's sides where both are plain text or numbers.
func (j *Join) test() test {
	own, other, step := j.Own.native, j.Other.native, j.Step
	if own == nil || other == nil {
		return nil
	}
	return func(f *Frame) (bool, bool) {
		a, b := f.read(own, f.Event), f.read(other, f.Steps[step])
		return a == b, a.kind != otherScalar && b.kind != otherScalar
	}
}

func constantScalar(value ref.Val) scalar {
	switch v := value.(type) {
	case types.String:
		return scalar{kind: textScalar, text: string(v)}
	case types.Int:
		return exactNumber(float64(v))
	case types.Double:
		return exactNumber(float64(v))
	}
	return scalar{}
}

// TextItems returns the items of a list that holds only text.
func TextItems(value ref.Val) (items []string, ok bool) {
	list, isList := value.(traits.Lister)
	if !isList {
		return nil, false
	}
	for it := list.Iterator(); it.HasNext() == types.True; {
		text, isText := it.Next().(types.String)
		if !isText {
			return nil, false
		}
		items = append(items, string(text))
	}
	return items, true
}

func nativeTest(t term) (_ test, _ []Trigger, canFail bool) {
	if holds, isBool := t.constant().(types.Bool); isBool {
		var triggers []Trigger
		if holds {
			triggers = Always()
		}
		return func(*Frame) (bool, bool) { return bool(holds), true }, triggers, false
	}
	if get := t.compiler.library.boolFields[t.dotted()]; get != nil {
		return func(f *Frame) (bool, bool) { return get(f.Event.Event), true }, Always(), false
	}
	if selection := t.expr.AsSelect(); t.expr.Kind() == ast.SelectKind && selection.IsTestOnly() {
		if get, key := t.compiler.library.objectFields[t.at(selection.Operand()).dotted()], selection.FieldName(); get != nil {
			return func(f *Frame) (bool, bool) {
				object := get(f.Event.Event)
				f.Spend(len(object))
				return object.Get(key) != "", true
			}, Always(), false
		}
	}
	function, operands := t.call()
	if len(operands) != 2 {
		return nil, Always(), true
	}
	left, right := operands[0], operands[1]
	if label, isText := left.constant().(types.String); isText && function == operators.In && right.dotted() == "event.labels" {
		return func(f *Frame) (bool, bool) { return slices.Contains(f.Event.Event.Labels, string(label)), true },
			[]Trigger{{event.AnyKind, LabelField, string(label)}}, false
	}
	if (function == operators.Equals || function == operators.NotEquals) && fieldOperand(right) != nil {
		left, right = right, left
	}
	if get := aggregateOperand(left); get != nil {
		return comparison(function, get, constantScalar(right.constant())), Always(), true
	}
	get := fieldOperand(left)
	if get == nil {
		return nil, Always(), true
	}
	constant := right.constant()
	if test, triggers := t.compiler.library.textFieldTest(function, left.dotted(), constant); test != nil {
		return test, triggers, false
	}
	return comparison(function, func(f *Frame) scalar { return f.read(get, f.Event) }, constantScalar(constant)), Always(), true
}

// textFieldTest handles ==, != and in on the typed text fields.
func (l *Library) textFieldTest(function, path string, constant ref.Val) (test, []Trigger) {
	get := l.textFields[path]
	texts, ok := TextItems(constant)
	if function == operators.Equals || function == operators.NotEquals {
		text, isText := constant.(types.String)
		texts, ok = []string{string(text)}, isText
	} else if function != operators.In {
		return nil, nil
	}
	if get == nil || !ok {
		return nil, nil
	}
	want := function != operators.NotEquals
	if path == "event.kind" {
		return kindTest(texts, want)
	}
	triggers := Always()
	if field := indexFields[path]; field != NoField && want {
		triggers = nil
		for _, text := range texts {
			triggers = append(triggers, Trigger{event.AnyKind, field, text})
		}
	}
	if len(texts) == 1 {
		text := texts[0]
		return func(f *Frame) (bool, bool) { return (get(f.Event.Event) == text) == want, true }, triggers
	}
	set := map[string]bool{}
	for _, text := range texts {
		set[text] = true
	}
	return func(f *Frame) (bool, bool) { return set[get(f.Event.Event)], true }, triggers
}

func kindTest(names []string, want bool) (test, []Trigger) {
	var kinds event.Kind
	for _, name := range names {
		kinds |= event.KindNamed(name)
	}
	if !want {
		kinds = event.AnyKind &^ kinds
	}
	return func(f *Frame) (bool, bool) { return f.Event.Event.Kind&kinds != 0, true }, []Trigger{{Kinds: kinds}}
}

var (
	textFunctions = map[string]func(text, part string) bool{
		"startsWith": strings.HasPrefix, "endsWith": strings.HasSuffix, "contains": strings.Contains,
	}
	// orderings say whether an operator holds for less, equal and greater.
	orderings = map[string][3]bool{
		operators.Equals: {false, true, false}, operators.NotEquals: {true, false, true},
		operators.Less: {true, false, false}, operators.LessEquals: {true, true, false},
		operators.Greater: {false, false, true}, operators.GreaterEquals: {false, true, true},
	}
)

func comparison(function string, get func(*Frame) scalar, constant scalar) test {
	if apply := textFunctions[function]; apply != nil && constant.kind == textScalar {
		return func(f *Frame) (bool, bool) {
			value := get(f)
			return apply(value.text, constant.text), value.kind == textScalar
		}
	}
	holds, isOrdering := orderings[function]
	if !isOrdering || constant.kind == otherScalar {
		return nil
	}
	return func(f *Frame) (bool, bool) {
		value := get(f)
		order := cmp.Or(cmp.Compare(value.number, constant.number), strings.Compare(value.text, constant.text))
		return holds[order+1], value.kind == constant.kind
	}
}
