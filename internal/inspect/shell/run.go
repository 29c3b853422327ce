package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/filepaths"
	"github.com/cepd/cepd/internal/inspect/windows"
)

var systemFolders = setOf("/bin /usr/bin /usr/local/bin /sbin /usr/sbin /usr/local/sbin /opt/homebrew/bin")

// run reads one simple command, and gives its output.
func (r *reader) run(words []word, s scope) stream {
	if len(words) == 0 || !r.enter(&s) {
		return stream{}
	}
	if out, found := r.windowsProgram(words, s); found {
		return out
	}
	program := words[0]
	c := newCommand(words)
	c.tampered, c.delegated = s.tampered || r.tampered, s.delegated
	c.Input, c.Env = r.feed(s.stdin), s.env
	r.shown |= program.captures
	r.line.Commands = append(r.line.Commands, c)
	r.questionProgram(c, program, s)
	if program.download || r.downloaded[filepaths.Join(r.dir, program.text)] && c.path != "" {
		c.Risk = RunsDownload
	}
	if c.path != "" {
		r.touch(program, look)
		c.Runs = append(c.Runs, r.resolve(program.text))
	}
	if s.forks && s.function == program.text && s.function != "" {
		c.Risk = ForkBomb
	}

	from := r.mark()
	out, readOnly, wraps := r.unwrap(c, s)
	if !wraps {
		subject := c.Subject()
		if !r.contact(subject) {
			r.touchArguments(subject, s)
		}
		c.Network = c.Network || subject.Network
		c.DumpsEnv = c.DumpsEnv || dumpsEnv(c)
		r.noteRuns(c, s)
		c.RemovesStart = c.Name == "rm" && r.removesStart(r.line.Paths[from.paths:])
		if c.Name == "tee" {
			noteText(r.line.Paths[from.paths:], s.stdin.text)
		}
		if risk := riskOf(c, r.line.Paths[from.paths:]); risk != "" {
			c.Risk = risk
		}
		out, readOnly = r.builtIn(c, s), isReadOnly(c) && len(r.line.Endpoints) == from.endpoints
	}
	if !wraps || r.line.Commands[len(r.line.Commands)-1] == c || c.Name == "ssh" || shells[c.Name] {
		r.follow(c, from)
	}
	harmless := readOnly && !c.tampered && c.path == "" && c.Unreadable == "" && c.Doubt == "" && c.Risk == ""
	c.ReadOnly = harmless && !s.writes
	c.passesOn = harmless && wraps && r.line.Commands[len(r.line.Commands)-1] != c
	return out
}

// feed gives the text of a command's input. All the commands of a block share one, and whoever judges them reads it for each.
func (r *reader) feed(stdin stream) string {
	if r.fed += len(stdin.text); r.fed > maxFedBytes {
		r.exceed("bytes of input to its commands", maxFedBytes)
		return ""
	}
	return stdin.text
}

func newCommand(words []word) *Command {
	text := words[0].text
	cut := strings.LastIndexAny(text, `/\`) + 1
	c := &Command{Name: windows.ProgramName(text), Args: texts(words[1:]), words: words[1:]}
	if cut > 0 && !systemFolders[text[:cut-1]] {
		c.path = text
	}
	if subcommand, found := strings.CutPrefix(c.Name, "git-"); found {
		c.alias = newCommand(append([]word{{text: "git"}, {text: subcommand}}, c.words...))
	}
	return c
}

// questionProgram marks a program that the line does not write out. "$VENV/bin/python" in quotes has a plain name, whatever its folder.
func (r *reader) questionProgram(c *Command, program word, s scope) {
	const why = "its program is only known when it runs"
	isGlob := c.Name != "[" && strings.ContainsAny(c.Name, "*?[")
	hidden := strings.Contains(c.Name, "$") || c.Name == "{}" || program.unknown && !strings.Contains(program.text, "/")
	switch {
	case hidden && !program.optional, isGlob && strings.Contains(program.text, "/"),
		program.guessed && program.text == "", program.splits && len(r.variables["IFS"]) > 0:
		c.cannotRead(why, s)
	case (hidden || isGlob || program.splits || program.guessed) && !s.quiet:
		c.Doubt = why
	}
}

func (c *Command) cannotRead(why string, s scope) {
	if c.Unreadable == "" && !s.quiet {
		c.Unreadable = why
	}
}

// family gives "python" for "python3.12".
func family(name string) string {
	if stem := strings.TrimRight(name, "0123456789."); versioned[stem] {
		return stem
	}
	return name
}

var printfValued = setOf("-v")

var versioned = setOf("python pypy pip perl ruby php lua node")

// builtIn follows the few commands whose effect on the rest of the line is plain, and gives their output.
func (r *reader) builtIn(c *Command, s scope) stream {
	switch c.Name {
	case "cd", "pushd":
		if a := split(c.words); len(a.operands) == 0 {
			r.dir = "~"
		} else if r.dir = filepaths.Join(r.dir, a.operand(0)); a.operand(0) == "-" || len(r.dir) > maxPathBytes {
			r.dir = ""
		}
	case "read", "mapfile", "readarray":
		for _, name := range split(c.words).operands {
			r.assign(name.text, []word{{text: "$" + name.text, unknown: true, download: s.stdin.download}})
			r.tampered = r.tampered || changesWhatRuns(name.text)
		}
	case "hash":
		r.tampered = r.tampered || split(c.words).has("-p")
	case "pwd":
		return stream{known: true, text: path.Clean(r.dir)}
	case "which":
		return stream{known: len(c.Args) == 1, text: located(strings.Join(c.Args, ""))}
	case "echo":
		a := splitLeading(c.words)
		all := joined(a.operands)
		if a.has("-e") {
			all.text = decodeEscapes(all.text)
		}
		return stream{known: true, text: all.text, download: all.download}
	case "printf":
		all := joined(c.words)
		for _, name := range splitLeading(c.words, printfValued).values("-v") {
			r.assign(name.text, []word{{text: "$" + name.text, unknown: true}})
		}
		if len(c.words) == 2 && (c.Args[0] == "%s" || c.Args[0] == `%s\n`) {
			return stream{known: true, text: c.Args[1], download: all.download}
		}
		if len(c.words) > 2 && c.Args[0] == `%s\n` {
			return stream{text: strings.Join(c.Args[1:], "\n"), download: all.download}
		}
		return stream{known: len(c.words) == 1, text: decodeEscapes(all.text), download: all.download}
	case "tee":
		for _, file := range split(c.words).operands {
			if s.stdin.download {
				r.noteDownload(filepaths.Join(r.dir, file.text))
			}
		}
		return s.stdin
	case "cat":
		if len(c.words) == 0 {
			return s.stdin
		}
		fromFile := len(c.words) == 1 && !isOption(c.Args[0]) && !inputNames[c.Args[0]] && c.Args[0] != substitutedFile
		return stream{download: r.isDownload(c.words[0]), fromFile: fromFile, source: r.resolve(c.Args[0])}
	case "set":
		r.traces = r.traces || split(c.words).has("-x", "-v") || slices.Contains(c.Args, "xtrace")
	case "find":
		return stream{found: soughtName(c.Args)}
	case "head", "tail", "sort", "uniq":
		r.bounded = r.bounded || c.Name == "head"
		return stream{found: s.stdin.found}
	case "dd", "od", "xxd", "hexdump":
		for _, arg := range c.Args {
			r.bounded = r.bounded || strings.HasPrefix(arg, "count=") || len(arg) > 1 && arg[0] == '-' && strings.Contains("Nln", arg[1:2])
		}
	}
	return stream{}
}

// located stands for where "which" finds a program.
func located(program string) string {
	if strings.Contains(program, "/") {
		return program
	}
	return "/usr/local/bin/" + program
}

func (r *reader) noteDownload(name string) {
	if r.downloaded == nil {
		r.downloaded = map[string]bool{}
	}
	r.downloaded[name] = true
}

func (r *reader) isDownload(file word) bool {
	return file.download || len(r.downloaded) > 0 && r.downloaded[filepaths.Join(r.dir, file.text)]
}
