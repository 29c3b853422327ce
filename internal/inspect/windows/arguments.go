package windows

import (
	"regexp"
	"slices"
	"strings"
)

// Split reads a command line as a program does, for which \" is a quote.
func Split(line Word) []Word { return split(line, true) }

// SplitPlainly reads a command line as cmd's own commands do, for which a backslash is never special.
func SplitPlainly(line Word) []Word { return split(line, false) }

func split(line Word, escapes bool) (words []Word) {
	var text []byte
	started, quoted := false, false
	flush := func() {
		if w := line.With(string(text)); started {
			hidden := strings.Contains(w.Text, "$")
			w.Unknown, w.Secret = w.Unknown && hidden, w.Secret && hidden
			words = append(words, w)
		}
		text, started = text[:0], false
	}
	backslashes := 0
	for _, c := range []byte(line.Text) {
		switch {
		case c == '"' && escapes && backslashes%2 == 1:
			text = append(text[:len(text)-backslashes/2-1], c)
		case c == '"':
			started, quoted = true, !quoted
		case !quoted && (c == ' ' || c == '\t' || c == '\n'):
			flush()
		default:
			started, text = true, append(text, c)
		}
		if backslashes++; c != '\\' {
			backslashes = 0
		}
	}
	flush()
	return words
}

// commandLine gives the one text that Windows makes of a program's arguments.
func commandLine(args []Word) Word {
	if len(args) == 1 {
		return args[0]
	}
	quoted := slices.Clone(args)
	for i, arg := range quoted {
		if arg.Text == "" || strings.Contains(arg.Text, " ") {
			quoted[i].Text = `"` + arg.Text + `"`
		}
	}
	return Join(quoted, " ")
}

// arguments are those of a program that takes switches such as /S, /TN name and /grant:rights.
type arguments struct {
	all      []Word
	operands []Word
	switches []namedSwitch
}

type namedSwitch struct {
	name  string // in lower case
	value Word
}

var (
	// Git Bash users double the slash, to keep it from being taken for a path.
	oneSwitch    = regexp.MustCompile(`(?s)^(?://?|--?)([A-Za-z?][\w-]*)(?:[:=](.*))?$`)
	manySwitches = regexp.MustCompile(`^(?:/-?[A-Za-z](?::[\w-]*)?)+$`)
)

// readArguments is given the switches whose value is the next argument.
func readArguments(args []Word, valued string) arguments {
	a := arguments{all: args}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if match := oneSwitch.FindStringSubmatch(arg.Text); match != nil {
			s := namedSwitch{strings.ToLower(match[1]), arg.With(match[2])}
			if match[2] == "" && i+1 < len(args) && slices.Contains(strings.Fields(valued), s.name) {
				i++
				s.value = args[i]
			}
			a.switches = append(a.switches, s)
		} else if manySwitches.MatchString(arg.Text) {
			for name := range strings.SplitSeq(strings.ToLower(arg.Text[1:]), "/") {
				a.switches = append(a.switches, namedSwitch{name: name})
			}
		} else {
			a.operands = append(a.operands, arg)
		}
	}
	return a
}

// HasSwitch reports whether an argument is written as cmd's one-letter switches are.
func HasSwitch(args []Word) bool {
	return slices.ContainsFunc(args, func(arg Word) bool { return manySwitches.MatchString(arg.Text) })
}

func (a arguments) has(names ...string) bool { return len(a.values(names...)) > 0 }

func (a arguments) values(names ...string) (values []Word) {
	for _, s := range a.switches {
		if slices.Contains(names, s.name) {
			values = append(values, s.value)
		}
	}
	return values
}

// verb gives the i-th operand in lower case, or "".
func (a arguments) verb(i int) string {
	return strings.ToLower(Join(a.between(i, i+1), "").Text)
}

// between gives as many of the operands from one place up to another as there are.
func (a arguments) between(from, to int) []Word {
	to = min(to, len(a.operands))
	return slices.Clone(a.operands[min(from, to):to])
}

func (a arguments) from(i int) []Word { return a.between(i, len(a.operands)) }

// plain gives the spelling that lists of commands use.
func (a arguments) plain(name string) []Word {
	words := Command(name)
	for _, operand := range a.operands {
		words = append(words, operand.With(strings.ToLower(operand.Text)))
	}
	for _, s := range a.switches {
		words = append(words, Word{Text: strings.TrimSuffix("--"+s.name+"="+strings.ToLower(s.value.Text), "=")})
	}
	return words
}

// Operands keeps names that start with a dash from being taken for options of a POSIX command.
func Operands(names []Word) []Word {
	operands := slices.Clone(names)
	for i, name := range operands {
		if strings.HasPrefix(name.Text, "-") {
			operands[i].Text = "./" + name.Text
		}
	}
	return operands
}

// Inside gives the path of a name in a folder.
func Inside(folder, name Word) Word {
	if folder.Text == "" {
		return name
	}
	return folder.With(strings.TrimRight(folder.Text, `/\`) + "/").Plus(name)
}
