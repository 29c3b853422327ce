package expr

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/functions"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

// MaxSourceLength bounds one expression, in characters.
const MaxSourceLength = 20_000

// Definitions are the names that every expression may use.
type Definitions struct {
	Lists  map[string][]any // of string, int64, float64 or bool
	Values map[string]any
	Macros map[string]string
	// Variations change lists and values for some events, in this order.
	Variations []Variation
}

// Scope is the further names that one expression may use.
type Scope struct {
	Steps      []string // by the step's index; empty where it has no name, or is out of sight
	Aggregates []string
	Runs       bool // events(step) may be used
}

func (s *Scope) step(name string) int {
	if s == nil {
		return -1
	}
	return slices.Index(s.Steps, name)
}

// run returns the step whose events a variable stands for, or -1.
func (s *Scope) run(name string) int {
	if step, isRun := strings.CutPrefix(name, runPrefix); isRun && s != nil && s.Runs {
		return s.step(step)
	}
	return -1
}

func (s *Scope) aggregate(name string) bool { return s != nil && slices.Contains(s.Aggregates, name) }

// Reserved are the names that no step or macro may take.
var Reserved = []string{
	"event", "session", "lists", "values", "true", "false", "null", "in", "as", "break", "const", "continue", "else",
	"for", "function", "if", "import", "let", "loop", "package", "namespace", "return", "var", "void", "while",
	"int", "uint", "double", "bool", "string", "bytes", "list", "map", "type", "math", "sets", "strings", "optional", "cel",
}

// Issue is something wrong in an expression.
type Issue struct {
	Offset  int // in characters
	Message string
}

// Compiler compiles the expressions of one set of patterns. It is not safe for
// concurrent use, but what it has compiled is.
type Compiler struct {
	library     *Library
	env         *cel.Env
	bindings    map[string]*functions.Overload
	constants   map[string]ref.Val
	varied      map[string]*varied
	usage       Usage
	macroSource map[string]string
	macros      map[string]*Value // nil while it is being compiled, or if that failed
	macroIssues map[string][]Issue
	envs        map[string]*cel.Env
	shared      map[uint64]*Value // those that read only the event, by fingerprint
	leaves      map[uint64]*Clause
	memoSlots   int
}

// NewCompiler compiles the macros, and returns their issues by name.
func NewCompiler(library *Library, definitions Definitions) (*Compiler, map[string][]Issue) {
	c := &Compiler{
		library:   library,
		constants: map[string]ref.Val{}, macroSource: definitions.Macros, macros: map[string]*Value{},
		macroIssues: map[string][]Issue{}, envs: map[string]*cel.Env{}, shared: map[uint64]*Value{}, leaves: map[uint64]*Clause{},
	}
	c.varied, c.usage = map[string]*varied{}, newUsage()
	var options []cel.EnvOption
	declare := func(name string, declared *types.Type, value ref.Val) {
		if v := newVaried(name, value, definitions.Variations); v != nil {
			c.varied[name] = v
			options = append(options, cel.Variable(name, declared))
		} else {
			c.constants[name] = value
			options = append(options, cel.Constant(name, declared, value))
		}
	}
	for name, items := range definitions.Lists {
		declare("lists."+name, types.NewListType(types.DynType), listOf(items))
	}
	for name, native := range definitions.Values {
		value := types.DefaultTypeAdapter.NativeToValue(native)
		// Whether a user wrote 5 or 5.0 must not decide whether a pattern loads.
		declared := types.DynType
		if !isNumber(value) {
			declared = value.Type().(*types.Type)
		}
		declare("values."+name, declared, value)
	}
	c.env = mustExtend(library.newEnv(), options)
	c.bindings = library.bindings(c.env)
	for _, name := range slices.Sorted(maps.Keys(definitions.Macros)) {
		c.macro(name, nil)
	}
	return c, c.macroIssues
}

func listOf(items []any) ref.Val {
	values := make([]ref.Val, len(items))
	for i, item := range items {
		values[i] = types.DefaultTypeAdapter.NativeToValue(item)
	}
	return types.NewRefValList(types.DefaultTypeAdapter, values)
}

func mustExtend(env *cel.Env, options []cel.EnvOption) *cel.Env {
	extended, err := env.Extend(options...)
	if err != nil {
		panic(err) // the declarations are the program's own, and each variable is added once
	}
	return extended
}

// HasMacro reports whether a macro has that name.
func (c *Compiler) HasMacro(name string) bool {
	_, has := c.macroSource[name]
	return has
}

// macro compiles a macro on first use. It returns nil for a faulty one.
func (c *Compiler) macro(name string, users []string) *Value {
	if macro, known := c.macros[name]; known {
		if slices.Contains(users, name) {
			cycle := strings.Join(append(users, name), " uses ")
			c.macroIssues[name] = append(c.macroIssues[name], Issue{0, "a macro cannot use itself: " + cycle})
		}
		return macro
	}
	c.macros[name] = nil
	t, issues := c.check(c.macroSource[name], nil, append(users, name))
	if t != nil {
		c.macros[name], issues = c.value(*t)
	}
	c.macroIssues[name] = append(c.macroIssues[name], issues...)
	return c.macros[name]
}

// check parses and type-checks. It gives neither term nor issues if a macro is at fault.
func (c *Compiler) check(source string, scope *Scope, users []string) (*term, []Issue) {
	if strings.TrimSpace(source) == "" {
		return nil, []Issue{{0, "the expression is empty"}}
	}
	parsed, found := c.env.Parse(source)
	if found.Err() != nil {
		return nil, syntaxIssue(source, found)
	}
	variables, issues, macrosSound := c.variables(parsed.NativeRep(), scope, users)
	if len(issues) > 0 || !macrosSound {
		return nil, issues
	}
	env := c.envWith(variables)
	checked, found := env.Check(parsed)
	if found.Err() != nil {
		return nil, c.typeIssues(source, scope, found)
	}
	t := &term{c, env, checked.NativeRep(), checked.NativeRep().Expr(), scope}
	facts := t.facts()
	if len(facts.issues) > 0 {
		return nil, facts.issues
	}
	c.usage.note(*t, facts, strings.Contains(source, "labels"))
	return t, nil
}

// variables returns the types of the steps, aggregates and macros that an expression names.
func (c *Compiler) variables(parsed *ast.AST, scope *Scope, users []string) (_ map[string]*types.Type, issues []Issue, macrosSound bool) {
	variables := map[string]*types.Type{}
	macrosSound = true
	walkFree(parsed.Expr(), nil, func(e ast.Expr, locals []string) bool {
		if e.Kind() == ast.SelectKind {
			issues = append(issues, c.undefinedConstant(parsed, e)...)
		}
		name := e.AsIdent()
		_, isMacro := c.macroSource[name]
		switch {
		case name == "" || slices.Contains(locals, name):
		case scope.step(name) >= 0:
			variables[name] = c.library.event.Type
		case scope.run(name) >= 0:
			variables[name] = types.NewListType(c.library.event.Type)
		case strings.HasPrefix(name, runPrefix):
			issues = append(issues, Issue{nodeOffset(parsed, e), `events takes the name of a sequence's step, and only in "having", "unless" and "then"`})
		case scope.aggregate(name):
			variables[name] = new(Aggregates).named(name).Type().(*types.Type)
		case isMacro && c.macro(name, users) == nil:
			macrosSound = false
		case isMacro:
			variables[name] = c.macros[name].Type()
		}
		return true
	})
	return variables, issues, macrosSound
}

func (c *Compiler) envWith(variables map[string]*types.Type) *cel.Env {
	key := fmt.Sprint(variables)
	if c.envs[key] == nil {
		var options []cel.EnvOption
		for name, declared := range variables {
			options = append(options, cel.Variable(name, declared))
		}
		c.envs[key] = mustExtend(c.env, options)
	}
	return c.envs[key]
}

// Value compiles an expression. If want is given, it must have one of those types.
// The result is nil if it has issues, or a macro that it uses has.
func (c *Compiler) Value(source string, scope *Scope, want ...*types.Type) (*Value, []Issue) {
	t, issues := c.check(source, scope, nil)
	if t == nil {
		return nil, issues
	}
	if got := t.ast.GetType(t.expr.ID()); len(want) > 0 && got.Kind() != types.DynKind && !slices.ContainsFunc(want, got.IsExactType) {
		return nil, []Issue{{0, fmt.Sprintf("this must give %s, but gives %s", want[0], got)}}
	}
	return c.value(*t)
}

// Condition compiles an expression that gives true or false, as Value does.
func (c *Compiler) Condition(source string, scope *Scope) (*Condition, []Issue) {
	whole, issues := c.Value(source, scope, types.BoolType)
	if whole == nil {
		return nil, issues
	}
	return c.condition(whole, source), nil
}
