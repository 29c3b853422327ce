package event

import (
	"slices"
	"strings"
)

// Targets returns the values of the tool's target arguments as a flat list of
// text, with address lists split and display names dropped.
func (e *Event) Targets() []string {
	if len(e.TargetArgs) == 0 {
		return nil
	}
	// A path or URL may hold "@" and ",", and is still one target.
	whole := slices.Contains(e.Labels, "file") || slices.Contains(e.Labels, "network")
	var targets []string
	for _, name := range e.TargetArgs {
		targets = appendAt(targets, Value(e.Args), name, whole)
	}
	return targets
}

// appendAt follows an argument's name, in which dots lead into objects and lists of them.
func appendAt(targets []string, value Value, name string, whole bool) []string {
	switch value.Type() {
	case '[':
		for item := range value.Items() {
			targets = appendAt(targets, item, name, whole)
		}
	case '{':
		targets = appendTargets(targets, Object(value).Get(name), whole)
		if outer, inner, nested := strings.Cut(name, "."); nested {
			targets = appendAt(targets, Object(value).Get(outer), inner, whole)
		}
	}
	return targets
}

func appendTargets(targets []string, value Value, whole bool) []string {
	switch value.Type() {
	case '[':
		for item := range value.Items() {
			targets = appendTargets(targets, item, whole)
		}
	case '{':
		before := len(targets)
		for key, member := range Object(value).Members() {
			if key != "name" {
				targets = appendTargets(targets, member, whole)
			}
		}
		// Beside an address, "name" is its display name.
		if len(targets) == before {
			targets = appendTargets(targets, Object(value).Get("name"), whole)
		}
	case '0':
		targets = append(targets, string(value))
	case '"':
		text := strings.TrimSpace(value.Text())
		if !whole && strings.Contains(text, "@") && !isURL(text) {
			return appendAddresses(targets, text)
		}
		if text != "" {
			targets = append(targets, text)
		}
	}
	return targets
}

func isURL(text string) bool {
	scheme, _, found := strings.Cut(text, "://")
	return found && !strings.ContainsAny(scheme, "@,; <\"")
}

// appendAddresses is more lenient than net/mail, as mail programs are: it drops
// only what is plainly a display name, so that no recipient can hide.
func appendAddresses(targets []string, list string) []string {
	balanced := strings.Count(list, `"`)%2 == 0 && !strings.Contains(list, `\`)
	quoted, start := false, 0
	for i := 0; i <= len(list); i++ {
		switch {
		case i < len(list) && list[i] == '"':
			quoted = balanced && !quoted
		case i == len(list) || !quoted && strings.IndexByte(",;\n", list[i]) >= 0:
			targets = appendAddress(targets, strings.TrimSpace(list[start:i]), balanced)
			start = i + 1
		}
	}
	return targets
}

func appendAddress(targets []string, entry string, balanced bool) []string {
	rest := entry
	if name, quoted := strings.CutPrefix(entry, `"`); quoted && balanced {
		if _, after, _ := strings.Cut(name, `"`); strings.HasPrefix(strings.TrimSpace(after), "<") {
			rest = after
		}
	}
	before := len(targets)
	for word := range strings.FieldsFuncSeq(rest, func(r rune) bool { return strings.ContainsRune(" \t\r<>()", r) }) {
		if strings.Contains(word, "@") {
			targets = append(targets, word)
		}
	}
	if len(targets) == before && entry != "" {
		targets = append(targets, entry)
	}
	return targets
}
