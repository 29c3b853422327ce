package expr

import (
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"

	"github.com/cepd/cepd/internal/core/event"
)

// Library is the fields, types and functions that expressions may use.
// Declare them all before handing it to NewCompiler.
type Library struct {
	// The types of the variables. A plan's calls are events too, of kind tool_call.
	event, session *Struct[View]

	structs        map[string]map[string]*types.FieldType // each Struct's fields, by the type's name
	fieldNeeds     map[string]event.Fields                // what must be remembered of an event to give each field later
	computedFields int
	eventFunctions map[string]eventFunction // by hidden name
	declarations   []cel.EnvOption
	overloads      map[string]overload // by id
	prices         map[string]Price
	compiledLists  []string // the functions that compile their last operand

	// The fields that clauses can read without cel-go, by their path.
	textFields   map[string]func(*event.Event) string
	numberFields map[string]func(*event.Event) float64
	boolFields   map[string]func(*event.Event) bool
	objectFields map[string]func(*event.Event) event.Object
}

type eventFunction struct {
	needs event.Fields
	flow  bool
}

// NewLibrary returns the fields that an event has as it is sent, and the functions that need no knowledge of agents.
func NewLibrary() *Library {
	l := &Library{
		structs:        map[string]map[string]*types.FieldType{},
		fieldNeeds:     map[string]event.Fields{},
		eventFunctions: map[string]eventFunction{},
		overloads:      map[string]overload{},
		prices:         standardPrices(),
		textFields:     map[string]func(*event.Event) string{},
		numberFields:   map[string]func(*event.Event) float64{},
		boolFields:     map[string]func(*event.Event) bool{},
		objectFields:   map[string]func(*event.Event) event.Object{},
	}
	l.declareEvent()
	l.declareSession()
	l.declareFunctions()
	return l
}

// SetPrice replaces the price of a declared function. That of an EventFunction gets the event as its first operand.
func (l *Library) SetPrice(name string, price Price) { l.prices[l.declaredName(name)] = price }

// SetListPrice is SetPrice for a function that compiles its last operand, a list. The price need not cover that.
func (l *Library) SetListPrice(name string, price Price) {
	l.SetPrice(name, price)
	l.compiledLists = append(l.compiledLists, l.declaredName(name))
}

func (l *Library) declaredName(name string) string {
	if _, readsEvent := l.eventFunctions[hiddenPrefix+name]; readsEvent {
		return hiddenPrefix + name
	}
	return name
}

// Function declares a pure function, priced as one that scans its operands. It must not keep the slice of them.
func (l *Library) Function(name string, args []*types.Type, result *types.Type, call func(args ...ref.Val) ref.Val) {
	l.prices[name] = Reading(ScanWork)
	id := name
	for _, arg := range args {
		id += "_" + arg.String()
	}
	l.overloads[id] = overload{args, call}
	l.declarations = append(l.declarations, cel.Function(name, cel.Overload(id, args, result, cel.FunctionBinding(call))))
}

// EventFunction declares a function that also reads the event being judged: the parts
// that needs names and, with usesFlow, View.Flow. Its price covers its own operands; it tells View.Spend of the rest.
func (l *Library) EventFunction(name string, args []*types.Type, result *types.Type, needs event.Fields, usesFlow bool,
	call func(v *View, args ...ref.Val) ref.Val,
) {
	hidden := hiddenPrefix + name
	l.eventFunctions[hidden] = eventFunction{needs | l.eventFunctions[hidden].needs, usesFlow}
	l.Function(hidden, append([]*types.Type{l.event.Type}, args...), result, func(args ...ref.Val) ref.Val {
		return call(args[0].Value().(*View), args[1:]...)
	})
	l.prices[hidden] = func(args Operands) int {
		return stepWork + ScanWork*(ownSize(args[1])+ownSize(args[2])+ownSize(args[3]))
	}
	l.declarations = append(l.declarations, cel.Macros(cel.GlobalMacro(name, len(args),
		func(factory cel.MacroExprFactory, _ ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
			return factory.NewCall(hidden, append([]ast.Expr{factory.NewIdent("event")}, args...)...), nil
		})))
}

const hiddenPrefix = "@"

// cel-go shares this error and labels it on first use, which engines would race to do.
var labelSharedError = sync.OnceFunc(func() { types.LabelErrNode(-1, types.NoSuchOverloadErr()) })

func (l *Library) newEnv() *cel.Env {
	labelSharedError()
	env, err := cel.NewEnv(
		cel.Variable("event", l.event.Type),
		cel.Variable("session", l.session.Type),
		cel.OptionalTypes(),
		cel.CrossTypeNumericComparisons(true),
		cel.EnableMacroCallTracking(),
		cel.ParserExpressionSizeLimit(MaxSourceLength),
		cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
		ext.Strings(), ext.Lists(ext.ListsMaxRangeSize(MaxSteps)), ext.Sets(), ext.Math(), ext.Bindings(),
	)
	if err != nil {
		panic(err) // the declarations are the program's own
	}
	return mustExtend(env, append(l.declarations, cel.CustomTypeProvider(structProvider{env.CELTypeProvider(), l.structs})))
}
