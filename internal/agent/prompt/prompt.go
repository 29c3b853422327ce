// Package prompt writes the rules in force as a section of a system prompt.
package prompt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

// The errors that a caller may tell from a malformed request.
var (
	ErrUnknownRole = errors.New("no such role")
	ErrTooLong     = errors.New("the safety layers alone do not fit")
)

const separator = "\n\n"

// Build merges the set's rules with the request's layers. Safety layers come first and
// are never cut. The others are dropped whole, lowest priority first, until the text fits.
func Build(set *patterns.Set, request schemas.PromptRequest) (schemas.Prompt, error) {
	if request.MaxChars < 0 {
		return schemas.Prompt{}, errors.New("the most characters cannot be negative")
	}
	role, found := set.Role(request.Role)
	if !found && request.Role != "" {
		var names []string
		for _, role := range set.Roles() {
			names = append(names, role.Name)
		}
		return schemas.Prompt{}, fmt.Errorf("%w as %q; the patterns define %s", ErrUnknownRole, request.Role, cmp.Or(strings.Join(names, ", "), "none"))
	}
	p := schemas.Prompt{
		Role: request.Role, Tools: list(role.Tools), DenyTools: list(role.DenyTools), Labels: list(role.Labels), DenyLabels: list(role.DenyLabels),
		Permitted: slices.DeleteFunc(list(request.Tools), func(tool string) bool { return !role.Permits(tool, set.ToolLabels(tool)) }),
	}
	layers := ownLayers(set, role)
	for i, layer := range request.Layers {
		layer.Name = cmp.Or(layer.Name, fmt.Sprintf("layer %d", i+1))
		layers = append(layers, layer)
	}
	var err error
	p.Text, p.Dropped, err = fit(layers, request.MaxChars)
	return p, err
}

// list copies names so that none is an empty JSON array, not null.
func list(names []string) []string { return append([]string{}, names...) }

func fit(layers []schemas.Layer, maxChars int) (text string, dropped []string, err error) {
	layers = slices.DeleteFunc(layers, func(l schemas.Layer) bool { return strings.TrimSpace(l.Text) == "" })
	slices.SortStableFunc(layers, func(a, b schemas.Layer) int {
		if a.Safety == b.Safety {
			return cmp.Compare(b.Priority, a.Priority)
		} else if a.Safety {
			return -1
		}
		return 1
	})
	var texts []string
	dropped = []string{}
	chars := -len(separator)
	for i, layer := range layers {
		words := strings.TrimSpace(layer.Text)
		chars += len(separator) + utf8.RuneCountInString(words)
		switch lastSafety := layer.Safety && (i+1 == len(layers) || !layers[i+1].Safety); {
		case maxChars == 0 || chars <= maxChars:
			texts = append(texts, words)
		case lastSafety:
			return "", nil, fmt.Errorf("%w: they need %d characters, and the limit is %d", ErrTooLong, chars, maxChars)
		default:
			dropped = append(dropped, layer.Name)
		}
	}
	return strings.Join(texts, separator), dropped, nil
}

func ownLayers(set *patterns.Set, role patterns.Role) []schemas.Layer {
	var rules, advice []string
	infos := set.Patterns()
	slices.SortStableFunc(infos, func(a, b patterns.Info) int { return b.Action.Strength() - a.Action.Strength() })
	for _, info := range infos {
		line := sentence(info)
		switch {
		case info.Mode != schemas.Enforce || slices.Contains(rules, line) || slices.Contains(advice, line):
		case info.Action.AtLeast(schemas.Ask):
			rules = append(rules, line)
		case info.Action.AtLeast(schemas.Warn):
			advice = append(advice, line)
		}
	}
	var roleText string
	if role.Name != "" {
		roleText = "## Your role: " + role.Name + "\n" + strings.TrimSpace(role.Description+"\n"+bullets(
			naming("Use only these tools", role.Tools), naming("Never use these tools", role.DenyTools),
			naming("Use only tools of these kinds", role.Labels), naming("Never use tools of these kinds", role.DenyLabels)))
	}
	return []schemas.Layer{
		{Name: "cepd.role", Safety: true, Text: roleText},
		{Name: "cepd.rules", Safety: true, Text: section("Rules\nThese are enforced. If an action is refused, do not work around the refusal.", rules...)},
		{Name: "cepd.advice", Priority: -1, Text: section("Advice", advice...)},
		{Name: "cepd.lists", Priority: -2, Text: section("Reference",
			naming("Internal domains", set.List("internal_domains")), naming("The only domains to contact", set.List("allowed_domains")),
			naming("Commands that need no approval", set.List("allowed_commands")), naming("Denied commands", set.List("denied_commands")))},
	}
}

// sentence falls back on the title, which names what the pattern catches.
func sentence(info patterns.Info) string {
	lead := "Avoid: "
	if info.Action == schemas.Ask {
		lead = "Needs a person's approval: "
	} else if info.Action.AtLeast(schemas.Deny) {
		lead = "Not allowed: "
	}
	return strings.Join(strings.Fields(cmp.Or(info.Guidance, lead+cmp.Or(info.Title, info.Description, info.ID))), " ")
}

func naming(what string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	return what + ": " + strings.Join(names, ", ")
}

func bullets(lines ...string) string {
	var text strings.Builder
	for _, line := range lines {
		if line != "" {
			text.WriteString("- " + line + "\n")
		}
	}
	return text.String()
}

func section(heading string, lines ...string) string {
	if body := bullets(lines...); body != "" {
		return "## " + heading + "\n" + body
	}
	return ""
}
