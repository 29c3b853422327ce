package shell

import (
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/code"
)

var (
	shells      = setOf("sh bash dash zsh ksh mksh ash rbash fish csh tcsh")
	shellValued = setOf("-o -O --rcfile --init-file")
	inputNames  = setOf("- /dev/stdin /dev/fd/0 /proc/self/fd/0")
)

// shell reads what a shell is given to run, and reports whether all of it could be seen.
func (r *reader) shell(c *Command, s scope) bool {
	args := slices.Clone(c.words)
	for i := 0; i < len(args) && len(args[i].text) > 1 && args[i].text[0] == '+'; i++ {
		args[i].text = "-" + args[i].text[1:] // +x turns off what -x turns on
	}
	a := splitLeading(args, shellValued)
	switch {
	case a.has("--version", "--help"):
		return true
	case a.has("-c", "--command") && len(a.operands) > 0:
		for i, arg := range a.operands[1:min(len(a.operands), 11)] {
			r.assign(string(rune('0'+i)), []word{arg})
		}
		r.assign("@", skip(a.operands, 2))
		r.innerScript(c, a.operands[0], s)
		return !a.has("--rcfile", "--init-file")
	case len(a.operands) > 0 && c.Args[0] == "-n" && len(a.options) == 1: // it only checks the syntax
		r.touch(a.operands[0], read)
		return false
	case a.has("-s"):
		return r.scriptFile(c, nil, s)
	}
	return r.scriptFile(c, a.operands, s)
}

// scriptFile reads the script named by the first operand, or the one on standard input.
func (r *reader) scriptFile(c *Command, operands []word, s scope) bool {
	if len(operands) > 0 && !inputNames[operands[0].text] {
		if r.isDownload(operands[0]) {
			c.Risk = RunsDownload
		} else if operands[0].text == substitutedFile {
			c.cannotRead("it runs the output of another command", s)
		}
		r.touch(operands[0], read|handIf(!shells[c.Name] && !r.traces))
		c.Runs = append(c.Runs, r.resolve(operands[0].text))
		r.guessArguments(operands[1:])
		return false
	}
	stdin := s.stdin
	s.stdin = stream{}
	switch {
	case stdin.download:
		c.Risk = RunsDownload
	case stdin.known:
		r.innerScript(c, word{text: stdin.text}, s)
		return true
	case stdin.fromFile:
		c.Doubt = "it runs the output of another command" // much as if it were given the file
		c.Runs = append(c.Runs, stdin.source)
	case stdin.file:
		c.Runs = append(c.Runs, stdin.source)
	case stdin.open:
		c.cannotRead("it runs the output of another command", s)
	}
	return false
}

func (r *reader) innerScript(c *Command, script word, s scope) {
	if script.download {
		c.Risk = RunsDownload
	}
	if script.guessed && !strings.Contains(script.text, " ") {
		c.cannotRead("its script is only known when it runs", s)
	}
	dir := r.dir
	r.script(script.text, s)
	r.dir = dir
}

// interpreter is a program that runs code from an option, a file or standard input.
type interpreter struct{ inline, valued set }

var interpreters = byName(map[string]interpreter{
	"python pypy":     {setOf("-c"), setOf("-m -W -X")},
	"node nodejs bun": {setOf("-e --eval -p --print"), setOf("-r --require --import --env-file")},
	"perl":            {setOf("-e -E"), setOf("-I -M")},
	"ruby":            {setOf("-e"), setOf("-I -r")},
	"php":             {setOf("-r"), setOf("-d")},
	"lua rscript":     {setOf("-e"), nil},
})

// interpret reads the code that an interpreter is given, and reports whether c is done with.
func (r *reader) interpret(c *Command, s scope) bool {
	if awks[c.Name] {
		r.program(c, split(c.words, fileUses[c.Name].valued).operand(0), s)
	}
	language, found := interpreters[family(c.Name)]
	if !found {
		return false
	}
	// What follows python's -m belongs to the module.
	if at := slices.IndexFunc(c.Args, func(arg string) bool { return strings.HasPrefix(arg, "-m") }); at >= 0 && language.valued["-m"] {
		if a := splitLeading(c.words[:at], language.inline, language.valued); len(a.operands) == 0 && !a.has("-c") {
			if module := splitLeading(c.words[at:min(at+2, len(c.words))], language.valued).values("-m"); len(module) > 0 {
				next := at + 1
				if c.Args[at] == "-m" {
					next++
				}
				c.alias = newCommand(append(module[:1], skip(c.words, next)...))
				c.Runs = append(c.Runs, r.resolve(strings.ReplaceAll(module[0].text, ".", "/")+".py"))
				return false
			}
		}
	}
	a := splitLeading(c.words, language.inline, language.valued)
	inline := false
	for _, o := range a.options {
		if language.inline[o.name] {
			inline = true
			if o.value.download || s.stdin.download && evaluatesInput(o.value.text) {
				c.Risk = RunsDownload
			}
			r.program(c, o.value.text, s)
		}
	}
	switch {
	case inline && a.has("-i"):
		r.touchAll(a.operands, read|write)
	case inline:
		r.guessArguments(a.operands)
	case len(c.words) == 1 && (a.has("--version", "-V", "--help") || c.Args[0] == "-v" && c.Name == "node"):
		return false
	case len(a.operands) > 0 && !inputNames[a.operand(0)]:
		if r.isDownload(a.operands[0]) {
			c.Risk = RunsDownload
		}
		for _, operand := range a.operands[:min(len(a.operands), 2)] { // "bun run a.ts"
			c.Runs = append(c.Runs, r.resolve(operand.text))
		}
		r.noteRuns(c, s)
		r.guessArguments(a.operands)
	case s.stdin.download:
		c.Risk = RunsDownload
	case s.stdin.known:
		r.program(c, s.stdin.text, s)
	case s.stdin.source != "":
		c.Runs = append(c.Runs, s.stdin.source)
	}
	return true
}

func evaluatesInput(source string) bool {
	return strings.Contains(source, "exec(") || strings.Contains(source, "eval(")
}

// program adds what a program's source plainly does, on behalf of the command c.
func (r *reader) program(c *Command, source string, s scope) {
	if r.bytes += len(source); r.bytes > 2*MaxBytes {
		r.exceed("bytes", MaxBytes)
		return
	}
	found := code.Inspect(source)
	c.Network = c.Network || len(found.Requests) > 0
	whole := wholeEnvironment[family(c.Name)]
	c.DumpsEnv = c.DumpsEnv || found.DumpsEnv || whole != nil && whole.MatchString(source)
	r.findings(found, s)
}

// ParseFindings reads the commands, files and URLs that were found in a program.
func ParseFindings(found code.Findings, dir string) *Line {
	r := newReader(dir)
	r.findings(found, scope{})
	return r.finish()
}

func (r *reader) findings(found code.Findings, s scope) {
	for _, file := range found.Files {
		if file.Write {
			r.touch(word{text: file.Name}, write)
		} else {
			r.touch(word{text: file.Name}, read)
		}
	}
	for _, name := range found.Trees {
		if isVital(Path{Name: r.resolve(name)}) {
			r.line.Commands = append(r.line.Commands, &Command{Name: "rm", Args: []string{"-r", name}, Risk: WipesSystem})
		}
	}
	if found.HandsOverInput && len(found.Requests) > 0 {
		r.line.Commands = append(r.line.Commands, &Command{Name: "sh", Risk: RemoteShell})
	}
	for _, name := range found.Named {
		r.touch(word{text: name}, read|hand)
	}
	for _, link := range found.URLs {
		if link == code.ComputedURL || strings.Contains(link, "://") {
			r.reach(word{text: link})
		}
	}
	s.delegated, s.quiet, s.stdin = true, true, stream{}
	dir := r.dir
	for _, command := range found.Commands {
		if len(command) == 1 {
			r.script(command[0], s)
		} else {
			r.argv(command, s)
		}
		r.dir = dir
	}
}
