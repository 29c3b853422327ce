package shell

import "slices"

// This file reads commands that run in a container or in another terminal.

// markContained notes that what was read since from happens in the container that c starts or enters.
func (r *reader) markContained(c *Command, a arguments, from mark) {
	for i := from.endpoints; i < len(r.line.Endpoints); i++ {
		r.line.Endpoints[i].Contained = true
	}
	if c.Name == "kubectl" || c.Name == "oc" {
		return
	}
	isFresh := c.Name != "docker-compose" && c.Subcommand() == "run"
	hasOwnVariables := isFresh && !a.has("-e", "--env", "--env-file", "--env-host", "--secret")
	for _, inner := range r.line.Commands[from.commands:] {
		inner.Contained, inner.DumpsEnv = true, inner.DumpsEnv && !hasOwnVariables
	}
	if isFresh && !a.has("-v", "--volume", "--volumes-from", "--mount", "--device", "--privileged", "--pid") {
		for i := from.paths; i < len(r.line.Paths); i++ {
			r.line.Paths[i].Write = false // it shares no file with this machine
		}
	}
}

var (
	tmuxValued   = setOf("-L -S -f -t -s -n -c -e -x -y -F")
	tmuxStarters = setOf("new new-session new-window neww split-window splitw respawn-pane run-shell run")
	screenValued = setOf("-S -p -c -t -Logfile")
	enterKeys    = setOf("Enter C-m")
)

// terminal reads what tmux or screen starts, or types into a window.
func (r *reader) terminal(c *Command, s scope) {
	s.delegated, s.quiet, s.stdin = true, true, stream{} // what is typed may be meant for any program
	if c.Name == "screen" {
		a := splitLeading(c.words, screenValued)
		if a.operand(0) == "stuff" {
			r.innerScript(c, word{text: decodeEscapes(a.operand(1))}, s)
		} else if !a.has("-X", "-r", "-ls") {
			r.run(a.operands, s)
		}
		return
	}
	global := splitLeading(c.words, tmuxValued)
	rest := splitLeading(skip(global.operands, 1), tmuxValued).operands
	switch action := global.operand(0); {
	case tmuxStarters[action] && len(rest) > 1:
		r.run(rest, s)
	case tmuxStarters[action] || action == "send-keys" || action == "send":
		keys := slices.Clone(rest)
		for i := range keys {
			if enterKeys[keys[i].text] {
				keys[i].text = "\n"
			}
		}
		r.innerScript(c, joined(keys), s)
	}
}
