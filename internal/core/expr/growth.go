package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/functions"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// maxBuiltBytes bounds what one call makes. Two fields of an event could otherwise
// multiply to more than the machine has, and again each time that the log is replayed.
const maxBuiltBytes = 16 << 20

// itemBytes is what a list's item counts, beside its content.
const itemBytes = 4

var errTooLarge = &LimitError{"built_size", fmt.Sprintf("the result would pass the limit of %d bytes", maxBuiltBytes)}

// resultSizes say, from its arguments, about how large a function's result will be.
var resultSizes = map[string]func(args []ref.Val) int{
	"replace": func(args []ref.Val) int {
		text, old, replacement := Text(args[0]), Text(args[1]), Text(args[2])
		count := strings.Count(text, old)
		if most, limited := args[len(args)-1].(types.Int); limited && most >= 0 {
			count = min(count, int(most))
		}
		return len(text) + count*(len(replacement)-len(old))
	},
	"join": func(args []ref.Val) int {
		size := sizeUpTo(maxBuiltBytes, args[0])
		if list, ok := args[0].(traits.Lister); ok && len(args) > 1 {
			size += int(list.Size().(types.Int)) * len(Text(args[1]))
		}
		return size
	},
	"format":  func(args []ref.Val) int { return sizeUpTo(maxBuiltBytes, args[1]) },
	"flatten": func(args []ref.Val) int { return sizeUpTo(maxBuiltBytes, args[0]) },
}

// sizeUpTo stops counting once it is past the limit: a list may hold one large value many times.
func sizeUpTo(limit int, value ref.Val) (size int) {
	switch v := value.(type) {
	case types.String:
		return len(v)
	case types.Bytes:
		return len(v)
	case traits.Iterable:
		object, isMap := v.(traits.Mapper)
		for it := v.Iterator(); size <= limit && it.HasNext() == types.True; {
			item := it.Next()
			if size += itemBytes + sizeUpTo(limit-size, item); isMap {
				size += sizeUpTo(limit-size, object.Get(item))
			}
		}
	}
	return size
}

// boundGrowth declares cel-go's growing functions anew, each behind a look at its result's size.
func boundGrowth(env *cel.Env) (*cel.Env, error) {
	var options []cel.EnvOption
	for name, size := range resultSizes {
		function := env.Functions()[name]
		bindings, err := function.Bindings()
		if err != nil {
			return nil, err
		}
		for _, overload := range function.OverloadDecls() {
			original := bindings[slices.IndexFunc(bindings, func(b *functions.Overload) bool { return b.Operator == overload.ID() })]
			options = append(options, cel.Function(name, cel.MemberOverload(overload.ID(), overload.ArgTypes(), overload.ResultType(),
				cel.FunctionBinding(func(args ...ref.Val) ref.Val {
					switch {
					case size(args) > maxBuiltBytes:
						return types.WrapErr(errTooLarge)
					case original.Unary != nil:
						return original.Unary(args[0])
					case original.Binary != nil:
						return original.Binary(args[0], args[1])
					}
					return original.Function(args...)
				}))))
		}
	}
	return env.Extend(options...)
}
