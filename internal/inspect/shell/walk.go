package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// statements reads a list, and gives its output.
func (r *reader) statements(list []*syntax.Stmt, s scope) stream {
	downloads := r.downloads
	var out stream
	for _, statement := range list {
		out = r.statement(statement, s)
	}
	out.known = out.known && len(list) == 1
	out.download = out.download || r.downloads > downloads
	return out
}

func (r *reader) statement(statement *syntax.Stmt, s scope) stream {
	if !r.visit() {
		return stream{}
	}
	s.forks = s.forks || statement.Background
	from, downloads := r.mark(), r.downloads
	effects := r.redirect(statement.Redirs, &s)
	redirected, opened := len(r.line.Commands), len(r.line.Paths)
	out := r.command(statement.Cmd, s)
	out.download = out.download || s.stdin.download || r.downloads > downloads
	if len(r.line.Commands) == redirected && (s.writes && len(statement.Redirs) > 0 || effects.socket) {
		r.run([]word{{text: ":"}}, s) // "> file" alone empties it
	}
	noteText(r.line.Paths[from.paths:opened], out.text)
	if last := len(r.line.Commands) - 1; effects.discards || effects.reads && last == redirected && takesSecret(r.line.Commands[last]) {
		r.keep(from, r.mark(), nil)
	}
	if len(effects.written) == 1 && r.spills == from.spills+1 && len(r.line.Commands) == redirected+1 && holdsSecrets(effects.written[0]) {
		r.line.Commands[redirected].Kept = true
	}
	if out.download {
		for _, name := range effects.written {
			r.noteDownload(name)
		}
	}
	if effects.socket {
		for _, c := range r.line.Commands[from.commands:] {
			c.Network, c.ReadOnly = true, false
			if shells[c.Name] {
				c.Risk = RemoteShell
			}
		}
	}
	return out
}

func (r *reader) command(command syntax.Command, s scope) stream {
	switch c := command.(type) {
	case nil:
		return stream{}
	case *syntax.CallExpr:
		return r.call(c, s)
	case *syntax.BinaryCmd:
		if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
			return r.pipe(c, s)
		}
		first := len(r.line.Commands)
		out := r.statements([]*syntax.Stmt{c.X, c.Y}, s)
		if found := r.line.Commands[first:]; c.Op == syntax.OrStmt && len(found) == 2 && out.text != "" && locatesProgram(found[0]) && locatesProgram(found[1]) {
			out.known = family(found[0].Args[len(found[0].Args)-1]) == family(path.Base(out.text)) // which python3 || which python
		}
		return out
	case *syntax.DeclClause:
		r.declare(c, s)
		return stream{}
	}
	if !r.enter(&s) {
		return stream{}
	}
	switch c := command.(type) {
	case *syntax.Subshell:
		return r.subshell(c.Stmts, s)
	case *syntax.FuncDecl:
		if c.Name != nil {
			s.function, s.forks = c.Name.Value, false
		}
	case *syntax.ForClause:
		if loop, ok := c.Loop.(*syntax.WordIter); ok {
			r.assign(loop.Name.Value, r.expandAll(loop.Items, s))
			return r.statements(c.Do, s)
		}
	}
	r.inside(command, s)
	return stream{}
}

func locatesProgram(c *Command) bool {
	return c.Name == "which" && len(c.Args) == 1 || c.Name == "command" && len(c.Args) == 2 && c.Args[0] == "-v"
}

// inside reads the statements anywhere below a node.
func (r *reader) inside(node syntax.Node, s scope) {
	syntax.Walk(node, func(n syntax.Node) bool {
		statement, found := n.(*syntax.Stmt)
		if found {
			r.statement(statement, s)
		}
		return !found && n != nil && r.visit()
	})
}

func (r *reader) subshell(list []*syntax.Stmt, s scope) stream {
	dir := r.dir
	out := r.statements(list, s)
	r.dir = dir
	return out
}

func (r *reader) pipe(pipe *syntax.BinaryCmd, s scope) stream {
	s.forks = true
	left := s
	left.writes = false
	from := r.mark()
	s.stdin = r.statement(pipe.X, left)
	s.stdin.open = true
	to := r.mark()
	out := r.statement(pipe.Y, s)
	first, between := from.commands, to.commands
	if right := r.line.Commands[between:]; len(right) == 1 && takesSecret(right[0]) {
		r.keep(from, to, nil)
	}
	markRemoteShell(r.line.Commands[first:between], r.line.Commands[between:])
	if commands := r.line.Commands; first < between && between == len(commands)-1 && commands[first].DumpsEnv {
		commands[first].DumpsEnv = !isPlainListing(pipe.X) || !showsNoSecret(commands[between])
	}
	return out
}

func (r *reader) call(call *syntax.CallExpr, s scope) stream {
	programs := r.programs(call, s)
	words := r.expandAll(call.Args[min(1, len(call.Args)):], s)
	for _, assignment := range call.Assigns {
		value := r.assignment(assignment, s)
		if assignment.Name == nil {
			continue
		}
		setting := assignment.Name.Value + "=" + value
		if s.env = append(slices.Clip(s.env), setting); changesWhatRuns(setting) {
			s.tampered, r.tampered = true, r.tampered || len(call.Args) == 0
		}
	}
	if loadsSetUp(call) {
		r.line.Commands = append(r.line.Commands, &Command{Name: "source", Args: texts(words), Doubt: "it runs a tool's set-up script"})
		return stream{}
	}
	var out stream
	for _, program := range programs {
		out = r.run(append(program, words...), s)
	}
	out.known = out.known && len(programs) == 1
	return out
}

// usualPrograms holds what these variables name by convention.
var usualPrograms = map[string]string{
	"$SHELL": "sh", "$BASH": "bash", "$PYTHON": "python", "$PIP": "pip", "$NODE": "node", "$CC": "cc", "$CXX": "c++", "$MAKE": "make",
}

// programs gives each thing that a call's first word may stand for: a program, and perhaps its first arguments.
func (r *reader) programs(call *syntax.CallExpr, s scope) (programs [][]word) {
	if len(call.Args) == 0 {
		return nil
	}
	first := call.Args[0]
	if first.Lit() != "" || r.splitBraces(&syntax.Word{Parts: first.Parts}) {
		return [][]word{r.expand(nil, first, s)}
	}
	for _, value := range r.join(first.Parts, unquoted, s) {
		if usual := usualPrograms[value.text]; usual != "" && value.unknown {
			value = word{text: usual, guessed: true}
		}
		programs = append(programs, r.appendFields(nil, value, value.splits))
	}
	return programs
}

// declare reads export, declare, local and their kin, which the parser sets apart.
func (r *reader) declare(clause *syntax.DeclClause, s scope) {
	words := []word{{text: clause.Variant.Value}}
	for _, arg := range clause.Args {
		switch {
		case arg.Name == nil:
			words = r.expand(words, arg.Value, s)
		case arg.Naked:
			words = append(words, word{text: arg.Name.Value})
		default:
			words = append(words, word{text: arg.Name.Value + "=" + r.assignment(arg, s)})
		}
	}
	for _, w := range words[1:] {
		name, value, assigns := strings.Cut(w.text, "=")
		if assigns && !slices.ContainsFunc(r.variables[name], func(known word) bool { return known.text == value }) {
			r.assign(name, []word{w.with(value)}) // export "NAME=value"
		}
		r.tampered = r.tampered || w.unknown || changesWhatRuns(w.text)
	}
	r.run(words, s)
}

// assignment notes a variable's value, and gives its text.
func (r *reader) assignment(a *syntax.Assign, s scope) string {
	var values []word
	if a.Index != nil {
		r.inside(a.Index, s)
	}
	if a.Value != nil {
		values = r.join(a.Value.Parts, unquoted, s)
	}
	if a.Array != nil {
		for _, element := range a.Array.Elems {
			if element.Index != nil {
				r.inside(element.Index, s)
			}
			values = r.expand(values, element.Value, s)
		}
	}
	if a.Name == nil || len(values) == 0 {
		return ""
	}
	if a.Append {
		values = r.product(r.lookUp(a.Name.Value), values)
	}
	r.assign(a.Name.Value, values)
	if strings.HasSuffix(strings.ToLower(a.Name.Value), "_proxy") && !strings.EqualFold(a.Name.Value, "no_proxy") {
		r.reach(values[0])
	}
	return values[0].text
}
