package proposals

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cepd/cepd/patterns"
)

// document is a YAML mapping with its aliases and merges written out, so that
// what it says can be read, and changed, in one place.
type document struct{ *yaml.Node }

// documents reads a text that has compiled, which bounds what its aliases come to.
func documents(text string) (all []document) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var root yaml.Node
		if decoder.Decode(&root) != nil {
			return all
		}
		for _, top := range root.Content {
			for _, item := range items(expanded(top)) {
				if item.Kind == yaml.MappingNode {
					all = append(all, document{item})
				}
			}
		}
	}
}

func items(n *yaml.Node) []*yaml.Node {
	if n.Kind == yaml.SequenceNode {
		return n.Content
	}
	return []*yaml.Node{n}
}

func expanded(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return expanded(n.Alias)
	}
	out := &yaml.Node{Kind: n.Kind, Tag: n.Tag, Value: n.Value, Style: n.Style & yaml.FlowStyle}
	if n.Kind == yaml.ScalarNode && n.ShortTag() == "!!str" && n.Style != 0 {
		out.Style = yaml.DoubleQuotedStyle // the one style in which any text is written back as it was
	}
	var bases []*yaml.Node
	for i := 0; i < len(n.Content); i++ {
		if child := expanded(n.Content[i]); n.Kind == yaml.MappingNode && i%2 == 0 && child.ShortTag() == "!!merge" {
			i++
			bases = append(bases, items(expanded(n.Content[i]))...)
		} else {
			out.Content = append(out.Content, child)
		}
	}
	for _, base := range bases {
		for _, key := range (document{base}).keys() {
			if d := (document{out}); d.index(key) < 0 {
				d.put(key, document{base}.get(key).Node)
			}
		}
	}
	return out
}

func (d document) keys() (keys []string) {
	for i := 0; d.Kind == yaml.MappingNode && i+1 < len(d.Content); i += 2 {
		keys = append(keys, d.Content[i].Value)
	}
	return keys
}

func (d document) index(key string) int { return 2 * slices.Index(d.keys(), key) }

// get gives an empty node for a key that is absent.
func (d document) get(key string) document {
	if i := d.index(key); i >= 0 {
		return document{d.Content[i+1]}
	}
	return document{new(yaml.Node)}
}

func (d document) remove(key string) {
	if i := d.index(key); i >= 0 {
		d.Content = slices.Delete(d.Content, i, i+2)
	}
}

func (d document) put(key string, value *yaml.Node) {
	if i := d.index(key); i >= 0 {
		d.Content[i+1] = value
	} else {
		d.Content = append(d.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key}, value)
	}
}

func (d document) set(key string, value any) {
	var n yaml.Node
	_ = n.Encode(value) // only text and numbers
	d.put(key, &n)
}

func encode(all []document) string {
	var texts []string
	for _, d := range all {
		text, _ := yaml.Marshal(d.Node) // whatever it returns is compiled before it runs
		texts = append(texts, string(text))
	}
	return strings.Join(texts, "---\n")
}

// namedKinds are the definitions that have a name of their own, each under its plural.
var namedKinds = []string{"list", "value", "macro"}

// names returns what documents define, such as "pattern a.b" and "list hosts".
func names(all []document) (defined []string) {
	for _, d := range all {
		if d.index("id") >= 0 {
			defined = append(defined, "pattern "+d.get("id").Value)
		}
		for _, kind := range namedKinds {
			for _, name := range d.get(kind + "s").keys() {
				defined = append(defined, kind+" "+name)
			}
		}
	}
	return defined
}

func documentsOf(sources []patterns.Source) (all []document) {
	for _, source := range sources {
		for _, file := range source.Files {
			all = append(all, documents(file.Text)...)
		}
	}
	return all
}

// Definitions are the names that a draft can use.
type Definitions struct {
	Lists  []string          `json:"lists"`
	Values []string          `json:"values"`
	Labels []string          `json:"labels"`
	Roles  []string          `json:"roles"`
	Macros map[string]string `json:"macros"`
}

// DefinitionsOf lists a set's.
func DefinitionsOf(set *patterns.Set) Definitions {
	defined := Definitions{Macros: map[string]string{}}
	for _, d := range documentsOf(set.Sources()) {
		defined.Lists = append(defined.Lists, slices.DeleteFunc(d.get("lists").keys(), func(name string) bool { return strings.HasSuffix(name, "+") })...)
		defined.Values = append(defined.Values, d.get("values").keys()...)
		defined.Roles = append(defined.Roles, d.get("roles").keys()...)
		for _, name := range d.get("macros").keys() {
			defined.Macros[name] = strings.TrimSpace(d.get("macros").get(name).Value)
		}
	}
	for _, tool := range set.Rules().Catalogue.Tools {
		defined.Labels = append(defined.Labels, tool.Labels...)
	}
	for _, list := range []*[]string{&defined.Lists, &defined.Values, &defined.Labels, &defined.Roles} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return defined
}
