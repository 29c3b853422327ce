package patterns

import (
	"maps"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/text/suggest"
)

var forKeys = []string{"agent", "role", "user", "team", "env"}

// readVariations reads a document whose lists and values hold only for some events.
func (d *definer) readVariations(document fields) {
	audience := d.readAudience(document)
	for _, e := range document.pairs() {
		if key := e.key.Value; slices.Contains(definitionKeys, key) && key != "lists" && key != "values" {
			d.fail(e.key, `"for" and "until" apply only to lists and values; put %q in a document of its own`, key)
		}
	}
	const unknown = "no %s is named %q; define it for everyone first%s"
	for _, e := range d.entries(document.get("lists"), "lists") {
		name, extends := strings.CutSuffix(e.key.Value, "+")
		name = strings.TrimSpace(name)
		if _, exists := d.lists[name]; !exists {
			d.fail(e.key, unknown, "list", name, suggest.Hint(name, slices.Sorted(maps.Keys(d.lists))))
		}
		d.variations = append(d.variations, expr.Variation{Name: "lists." + name, Audience: audience, Value: d.items(name, e), Extends: extends})
	}
	for _, e := range d.entries(document.get("values"), "values") {
		name, value := e.key.Value, d.constant(e.value)
		switch general, exists := d.values[name]; {
		case !exists:
			d.fail(e.key, unknown, "value", name, suggest.Hint(name, slices.Sorted(maps.Keys(d.values))))
		case name == inferLabels:
			d.fail(e.key, "%q is the same for everyone", name)
		case kindOfValue(general) != kindOfValue(value):
			d.fail(e.value, "the value %q must be %s, as it is for everyone", name, kindOfValue(general))
		}
		d.variations = append(d.variations, expr.Variation{Name: "values." + name, Audience: audience, Value: value})
	}
}

// readAudience refuses what is left empty, which would open the document to everyone for ever.
func (d *definer) readAudience(document fields) *rule.Audience {
	whom := d.fields(document.get("for"), `"for"`, forKeys)
	for _, e := range slices.Concat(document.pairs(), whom.pairs()) {
		isEmpty := e.value.absent() || e.value.Value == "" && len(e.value.Content) == 0
		if key := e.key.Value; isEmpty && (slices.Contains(audienceKeys, key) || slices.Contains(forKeys, key)) {
			d.fail(e.key, "%q is empty", key)
		}
	}
	return &rule.Audience{
		Agents: d.globs(whom.get("agent")), Roles: d.globs(whom.get("role")), Users: d.globs(whom.get("user")),
		Teams: d.globs(whom.get("team")), Envs: d.globs(whom.get("env")), Until: d.moment(document.get("until")),
	}
}
