package powershell

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/powershell/syntax"
	"github.com/cepd/cepd/internal/inspect/windows"
)

// stage is a command's place in a pipeline.
type stage struct {
	input   value
	piped   bool
	outputs []windows.Word
	syntax  *syntax.Command
	later   []syntax.Stage
}

func (e *evaluator) pipeline(n *syntax.Pipeline) (out value) {
	for i, node := range n.Stages {
		s := stage{input: out, piped: i > 0, outputs: e.all(node.Outputs).words, later: n.Stages[i+1:]}
		if command, ok := node.Node.(*syntax.Command); ok {
			s.syntax = command
			out = e.command(command, s)
		} else if out = e.evaluate(node.Node); len(s.outputs) > 0 {
			e.echo("write-output", out, s)
		}
		if node.Diverts {
			out = value{}
		}
	}
	return out
}

// echo notes text that goes to the screen, or to the stage's files.
func (e *evaluator) echo(name string, text value, s stage) {
	meaning := windows.Meaning{Like: windows.Command("echo --", windows.Join(text.words, "\n"))}
	e.run(windows.Call{Words: windows.Command(name, text.words...), Meaning: &meaning, Writes: s.outputs})
}

func (e *evaluator) command(n *syntax.Command, s stage) (out value) {
	if s.piped {
		defer e.bind("_", s.input.guessed())()
	}
	programs := e.evaluate(n.Words[0])
	args := e.arguments(n.Words[1:])
	if programs.isBlock {
		programs.isBlock = false
		if len(s.outputs) > 0 {
			e.echo("write-output", programs, s)
		}
		return programs
	}
	for _, program := range programs.or(unknown()).words {
		// A definition may not have been reached, so the name is judged as it stands too.
		name := key(program.Text)
		if target, found := e.aliases[name]; found {
			out = out.and(e.invoke(program.With(target), args, s))
		}
		result := e.invoke(program, args, s)
		if f, found := e.functions[name]; found {
			result = e.callFunction(f, args)
		}
		out = out.and(result)
	}
	return out
}

var (
	modulePrefix = regexp.MustCompile(`^[a-z.]+\\([a-z]+-[a-z]+)$`)
	verbAndNoun  = regexp.MustCompile(`^(add|clear|disable|enable|export|format|get|grant|import|initialize|install|invoke|new|` +
		`publish|register|remove|reset|restart|revoke|set|start|stop|suspend|uninstall|unregister|update)-[a-z0-9]+$`)
	setUpTools = windows.Set("conda mamba micromamba fnm mise starship zoxide oh-my-posh pyenv rbenv direnv")
)

func (e *evaluator) invoke(program windows.Word, args []argument, s stage) value {
	if !e.Spend(s.input.size()) {
		return unknown()
	}
	call := windows.Call{Words: []windows.Word{program}, Input: s.input.stream(s.piped), Writes: s.outputs}
	for _, arg := range args {
		if !e.Spend(arg.value.size()) {
			return unknown()
		}
		call.Words = append(call.Words, arg.asWritten().words...)
	}
	name := modulePrefix.ReplaceAllString(strings.ToLower(program.Text), "$1")
	if cmdletName := e.cmdletFor(name, call.Words[1:]); cmdletName != "" {
		return e.cmdlet(cmdletName, call, args, s)
	}
	if plain := windows.ProgramName(name); len(name) == 2 && name[1] == ':' {
		call.Meaning = &windows.Meaning{Like: windows.Command("cd", program)}
	} else if windowsPrograms[plain] || windows.HasSwitch(call.Words[1:]) {
		call.Meaning = windows.ExplainBuiltIn(call.Words)
	}
	out := output(e.run(call))
	if at := slices.Index(call.Words, windows.Word{Text: "-find"}); at > 0 && windows.ProgramName(name) == "vswhere" {
		out = value{words: call.Words[at+1 : min(at+2, len(call.Words))]}.guessed() // Visual Studio's "which"
	}
	out.isSetUp = setUpTools[windows.ProgramName(name)]
	return out
}

// windowsPrograms are taken for Windows's, and not for the POSIX programs of the same names.
var windowsPrograms = windows.Set("ping tracert where tree format more")

func output(stream windows.Stream) value {
	w := windows.Unknown()
	if stream.Known {
		w = windows.Word{Text: stream.Text, Guessed: true}
	}
	w.Download, w.Outputs = stream.Download, stream.Outputs
	out := single(w)
	out.source = stream.Source
	return out
}

var (
	webParameter = regexp.MustCompile(`(?i)^-(uri|outf|useb|meth|head|body|infile|timeout|contentt)`)
	serviceVerbs = windows.Set("query queryex qc start stop pause continue config create delete failure sdset description")
)

// cmdletFor gives the cmdlet that a name stands for, or "" for a program.
// Some aliases are programs in other versions or in cmd, and their arguments tell which was meant.
func (e *evaluator) cmdletFor(name string, args []windows.Word) string {
	switch name {
	case "curl", "wget":
		if !slices.ContainsFunc(args, func(w windows.Word) bool { return webParameter.MatchString(w.Text) }) {
			return ""
		}
	case "sc":
		if len(args) > 0 && (serviceVerbs[strings.ToLower(args[0].Text)] || strings.HasPrefix(args[0].Text, `\\`)) {
			return ""
		}
	}
	if windows.IsBuiltIn(name) && windows.HasSwitch(args) {
		return ""
	}
	if cmdlet, found := aliases[name]; found {
		return cmdlet
	}
	if _, found := e.cmdlets[name]; found || verbAndNoun.MatchString(name) {
		return name
	}
	return ""
}

// invocation is one use of a cmdlet. Explaining it fills in its meaning and output.
type invocation struct {
	*evaluator
	parameters
	stage

	meaning windows.Meaning
	out     value
	makes   bool         // out is set, and does not come from the command that it is like
	then    func() value // gives the output, once the cmdlet itself has been noted
}

func (c *invocation) gives(out value) { c.out, c.makes = out, true }

func (c *invocation) like(command string, operands ...windows.Word) {
	c.meaning.Like = windows.Command(command, windows.Operands(operands)...)
}

func (e *evaluator) cmdlet(name string, call windows.Call, args []argument, s stage) value {
	known, found := e.cmdlets[name]
	if !found {
		known = cmdlet{"name", otherCmdlet}
	}
	positional := strings.Fields(known.positional)
	c := &invocation{evaluator: e, parameters: bindArguments(args, positional), stage: s}
	if !found && c.piped && !c.has("name") { // as in "Get-Service a | Stop-Service"
		c.parameters = append(c.parameters, parameter{"name", c.input})
	}
	c.meaning.Plain = c.plain(name, positional)
	if c.is("whatif", "true") && !c.parameters.get("whatif").origin().Guessed && found {
		c.meaning = windows.Meaning{ReadOnly: true}
	} else {
		known.explain(c)
	}
	call.Meaning, call.Input, call.Writes = &c.meaning, c.input.stream(c.piped), c.outputs
	stream := e.run(call)
	switch {
	case c.then != nil:
		return c.then()
	case c.makes:
		return c.out
	}
	return output(stream)
}
