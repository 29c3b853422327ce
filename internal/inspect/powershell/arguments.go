package powershell

import (
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/powershell/syntax"
	"github.com/cepd/cepd/internal/inspect/windows"
)

// argument is a value, a parameter's name, or both if a colon joins them.
type argument struct {
	name     string // as written, with its dash
	value    value
	attached bool
	commas   bool // it was written as a,b
}

func (e *evaluator) arguments(nodes []syntax.Node) (args []argument) {
	for _, node := range nodes {
		switch n := node.(type) {
		case *syntax.Parameter:
			args = append(args, argument{name: n.Name, value: e.evaluate(n.Value), attached: n.Value != nil})
		case *syntax.Variable:
			if v := e.evaluate(n); n.Splat {
				args = append(args, splat(v)...)
			} else {
				args = append(args, argument{value: v})
			}
		case *syntax.List:
			_, inBrackets := n.Items[0].(*syntax.Block)
			args = append(args, argument{value: e.evaluate(n), commas: !inBrackets})
		default:
			args = append(args, argument{value: e.evaluate(n)})
		}
	}
	return args
}

// splat spreads a table as parameters, or a list as arguments.
func splat(v value) (args []argument) {
	for _, field := range v.fields {
		args = append(args, argument{name: "-" + field.name, value: field.value, attached: true})
	}
	if len(v.fields) == 0 {
		for _, w := range v.words {
			args = append(args, argument{value: single(w)})
		}
	}
	return args
}

// asWritten gives the words that a program gets for the argument.
func (a argument) asWritten() value {
	switch {
	case a.attached:
		return single(windows.Word{Text: a.name + ":"}.Plus(windows.Join(a.value.words, ",")))
	case a.name != "":
		return literal(a.name)
	case a.value.isBlock:
		return literal("{}") // it has been read where it stood
	case a.commas:
		return single(windows.Join(a.value.words, ","))
	}
	return a.value
}

// parameter has its full name in lower case, without the dash.
type parameter struct {
	name  string
	value value
}

// parameters are a cmdlet's arguments, by name.
type parameters []parameter

// The parameters of the cmdlets that this package knows. Any other is taken for a switch,
// so that what follows it is still judged as an operand.
var (
	switchNames = strings.Fields(`force recurse wait whatif confirm passthru raw append nonewline file directory hidden nonewwindow
		usebasicparsing verbose debug list quiet simplematch casesensitive notmatch allmatches asplaintext noclobber update`)
	valuedNames = strings.Fields(`path literalpath lp pspath filepath destination destinationpath value encoding filter include exclude
		outfile erroraction ea warningaction wa informationaction errorvariable ev outvariable ov progressaction pipelinevariable
		itemtype type target newname depth attributes totalcount head first last tail skip readcount delimiter stream context pattern
		inputobject uri url method body headers contenttype infile form timeoutsec useragent proxy credential websession
		sessionvariable maximumredirection maximumretrycount retryintervalsec authentication token certificate statuscodevariable
		responseheadersvariable argumentlist args verb workingdirectory windowstyle redirectstandardoutput redirectstandarderror
		redirectstandardinput name id processname propertytype comobject algorithm compressionlevel pathtype childpath additionalchildpath
		foregroundcolor backgroundcolor separator width property expandproperty computername port count informationlevel
		typename classname class query namespace methodname arguments scope source displayname transfertype priority
		execute argument aclobject server`)
)

// bindArguments gives each argument to its parameter, as PowerShell does, given those that may go by position.
// The last of those takes all that is left.
func bindArguments(args []argument, positional []string) (bound parameters) {
	var operands []value
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg.name == "" {
			operands = append(operands, arg.value)
			continue
		}
		name, valued := resolve(strings.ToLower(arg.name[1:]), positional)
		switch {
		case arg.attached:
			bound = append(bound, parameter{name, arg.value})
		case valued && i+1 < len(args) && args[i+1].name == "":
			i++
			bound = append(bound, parameter{name, args[i].value})
		default:
			bound = append(bound, parameter{name: name, value: switchedOn(valued)})
		}
	}
	free := slices.DeleteFunc(slices.Clone(positional), func(name string) bool { return !bound.get(name).isEmpty() })
	if len(free) == 0 {
		free = positional[max(0, len(positional)-1):]
	}
	for i, operand := range operands {
		if len(free) > 0 {
			bound = append(bound, parameter{free[min(i, len(free)-1)], operand})
		}
	}
	return bound
}

func switchedOn(valued bool) value {
	if valued {
		return value{}
	}
	return literal("True")
}

var synonyms = map[string]string{
	"literalpath": "path", "lp": "path", "pspath": "path", "filepath": "path", "destinationpath": "destination",
	"args": "argumentlist", "url": "uri", "processname": "name", "type": "itemtype", "class": "classname",
}

// resolve gives the parameter that a name or the start of one stands for, and whether it takes a value.
func resolve(written string, own []string) (name string, valued bool) {
	exact := func(name string) bool { return name == written }
	abbreviated := func(name string) bool { return strings.HasPrefix(name, written) }
	for _, fits := range []func(string) bool{exact, abbreviated} {
		for i, names := range [][]string{own, switchNames, valuedNames} {
			if at := slices.IndexFunc(names, fits); at >= 0 {
				if synonym, found := synonyms[names[at]]; found && i > 0 {
					return synonym, true
				}
				return names[at], i != 1
			}
		}
	}
	return written, false
}

func (p parameters) get(names ...string) (all value) {
	for _, one := range p {
		if slices.Contains(names, one.name) {
			all = all.and(one.value)
		}
	}
	return all
}

// has reports whether a switch may be on.
func (p parameters) has(names ...string) bool {
	v := p.get(names...)
	return !v.isEmpty() && v.word().Text != "False"
}

// is reports whether a parameter surely has one of the values, in any letter case.
func (p parameters) is(name string, values ...string) bool {
	return slices.Contains(values, strings.ToLower(p.get(name).word().Text))
}

// plain gives the spelling that lists of commands use.
func (p parameters) plain(cmdlet string, positional []string) []windows.Word {
	words := windows.Command(cmdlet)
	for _, w := range p.get(positional[:min(1, len(positional))]...).words {
		words = append(words, w.With(strings.ToLower(w.Text)))
	}
	for _, one := range p {
		words = append(words, windows.Word{Text: "--" + one.name + "=" + strings.ToLower(one.value.word().Text)})
	}
	return words
}
