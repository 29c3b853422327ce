package powershell

import (
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/powershell/syntax"
	"github.com/cepd/cepd/internal/inspect/windows"
)

func (e *evaluator) member(n *syntax.Member) value {
	if listing := namesOfEnvironment(n); listing != nil {
		return e.evaluate(listing)
	}
	target, name := e.evaluate(n.Target), e.evaluate(n.Name).word()
	name.Text = strings.ToLower(name.Text)
	if !n.Called {
		return e.property(target, name.Text)
	}
	if name.Unknown {
		e.Unreadable("its method is only known when it runs")
	}
	if name.Text == "foreach" || name.Text == "where" {
		defer e.bind("_", target.guessed())()
	}
	args := make([]value, len(n.Args))
	for i, arg := range n.Args {
		args[i] = e.evaluate(arg)
	}
	return e.useMember(target, name.Text, args)
}

var (
	// sameItem holds the properties that still name the file or process.
	sameItem = windows.Set(`fullname root path pspath providerpath source definition name processname id processid
		currentusercurrenthost currentuserallhosts alluserscurrenthost allusersallhosts`)
	measures = windows.Set("length count")
)

func (e *evaluator) property(target value, name string) value {
	switch {
	case len(target.fields) > 0 && !measures[name]:
		return target.field(name)
	case measures[name]:
		return measured()
	case name == "historysavepath":
		return literal("~/AppData/Roaming/Microsoft/Windows/PowerShell/PSReadLine/ConsoleHost_history.txt")
	case sameItem[name] && (target.items != 0 || strings.HasSuffix(name, "host") || strings.HasSuffix(name, "hosts")), name == "value":
		return target
	case target.items == files && (name == "parent" || name == "directory" || name == "directoryname"):
		return parents(target)
	case target.typeName != "" && target.isEmpty(): // a static member, such as [Text.Encoding]::UTF8
		return value{words: literal(name).words, typeName: target.typeName}
	}
	return derived(target)
}

// call is one use of a method of .NET.
type call struct {
	*evaluator
	target value
	name   string
	args   []value
}

func (c call) arg(i int) value {
	if 0 <= i && i < len(c.args) {
		return c.args[i]
	}
	return value{}
}

// does notes what the method does, as a command with a name such as "io.file::delete".
func (c call) does(meaning windows.Meaning) value {
	var args []windows.Word
	for _, arg := range c.args {
		args = append(args, arg.word())
	}
	name := strings.Map(func(r rune) rune {
		if strings.ContainsRune(`[]*?$/\ `, r) {
			return -1
		}
		return r
	}, c.target.typeName+"::"+c.name)
	if meaning.Plain == nil {
		meaning.Plain = windows.Command("::" + c.name)
	}
	return output(c.act(name, args, meaning))
}

func (c call) like(command string, operands ...value) value {
	words := windows.Command(command)
	for _, operand := range operands {
		words = append(words, windows.Operands(operand.words)...)
	}
	return c.does(windows.Meaning{Like: words})
}

// useMember follows a method by its type and name or, since a value's type is seldom known, by its name alone.
func (e *evaluator) useMember(target value, name string, args []value) value {
	c := call{e, target, name, args}
	if target.items != 0 && (sameItem[name] || measures[name]) { // as in "ForEach-Object FullName"
		return e.property(target, name)
	}
	for _, follow := range []func(call) (value, bool){fileMethod, itemMethod, networkMethod, registryMethod, systemMethod, textMethod} {
		if out, found := follow(c); found {
			return out
		}
	}
	out := derived(append(slices.Clip(args), target)...)
	switch name {
	case "new":
		out.typeName = target.typeName
	case "add", "setrequestheader": // they give nothing back
		out = value{}
	}
	if !pureTypes[target.typeName] && !pureMethods[name] {
		c.does(windows.Meaning{})
	}
	return out
}

var (
	pureTypes = windows.Set(`math string datetime timespan regex guid convert io.path text.encoding int version uri bitconverter
		diagnostics.stopwatch text.utf8encoding`)
	pureMethods = windows.Set("split substring padleft padright tochararray getbytes getenumerator gettype adddays addhours addminutes")
)
