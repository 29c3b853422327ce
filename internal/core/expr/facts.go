package expr

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/text/suggest"
)

// Facts are what an expression reads, through its macros too.
type Facts struct {
	ReadsEvent      bool
	ReadsAggregates bool
	ReadsFlow       bool
	ReadsRuns       bool // through events(step)
	Event           event.Use
	Steps           map[int]event.Use
	SeesMatches     bool // it compares event.kind with "match"

	// For lint.
	ComparesKind bool
	ReadsTool    bool
	ArgReads     []Mention // keys read in a way that fails if they are absent
	ArgGuards    []string  // keys whose presence is tested
	Labels       []Mention
	Definitions  []string // the macros, and such as "lists.staff"

	issues []Issue
}

// Mention is a name at a place in an expression.
type Mention struct {
	Name   string
	Offset int
}

type factFinder struct {
	term
	Facts
	locals []string
}

func (t term) facts() Facts {
	finder := factFinder{term: t}
	walkFree(t.expr, nil, finder.visit)
	return finder.Facts
}

// variable returns the name of the event or step that e is, or nothing.
func (f *factFinder) variable(e ast.Expr) string {
	name := e.AsIdent()
	if name == "" || slices.Contains(f.locals, name) || name != "event" && f.scope.step(name) < 0 {
		return ""
	}
	return name
}

// field returns the variable and field of an expression such as event.args.
func (f *factFinder) field(e ast.Expr) (variable, field string) {
	if e.Kind() == ast.SelectKind && f.variable(e.AsSelect().Operand()) != "" {
		return e.AsSelect().Operand().AsIdent(), e.AsSelect().FieldName()
	}
	return "", ""
}

func (f *factFinder) use(variable string, use event.Use) {
	if variable == "event" {
		f.ReadsEvent = true
		f.Event.Add(use)
		return
	}
	if f.Steps == nil {
		f.Steps = map[int]event.Use{}
	}
	use.Add(f.Steps[f.scope.step(variable)])
	f.Steps[f.scope.step(variable)] = use
}

func (f *factFinder) visit(e ast.Expr, locals []string) bool {
	f.locals = locals
	if f.visitArgument(e) {
		return false
	}
	if variable, field := f.field(e); variable != "" {
		f.use(variable, event.Use{Fields: f.compiler.library.fieldNeeds[field]})
		f.ReadsTool = f.ReadsTool || variable == "event" && field == "tool"
		return false
	}
	switch name := e.AsIdent(); {
	case e.Kind() == ast.CallKind:
		return f.visitCall(e)
	case name == "" || slices.Contains(locals, name):
	case f.variable(e) != "":
		f.use(name, event.Use{Fields: event.AllFields})
	case name == "session":
		f.use("event", event.Use{Fields: event.FieldTotals | event.FieldActivity | event.FieldTime})
	case f.scope.run(name) >= 0:
		f.use(f.scope.Steps[f.scope.run(name)], event.Use{Fields: event.AllFields})
		f.ReadsRuns = true
	case f.compiler.varied[name] != nil:
		f.use("event", event.Use{Fields: audienceFields})
		f.Definitions = addNew(f.Definitions, name)
	case f.compiler.constants[name] != nil:
		f.Definitions = addNew(f.Definitions, name)
	case f.scope.aggregate(name):
		f.ReadsAggregates = true
	case f.macroNamed(name) != nil:
		f.Definitions = addNew(addNew(f.Definitions, name), f.macroNamed(name).Definitions...)
		f.addMacro(&f.macroNamed(name).Facts, nodeOffset(f.ast, e))
	}
	return true
}

// visitArgument handles the ways to read one argument by its name.
func (f *factFinder) visitArgument(e ast.Expr) bool {
	var args, key ast.Expr
	function := e.AsCall().FunctionName()
	switch {
	case e.Kind() == ast.SelectKind:
		args = e.AsSelect().Operand()
	case function == operators.Index || function == operators.OptIndex || function == operators.OptSelect:
		args, key = children(e)[0], children(e)[1]
	case function == operators.In:
		key, args = children(e)[0], children(e)[1]
	default:
		return false
	}
	name, named := e.AsSelect().FieldName(), key == nil
	if !named {
		name, named = literalText(key)
	}
	variable, field := f.field(args)
	if field != "args" || !named {
		return false
	}
	f.use(variable, event.Use{ArgKeys: []string{name}})
	if function == operators.Index || key == nil && !e.AsSelect().IsTestOnly() {
		f.ArgReads = append(f.ArgReads, Mention{name, nodeOffset(f.ast, e) + 1})
	} else {
		f.ArgGuards = append(f.ArgGuards, name)
	}
	return true
}

func (f *factFinder) visitCall(e ast.Expr) bool {
	function, operands := e.AsCall().FunctionName(), children(e)
	if declared, isEventFunction := f.compiler.library.eventFunctions[function]; isEventFunction {
		f.use("event", event.Use{Fields: declared.needs})
		f.ReadsFlow = f.ReadsFlow || declared.flow
		locals := f.locals
		for _, operand := range operands[1:] {
			walkFree(operand, locals, f.visit)
		}
		return false
	}
	if function == operators.Equals || function == operators.NotEquals || function == operators.In {
		f.visitComparison(operands[0], operands[1])
		f.visitComparison(operands[1], operands[0])
	}
	return true
}

func (f *factFinder) visitComparison(side, other ast.Expr) {
	variable, field := f.field(side)
	var texts []Mention
	for _, item := range append([]ast.Expr{other}, other.AsList().Elements()...) {
		if text, isText := literalText(item); isText {
			texts = append(texts, Mention{text, nodeOffset(f.ast, item)})
		}
	}
	switch field {
	case "labels":
		f.Labels = append(f.Labels, texts...)
	case "kind":
		if list := f.compiler.constants[other.AsIdent()]; list != nil {
			names, _ := TextItems(list)
			for _, name := range names {
				texts = append(texts, Mention{name, nodeOffset(f.ast, other)})
			}
		}
		f.ComparesKind = f.ComparesKind || variable == "event"
		for _, text := range texts {
			f.SeesMatches = f.SeesMatches || variable == "event" && text.Name == event.Match.String()
			if event.KindNamed(text.Name) == 0 {
				message := fmt.Sprintf("unknown kind %q%s", text.Name, suggest.OrList(text.Name, event.KindNames))
				f.issues = append(f.issues, Issue{text.Offset, message})
			}
		}
	}
}

func (f *factFinder) addMacro(macro *Facts, offset int) {
	f.ReadsEvent = f.ReadsEvent || macro.ReadsEvent
	f.ReadsFlow = f.ReadsFlow || macro.ReadsFlow
	f.SeesMatches = f.SeesMatches || macro.SeesMatches
	f.ComparesKind = f.ComparesKind || macro.ComparesKind
	f.ReadsTool = f.ReadsTool || macro.ReadsTool
	f.Event.Add(macro.Event)
	f.ArgGuards = addNew(f.ArgGuards, macro.ArgGuards...)
	for _, read := range macro.ArgReads {
		f.ArgReads = addNew(f.ArgReads, Mention{read.Name, offset})
	}
	for _, label := range macro.Labels {
		f.Labels = addNew(f.Labels, Mention{label.Name, offset})
	}
}

func addNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func literalText(e ast.Expr) (string, bool) {
	text, isText := e.AsLiteral().(types.String)
	return string(text), isText
}
