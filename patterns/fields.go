package patterns

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/text/suggest"
)

type entry struct{ key, value node }

// pairs returns a mapping's entries as written, then what "<<" merges in beside them.
func (n node) pairs() []entry {
	var own, merged []entry
	for i := 0; n.Node != nil && n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
		key, value := n.child(i), n.child(i+1)
		if key.ShortTag() != "!!merge" {
			own = append(own, entry{key, value})
			continue
		}
		for _, base := range value.items() {
			merged = append(merged, base.pairs()...)
		}
	}
	if len(merged) == 0 {
		return own
	}
	taken := map[string]bool{}
	for _, e := range own {
		taken[e.key.Value] = true
	}
	for _, e := range merged {
		if !taken[e.key.Value] {
			own, taken[e.key.Value] = append(own, e), true
		}
	}
	return own
}

// items returns a list's items. A single value is a list of one.
func (n node) items() []node {
	if n.absent() {
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		return []node{n}
	}
	items := make([]node, len(n.Content))
	for i := range items {
		items[i] = n.child(i)
	}
	return items
}

func (n node) has(key string) bool {
	return slices.ContainsFunc(n.pairs(), func(e entry) bool { return e.key.Value == key })
}

// entries returns a mapping's entries, each key once.
func (r *report) entries(n node, what string) []entry {
	if n.absent() {
		return nil
	}
	if n.Kind != yaml.MappingNode {
		r.fail(n, "%s must be a mapping of names to values", what)
		return nil
	}
	lines := map[string]int{}
	return slices.DeleteFunc(n.pairs(), func(e entry) bool {
		first, repeated := lines[e.key.Value]
		if repeated {
			r.fail(e.key, "%q is already given on line %d", e.key.Value, first)
		} else {
			lines[e.key.Value] = e.key.Line
		}
		return repeated
	})
}

// fields is a mapping whose keys are all known.
type fields struct {
	node
	values  map[string]node
	unknown bool // a key was refused, so one that is missing needs no second complaint
}

func (f fields) get(key string) node { return f.values[key] }

func (r *report) fields(n node, what string, known []string) fields {
	f := fields{node: n, values: map[string]node{}, unknown: !n.absent() && n.Kind != yaml.MappingNode}
	for _, e := range r.entries(n, what) {
		if !slices.Contains(known, e.key.Value) {
			r.fail(e.key, "%s has no key %q%s", what, e.key.Value, keyHint(e.key.Value, known))
			f.unknown = true
			continue
		}
		f.values[e.key.Value] = e.value
	}
	return f
}

func keyHint(key string, known []string) string {
	if slices.Contains(thenKeys, key) && slices.Contains(known, "then") {
		return `; indent it under "then"`
	}
	return suggest.OrList(key, known)
}

// require returns a value that must be given.
func (r *report) require(f fields, what, key string) node {
	if f.get(key).absent() && !f.unknown {
		r.fail(f.node, "%s needs %q", what, key)
	}
	return f.get(key)
}

// scalar reports whether n is a single value; an absent one is not, but is no error.
func (r *report) scalar(n node, want string) bool {
	if !n.absent() && n.Kind != yaml.ScalarNode {
		r.fail(n, "this must be %s, not a list or mapping; put it in quotes if it starts with [ or {", want)
	}
	return !n.absent() && n.Kind == yaml.ScalarNode
}

func (r *report) text(n node) string {
	if !r.scalar(n, "text") {
		return ""
	}
	return strings.TrimSpace(n.Value)
}

func (r *report) texts(n node) []string {
	var texts []string
	for _, item := range n.items() {
		texts = rule.Union(texts, []string{r.text(item)})
	}
	return texts
}

func (r *report) globs(n node) []string {
	for _, item := range n.items() {
		if !rule.ValidGlob(item.Value) {
			r.fail(item, "%q is not a valid glob", item.Value)
		}
	}
	return r.texts(n)
}

// choice reads one of the options, in any letter case.
func choice[T ~string](r *report, n node, what string, fallback T, options ...T) T {
	if !r.scalar(n, "a word") {
		return fallback
	}
	var names []string
	for _, option := range options {
		if strings.EqualFold(strings.TrimSpace(n.Value), string(option)) {
			return option
		}
		names = append(names, string(option))
	}
	r.fail(n, "unknown %s %q%s", what, n.Value, suggest.OrList(n.Value, names))
	return fallback
}

func (r *report) flag(n node) bool {
	return slices.Contains([]string{"true", "yes", "on"}, choice(r, n, "value", "false", "true", "false", "yes", "no", "on", "off"))
}

func (r *report) number(n node, fallback, least, most float64) float64 {
	if !r.scalar(n, "a number") {
		return fallback
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(n.Value), 64)
	if err != nil || !(number >= least && number <= most) {
		r.fail(n, "this must be a number from %v to %v, not %q", least, most, n.Value)
		return fallback
	}
	return number
}

func (r *report) whole(n node, fallback, least, most int) int {
	number := r.number(n, float64(fallback), float64(least), float64(most))
	if number != math.Trunc(number) {
		r.fail(n, "this must be a whole number, not %q", n.Value)
	}
	return int(number)
}

// moment reads a time. A date alone means its start, in UTC.
func (r *report) moment(n node) time.Time {
	text := r.text(n)
	if text == "" {
		return time.Time{}
	}
	if len(text) == len(time.DateOnly) {
		text += "T00:00:00Z"
	}
	nanos, err := event.ParseTime(text)
	if err != nil || !strings.Contains(text, ":") {
		r.fail(n, "this must be a date such as 2027-03-01, or a time such as 2027-03-01T18:00:00Z, not %q", n.Value)
	}
	return time.Unix(0, nanos).UTC()
}

// constant reads an item of a list, or a named value.
func (r *report) constant(n node) any {
	if !r.scalar(n, "text, a number, true or false") {
		return ""
	}
	var value any
	if n.Decode(&value) == nil {
		switch v := value.(type) {
		case int:
			return int64(v)
		case float64:
			if v == math.Trunc(v) && math.Abs(v) < 1<<53 {
				return int64(v)
			}
			return v
		case bool:
			return v
		}
	}
	return n.Value
}

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// name checks a name that expressions will use.
func (r *report) name(at node, name string, reserved []string) bool {
	switch {
	case !identifier.MatchString(name):
		r.fail(at, "%q cannot be used in an expression: use letters, digits and _", name)
	case slices.Contains(reserved, name):
		r.fail(at, "the name %q is reserved", name)
	default:
		return true
	}
	return false
}
