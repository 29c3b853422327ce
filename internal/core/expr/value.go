package expr

import (
	"errors"
	"fmt"
	"math"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

// Value is a compiled expression.
type Value struct {
	Facts
	Fingerprint uint64

	term    term
	program cel.Program
	direct  direct  // nil if only the program will do
	native  operand // if it is a plain field or argument
	memo    int     // its place in the frame's memo, or -1 if it reads more than the event
}

func (c *Compiler) value(t term) (*Value, []Issue) {
	v := &Value{Facts: t.facts(), Fingerprint: t.fingerprint(""), term: t, memo: -1}
	if len(v.Steps) == 0 && !v.ReadsAggregates {
		// Its facts stay its own, since they point into its source.
		if twin := c.shared[v.Fingerprint]; twin != nil {
			v.program, v.direct, v.native, v.memo = twin.program, twin.direct, twin.native, twin.memo
			return v, nil
		}
		v.memo = c.memoSlots
		c.memoSlots++
	}
	var err error
	if v.program, err = t.plan(); err != nil {
		return nil, []Issue{{0, err.Error()}}
	}
	v.direct, v.native = t.planDirect(), fieldOperand(t)
	if v.memo >= 0 {
		c.shared[v.Fingerprint] = v
	}
	return v, nil
}

// Type is the type that the expression was checked to have.
func (v *Value) Type() *types.Type { return v.term.ast.GetType(v.term.expr.ID()) }

func (v *Value) String() string { return v.term.String() }

// run evaluates a program, or if it can the same as a direct, within the limits of one clause.
// It says about how many bytes that built.
func (f *Frame) run(shortcut direct, program cel.Program, scope *Scope) (value ref.Val, built int) {
	if err := f.Overworked(); err != nil {
		return types.WrapErr(err), 0
	}
	f.Spend(stepWork)
	outerScope, outerUsage := f.scope, f.used
	f.scope, f.used = scope, usage{}
	if shortcut != nil {
		value = shortcut(f)
	}
	if value == nil {
		value = f.interpret(program)
	}
	built = f.used.built
	f.scope, f.used = outerScope, outerUsage
	return value, built
}

func (f *Frame) interpret(program cel.Program) ref.Val {
	// What a shortcut spent in vain is about to be charged again.
	f.work, f.used = f.work-int64(f.used.work+stepWork*f.used.steps), usage{}
	value, _, err := program.Eval(f.exec)
	if value == nil {
		return types.WrapErr(err)
	}
	return value
}

// bounded refuses a value that is too large to be hashed or written out, as one is that holds a text many times.
func (f *Frame) bounded(value ref.Val) ref.Val {
	switch value.(type) {
	case types.Bool, types.Int, types.Null, *types.Err:
		return value
	}
	size := wholeSize(value, maxBuiltBytes)
	if f.Spend(min(size, maxBuiltBytes)); size > maxBuiltBytes {
		return types.WrapErr(errTooLarge)
	}
	return value
}

func (v *Value) eval(f *Frame) ref.Val {
	if v.memo < 0 {
		value, _ := f.run(v.direct, v.program, v.term.scope)
		return value
	}
	if memo := &f.memo[v.memo]; memo.stamp == f.Event.stamp {
		return memo.value
	}
	value, built := f.run(v.direct, v.program, v.term.scope)
	// One pattern's limit must not become the answer that another gets.
	if f.Overworked() == nil && f.mayKeep(v.memo, value, built) {
		f.memo[v.memo] = memoEntry{f.Event.stamp, value}
	}
	return value
}

// Eval returns the expression's value.
func (v *Value) Eval(f *Frame) (ref.Val, error) {
	value := f.bounded(v.eval(f))
	if failure, failed := value.(*types.Err); failed {
		return nil, &Failure{v, failure}
	}
	return value, nil
}

// Failure is an expression that could not be evaluated.
type Failure struct {
	value *Value
	cause error
}

const longestQuote = 200

func (e *Failure) Error() string {
	cause := e.cause.Error()
	if cause == "no such overload" {
		cause = "a value has the wrong type"
	}
	return fmt.Sprintf("%.*s, in: %.*s", longestQuote, cause, longestQuote, e.value)
}

func (e *Failure) Unwrap() error { return e.cause }

func (v *Value) wrongType(want string, got ref.Val) error {
	return &Failure{v, fmt.Errorf("it gave %s, not %s", got.Type().TypeName(), want)}
}

func (v *Value) nativeScalar(f *Frame) scalar {
	if v.native == nil {
		return scalar{}
	}
	return f.read(v.native, f.Event)
}

// Hash returns the Hash of the value.
func (v *Value) Hash(f *Frame) (uint64, error) {
	if s := v.nativeScalar(f); s.kind == textScalar {
		return hashText(s.text), nil
	}
	value, err := v.Eval(f)
	if err != nil {
		return 0, err
	}
	return Hash(value), nil
}

// Text returns the value as text, and null as none.
func (v *Value) Text(f *Frame) (string, error) {
	if s := v.nativeScalar(f); s.kind == textScalar {
		return s.text, nil
	}
	value, err := v.Eval(f)
	if err != nil || IsNull(value) {
		return "", err
	}
	return Text(value), nil
}

// Number returns the value, which must be a finite number.
func (v *Value) Number(f *Frame) (float64, error) {
	if s := v.nativeScalar(f); s.kind == numberScalar {
		return s.number, nil
	}
	value, err := v.Eval(f)
	if err != nil {
		return 0, err
	}
	if !isNumber(value) {
		return 0, v.wrongType("a number", value)
	}
	number := float64(value.ConvertToType(types.DoubleType).(types.Double))
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, &Failure{v, errors.New("the number is not finite")}
	}
	return number, nil
}

// IsNull reports whether a value is null, or an optional without a value.
func IsNull(value ref.Val) bool { return value == types.NullValue || value == types.OptionalNone }

func isNumber(value ref.Val) bool {
	return value.Type() == types.IntType || value.Type() == types.DoubleType || value.Type() == types.UintType
}
