package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/cepd/cepd/internal/inspect/filepaths"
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
	commands, downloads := len(r.line.Commands), r.downloads
	effects := r.redirect(statement.Redirs, &s)
	redirected := len(r.line.Commands)
	out := r.command(statement.Cmd, s)
	out.download = out.download || s.stdin.download || r.downloads > downloads
	if len(r.line.Commands) == redirected && (s.writes && len(statement.Redirs) > 0 || effects.socket) {
		r.run([]word{{text: ":"}}, s) // "> file" alone empties it
	}
	if out.download {
		for _, name := range effects.written {
			r.noteDownload(name)
		}
	}
	if effects.socket {
		for _, c := range r.line.Commands[commands:] {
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
		return r.statements([]*syntax.Stmt{c.X, c.Y}, s)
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
	s.stdin = r.statement(pipe.X, left)
	s.stdin.open = true
	between := len(r.line.Commands)
	out := r.statement(pipe.Y, s)
	if commands := r.line.Commands; between > 0 && between < len(commands) && picksHarmlessVariables(commands[between]) {
		if _, simple := pipe.X.Cmd.(*syntax.CallExpr); simple && len(pipe.X.Redirs) == 0 {
			commands[between-1].DumpsEnv = false
		}
	}
	return out
}

func (r *reader) call(call *syntax.CallExpr, s scope) stream {
	words := r.expandAll(call.Args, s)
	for _, assignment := range call.Assigns {
		r.assignment(assignment, s)
		if assignment.Name != nil && changesWhatRuns(assignment.Name.Value) {
			s.tampered, r.tampered = true, r.tampered || len(words) == 0
		}
	}
	return r.run(words, s)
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
		name, _, _ := strings.Cut(w.text, "=")
		r.tampered = r.tampered || w.unknown || changesWhatRuns(name)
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

type redirection struct {
	written []string
	socket  bool
}

// redirect notes the files of a statement's redirections, and sets its input and output in s.
func (r *reader) redirect(list []*syntax.Redirect, s *scope) (effects redirection) {
	outer := *s
	for _, redirect := range list {
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			s.stdin = r.document(redirect, outer)
			continue
		case syntax.WordHdoc:
			s.stdin = streamOf(r.join(redirect.Word.Parts, unquoted, outer))
			continue
		}
		duplicates := redirect.Op == syntax.DplIn || redirect.Op == syntax.DplOut
		reads := redirect.Op == syntax.RdrIn || redirect.Op == syntax.DplIn
		for _, target := range r.expand(nil, redirect.Word, outer) {
			if duplicates && strings.Trim(target.text, "0123456789-") == "" {
				continue
			}
			name := filepaths.Join(r.dir, target.text)
			if host, found := socketHost(name); found {
				effects.socket = true
				r.reach(word{text: host})
			}
			if reads {
				s.stdin = stream{open: true, file: name != substitutedFile, download: r.isDownload(target)}
				r.touch(target, read)
			} else if !standardStreams[name] {
				s.writes = true
				effects.written = append(effects.written, name)
				r.touch(target, write)
			}
		}
	}
	return effects
}

var standardStreams = setOf("/dev/null /dev/stdin /dev/stdout /dev/stderr /dev/tty /dev/fd/0 /dev/fd/1 /dev/fd/2")

// socketHost reads Bash's /dev/tcp/HOST/PORT.
func socketHost(name string) (string, bool) {
	if !strings.HasPrefix(name, "/dev/tcp/") && !strings.HasPrefix(name, "/dev/udp/") {
		return "", false
	}
	return strings.Replace(name[len("/dev/tcp/"):], "/", ":", 1), true
}

func (r *reader) document(redirect *syntax.Redirect, s scope) stream {
	if redirect.Hdoc == nil {
		return stream{open: true, known: true}
	}
	quoting := inDocument
	if delimiter := redirect.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		quoting = verbatim
	}
	return streamOf(r.join(redirect.Hdoc.Parts, quoting, s))
}

// streamOf keeps the text even when parts of it are unknown: whoever reads it finds them as "$NAME".
func streamOf(values []word) stream {
	return stream{open: true, known: len(values) == 1, text: values[0].text, download: values[0].download}
}
