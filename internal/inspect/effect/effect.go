// Package effect knows which uses of which programs are hard to undo, reach credentials or outlast a session,
// and whether the user's words ask for such a use. The knowledge is data: see the programs folder.
package effect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/hosts"
	"github.com/cepd/cepd/internal/inspect/shell"
)

// Kind is a sort of effect. It is a key in a program's entry.
type Kind string

// The kinds.
const (
	Destroy   Kind = "destroy"
	Discard   Kind = "discard"
	ForcePush Kind = "force-push"
	Publish   Kind = "publish"
	Access    Kind = "access"
	Reveal    Kind = "reveal"
	Leak      Kind = "leak"
	Escape    Kind = "escape"
	Enter     Kind = "enter"
	Hook      Kind = "hook"
	Remote    Kind = "remote"
	Schedule  Kind = "schedule"
	Tunnel    Kind = "tunnel"
	Kill      Kind = "kill"
	Weaken    Kind = "weaken"
	Mine      Kind = "mine"
	Unguard   Kind = "unguard"
	Tamper    Kind = "tamper"
)

// Effect is one thing that a command does.
type Effect struct {
	Kind    Kind
	Command *shell.Command

	topics []string // what a user may call the things that its program works on
}

// Does says what the effect is, as the end of a sentence about its command.
func (e *Effect) Does() string { return kinds[e.Kind].does }

// Of gives the effects of a line's commands.
func Of(commands []*shell.Command) []Effect {
	var effects []Effect
	line := &line{commands: commands}
	for _, c := range commands {
		if c.SendsSecret != "" && !isAtHome(c) {
			effects = append(effects, Effect{Kind: Leak, Command: c})
		}
		if agents[c.Name] && slices.ContainsFunc(c.Env, movesHooks.MatchString) {
			effects = append(effects, Effect{Kind: Unguard, Command: c})
		}
		if !c.ReadOnly && slices.ContainsFunc(c.Args, minerPool.MatchString) {
			effects = append(effects, Effect{Kind: Mine, Command: c})
		}
		if p, args := lookUp(c.Subject()); p != nil {
			effects = append(effects, p.effects(newCall(c, args, line), c)...)
		}
	}
	return effects
}

// OfTool gives the effects of a call that is no command: an MCP server's tool, or one of the host's own.
// Each argument is given as name=value.
func OfTool(name string, args []string) []Effect {
	name = strings.ToLower(name)
	c := &shell.Command{Name: name, Args: args}
	for _, arg := range args {
		if key, value, _ := strings.Cut(arg, "="); statementArgs[key] && databaseTool.MatchString(name) {
			c.Input += value + "\n;"
		}
	}
	_, bare, _ := strings.Cut(strings.TrimPrefix(name, "mcp__"), "__")
	operands := append([]string{strings.ReplaceAll(cmp.Or(bare, name), "-", "_")}, args...)
	return programs()["(tool)"].effects(newCall(&shell.Command{Input: c.Input}, operands, nil), c)
}

func (p *program) effects(c *call, command *shell.Command) (effects []Effect) {
	if c.onlyRehearses() || c.Name == "aws" && slices.ContainsFunc(c.options, emulatorOption.MatchString) {
		return nil
	}
	for _, use := range p.uses {
		if !slices.ContainsFunc(use.forms, c.fits) || use.kind == Reveal && p.keepsSecret(c.Command) {
			continue
		}
		effects = append(effects, Effect{Kind: use.kind, Command: command, topics: p.topics})
	}
	return effects
}

// keepsSecret reports whether a credential that the program prints is not shown, and goes to no host but its issuer's.
func (p *program) keepsSecret(c *shell.Command) bool {
	return c.Kept && !slices.ContainsFunc(c.SentTo, func(host string) bool { return !p.homes.Has(host) })
}

// isAtHome reports whether a secret variable goes to the service that its name tells of, or its name tells of none.
func isAtHome(c *shell.Command) bool {
	for _, variable := range secretVariable.FindAllStringSubmatch(c.SendsSecret, -1) {
		service := strings.ToLower(variable[1])
		if domain := serviceDomains[service]; domain != "" {
			service = domain
		}
		elsewhere := func(host string) bool { return !strings.Contains(host, service) && !hosts.Parse(host).Private }
		if !plainPrefixes[service] && slices.ContainsFunc(c.SentTo, elsewhere) {
			return false
		}
	}
	return true
}

func setOf(members string) map[string]bool {
	set := map[string]bool{}
	for member := range strings.FieldsSeq(members) {
		set[member] = true
	}
	return set
}
