package shell

import (
	"path"
	"strings"
)

// globalOptions holds, for programs with subcommands, the options that take a value and may come first.
var globalOptions = byName(map[string]set{
	"git":                          setOf("-C -c --git-dir --work-tree --namespace --config-env"),
	"docker podman docker-compose": setOf("-H -c -l -f -p --host --context --config --log-level --file --project-name --env-file --profile"),
	"kubectl oc helm":              setOf("-n -s --namespace --context --kube-context --kubeconfig --cluster --user --server"),
	"npm pnpm yarn":                setOf("-C -w -F --prefix --workspace --filter --dir --cwd --registry --loglevel"),
	"aws gcloud az":                setOf("--profile --region --output --endpoint-url --project --account --subscription"),
	"gh":                           setOf("-R --repo"),
	"go make cargo":                setOf("-C -f --config --manifest-path"),
	"uv poetry":                    setOf("-C --directory --project"),
	"pip":                          setOf("--python --proxy --cache-dir --log"),
	"pipenv pdm pipx conda micromamba bundle doppler op dotenvx aws-vault": nil,
})

// switches take no value in any program that is likely to be listed.
var switches = setOf("-q -s --quiet --silent --verbose --debug --yes --offline --no-pager --no-color")

// List is a list of commands. An entry is a program, which may be a glob, then perhaps
// subcommands, which must come first and in order, and options, which may stand anywhere.
type List struct {
	byProgram map[string][]entry
	globs     []entry
}

type entry struct {
	program     string
	path        string // if it was written with a folder
	subcommands []string
	options     []string
}

// NewList compiles entries such as "rm", "mkfs.*", "git push" and "git push --force".
func NewList(entries []string) *List {
	l := &List{byProgram: map[string][]entry{}}
	for _, text := range entries {
		var words []word
		for field := range strings.FieldsSeq(text) {
			words = append(words, word{text: field})
		}
		if len(words) == 0 {
			continue
		}
		c, a := newCommand(words), split(words[1:])
		e := entry{program: c.Name, path: c.path, subcommands: texts(a.operands)}
		for _, o := range a.options {
			e.options = append(e.options, o.name)
		}
		if strings.ContainsAny(e.program, "*?") {
			l.globs = append(l.globs, e)
		} else {
			l.byProgram[e.program] = append(l.byProgram[e.program], e)
		}
	}
	return l
}

// fit is how surely a command is the one that an entry names.
type fit uint8

const (
	no       fit = iota
	hidden       // a subcommand is only known when it runs
	arguable     // it is, if an unknown option takes a value, or if it takes none
	yes
)

// Names reports whether the list names the command under any plain reading of it, as a deny-list needs.
func (l *List) Names(c *Command) bool { return l.best(c, false) >= arguable }

// MayName reports whether only an argument of unknown value keeps the list from naming the command.
func (l *List) MayName(c *Command) bool { return l.best(c, false) == hidden }

// Permits reports whether an allow-list lets the command run: the list names it beyond doubt,
// or it is read-only, or what starts it answers for it.
func (l *List) Permits(c *Command) bool {
	return c.ReadOnly || c.delegated || c.passesOn || !c.tampered && c.Unreadable == "" && c.Doubt == "" && l.best(c, true) == yes
}

// Work bounds that of trying a command against the list, in the units that expressions are metered in.
func (l *List) Work(c *Command) int {
	const globWork, wordWork = 8, 16
	tried := len(l.byProgram[c.Name]) + len(l.byProgram[family(c.Name)])
	for _, e := range l.globs {
		if len(e.options)+len(e.subcommands) > 0 {
			tried++
		}
	}
	return len(l.globs)*(globWork+len(c.Name)) + wordWork*(1+tried*len(c.words))
}

func (l *List) best(c *Command, samePath bool) fit {
	best := no
	try := func(e entry) {
		if !samePath || path.Clean(e.path) == path.Clean(c.path) {
			best = max(best, e.fit(c))
		}
	}
	for _, e := range l.byProgram[c.Name] {
		try(e)
	}
	if stem := family(c.Name); stem != c.Name {
		for _, e := range l.byProgram[stem] {
			try(e)
		}
	}
	for _, e := range l.globs {
		if fits, _ := path.Match(e.program, c.Name); fits {
			try(e)
		}
	}
	for _, other := range []*Command{c.alias, c.plain} {
		if other != nil && (!samePath || c.path == "") {
			best = max(best, l.best(other, samePath))
		}
	}
	return best
}

// longOptions holds the long spellings of the short options that lists most often name.
var longOptions = map[string][]string{"-f": {"--force"}, "-r": {"-R", "--recursive"}, "-R": {"--recursive"}, "--force": {"-f"}, "--recursive": {"-r", "-R"}}

func (e entry) fit(c *Command) fit {
	if len(e.options) > 0 {
		a := split(c.words)
		for _, name := range e.options {
			if !a.has(name) && !a.has(longOptions[name]...) {
				return no
			}
		}
	}
	return fitSubcommands(e.subcommands, c, c.words)
}

func fitSubcommands(wanted []string, c *Command, args []word) fit {
	best, limit := no, yes
	mayBeValue := false
	for i := 0; i < len(args) && len(wanted) > 0; i++ {
		arg := args[i]
		switch {
		case globalOptions[family(c.Name)][arg.text]:
			i, mayBeValue = i+1, false
		case isOption(arg.text) || arg.text != "" && arg.text[0] == '+':
			mayBeValue = c.Name != "git" && !switches[arg.text] && !strings.Contains(arg.text, "=") && arg.text[0] != '+'
		case fitsOperand(wanted[0], arg.text):
			if mayBeValue || arg.guessed {
				limit = arguable
			}
			wanted, mayBeValue = wanted[1:], false
		case mayBeValue:
			limit, mayBeValue = arguable, false
		case arg.guessed && !arg.unknown:
			best, limit = hidden, arguable // the next word may be another of its values
		case couldBeOption(arg):
			return hidden
		default:
			return best
		}
	}
	if len(wanted) > 0 {
		return best
	}
	return limit
}

func fitsOperand(wanted, text string) bool {
	fits, _ := path.Match(wanted, text)
	return fits || wanted == text
}

// Subcommand gives the first argument that is neither an option nor a well-known option's value.
func (c *Command) Subcommand() string {
	return splitLeading(c.words, globalOptions[family(c.Name)]).operand(0)
}
