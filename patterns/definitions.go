package patterns

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/inspect"
	"github.com/cepd/cepd/internal/text/suggest"
	"github.com/cepd/cepd/schemas"
)

var (
	definitionKeys = []string{"tools", "lists", "values", "macros", "actions", "roles"}
	audienceKeys   = []string{"for", "until"}
	toolKeys       = []string{"match", "labels", "targets", "description"}
	roleKeys       = []string{"description", "agents", "tools", "deny_tools", "labels", "deny_labels"}
	actions        = []schemas.Action{
		schemas.Log, schemas.Warn, schemas.Modify, schemas.Ask, schemas.Deny, schemas.Redirect, schemas.Terminate,
	}
)

// inferLabels is the one value that the engine itself reads.
const inferLabels = "infer_labels"

// definitions are what the sources define beside patterns.
type definitions struct {
	tools   []rule.Tool
	lists   map[string][]any
	values  map[string]any
	macros  map[string]node
	actions map[schemas.Severity]schemas.Action
	roles   map[string]rule.Role

	variations []expr.Variation
	written    []writtenDefinition
}

// writtenDefinition is where a file has a label, list, value or macro, for lint.
type writtenDefinition struct {
	what, name string
	at         node
	items      []node // a list's
	builtin    bool
}

func newDefinitions() definitions {
	return definitions{
		lists: map[string][]any{}, values: map[string]any{}, macros: map[string]node{}, roles: map[string]rule.Role{},
		actions: map[schemas.Severity]schemas.Action{
			schemas.Info: schemas.Log, schemas.Low: schemas.Log, schemas.Medium: schemas.Warn,
			schemas.High: schemas.Deny, schemas.Critical: schemas.Terminate,
		},
	}
}

func (d definitions) clone() definitions {
	return definitions{
		tools: slices.Clip(d.tools), lists: maps.Clone(d.lists), values: maps.Clone(d.values), macros: maps.Clone(d.macros),
		actions: maps.Clone(d.actions), roles: maps.Clone(d.roles), variations: slices.Clip(d.variations),
	}
}

// definer adds one source's definitions.
type definer struct {
	*report
	*definitions
	builtin    bool
	defined    map[string]node
	extensions []entry
}

// define applies the documents of one source, whose order does not matter.
func (d *definitions) define(r *report, documents []fields, builtin bool) {
	def := definer{report: r, builtin: builtin, definitions: d, defined: map[string]node{}}
	var varying []fields
	for _, document := range documents {
		if slices.ContainsFunc(audienceKeys, document.has) {
			varying = append(varying, document)
			continue
		}
		def.readTools(document.get("tools"))
		def.each(document, "list", def.readList)
		def.each(document, "value", def.readValue)
		def.each(document, "macro", def.readMacro)
		def.each(document, "action", def.readAction)
		def.each(document, "role", def.readRole)
	}
	for _, e := range def.extensions {
		name := strings.TrimSpace(strings.TrimSuffix(e.key.Value, "+"))
		if _, exists := d.lists[name]; !exists {
			hint := suggest.Hint(name, slices.Sorted(maps.Keys(d.lists)))
			r.fail(e.key, "no source before this one has a list %q to extend%s", name, hint)
		}
		d.lists[name] = slices.Concat(d.lists[name], def.items(name, e))
	}
	for _, document := range varying {
		def.readVariations(document)
	}
}

func (d *definer) noteWritten(what, name string, at node, items ...node) {
	d.written = append(d.written, writtenDefinition{what, name, at, items, d.builtin})
}

func (d *definer) each(document fields, what string, read func(entry)) {
	for _, e := range d.entries(document.get(what+"s"), what+"s") {
		if what == "list" && strings.HasSuffix(e.key.Value, "+") {
			d.extensions = append(d.extensions, e)
		} else if first, repeated := d.defined[what+" "+e.key.Value]; repeated {
			d.fail(e.key, "the %s %q is already defined at %s", what, e.key.Value, first.place())
		} else {
			d.defined[what+" "+e.key.Value] = e.key
			read(e)
		}
	}
}

func (d *definer) readTools(list node) {
	for _, item := range list.items() {
		const what = "a tool entry"
		if f := d.fields(item, what, toolKeys); !item.absent() {
			d.tools = append(d.tools, rule.Tool{
				Match: d.globs(d.require(f, what, "match")), Labels: d.texts(f.get("labels")), Targets: d.texts(f.get("targets")),
				Own: !d.builtin,
			})
			for _, label := range f.get("labels").items() {
				d.noteWritten("label", strings.TrimSpace(label.Value), label)
			}
		}
	}
}

func (d *definer) items(name string, list entry) []any {
	written := list.value.items()
	if !list.value.absent() && list.value.Kind == yaml.MappingNode {
		written = d.itemsInFile(list.value)
	}
	d.noteWritten("list", name, list.key, written...)
	items := []any{}
	for _, item := range written {
		if !item.absent() {
			items = append(items, d.constant(item))
		}
	}
	return items
}

func (d *definer) readList(e entry) {
	if d.name(e.key, e.key.Value, nil) {
		d.lists[e.key.Value] = d.items(e.key.Value, e)
	}
}

func (d *definer) readValue(e entry) {
	value := d.constant(e.value)
	if earlier, exists := d.values[e.key.Value]; exists && kindOfValue(earlier) != kindOfValue(value) {
		d.fail(e.value, "the value %q must be %s, as it is in an earlier source", e.key.Value, kindOfValue(earlier))
	} else if d.name(e.key, e.key.Value, nil) {
		d.values[e.key.Value] = value
		d.noteWritten("value", e.key.Value, e.key)
	}
}

func kindOfValue(value any) string {
	switch value.(type) {
	case string:
		return "text"
	case bool:
		return "true or false"
	}
	return "a number"
}

func (d *definer) readMacro(e entry) {
	if d.name(e.key, e.key.Value, expr.Reserved) && d.expression(e.value) {
		d.macros[e.key.Value] = e.value
		d.noteWritten("macro", e.key.Value, e.key)
	}
}

func (d *definer) readAction(e entry) {
	severity := choice(d.report, e.key, "severity", schemas.Medium, rule.Severities...)
	d.actions[severity] = choice(d.report, e.value, "action", d.actions[severity], actions...)
}

// readRole changes only the keys that are given, so that binding agents to a role keeps its limits.
func (d *definer) readRole(e entry) {
	f := d.fields(e.value, "a role", roleKeys)
	role := d.roles[e.key.Value]
	role.Name = e.key.Value
	if !f.get("description").absent() {
		role.Description = d.text(f.get("description"))
	}
	for key, list := range map[string]*[]string{
		"agents": &role.Agents, "tools": &role.Tools, "deny_tools": &role.DenyTools,
		"labels": &role.Labels, "deny_labels": &role.DenyLabels,
	} {
		if value, given := f.values[key]; given {
			*list = d.globs(value)
		}
	}
	for _, label := range slices.Concat(f.get("labels").items(), f.get("deny_labels").items()) {
		d.noteWritten("role's label", strings.TrimSpace(label.Value), label)
	}
	d.roles[role.Name] = role
}

// compile returns the rules that the definitions give, without any pattern yet.
func (d *definitions) compile(r *report) *rule.Set {
	sources := map[string]string{}
	for name, macro := range d.macros {
		sources[name] = macro.Value
	}
	compiler, issues := expr.NewCompiler(inspect.Library(), expr.Definitions{Lists: d.lists, Values: d.values, Macros: sources, Variations: d.variations})
	for name, found := range issues {
		r.issues(d.macros[name], 0, found)
	}
	catalogue := &rule.Catalogue{Tools: d.tools, Infers: d.values[inferLabels] == true}
	for _, name := range slices.Sorted(maps.Keys(d.roles)) {
		catalogue.Roles = append(catalogue.Roles, d.roles[name])
	}
	return &rule.Set{Compiler: compiler, Catalogue: catalogue}
}
