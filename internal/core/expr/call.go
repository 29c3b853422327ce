package expr

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/functions"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// pricedCall stands in for cel-go's own node, so that a function is paid for between its operands and its call.
type pricedCall struct {
	*pricedFunction
	id       int64
	operands []interpreter.InterpretableV2
}

type pricedFunction struct {
	function  string
	constants []ref.Val // one for each operand, nil where it is computed
	binding   *functions.Overload
	price     Price
	size      func(Operands) int // nil unless the result can be far larger than the operands
}

func (c *pricedCall) ID() int64 { return c.id }

func (c *pricedCall) Eval(vars interpreter.Activation) ref.Val {
	return c.Exec(interpreter.AsFrame(vars))
}

func (c *pricedCall) Exec(vars *interpreter.ExecutionFrame) ref.Val {
	var args Operands
	for i, operand := range c.operands {
		if args[i] = operand.Exec(vars); types.IsError(args[i]) {
			return args[i]
		}
	}
	return c.apply(frameOf(vars), args[:len(c.operands)])
}

// apply pays for the call, and makes it.
func (c *pricedFunction) apply(f *Frame, operands []ref.Val) ref.Val {
	var args Operands
	copy(args[:], operands)
	if refusal := f.exhausted(); refusal != nil {
		return refusal
	}
	price := c.price(args)
	if c.size != nil && c.size(args) > maxBuiltBytes {
		f.charge(min(price, copyWork*maxBuiltBytes)) // finding that out was work too
		return types.WrapErr(errTooLarge)
	}
	if refusal := f.charge(price); refusal != nil {
		return refusal
	}
	result := c.call(operands)
	built := ownSize(result)
	if _, inPlace := args[0].(traits.MutableLister); inPlace && c.function == operators.Add {
		built = ownSize(args[1])
	}
	f.used.built += built
	if refusal := f.charge(builtByteWork * built); refusal != nil {
		return refusal
	}
	return result
}

// call dispatches as cel-go does.
func (c *pricedFunction) call(args []ref.Val) ref.Val {
	b, count := c.binding, len(args)
	switch {
	case b.OperandTrait != 0 && !args[0].Type().HasTrait(b.OperandTrait):
		if receiver, ok := args[0].(traits.Receiver); ok {
			return receiver.Receive(c.function, b.Operator, args[1:])
		}
		return types.NewErr("no such overload: %s", c.function)
	case count == 1 && b.Unary != nil:
		return b.Unary(args[0])
	case count == 2 && b.Binary != nil:
		return b.Binary(args[0], args[1])
	}
	return b.Function(args...)
}

// bindings returns the code of each function and overload, by its name.
func (l *Library) bindings(env *cel.Env) map[string]*functions.Overload {
	all := map[string]*functions.Overload{}
	for _, function := range env.Functions() {
		bindings, err := function.Bindings()
		if err != nil {
			panic(err) // the declarations are the program's own
		}
		for _, binding := range bindings {
			if name := function.Name(); name == "indexOf" || name == "lastIndexOf" {
				binding = linearSearch(binding, name == "lastIndexOf")
			}
			if own, declared := l.overloads[binding.Operator]; declared {
				binding = own.before(binding)
			}
			all[binding.Operator] = binding
		}
	}
	all[operators.Equals] = &functions.Overload{Binary: types.Equal}
	all[operators.NotEquals] = &functions.Overload{Binary: func(a, b ref.Val) ref.Val {
		return types.Bool(types.Equal(a, b) != types.True)
	}}
	return all
}

// overload is a function that the Library has declared.
type overload struct {
	parameters []*types.Type
	call       func(args ...ref.Val) ref.Val
}

// before tests the operands' types as cel-go's guard does, by a list's first item, but allocates nothing. The errors stay with cel-go.
func (o overload) before(guarded *functions.Overload) *functions.Overload {
	return &functions.Overload{Operator: guarded.Operator, Function: func(args ...ref.Val) ref.Val {
		if slices.EqualFunc(o.parameters, args, hasType) {
			return o.call(args...)
		}
		return guarded.Function(args...)
	}}
}

func hasType(parameter *types.Type, value ref.Val) bool {
	if value.Type() == ref.Type(parameter) {
		return true
	}
	if list, isList := value.(traits.Lister); isList && parameter.Kind() == types.ListKind {
		return Items(list) == 0 || hasType(parameter.Parameters()[0], list.Get(types.IntZero))
	}
	return parameter.IsAssignableRuntimeType(value)
}

// linearSearch replaces cel-go's search, which takes the product of the two lengths. The edge cases stay with cel-go.
func linearSearch(original *functions.Overload, backwards bool) *functions.Overload {
	return &functions.Overload{Operator: original.Operator, Function: func(args ...ref.Val) ref.Val {
		text, _ := args[0].(types.String)
		part, _ := args[1].(types.String)
		offset, isOffset := args[len(args)-1].(types.Int)
		if len(args) == 2 {
			offset, isOffset = 0, true
			if backwards {
				offset = types.Int(utf8.RuneCountInString(string(text)) - 1)
			}
		}
		switch {
		case text != "" && part != "" && isOffset && offset >= 0:
			return types.Int(runeIndex(string(text), string(part), int(offset), backwards))
		case len(args) == 2 && original.Binary != nil:
			return original.Binary(args[0], args[1])
		}
		return original.Function(args...)
	}}
}

// runeIndex finds the first part that starts at or after a character or, backwards, the last at or before it.
func runeIndex(text, part string, offset int, backwards bool) int {
	start := 0
	for ; offset > 0 && start < len(text); offset-- {
		_, width := utf8.DecodeRuneInString(text[start:])
		start += width
	}
	found := -1
	switch {
	case start == len(text):
	case backwards:
		found = strings.LastIndex(text[:min(len(text), start+len(part))], part)
	default:
		if found = strings.Index(text[start:], part); found >= 0 {
			found += start
		}
	}
	if found < 0 {
		return -1
	}
	return utf8.RuneCountInString(text[:found])
}

// precompile gives a call of matches or capture its constant regular expression, unless a short text unfolds into a huge one.
func (c *pricedFunction) precompile() error {
	source, isText := c.constants[1].(types.String)
	instructions := regexpSize(string(source))
	if !isText || instructions > MaxSourceLength+2*len(source) {
		return nil
	}
	compiled, err := regexp.Compile(string(source))
	factor, apply := 1, func(text string) ref.Val { return types.Bool(compiled.MatchString(text)) }
	if c.function == "capture" {
		factor, apply = captureFactor(source), func(text string) ref.Val { return capture(compiled, text) }
	}
	c.price = func(args Operands) int { return factor * regexpPrice(args[0], instructions) }
	c.binding = &functions.Overload{Binary: func(value, _ ref.Val) ref.Val {
		if text, ok := value.(types.String); ok {
			return apply(string(text))
		}
		return types.NoSuchOverloadErr()
	}}
	return err
}
