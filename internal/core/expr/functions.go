package expr

import (
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/similar"
)

var (
	declarations []cel.EnvOption
	// eventFunctions maps the hidden name of each EventFunction to what it reads.
	eventFunctions = map[string]eventFunction{}
)

type eventFunction struct {
	needs event.Fields
	flow  bool
}

// Function declares a pure function. Call it only while the package initialises.
func Function(name string, args []*types.Type, result *types.Type, call func(args ...ref.Val) ref.Val) {
	id := name
	for _, arg := range args {
		id += "_" + arg.String()
	}
	declarations = append(declarations, cel.Function(name, cel.Overload(id, args, result, cel.FunctionBinding(call))))
}

// EventFunction declares a function that also reads the event being judged: the parts
// that needs names and, with usesFlow, View.Flow. Call it only while the package initialises.
func EventFunction(name string, args []*types.Type, result *types.Type, needs event.Fields, usesFlow bool,
	call func(v *View, args ...ref.Val) ref.Val,
) {
	hidden := hiddenPrefix + name
	eventFunctions[hidden] = eventFunction{needs | eventFunctions[hidden].needs, usesFlow}
	Function(hidden, append([]*types.Type{eventType.Type}, args...), result, func(args ...ref.Val) ref.Val {
		return call(args[0].Value().(*View), args[1:]...)
	})
	declarations = append(declarations, cel.Macros(cel.GlobalMacro(name, len(args),
		func(factory cel.MacroExprFactory, _ ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
			return factory.NewCall(hidden, append([]ast.Expr{factory.NewIdent("event")}, args...)...), nil
		})))
}

const hiddenPrefix = "@"

func init() {
	Function("similarity", []*types.Type{types.StringType, types.StringType}, types.DoubleType, func(args ...ref.Val) ref.Val {
		return types.Double(similar.Jaccard(string(args[0].(types.String)), string(args[1].(types.String))))
	})
	// cel-go shares this error and labels it on first use, which engines would race to do.
	types.LabelErrNode(-1, types.NoSuchOverloadErr())
}

var baseEnv = sync.OnceValue(func() *cel.Env {
	env, err := cel.NewEnv(
		cel.Variable("event", eventType.Type),
		cel.Variable("session", sessionType.Type),
		cel.OptionalTypes(),
		cel.CrossTypeNumericComparisons(true),
		cel.EnableMacroCallTracking(),
		cel.ParserExpressionSizeLimit(MaxSourceLength),
		cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
		ext.Strings(), ext.Lists(ext.ListsMaxRangeSize(MaxSteps)), ext.Sets(), ext.Math(), ext.Bindings(), boundGrowth,
	)
	if err == nil {
		env, err = env.Extend(append(declarations, cel.CustomTypeProvider(structProvider{env.CELTypeProvider()}))...)
	}
	if err != nil {
		panic(err) // the declarations are the program's own
	}
	return env
})
