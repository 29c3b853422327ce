// Package shell reads a command line without running it: the simple commands in it,
// and the files and hosts that they touch. What it cannot read, it marks as such.
package shell

import (
	"errors"
	"fmt"
	"strings"

	"github.com/cepd/cepd/internal/inspect/filepaths"
	"github.com/cepd/cepd/internal/inspect/hosts"
)

// A line past one of these limits gains an unreadable command.
const (
	MaxBytes    = 256 << 10 // of the line and the scripts inside it, together
	MaxCommands = 1000
	MaxWords    = 20_000 // after expansion
	MaxDepth    = 32     // of substitutions, compound commands, wrappers and inner shells
	// MaxWildcards counts the paths that have one. Each is compared with every entry of a list.
	MaxWildcards = 256

	maxFedBytes = 4 * MaxBytes
	maxNodes    = 10_000
)

// Line is what a command line does.
type Line struct {
	Commands  []*Command // a wrapper comes before the command that it runs
	Paths     []Path
	Endpoints []hosts.Endpoint
	Cut       bool // it is past a limit, so part of it was not read
}

// Command is one simple command.
type Command struct {
	Name string   // the program in lower case, without folder or ".exe"
	Args []string // unquoted; an expansion of unknown value stands as "$NAME" or "$_"

	Unreadable string // why what runs cannot be told, if so
	Doubt      string // why what runs was told by its likeliest reading only, if so
	Risk       Risk
	ReadOnly   bool // it is known to change nothing and to use no network
	Network    bool // it exchanges data with a host that it names
	DumpsEnv   bool // it shows the environment, or a variable with a secret's name

	Contained    bool // it runs in a container on this machine
	RemovesStart bool // it deletes the folder in which the line starts, or all that is in it

	Input       string   // the text that the line feeds it, as far as that is known
	Env         []string // the NAME=value settings that stand before it
	Runs        []string // the scripts that it runs, named as in Script.Path
	Kept        bool     // its output goes to a variable or to a program that needs it, and is not shown
	SendsSecret string   // an argument that sends a variable with a secret's name, other than as a login
	SentTo      []string // the hosts that get that argument, or the kept output

	words     []word
	alias     *Command // "pip install" for "python -m pip install"
	written   *Command // a Windows command, while it is judged as the POSIX one that it is like
	plain     *Command // its one spelling, for lists
	path      string   // as written, if the program lies outside the system's folders
	tampered  bool     // a variable or option makes it run other code
	passesOn  bool     // it only starts another command, which is judged in its place
	delegated bool     // a runner or a program starts it, and answers for it on an allow-list
}

// Risk names a danger that shows in how a command is used rather than in its name.
type Risk string

// The risks.
const (
	RunsDownload Risk = "runs a download"
	WipesSystem  Risk = "wipes a system or home folder"
	ForkBomb     Risk = "is a fork bomb"
	RemoteShell  Risk = "opens a remote shell"
	SetsUID      Risk = "grants privilege to a file"
)

// Path is a normalised path and what is done to it. With no flag set, it is only listed or entered.
type Path struct {
	Name  string
	Read  bool
	Write bool // or delete
	Tree  bool // all that lies inside it too

	Handed bool   // it is read by a program that does not show or send it
	CopyTo string // where it is copied, moved or linked to
	Text   string // what is written to it, as far as that is known
}

// Parse reads a line of Bash that runs in the folder dir, which may be empty.
func Parse(line, dir string) *Line {
	r := newReader(dir)
	r.script(line, scope{})
	return r.finish()
}

// ParseArgv reads a program and its arguments, which no shell expands.
func ParseArgv(argv []string, dir string) *Line {
	r := newReader(dir)
	r.argv(argv, scope{})
	return r.finish()
}

// Unreadable gives the line of a call whose command cannot even be found.
func Unreadable(why string) *Line {
	return &Line{Commands: []*Command{{Unreadable: why}}}
}

// Text gives the command with its arguments, cut to a length that suits a message.
func (c *Command) Text() string {
	const maxBytes = 200
	text := c.Name[:min(len(c.Name), 2*maxBytes)]
	for i := 0; i < len(c.Args) && len(text) <= 2*maxBytes; i++ {
		text += " " + c.Args[i][:min(len(c.Args[i]), 2*maxBytes)]
	}
	text = strings.TrimSpace(text)
	if len(text) > maxBytes {
		return strings.ToValidUTF8(text[:maxBytes], "") + "…"
	}
	return text
}

// Subject gives the command that c stands for: "pip install" for "python -m pip install", and mostly c itself.
func (c *Command) Subject() *Command {
	if c.alias != nil {
		return c.alias
	}
	return c
}

// reader gathers a Line.
type reader struct {
	line     Line
	dir      string
	startDir string // the folder in which the line starts

	variables  map[string][]word // every value that the line gives each
	downloaded map[string]bool   // the files that it has fetched so far
	downloads  int               // how many commands have fetched something
	tampered   bool              // it has set a variable that changes what programs run
	bounded    bool              // it has a command that stops reading by itself
	traces     bool              // it has turned on "set -x", which shows what a sourced file assigns
	captures   []capture
	shown      captureSet
	spills     int // how many redirections lead output to a file, another descriptor or the terminal

	bytes, mended, words, built, fed, nodes, wildcards int
}

// scope is what a command inherits from what surrounds it.
type scope struct {
	depth     int
	stdin     stream
	env       []string
	function  string // the one being defined
	forks     bool   // in a pipeline or in the background
	writes    bool   // output goes to a file
	tampered  bool
	delegated bool
	quiet     bool // text that may be no shell at all, so that failing to read it says nothing
}

// stream is what is known of the bytes that pass between commands.
type stream struct {
	open     bool // there are some
	file     bool // they come straight from a file
	known    bool // they are text
	text     string
	fromFile bool   // they are a local file that "cat" shows
	source   string // the file, in either case
	download bool
	found    string // they list the files of this name, which is as good as naming them
}

func newReader(dir string) *reader {
	dir = filepaths.Normal(dir)
	return &reader{dir: dir, startDir: dir}
}

func (r *reader) script(text string, s scope) {
	if r.bytes += len(text); r.bytes > MaxBytes {
		r.exceed("bytes", MaxBytes)
		return
	}
	statements, err := parse(text)
	if err != nil && !s.quiet {
		if mended, ok := r.parseMended(text, err, s); ok {
			r.line.Commands = append(r.line.Commands, &Command{Doubt: "it is not valid Bash: " + err.Error()})
			statements, err = mended, nil
		}
	}
	// A shell runs the statements before a syntax error, so they are judged too.
	r.statements(statements, s)
	if errors.Is(err, errTooDeep) {
		r.exceed("levels", MaxDepth)
	} else if err != nil && !s.quiet {
		r.line.Commands = append(r.line.Commands, &Command{Unreadable: "it is not valid Bash: " + err.Error()})
	}
}

func (r *reader) argv(argv []string, s scope) {
	words := make([]word, 0, min(len(argv), MaxWords))
	for _, text := range argv {
		if r.bytes += len(text); r.bytes > MaxBytes {
			r.exceed("bytes", MaxBytes)
			break
		}
		words = r.appendWord(words, word{text: text})
	}
	r.run(words, s)
}

// enter goes one level deeper, and reports whether there is room to.
func (r *reader) enter(s *scope) bool {
	if s.depth++; s.depth > MaxDepth {
		r.exceed("levels", MaxDepth)
		return false
	}
	if len(r.line.Commands) >= MaxCommands {
		r.exceed("commands", MaxCommands)
		return false
	}
	return true
}

// visit counts a statement or an expression's node, and reports whether there is room for it.
func (r *reader) visit() bool {
	if r.nodes++; r.nodes > maxNodes {
		r.exceed("parts", maxNodes)
	}
	return r.nodes <= maxNodes
}

func (r *reader) exceed(what string, limit int) {
	if !r.line.Cut {
		r.line.Cut = true
		r.line.Commands = append(r.line.Commands, &Command{Unreadable: fmt.Sprintf("it has more than %d %s", limit, what)})
	}
}

var endlessDevices = setOf("/dev/zero /dev/random /dev/urandom")

// finish forgets endless devices where the line takes only so much, as "head -c 16 /dev/urandom" does.
func (r *reader) finish() *Line {
	r.settleCaptures()
	r.restoreNames()
	paths := r.line.Paths[:0]
	for _, p := range r.line.Paths {
		if !r.bounded || !endlessDevices[p.Name] {
			paths = append(paths, p)
		}
	}
	r.line.Paths = paths
	return &r.line
}
