package patterns

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/text/duration"
	"github.com/cepd/cepd/internal/text/suggest"
	"github.com/cepd/cepd/schemas"
)

var (
	testKeys  = []string{"name", "description", "given", "events"}
	entryKeys = []string{"at", "expect", "expect_args", "expect_text"}
	eventKeys = []string{
		"id", "time", "agent", "session", "kind", "check", "tool", "call_id", "args", "calls", "text", "error",
		"size", "labels", "role", "user", "env", "root", "usage", "attrs",
	}
	eventDefaults = [][2]string{{"agent", `"agent"`}, {"session", `"session"`}, {"kind", `"tool_call"`}}
)

const expectNone schemas.Action = "none"

func (l *loader) readTests(list node, pattern string, loaded *rule.Set) (tests []*rule.Test) {
	for i, item := range list.items() {
		f := l.fields(item, "a test", testKeys)
		test := &rule.Test{
			Name: l.text(f.get("name")), Pattern: pattern,
			Source: l.sources[item.file.source].Name, File: item.file.path, Line: item.Line,
			Rules: func() (*rule.Set, error) { return loaded, nil },
		}
		if test.Name == "" {
			test.Name = fmt.Sprintf("test %d", i+1)
		}
		if given := f.get("given"); !given.absent() {
			own := l.definitions.clone()
			own.define(&l.report, []fields{l.fields(given, `"given"`, definitionKeys)}, false)
			test.Rules = func() (*rule.Set, error) { return l.rebuild(&own, pattern) }
		}
		events := l.require(f, "a test", "events")
		if !events.absent() && len(events.items()) == 0 {
			l.fail(events, "a test needs at least one event")
		}
		at := -time.Second
		for _, written := range events.items() {
			entry := l.readEntry(written, at+time.Second)
			test.Entries, at = append(test.Entries, entry), entry.At
		}
		tests = append(tests, test)
	}
	return tests
}

// rebuild compiles one pattern, or all, under a test's own definitions.
func (l *loader) rebuild(d *definitions, pattern string) (*rule.Set, error) {
	ids := []string{pattern}
	if pattern == "" {
		ids = slices.Sorted(maps.Keys(l.drafts))
	}
	var r report
	rules, _ := l.build(&r, d, ids)
	if len(r.errors) > 0 {
		return nil, r.errors.sorted()
	}
	return rules, nil
}

func (l *loader) readEntry(n node, at time.Duration) rule.Entry {
	entry := rule.Entry{Line: n.Line, At: at, Expect: []schemas.Action{schemas.Allow}}
	if n.Kind != yaml.MappingNode {
		l.fail(n, "an event must be a mapping, such as {tool: search}")
		return entry
	}
	text := []byte{'{'}
	for _, e := range n.pairs() {
		switch key := e.key.Value; key {
		case "at":
			entry.At = l.offset(e.value)
		case "expect":
			entry.Expect = l.expectations(e.value)
		case "expect_args":
			if entry.ExpectArgs = event.Object(appendJSON(nil, e.value)); e.value.Kind != yaml.MappingNode {
				l.fail(e.value, `"expect_args" must be a mapping`)
			}
		case "expect_text":
			entry.ExpectText = new(e.value.Value)
		default:
			l.checkEventKey(e.key)
			text = appendJSON(event.AppendMember(text, key, ""), e.value)
		}
	}
	if len(text) == 1 && (n.has("at") || n.has("expect")) {
		return entry
	}
	for _, field := range eventDefaults {
		if !n.has(field[0]) {
			text = event.AppendMember(text, field[0], event.Value(field[1]))
		}
	}
	entry.Event = append(text, '}')
	return entry
}

// checkEventKey allows any field, but a misspelt "expect" would let a test pass without testing.
func (l *loader) checkEventKey(key node) {
	if slices.Contains(eventKeys, key.Value) {
		return
	}
	if hint := suggest.Hint(key.Value, entryKeys[1:]); hint != "" {
		l.fail(key, "a test's event has no key %q%s", key.Value, hint)
	} else if hint := suggest.Hint(key.Value, eventKeys); hint != "" {
		l.warn(key, "no pattern sees the field %q%s", key.Value, hint)
	}
}

func (l *loader) offset(n node) time.Duration {
	text, backwards := strings.CutPrefix(l.text(n), "-")
	length, err := duration.Parse(text)
	if err != nil {
		l.fail(n, "%v", err)
	}
	if backwards {
		return -length
	}
	return length
}

func (l *loader) expectations(n node) (expected []schemas.Action) {
	for _, item := range n.items() {
		action := choice(&l.report, item, "expectation", expectNone, append([]schemas.Action{expectNone, schemas.Allow}, actions[1:]...)...)
		if action == expectNone {
			action = schemas.Allow
		}
		expected = append(expected, action)
	}
	if len(expected) == 0 {
		return []schemas.Action{schemas.Allow}
	}
	return expected
}

// appendJSON keeps repeated keys and wrong types, since a test may send an invalid event.
func appendJSON(dst []byte, n node) []byte {
	switch n.Kind {
	case yaml.MappingNode:
		dst = append(dst, '{')
		for _, e := range n.pairs() {
			dst = appendJSON(event.AppendMember(dst, e.key.Value, ""), e.value)
		}
		return append(dst, '}')
	case yaml.SequenceNode:
		dst = append(dst, '[')
		for i, item := range n.items() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = appendJSON(dst, item)
		}
		return append(dst, ']')
	}
	var value any
	if slices.Contains([]string{"!!null", "!!bool", "!!int", "!!float"}, n.ShortTag()) && n.Decode(&value) == nil {
		if text, err := json.Marshal(value); err == nil {
			return append(dst, text...)
		}
	}
	return event.AppendQuoted(dst, n.Value)
}
