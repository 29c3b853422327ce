package expr

import (
	"regexp"
	"strconv"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/cepd/cepd/internal/core/similar"
)

func (l *Library) declareFunctions() {
	twoTexts := []*types.Type{types.StringType, types.StringType}
	l.Function("similarity", twoTexts, types.DoubleType, func(args ...ref.Val) ref.Val {
		return types.Double(similar.Jaccard(string(args[0].(types.String)), string(args[1].(types.String))))
	})
	l.Function("sum", []*types.Type{types.NewListType(types.DynType)}, types.DoubleType, sum)
	l.Function("capture", twoTexts, StringList, func(args ...ref.Val) ref.Val {
		compiled, err := regexp.Compile(string(args[1].(types.String)))
		if err != nil {
			return types.WrapErr(err)
		}
		return capture(compiled, string(args[0].(types.String)))
	})
	l.SetPrice("capture", func(args Operands) int {
		return captureFactor(args[1]) * min(computedRegexpPrice(args), MaxClauseWork+1)
	})
	l.declarations = append(l.declarations, cel.Macros(cel.GlobalMacro("events", 1, expandEvents)))
}

// sum rounds away the noise of binary fractions, so that 0.1 and 0.2 are no more than 0.3.
func sum(args ...ref.Val) ref.Val {
	const exactDigits = 14
	var total float64
	for it := args[0].(traits.Lister).Iterator(); it.HasNext() == types.True; {
		item := it.Next()
		if !isNumber(item) {
			return types.NewErr("sum takes numbers, not %s", item.Type().TypeName())
		}
		total += float64(item.ConvertToType(types.DoubleType).(types.Double))
	}
	if total != float64(int64(total)) {
		total, _ = strconv.ParseFloat(strconv.FormatFloat(total, 'g', exactDigits, 64), 64)
	}
	return types.Double(total)
}

// capture gives the groups of the first match or, if the expression has none, that match.
func capture(compiled *regexp.Regexp, text string) ref.Val {
	found := compiled.FindStringSubmatch(text)
	if len(found) > 1 {
		found = found[1:]
	}
	return Strings(found)
}

// captureFactor is how much dearer capturing is than matching: each of the automaton's states carries the groups' places.
func captureFactor(source ref.Val) int {
	const groupsPerMatch = 8
	return 2 + occurrences(source, types.String("("), nil)/groupsPerMatch
}

// runPrefix starts the variable that events(step) stands for. No pattern can spell it.
const runPrefix = "events@"

func expandEvents(factory cel.MacroExprFactory, _ ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
	if args[0].Kind() != ast.IdentKind {
		return nil, factory.NewError(args[0].ID(), "events takes the name of a step")
	}
	return factory.NewIdent(runPrefix + args[0].AsIdent()), nil
}
