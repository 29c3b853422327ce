// Package powershell reads a PowerShell script without running it.
//
// It follows text through variables, pipelines and the usual string operations, takes every branch,
// and goes through each loop once. Whatever it cannot follow is an unknown value.
package powershell

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/powershell/syntax"
	"github.com/cepd/cepd/internal/inspect/windows"
)

// Read tells r the commands of a script.
func Read(script string, r windows.Reader) {
	e := &evaluator{
		Reader:    r,
		cmdlets:   cmdlets,
		variables: map[string]value{},
		functions: map[string]*function{},
		aliases:   map[string]string{},
	}
	e.show(e.script(script))
	for _, name := range slices.Sorted(maps.Keys(e.functions)) {
		e.retire(e.functions[name])
	}
}

// IsValid reports whether a script parses. PowerShell runs no part of one that does not.
func IsValid(script string) bool {
	_, err := syntax.Parse(script)
	return err == nil
}

const (
	maxCalls = 16 // functions and evaluated texts within one another
	// scriptCost weighs a byte that is parsed against one that is only copied.
	scriptCost = 32
)

type evaluator struct {
	windows.Reader

	cmdlets   map[string]cmdlet // the table, which its own entries could not name without a cycle
	variables map[string]value
	functions map[string]*function
	aliases   map[string]string

	uncertain int  // how many branches, loops and blocks enclose what is being read
	calls     int  // how many functions and evaluated texts do
	fetched   bool // a command so far has fetched something
}

func (e *evaluator) script(text string) value {
	if !e.Spend(scriptCost * len(text)) {
		return unknown()
	}
	block, err := syntax.Parse(text)
	out := e.evaluate(block) // the fault may be this parser's, so what it did read is judged
	if err != nil {
		e.Unreadable("it is not valid PowerShell: " + err.Error())
	}
	return out
}

// show notes what reaches the script's output, which PowerShell prints without being told to.
func (e *evaluator) show(out value) {
	e.Show(out.origin())
	if at := slices.IndexFunc(out.words, func(w windows.Word) bool { return w.Secret }); at >= 0 {
		e.act("write-output", out.words[at:at+1], windows.Meaning{Like: windows.Command("echo --", out.words[at])})
	}
}

// act notes something that the script does without a command, under a name of the evaluator's choice.
func (e *evaluator) act(name string, args []windows.Word, meaning windows.Meaning) windows.Stream {
	return e.run(windows.Call{Words: windows.Command(name, args...), Meaning: &meaning})
}

func (e *evaluator) run(call windows.Call) windows.Stream {
	out := e.Run(call)
	e.fetched = e.fetched || out.Download
	return out
}

// evaluate pays for each value that it gives, which bounds all that is done with values.
func (e *evaluator) evaluate(node syntax.Node) value {
	if node == nil || !e.Spend(0) {
		return value{}
	}
	if out := e.valueOf(node); e.Spend(out.size()) {
		return out
	}
	return value{}
}

func (e *evaluator) valueOf(node syntax.Node) value {
	switch n := node.(type) {
	case *syntax.Text:
		return literal(n.Value)
	case *syntax.Block:
		return e.all(n.Statements)
	case *syntax.List:
		if len(n.Items) > maxValues {
			e.Unreadable(fmt.Sprintf("it has a list of more than %d items", maxValues))
			return unknown()
		}
		out := e.all(n.Items)
		out.isList = true
		return out
	case *syntax.Control:
		return e.control(n)
	case *syntax.ScriptBlock:
		out := e.perhaps(n.Body)
		out.isBlock = true
		return out
	case *syntax.Function:
		e.define(n)
	case *syntax.Parameters:
		e.bindParameters(n, nil)
	case *syntax.Assignment:
		e.assignment(n)
	case *syntax.Pipeline:
		return e.pipeline(n)
	case *syntax.Template:
		return e.template(n)
	case *syntax.Variable:
		return e.lookUp(n.Name)
	case *syntax.Table:
		return e.table(n)
	case *syntax.Operation:
		return e.operation(n)
	case *syntax.Cast:
		return e.cast(n)
	case *syntax.Member:
		return e.member(n)
	case *syntax.Index:
		return e.index(n)
	}
	return value{}
}

func (e *evaluator) all(nodes []syntax.Node) (out value) {
	for _, node := range nodes {
		if !e.Spend(wordCost * len(out.words)) {
			break
		}
		out = out.and(e.evaluate(node))
	}
	return out
}

// perhaps reads what may not be reached, or may be more than once.
func (e *evaluator) perhaps(node syntax.Node) value {
	e.uncertain++
	defer func() { e.uncertain-- }()
	return e.evaluate(node).guessed()
}

func (e *evaluator) control(n *syntax.Control) (out value) {
	for i, condition := range n.Conditions {
		if items := e.perhaps(condition); i == 0 && n.Variable != "" {
			defer e.bind(n.Variable, items)()
		}
	}
	for _, body := range n.Bodies {
		out = out.and(e.perhaps(body))
	}
	return out
}

func (e *evaluator) table(n *syntax.Table) value {
	out := unknown()
	for i, key := range n.Keys {
		field := parameter{strings.ToLower(e.evaluate(key).word().Text), e.evaluate(n.Values[i])}
		out.fields = append(out.fields, field)
		out.words[0] = out.words[0].Plus(field.value.origin())
	}
	return out
}

func (e *evaluator) template(n *syntax.Template) value {
	out := literal("")
	for _, part := range n.Parts {
		out = e.product(out, e.evaluate(part))
	}
	return out
}
