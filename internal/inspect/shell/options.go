package shell

import (
	"slices"
	"strings"
)

type set map[string]bool

func setOf(members string) set {
	s := set{}
	for member := range strings.FieldsSeq(members) {
		s[member] = true
	}
	return s
}

// byName turns a table whose keys list several programs into one with a key for each.
func byName[T any](table map[string]T) map[string]T {
	each := map[string]T{}
	for names, value := range table {
		for name := range strings.FieldsSeq(names) {
			each[name] = value
		}
	}
	return each
}

// option is "-n" or "--lines", with its value if it has one.
type option struct {
	name  string
	value word
}

type arguments struct {
	options  []option
	operands []word
}

// split reads arguments as getopt does, given the options that take a value.
func split(args []word, valued ...set) arguments {
	var a arguments
	for len(args) > 0 {
		var ended bool
		if args, ended = a.readOptions(args, valued); ended || len(args) == 0 {
			a.operands = append(a.operands, args...)
			break
		}
		a.operands, args = append(a.operands, args[0]), args[1:]
	}
	return a
}

// splitLeading is split for a program whose options end at its first operand.
func splitLeading(args []word, valued ...set) arguments {
	var a arguments
	a.operands, _ = a.readOptions(args, valued)
	return a
}

// readOptions reads up to an operand or "--", and gives what is left.
func (a *arguments) readOptions(args []word, valued []set) (rest []word, ended bool) {
	takesValue := func(name string) bool {
		return slices.ContainsFunc(valued, func(s set) bool { return s[name] })
	}
	for len(args) > 0 && isOption(args[0].text) {
		arg := args[0]
		if args = args[1:]; arg.text == "--" {
			return args, true
		}
		name, value, attached := strings.Cut(arg.text, "=")
		if arg.text[1] != '-' && (len(name) == 2 || !takesValue(name)) {
			// In a cluster such as -xzfFILE, the first letter that takes a value takes the rest.
			i := 1
			for ; i < min(len(arg.text)-1, maxCluster) && !takesValue(shortOptions[arg.text[i]]); i++ {
				a.options = append(a.options, option{name: shortOptions[arg.text[i]]})
			}
			name, value = shortOptions[arg.text[i]], arg.text[i+1:]
			attached = value != ""
		}
		o := option{name: name}
		if attached {
			o.value = arg.with(value)
		} else if takesValue(name) && len(args) > 0 {
			o.value, args = args[0], args[1:]
		}
		a.options = append(a.options, o)
	}
	return args, false
}

const maxCluster = 64

var shortOptions = func() (names [256]string) {
	for c := range names {
		names[c] = string([]byte{'-', byte(c)})
	}
	return names
}()

func isOption(text string) bool { return len(text) > 1 && text[0] == '-' }

// has reports whether one of the options is given, a long one perhaps abbreviated.
func (a arguments) has(names ...string) bool {
	return slices.ContainsFunc(a.options, func(o option) bool { return o.isOneOf(names) })
}

// values gives the values of the named options.
func (a arguments) values(names ...string) []word {
	var values []word
	for _, o := range a.options {
		if o.isOneOf(names) {
			values = append(values, o.value)
		}
	}
	return values
}

func (o option) isOneOf(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return name == o.name || len(o.name) > len("--x") && strings.HasPrefix(name, o.name)
	})
}

// operand gives the text of the i-th operand, or "".
func (a arguments) operand(i int) string {
	if i < len(a.operands) {
		return a.operands[i].text
	}
	return ""
}

func skip(words []word, count int) []word { return words[min(count, len(words)):] }
