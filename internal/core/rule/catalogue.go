package rule

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cepd/cepd/internal/core/event"
)

// Catalogue says what tools are, and which roles may use them.
type Catalogue struct {
	Tools []Tool
	Roles []Role // by name
	// Infers says that calls get inferred labels too, unless the user has described their tool.
	Infers bool
}

// Tool gives labels and targets to the tools that its globs fit.
type Tool struct {
	Match, Labels, Targets []string
	Own                    bool // the user wrote the entry, not the builtin pack
}

// Role says which agents have it, and what they may use. An empty Tools or Labels allows all.
type Role struct {
	Name, Description  string
	Agents             []string
	Tools, DenyTools   []string
	Labels, DenyLabels []string
}

// slashless makes "/" an ordinary character to the glob library: names are no paths.
func slashless(text string) string { return strings.ReplaceAll(text, "/", "\x00") }

// ValidGlob reports whether Fits can use a glob.
func ValidGlob(glob string) bool { return doublestar.ValidatePattern(slashless(glob)) }

// Fits reports whether any of the globs matches a name.
func Fits(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return doublestar.MatchUnvalidated(slashless(glob), slashless(name))
	})
}

// Describe merges the entries that fit a tool.
func (c *Catalogue) Describe(tool string) (described Tool) {
	for _, entry := range c.Tools {
		if tool != "" && Fits(entry.Match, tool) {
			described.Labels = Union(described.Labels, entry.Labels)
			described.Targets = Union(described.Targets, entry.Targets)
			described.Own = described.Own || entry.Own
		}
	}
	return described
}

// Union returns a, followed by what is new in b. It changes neither, and may return either.
func Union(a, b []string) []string {
	if len(a) == 0 {
		return b
	}
	a = slices.Clip(a)
	for _, item := range b {
		if !slices.Contains(a, item) {
			a = append(a, item)
		}
	}
	return a
}

// Role returns the role with that name, or nil.
func (c *Catalogue) Role(name string) *Role {
	for i := range c.Roles {
		if c.Roles[i].Name == name {
			return &c.Roles[i]
		}
	}
	return nil
}

// Permits reports whether the role may use a tool with those labels. A nil role may use any.
func (r *Role) Permits(tool string, labels []string) bool {
	if r == nil {
		return true
	}
	for _, label := range labels {
		if slices.Contains(r.DenyLabels, label) || len(r.Labels) > 0 && !slices.Contains(r.Labels, label) {
			return false
		}
	}
	return !Fits(r.DenyTools, tool) && (len(r.Tools) == 0 || Fits(r.Tools, tool))
}

// Labeller applies a catalogue to events, caching what globs gave. Each engine has its own.
type Labeller struct {
	catalogue  *Catalogue
	tools      map[string]*Tool
	bindsRoles bool
	agentRoles map[string][]string
}

// cachedNames keeps an agent that invents names from growing the caches.
const cachedNames = 1 << 14

// NewLabeller returns a labeller with empty caches.
func NewLabeller(c *Catalogue) *Labeller {
	return &Labeller{
		catalogue: c, tools: map[string]*Tool{}, agentRoles: map[string][]string{},
		bindsRoles: slices.ContainsFunc(c.Roles, func(r Role) bool { return len(r.Agents) > 0 }),
	}
}

func cached[T any](cache map[string]T, name string, compute func() T) T {
	value, found := cache[name]
	if !found {
		if len(cache) >= cachedNames {
			clear(cache)
		}
		value = compute()
		cache[strings.Clone(name)] = value
	}
	return value
}

var unknownTool Tool

func (l *Labeller) tool(name string) *Tool {
	if name == "" || len(l.catalogue.Tools) == 0 {
		return &unknownTool
	}
	return cached(l.tools, name, func() *Tool { return new(l.catalogue.Describe(name)) })
}

// Label gives an event, and the calls that it plans, their labels, targets and permission.
func (l *Labeller) Label(e *event.Event) {
	var role *Role
	if e.Role != "" {
		role = l.catalogue.Role(e.Role)
	}
	tool := l.tool(e.Tool)
	e.Labels, e.TargetArgs = Union(e.OwnLabels, tool.Labels), tool.Targets
	e.Forbidden = e.Tool != "" && !role.Permits(e.Tool, e.Labels)
	for i := range e.Calls {
		call := &e.Calls[i]
		tool := l.tool(call.Tool)
		call.Labels, call.TargetArgs, call.Forbidden = tool.Labels, tool.Targets, !role.Permits(call.Tool, tool.Labels)
	}
}

// Infers reports whether a labelled event gets inferred labels too. The user's own labels win,
// but "shell" and "code" say only how to read a call, not what this one does.
func (l *Labeller) Infers(e *event.Event) bool {
	if !l.catalogue.Infers {
		return false
	}
	is := func(label string) bool { return slices.Contains(e.Labels, label) }
	isDescribed := len(e.OwnLabels) > 0 || l.tool(e.Tool).Own
	return !isDescribed || (is("shell") || is("code")) && !is("external") && !is("untrusted")
}

// BindRole holds an event to a role that its agent may have, and notes any other claim.
func (l *Labeller) BindRole(e *event.Event) {
	if !l.bindsRoles {
		return
	}
	bound := cached(l.agentRoles, e.Agent, func() (names []string) {
		for _, role := range l.catalogue.Roles {
			if Fits(role.Agents, e.Agent) {
				names = append(names, role.Name)
			}
		}
		return names
	})
	switch claimed := l.catalogue.Role(e.Role); {
	case slices.Contains(bound, e.Role):
	case len(bound) > 0:
		e.ClaimedRole, e.Role = e.Role, bound[0]
	case claimed != nil && len(claimed.Agents) > 0:
		e.ClaimedRole, e.Role = e.Role, ""
	}
}
