package expr

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

const (
	// nodesPerStep is how much of a loop's body one step covers, and with it all that is too cheap to be metered.
	nodesPerStep = 48
	// A comparison with a constant up to this length is that cheap.
	shortText = 256
)

// meter puts a charge on each node of a program whose work depends on the size of a value.
type meter struct {
	term
	calls  map[int64]bool
	ranges map[int64]int   // of loops, with the steps of one turn
	keys   map[int64]int64 // what is hashed, or quoted in an error, with the index that it is the key of
	// cel-go decorates a computed key once more, under its index's id.
	computedKeys map[int64]bool
}

func (t term) meter() *meter {
	m := &meter{t, map[int64]bool{}, map[int64]int{}, map[int64]int64{}, map[int64]bool{}}
	m.survey(t.expr, 0)
	return m
}

// survey notes what to charge for, and returns the weight of what runs when e does, but for its loops' bodies.
func (m *meter) survey(e ast.Expr, depth int) (nodes int) {
	const listNodes, mapNodes, depthPerNode = 4, 16, 4
	parts := children(e)
	switch e.Kind() {
	case ast.IdentKind:
		return 1 + depth/depthPerNode // a name is looked for in each enclosing loop
	case ast.ComprehensionKind:
		loop := e.AsComprehension()
		body := m.survey(loop.LoopCondition(), depth+1) + m.survey(loop.LoopStep(), depth+1)
		if isBind := loop.IterRange().Kind() == ast.ListKind && loop.IterRange().AsList().Size() == 0; !isBind {
			m.ranges[loop.IterRange().ID()] = 1 + body/nodesPerStep
		}
		return listNodes + m.survey(loop.IterRange(), depth) + m.survey(loop.AccuInit(), depth) + m.survey(loop.Result(), depth+1)
	case ast.ListKind:
		if !slices.ContainsFunc(parts, func(item ast.Expr) bool { return item.Kind() != ast.LiteralKind }) {
			return 1 // it is built once
		}
		for _, i := range e.AsList().OptionalIndices() {
			m.noteKey(parts[i], 0)
		}
		nodes = listNodes
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			if m.noteKey(entry.AsMapEntry().Key(), 0); entry.AsMapEntry().IsOptional() {
				m.noteKey(entry.AsMapEntry().Value(), 0)
			}
		}
		nodes = mapNodes
	case ast.StructKind: // one of protobuf's, which copies its fields
		for _, part := range parts {
			m.noteKey(part, 0)
		}
		nodes = mapNodes
	case ast.CallKind:
		m.surveyCall(e, parts)
		nodes = depth / depthPerNode
	}
	for _, part := range parts {
		nodes += m.survey(part, depth)
	}
	return nodes + 1
}

func (m *meter) surveyCall(e ast.Expr, operands []ast.Expr) {
	switch name := e.AsCall().FunctionName(); {
	case name == operators.Index || name == operators.OptIndex:
		m.noteKey(operands[1], e.ID())
	case name == operators.OptSelect || name == operators.Conditional || slices.Contains(freeFunctions, name):
	case name == operators.In:
		m.noteKey(operands[0], 0)
		m.calls[e.ID()] = true
	case name == operators.Equals || name == operators.NotEquals || name == "startsWith" || name == "endsWith":
		m.calls[e.ID()] = !slices.ContainsFunc(operands, m.isSmall)
	case name == "size":
		kind := m.ast.GetType(operands[0].ID()).Kind()
		m.calls[e.ID()] = kind != types.ListKind && kind != types.MapKind
	default:
		m.calls[e.ID()] = name == "lists.range" || slices.ContainsFunc(operands, func(o ast.Expr) bool { return !m.isScalar(o) })
	}
}

func (m *meter) noteKey(key ast.Expr, index int64) {
	if !m.isSmall(key) && key.Kind() != ast.LiteralKind {
		m.keys[key.ID()] = index
	}
}

func (m *meter) isScalar(e ast.Expr) bool {
	switch m.ast.GetType(e.ID()).Kind() {
	case types.BoolKind, types.IntKind, types.UintKind, types.DoubleKind, types.DurationKind, types.TimestampKind:
		return true
	}
	return false
}

func (m *meter) isSmall(e ast.Expr) bool {
	return m.isScalar(e) || e.Kind() == ast.LiteralKind && ownSize(e.AsLiteral()) <= shortText
}

func (m *meter) decorate(node interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	id := node.ID()
	if m.computedKeys[id] {
		delete(m.computedKeys, id)
		return node, nil
	}
	if call, isCall := node.(interpreter.InterpretableCall); isCall && m.calls[id] && !isFolded(call) {
		constants := make([]ref.Val, len(call.Args()))
		for i, operand := range call.Args() {
			if constant, isConstant := operand.(interpreter.InterpretableConst); isConstant {
				constants[i] = constant.Value()
			}
		}
		function, err := m.priced(call.Function(), call.OverloadID(), constants)
		if err != nil {
			return nil, err
		}
		node = &pricedCall{function, id, call.Args()}
	}
	if steps, isRange := m.ranges[id]; isRange {
		return &loopRange{node, steps}, nil
	}
	if index, isKey := m.keys[id]; isKey {
		m.computedKeys[index] = index != 0 // no node has the id 0
		return &chargedKey{node}, nil
	}
	return node, nil
}

// isFolded reports whether cel-go makes a constant of the call, or a look-up in a set.
func isFolded(call interpreter.InterpretableCall) bool {
	last, isConstant := call.Args()[len(call.Args())-1].(interpreter.InterpretableConst)
	if !isConstant || call.OverloadID() != overloads.InList {
		return isConstant && overloads.IsTypeConversionFunction(call.Function())
	}
	for it := last.Value().(traits.Lister).Iterator(); it.HasNext() == types.True; {
		if item := it.Next(); !types.IsPrimitiveType(item) || item.Type() == types.BytesType {
			return false
		}
	}
	return true
}

// priced takes a constant for each operand, or nil where that is computed.
func (m *meter) priced(name, overload string, constants []ref.Val) (*pricedFunction, error) {
	bindings := m.compiler.bindings
	c := &pricedFunction{
		function: name, constants: constants, binding: cmp.Or(bindings[overload], bindings[name]),
		price: m.compiler.library.prices[name], size: resultSize(name),
	}
	if name == operators.Equals || name == operators.NotEquals {
		c.binding = bindings[name]
	}
	if c.binding == nil || len(c.constants) > len(Operands{}) {
		return nil, fmt.Errorf("the function %s cannot be metered", name)
	}
	if c.price == nil {
		c.price = Reading(copyWork)
	}
	if name == "matches" || name == "capture" {
		return c, c.precompile()
	}
	if lists := m.compiler.library.compiledLists; slices.Contains(lists, name) {
		c.chargeComputedList()
	}
	return c, nil
}

// chargeComputedList adds the compiling of the last operand, unless that is a constant, which is compiled once.
func (c *pricedFunction) chargeComputedList() {
	const compileWork = 64
	last, price := len(c.constants)-1, c.price
	if c.constants[last] != nil {
		return
	}
	c.price = func(args Operands) int {
		work := compileWork * wholeSize(args[last], MaxClauseWork/compileWork)
		if work > MaxClauseWork {
			return work
		}
		return work + price(args)
	}
}

// frameOf gives a frame of its own to what cel-go evaluates while it plans.
func frameOf(vars interpreter.Activation) *Frame {
	if found, ok := vars.ResolveName(frameVariable); ok {
		return found.(*Frame)
	}
	return &Frame{clauseLimit: MaxClauseWork}
}

// loopRange charges for all of a loop's turns before the first.
type loopRange struct {
	interpreter.InterpretableV2
	stepsPerTurn int
}

func (r *loopRange) Eval(vars interpreter.Activation) ref.Val {
	return r.Exec(interpreter.AsFrame(vars))
}

func (r *loopRange) Exec(vars *interpreter.ExecutionFrame) ref.Val {
	return frameOf(vars).enterLoop(r.InterpretableV2.Exec(vars), r.stepsPerTurn)
}

// enterLoop returns what the loop is to go over, or a refusal.
func (f *Frame) enterLoop(value ref.Val, stepsPerTurn int) ref.Val {
	turns := Items(value)
	if turns == 0 {
		return value
	}
	if refusal := f.chargeSteps(turns * stepsPerTurn); refusal != nil {
		return refusal
	}
	f.used.built += turns * stepsPerTurn * itemBytes
	object, isMap := value.(traits.Mapper)
	if !isMap {
		return value
	}
	// A Go map's order would differ from run to run.
	keys := types.NewRefValList(types.DefaultTypeAdapter, sortedKeys(object))
	if refusal := f.charge(sortPrice(keys)); refusal != nil {
		return refusal
	}
	return keys
}

// chargedKey charges for all that lies in a value.
type chargedKey struct{ interpreter.InterpretableV2 }

func (k *chargedKey) Eval(vars interpreter.Activation) ref.Val {
	return k.Exec(interpreter.AsFrame(vars))
}

func (k *chargedKey) Exec(vars *interpreter.ExecutionFrame) ref.Val {
	return frameOf(vars).chargeKey(k.InterpretableV2.Exec(vars))
}

// chargeKey returns the value, or a refusal.
func (f *Frame) chargeKey(value ref.Val) ref.Val {
	if text, isText := value.(types.String); isText && len(text) <= shortText {
		return value
	}
	if refusal := f.exhausted(); refusal != nil {
		return refusal
	}
	if refusal := f.charge(wholeSize(value, f.clauseLimit)); refusal != nil {
		return refusal
	}
	return value
}
