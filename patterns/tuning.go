package patterns

import (
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// Tuning is what shapes a pattern beside its own document.
type Tuning struct {
	Exemptions []Exemption `json:"exemptions"`
	Overrides  []Override  `json:"overrides"`
	// Definitions are the macros, lists and values that it uses, each by its name in an expression.
	Definitions map[string]any `json:"-"`
}

// Place is where something is written.
type Place struct {
	Source string `json:"source"`
	File   string `json:"file"`
	Line   int    `json:"line"`
}

// Exemption is an entry of unless, the pattern's own or an override's.
type Exemption struct {
	Place
	When  string    `json:"when"`
	Until time.Time `json:"until,omitzero"`
	Own   bool      `json:"own"` // it stands in the pattern's document
}

// Override is one that applies to the pattern.
type Override struct {
	Place
	Target string            `json:"target"` // an id or a glob
	Sets   map[string]string `json:"sets"`   // each key but unless, with its value as YAML
}

// Tuning returns a pattern's. The caller must not change it.
func (s *Set) Tuning(id string) Tuning { return s.tunings[id] }

func (l *loader) placeOf(n node) Place {
	return Place{l.sources[n.file.source].Name, n.file.path, n.Line}
}

func (l *loader) tuningOf(b *builder) Tuning {
	t := Tuning{Definitions: map[string]any{}}
	for i, unless := range b.Unless {
		if unless.Condition != nil {
			t.Exemptions = append(t.Exemptions, Exemption{
				Place: l.placeOf(b.draft.unless[i]), When: strings.TrimSpace(unless.Source), Until: unless.Until,
				Own: i < len(b.draft.get("unless").items()),
			})
		}
	}
	for _, f := range b.draft.overrides {
		override := Override{Place: l.placeOf(f.node), Target: f.get("override").Value, Sets: map[string]string{}}
		for key, value := range f.values {
			if key != "unless" && !value.absent() && slices.Contains(tunableKeys, key) {
				text, _ := yaml.Marshal(value.Node) // it was parsed
				override.Sets[key] = strings.TrimSpace(string(text))
			}
		}
		t.Overrides = append(t.Overrides, override)
	}
	for _, e := range b.expressions {
		for _, name := range e.Definitions {
			t.Definitions[name] = l.definitions.named(name)
		}
	}
	return t
}

// named returns a macro's text, or a list or value with any variations of it.
func (d *definitions) named(name string) (value any) {
	switch space, short, _ := strings.Cut(name, "."); space {
	case "lists":
		value = d.lists[short]
	case "values":
		value = d.values[short]
	default:
		return strings.TrimSpace(d.macros[name].Value)
	}
	forms := []any{value}
	for _, v := range d.variations {
		if v.Name == name {
			forms = append(forms, map[string]any{"for": v.Audience, "extends": v.Extends, "value": v.Value})
		}
	}
	if len(forms) == 1 {
		return value
	}
	return forms
}
