package effect

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/shell"
)

// form is one way to use a program, written as terms with spaces between them:
//
//	delete       the next operand. One that follows an option may be its value, and so be passed over.
//	...          any number of operands
//	--force      an option, anywhere; --acl=public is one with its value, attached or not
//	!term        no such option or operand, anywhere
//	@name        a check in checks.go holds; !@name, it does not
//	any          nothing more: every use fits
//
// In a term, * is any text, and a|b and {a,b} are alternatives. Only options of one letter keep their case.
type form struct {
	operands []*regexp.Regexp // nil stands for "..."
	tests    []func(*call) bool
}

func compileForm(text string) (f form, err error) {
	for term := range strings.FieldsSeq(text) {
		term, negated := strings.CutPrefix(term, "!")
		var test func(*call) bool
		switch {
		case term == "any":
			continue
		case term == "...":
			f.operands = append(f.operands, nil)
			continue
		case term[0] == '@':
			if test = checks[term[1:]]; test == nil {
				return f, fmt.Errorf("no check is named %q", term)
			}
		default:
			pattern, err := compileTerm(term)
			if err != nil {
				return f, err
			}
			if test = hasOption(pattern); term[0] != '-' && !negated {
				f.operands = append(f.operands, pattern)
				continue
			} else if term[0] != '-' {
				test = hasOperand(pattern)
			}
		}
		f.tests = append(f.tests, func(c *call) bool { return test(c) != negated })
	}
	return f, nil
}

var termSyntax = strings.NewReplacer(`\*`, ".*", `\|`, "|", `\{`, "(?:", `\}`, ")", ",", "|")

func compileTerm(term string) (*regexp.Regexp, error) {
	return regexp.Compile("(?s)^(?:" + termSyntax.Replace(regexp.QuoteMeta(term)) + ")$")
}

func hasOption(pattern *regexp.Regexp) func(*call) bool {
	return func(c *call) bool { return slices.ContainsFunc(c.options, pattern.MatchString) }
}

func hasOperand(pattern *regexp.Regexp) func(*call) bool {
	return func(c *call) bool {
		return slices.ContainsFunc(c.operands, func(o operand) bool { return pattern.MatchString(o.text) })
	}
}

// call is a command, read without knowing which of its options take a value.
type call struct {
	*shell.Command
	Args     []string // those of the program that the command stands for
	line     *line
	options  []string // every reading of each: "-n", "-n=value"
	operands []operand
}

type operand struct {
	text       string // in lower case
	mayBeValue bool
}

// maxTermBytes bounds what one argument costs. No name or option is longer.
const maxTermBytes = 512

func newCall(command *shell.Command, args []string, line *line) *call {
	c := &call{Command: command, Args: args, line: line}
	var open []string // the options that the next argument may belong to
	for _, arg := range args {
		arg = arg[:min(len(arg), maxTermBytes)]
		lower := strings.ToLower(arg)
		for _, name := range open {
			c.options = append(c.options, name+"="+lower)
		}
		if len(arg) < 2 || arg[0] != '-' {
			c.operands, open = append(c.operands, operand{lower, open != nil}), nil
			continue
		}
		name, _, hasValue := strings.Cut(lower, "=")
		if len(name) == len("-x") {
			name = arg[:len(name)]
		}
		c.options, open = append(c.options, name, name+lower[len(name):]), []string{name}
		if arg[1] != '-' && len(name) > len("-x") {
			c.options = append(c.options, readCluster(arg)...)
			open = append(open, c.options[len(c.options)-1])
		}
		if hasValue || arg == "--" {
			open = nil
		}
	}
	return c
}

// readCluster reads "-v/data" as an option with a value, and "-fdx" as three options, the last one last.
func readCluster(arg string) []string {
	const maxLetters = 5
	options := []string{arg[:2], arg[:2] + "=" + strings.ToLower(arg[2:])}
	if len(arg) <= 1+maxLetters {
		for _, letter := range arg[2:] {
			options = append(options, "-"+string(letter))
		}
	}
	return options
}

func (c *call) fits(f form) bool {
	return c.fitsOperands(f.operands) && !slices.ContainsFunc(f.tests, func(test func(*call) bool) bool { return !test(c) })
}

func (c *call) fitsOperands(wanted []*regexp.Regexp) bool {
	// reached[i] says that the operands so far can have used up i of the terms.
	reached := make([]bool, len(wanted)+1)
	reach := func(i int) {
		for reached[i] = true; i < len(wanted) && wanted[i] == nil; i++ {
			reached[i+1] = true
		}
	}
	reach(0)
	for _, o := range c.operands {
		for i := len(wanted) - 1; i >= 0; i-- {
			if !reached[i] {
				continue
			}
			if wanted[i] == nil {
				reach(i)
				continue
			}
			if reached[i] = o.mayBeValue; wanted[i].MatchString(o.text) {
				reach(i + 1)
			}
		}
	}
	return reached[len(wanted)]
}

var rehearsals = setOf("--help -help --version --dry-run --dryrun --dry-run=client --dry-run=server --dry-run=true --what-if -whatif --preview-only")

// onlyRehearses reports whether the command changes nothing. What follows "--" belongs to another.
func (c *call) onlyRehearses() bool {
	for _, arg := range c.Args {
		if arg == "--" {
			break
		}
		if rehearsals[strings.ToLower(arg)] && (arg != "--version" || len(c.Args) == 1) {
			return true
		}
	}
	last := len(c.Args) - 1
	return last >= 0 && (c.Args[0] == "help" || c.Args[last] == "-h" || c.Name == "aws" && c.Args[last] == "help")
}
