package expr

import (
	"slices"

	"github.com/google/cel-go/common/ast"
)

// Usage is what all of a compiler's expressions mention.
type Usage struct {
	Names  map[string]bool // of macros, and such as "lists.staff"
	Fields map[string]bool // whatever they are selected from
	// Of the expressions that read labels: the texts written in them, and the names that they use.
	Texts        map[string]bool
	BesideLabels []string
	Labels       []string            // that are plainly looked for among an event's
	Takes        map[string][]string // by function, the names that it is given as they are
}

func newUsage() Usage {
	return Usage{Names: map[string]bool{}, Fields: map[string]bool{}, Texts: map[string]bool{}, Takes: map[string][]string{}}
}

// Usage covers what has been compiled so far.
func (c *Compiler) Usage() Usage { return c.usage }

func (u *Usage) note(t term, facts Facts, namesLabels bool) {
	for _, label := range facts.Labels {
		u.Labels = addNew(u.Labels, label.Name)
	}
	readsLabels := facts.ReadsFlow || namesLabels
	walkFree(t.expr, nil, func(e ast.Expr, locals []string) bool {
		if text, isText := literalText(e); isText && readsLabels {
			u.Texts[text] = true
		} else if name := e.AsIdent(); name != "" && !slices.Contains(locals, name) {
			if u.Names[name] = true; readsLabels {
				u.BesideLabels = addNew(u.BesideLabels, name)
			}
		}
		if e.Kind() == ast.SelectKind {
			u.Fields[e.AsSelect().FieldName()] = true
		}
		for _, operand := range e.AsCall().Args() {
			if function := e.AsCall().FunctionName(); operand.AsIdent() != "" {
				u.Takes[function] = addNew(u.Takes[function], operand.AsIdent())
			}
		}
		return true
	})
}
