package patterns

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/inspect"
	"github.com/cepd/cepd/internal/inspect/hosts"
	"github.com/cepd/cepd/internal/text/suggest"
)

// lintDefinitions warns of what is defined to no effect, which is how a typo switches protection off.
func (l *loader) lintDefinitions(usage expr.Usage) {
	read, used := l.namesRead(usage), l.labelsOfTools()
	for _, w := range l.definitions.written {
		switch known := read[w.what]; {
		case w.builtin:
		case w.what == "role's label":
			if hint := labelHint(w.name, used); hint != "" && !slices.Contains(used, w.name) {
				l.warn(w.at, "no tool has the label %q%s", w.name, hint)
			}
		case slices.Contains(known, w.name):
		case w.what == "label":
			l.warn(w.at, "nothing reads the label %q%s", w.name, labelHint(w.name, slices.Concat(read["known label"], usage.Labels)))
		default:
			l.warn(w.at, "nothing reads the %s %q%s", w.what, w.name, suggest.Hint(w.name, known))
		}
		if w.what == "list" && slices.Contains(usage.Takes["in_domains"], "lists."+w.name) {
			l.lintHosts(w.items)
		}
	}
}

// namesRead returns, for each kind of definition, the names that have an effect.
func (l *loader) namesRead(usage expr.Usage) map[string][]string {
	read := map[string][]string{"value": {inferLabels}, "known label": slices.Clone(inspect.Labels)}
	for _, name := range slices.Sorted(maps.Keys(usage.Names)) {
		if space, short, dotted := strings.Cut(name, "."); dotted {
			what := strings.TrimSuffix(space, "s")
			read[what] = append(read[what], short)
		} else {
			read["macro"] = append(read["macro"], name)
		}
	}
	written := l.definitions.written
	if !slices.ContainsFunc(written, func(w writtenDefinition) bool { return w.builtin }) && len(written) > 0 {
		written = slices.Concat(written, builtinDefinitions()) // a folder is often linted without the pack that it runs with
	}
	for _, w := range written {
		switch {
		case w.builtin: // the pack offers some for others' patterns, and for prompts
			read[w.what] = append(read[w.what], w.name)
		case w.what == "role's label":
			read["known label"] = append(read["known label"], w.name)
		}
	}
	read["label"] = append(read["label"], read["known label"]...)
	// Any text in an expression, or in a list that one reads, may be compared with a label.
	read["label"] = append(read["label"], slices.Sorted(maps.Keys(usage.Texts))...)
	for _, name := range usage.BesideLabels {
		if list, isList := strings.CutPrefix(name, "lists."); isList {
			for _, item := range l.definitions.lists[list] {
				read["label"] = append(read["label"], fmt.Sprint(item))
			}
		}
	}
	return read
}

var builtinDefinitions = sync.OnceValue(func() []writtenDefinition {
	r := reader{sources: []Source{{}}}
	r.readBuiltin(builtinName)
	l := loader{sources: r.sources, definitions: newDefinitions(), drafts: map[string]*draft{}}
	l.readSource(0)
	return l.definitions.written
})

func (l *loader) labelsOfTools() []string {
	labels := slices.Clone(inspect.Labels)
	for _, tool := range l.definitions.tools {
		labels = append(labels, tool.Labels...)
	}
	return labels
}

func labelHint(label string, known []string) string {
	words := strings.FieldsFunc(label, func(r rune) bool { return strings.ContainsRune(" ,;", r) })
	if len(words) > 1 && slices.ContainsFunc(words, func(word string) bool { return slices.Contains(known, word) }) {
		return "; did you mean [" + strings.Join(words, ", ") + "]?"
	}
	return suggest.Hint(label, known)
}

// lintHosts warns of an entry that seems to be narrower than it is.
func (l *loader) lintHosts(items []node) {
	for _, item := range items {
		if _, err := netip.ParsePrefix(item.Value); err == nil || item.absent() {
			continue
		}
		entry := strings.TrimLeft(item.Value, "*.")
		host := hosts.Parse(entry).Host
		_, afterScheme, hasScheme := strings.Cut(entry, "://")
		if !hasScheme {
			afterScheme = entry
		}
		authority, path, _ := strings.Cut(afterScheme, "/")
		_, notAddress := netip.ParseAddr(strings.Trim(authority, "[]"))
		switch {
		case host == "":
		case strings.Trim(path, "/*") != "":
			l.warn(item, "the path is ignored, so this stands for all of %s", host)
		case strings.Contains(authority, "@"):
			l.warn(item, "the mailbox is ignored, so this stands for all of %s", host)
		case strings.Contains(authority, ":") && notAddress != nil:
			l.warn(item, "the port is ignored, so this stands for all of %s", host)
		}
	}
}
