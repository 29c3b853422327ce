package powershell

import (
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/powershell/syntax"
)

// variableIn gives the name in a path on the drive Env:, which may be empty or have wildcards.
func (c *invocation) variableIn() (name string, found bool) {
	for _, w := range c.get("path").words {
		path := strings.Replace(strings.ToLower(w.Text), "environment::", "env:", 1)
		if name, found = strings.CutPrefix(path, "env:"); found {
			return strings.TrimLeft(name, `/\`), true
		}
	}
	return "", false
}

// showsEnvironment explains reading from Env:, and reports whether the cmdlet does that.
func (c *invocation) showsEnvironment() bool {
	name, found := c.variableIn()
	switch {
	case !found:
	case name != "" && !strings.ContainsAny(name, "*?[$") && len(c.get("path").words) == 1:
		c.computes(c.lookUp("env:" + name))
	default:
		c.computes(unknown())
		isNarrow := c.arePlainSettings(name) && len(c.get("path").words) == 1
		c.meaning.DumpsEnv = !isNarrow && !c.showsNoSecret(c.later) && !c.onlyNamed()
	}
	return found
}

// onlyNamed holds for Get-ChildItem's -Name, which is a switch there.
func (c *invocation) onlyNamed() bool {
	return slices.ContainsFunc(c.parameters, func(p parameter) bool { return p.name == "name" })
}

func (c *invocation) setsEnvironment(to value) bool {
	name, found := c.variableIn()
	if found {
		c.set("env:"+name, to)
		c.computes(value{})
	}
	return found
}

// arePlainSettings reports whether a wildcard or a simple regular expression fits only well-known settings.
func (e *evaluator) arePlainSettings(pattern string) bool {
	for alternative := range strings.SplitSeq(pattern, "|") {
		if !e.IsPlainSetting(strings.Trim(alternative, "*^$()")) {
			return false
		}
	}
	return true
}

// showsNoSecret reports whether the stages, given the environment, let through only well-known settings, names or a count.
func (e *evaluator) showsNoSecret(stages []syntax.Stage) bool {
	for _, s := range stages {
		command, ok := s.Node.(*syntax.Command)
		if !ok {
			return false
		}
		words := spelling(command.Words)
		switch e.cmdletFor(words[0], nil) {
		case "measure-object":
			return true
		case "select-object", "foreach-object", "format-table":
			return slices.Contains(namesOnly, strings.Join(words[1:], " "))
		case "where-object":
			if names := comparedNames(words[1:]); len(names) > 0 && e.arePlainSettings(strings.Join(names, "|")) {
				return true
			}
			if slices.Contains(words[1:], "?") {
				return false
			}
		case "sort-object":
		default:
			return false
		}
	}
	return false
}

// namesOfEnvironment gives "(Get-ChildItem Env:).Name" as the pipeline that does the same, and nil for any other member.
func namesOfEnvironment(n *syntax.Member) syntax.Node {
	block, inBrackets := n.Target.(*syntax.Block)
	name, isPlain := n.Name.(*syntax.Text)
	if !inBrackets || len(block.Statements) != 1 || !isPlain || !strings.EqualFold(name.Value, "name") {
		return nil
	}
	pipeline, found := block.Statements[0].(*syntax.Pipeline)
	if !found {
		return nil
	}
	first, found := pipeline.Stages[0].Node.(*syntax.Command)
	if !found || !slices.Contains(spelling(first.Words), "env:") {
		return nil
	}
	names := syntax.Stage{Node: &syntax.Command{Words: []syntax.Node{&syntax.Text{Value: "select-object"}, name}}}
	return &syntax.Pipeline{Stages: append(slices.Clip(pipeline.Stages), names)}
}

var namesOnly = []string{"name", "-property name", "-expandproperty name", "-expand name", "$_ name"}
