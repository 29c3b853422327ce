package infer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/flow"
	"github.com/cepd/cepd/internal/inspect/hosts"
	"github.com/cepd/cepd/internal/inspect/shell"
)

// OfCommands reads a command line, or the code that a tool runs.
func OfCommands(line *shell.Line, workingFolder string) *Reading {
	r := &Reading{}
	var outside []string
	for _, endpoint := range line.Endpoints {
		if !endpoint.Private && endpoint.Host != "" {
			outside = append(outside, endpoint.URL)
		}
	}
	for _, command := range line.Commands {
		if use := useOf(command); use != nil {
			r.readUse(use, command, outside)
		}
	}
	if len(outside) > 0 && len(r.Labels) == 0 {
		r.Verb, r.Targets = "fetch", outside
		r.add(Network, "it opens "+outside[0])
		r.add(Untrusted, "it opens "+outside[0])
	}
	r.readPaths(line.Paths, workingFolder)
	for _, path := range line.Paths {
		if path.Read && r.Has(External) {
			r.Files = append(r.Files, path.Name[strings.LastIndexByte(path.Name, '/')+1:])
		}
	}
	if r.Has(Write) && r.Verb == "" {
		r.Verb = "write"
	}
	return r
}

// A subcommand has two words at most: "gh issue view".
const maxSubcommandWords = 2

func useOf(c *shell.Command) *use {
	name, args := c.Name, c.Args
	if strings.HasPrefix(name, "python") && len(args) > 1 && args[0] == "-m" {
		name, args = args[1], args[2:]
	}
	for i := range uses {
		u := &uses[i]
		if u.programs[name] && (u.words == nil || u.words.first(leadingWords(c)) != "") && (u.options == nil || slices.ContainsFunc(args, u.isOption)) {
			return u
		}
	}
	return nil
}

func leadingWords(c *shell.Command) []string {
	from := max(0, slices.Index(c.Args, c.Subcommand()))
	words := operands(c.Args[from:])
	if strings.HasPrefix(c.Name, "python") && len(words) > 0 {
		words = words[1:]
	}
	if c.Name == "git" {
		return words[:min(len(words), 1)]
	}
	return words[:min(len(words), maxSubcommandWords)]
}

func operands(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
}

// isOption also takes an option with its value attached (-d@file, -XPOST), and the last of a bundle (-sd).
func (u *use) isOption(arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	if u.options[name] || len(name) > 2 && u.options[strings.ToLower(name)] {
		return true
	}
	isShort := len(arg) > 2 && arg[0] == '-' && arg[1] != '-'
	return isShort && (u.options[arg[:2]] || u.options["-"+arg[len(arg)-1:]] && len(arg) <= 5 || u.options[strings.TrimPrefix(arg, "-X")])
}

func (r *Reading) readUse(u *use, c *shell.Command, outside []string) {
	why := fmt.Sprintf("it runs %q", strings.TrimSpace(c.Name+" "+c.Subcommand()))
	if u.label == Untrusted {
		r.add(Untrusted, why)
		return
	}
	places := u.places(c, outside)
	label := u.label
	switch {
	case label == Routine && len(places) > 0:
		label = External
	case len(places) == 0 && u.words == nil && !u.operands:
		return // it stays on this machine, or in its network
	}
	if r.Verb == "" || label == External || label == Destructive {
		r.Verb = u.verb
	}
	r.add(label, why)
	if label == Network || label == External && u.verb == "send" {
		r.add(Untrusted, why)
	}
	r.Words = append(append(r.Words, c.Name), slices.DeleteFunc(leadingWords(c), func(word string) bool { return u.words == nil || flow.IsURL(word) })...)
	r.Targets = append(r.Targets, places...)
	if u.operands {
		rest := operands(c.Args)
		r.Targets = append(r.Targets, rest[slices.IndexFunc(rest, func(word string) bool { return u.words[word] })+1:]...)
	}
}

// places returns the outside hosts, mailboxes and repositories that a command names.
func (u *use) places(c *shell.Command, outside []string) []string {
	var places []string
	for i, arg := range c.Args {
		option, value, attached := strings.Cut(arg, "=")
		switch {
		case u.aims[option] && attached:
			places = append(places, value)
		case u.aims[option] && i+1 < len(c.Args):
			places = append(places, c.Args[i+1])
		case strings.ContainsAny(arg, " \n") || u.aims != nil:
		case slices.Contains(outside, arg):
			places = append(places, arg)
		case hosts.HasScheme(arg) && !hosts.Parse(arg).Private:
			places = append(places, arg)
		case u.verb == "send" && !c.Network && flow.IsEmail(arg):
			places = append(places, arg)
		}
	}
	if len(places) == 0 && c.Network {
		return outside
	}
	return places
}
