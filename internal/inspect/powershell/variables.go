package powershell

import (
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/powershell/syntax"
	"github.com/cepd/cepd/internal/inspect/windows"
)

// automatic holds the variables that PowerShell sets by itself.
var automatic = map[string]string{
	"home": "~", "true": "True", "false": "False", "psscriptroot": ".", "pshome": "C:/Windows/System32/WindowsPowerShell/v1.0",
	"profile": "~/Documents/PowerShell/Microsoft.PowerShell_profile.ps1",
}

// key gives the one spelling of a variable's or function's name. Scopes are not told apart.
func key(name string) string {
	name = strings.ToLower(name)
	for _, scope := range []string{"global:", "script:", "local:", "private:", "using:", "variable:"} {
		name = strings.TrimPrefix(name, scope)
	}
	if name == "psitem" {
		return "_"
	}
	return name
}

// isFile holds for ${C:\notes.txt}, which stands for the file's text.
func isFile(variable string) bool { return len(variable) > 2 && variable[1] == ':' }

func (e *evaluator) lookUp(name string) value {
	k := key(name)
	if v, found := e.variables[k]; found {
		return v
	}
	if variable, found := strings.CutPrefix(k, "env:"); found {
		return single(e.Variable(variable))
	}
	if text, found := automatic[k]; found {
		return literal(text)
	}
	switch {
	case k == "null":
		return value{}
	case k == "pwd":
		return e.currentFolder()
	case isFile(k):
		e.act("get-content", literal(name).words, windows.Meaning{ReadOnly: true, Reads: literal(name).words})
		return unknown()
	}
	return single(windows.Word{Text: "$" + name, Unknown: true})
}

func (e *evaluator) currentFolder() value {
	folder := literal(".")
	if e.Dir() != "" {
		folder = literal(e.Dir())
	}
	folder.items = files
	return folder
}

// set adds to a variable's values, where the assignment may not be reached.
func (e *evaluator) set(name string, v value) {
	k := key(name)
	if variable, found := strings.CutPrefix(k, "env:"); found {
		e.SetVariable(strings.ToUpper(variable), v.word())
	} else if isFile(k) {
		e.act("set-content", literal(name).words, windows.Meaning{Writes: literal(name).words})
	}
	if e.uncertain > 0 {
		v = e.variables[k].and(v).guessed()
	}
	if k != "null" && k != "home" { // PowerShell refuses to set $HOME, and goes on with the real one
		e.variables[k] = v
	}
}

// bind gives a variable a value until the function that it returns is called.
func (e *evaluator) bind(name string, v value) (restore func()) {
	k := key(name)
	outer, wasSet := e.variables[k]
	if v.isEmpty() {
		v = unknown()
	}
	e.variables[k] = v
	return func() {
		if wasSet {
			e.variables[k] = outer.and(v) // a loop's variable keeps its last value
		}
		if k == "_" {
			e.variables[k] = outer.or(unknown())
		}
	}
}

// or gives the other value in place of an empty one.
func (v value) or(other value) value {
	if v.isEmpty() {
		return other
	}
	return v
}

func (e *evaluator) assignment(n *syntax.Assignment) {
	v := e.evaluate(n.Value)
	switch n.Operator {
	case "=":
	case "+=":
		v = e.add(e.evaluate(n.Target), v)
	case "??=":
		v = e.evaluate(n.Target).and(v).guessed()
	default:
		v = derived(v)
	}
	e.assign(n.Target, v)
}

func (e *evaluator) assign(target syntax.Node, v value) {
	switch t := target.(type) {
	case *syntax.Variable:
		e.set(t.Name, v)
	case *syntax.Cast:
		e.all(t.Code)
		e.assign(t.Operand, v)
	case *syntax.List:
		for _, item := range t.Items {
			e.assign(item, v.guessed())
		}
	case *syntax.Member:
		e.setField(t.Target, t.Name, v)
	case *syntax.Index:
		e.setField(t.Target, t.Index, v)
	default:
		e.evaluate(target)
	}
}

func (e *evaluator) setField(target, name syntax.Node, v value) {
	object := e.evaluate(target)
	field := parameter{strings.ToLower(e.evaluate(name).word().Text), v}
	if object.items == files { // its attributes or times
		e.act("set-itemproperty", object.words, windows.Meaning{Like: windows.Command("touch", windows.Operands(object.words)...)})
	}
	if variable, ok := target.(*syntax.Variable); ok && len(object.fields) < maxValues {
		object.fields = append(slices.Clip(object.fields), field)
		e.variables[key(variable.Name)] = object
	}
}

// function is read where it is called, when its arguments are known.
type function struct {
	body    *syntax.Block
	called  bool
	running bool
}

func (e *evaluator) define(n *syntax.Function) {
	if earlier, found := e.functions[key(n.Name)]; found {
		e.retire(earlier)
	}
	e.functions[key(n.Name)] = &function{body: n.Body.Body}
}

// retire reads a function that the script never called, since a later one may.
func (e *evaluator) retire(f *function) {
	if !f.called {
		e.callFunction(f, nil)
	}
}

func (e *evaluator) callFunction(f *function, args []argument) (out value) {
	if f.running || !e.enter() {
		return unknown()
	}
	f.called, f.running = true, true
	defer func() { f.running, e.calls = false, e.calls-1 }()
	var all value
	for _, arg := range args {
		all = all.and(arg.asWritten())
	}
	e.variables["args"] = all.or(unknown())
	for _, statement := range f.body.Statements {
		if declared, ok := statement.(*syntax.Parameters); ok {
			e.bindParameters(declared, args)
		} else {
			out = out.and(e.perhaps(statement))
		}
	}
	return out
}

// enter goes into a function or an evaluated text, and reports whether there is room to.
func (e *evaluator) enter() bool {
	if e.calls == maxCalls {
		e.Unreadable("it is nested too deeply")
		return false
	}
	e.calls++
	return true
}

func (e *evaluator) bindParameters(declared *syntax.Parameters, args []argument) {
	var names []string
	var defaults []value
	for _, item := range declared.Items {
		var byDefault value
		if assignment, ok := item.(*syntax.Assignment); ok {
			item, byDefault = assignment.Target, e.evaluate(assignment.Value)
		}
		for cast, ok := item.(*syntax.Cast); ok; cast, ok = item.(*syntax.Cast) {
			e.all(cast.Code)
			item = cast.Operand
		}
		if variable, ok := item.(*syntax.Variable); ok && len(names) < maxValues {
			names, defaults = append(names, key(variable.Name)), append(defaults, byDefault)
		}
	}
	bound := bindArguments(args, names)
	for i, name := range names {
		given := bound.get(name).or(defaults[i]).or(single(windows.Word{Text: "$" + name, Unknown: true}))
		e.variables[name] = e.variables[name].and(given).guessed()
	}
}
