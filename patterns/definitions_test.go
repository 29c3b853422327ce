package patterns

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func withBuiltin(t *testing.T, text string) *Set {
	t.Helper()
	sources, err := Read("builtin")
	if err != nil {
		t.Fatal(err)
	}
	set, err := Compile(append(sources, Source{Name: "p.yaml", Files: []File{{"p.yaml", text}}})...)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestWhatNothingReadsIsNamed(t *testing.T) {
	set := withBuiltin(t, `tools:
  - {match: a, labels: [Private, externl, external write, private, billing, audited]}
lists:
  alowed_domains: [example.com]
  allowed_domains: [example.com/docs, "https://b.test/", "10.0.0.0/8", "c.test:8443", "::1", ann@d.test]
values: {max_sesion_cost: 5, max_session_cost: 5}
macros: {sesion_time: session.age}
roles: {clerk: {deny_labels: [destructiv, audited]}}
---
id: a
when: '"billing" in event.labels'`)
	want := `2:25 nothing reads the label "Private"; did you mean "private"?
2:34 nothing reads the label "externl"; did you mean "external"?
2:43 nothing reads the label "external write"; did you mean [external, write]?
4:3 nothing reads the list "alowed_domains"; did you mean "allowed_domains"?
5:21 the path is ignored, so this stands for all of example.com
5:72 the port is ignored, so this stands for all of c.test
5:94 the mailbox is ignored, so this stands for all of d.test
6:10 nothing reads the value "max_sesion_cost"; did you mean "max_session_cost"?
7:10 nothing reads the macro "sesion_time"; did you mean "session_time"?
8:31 no tool has the label "destructiv"; did you mean "destructive"?`
	if got := heads(set.Oversights()); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	if len(set.Warnings()) != len(set.Oversights())+1 {
		t.Errorf("the missing test is not the one further warning: %v", set.Warnings())
	}
}

func TestNewKeysRefuseWhatIsUnclear(t *testing.T) {
	const head = "id: a\nwithin: 1m\nsequence:\n"
	for text, want := range map[string]string{
		head + "- {when: 'true', times: {min: 3, max: 2}}":                                        "a number from 3 to 1000",
		head + "- {when: 'true', times: {mni: 3}}":                                                `has no key "mni"`,
		head + "- {when: 'true'}\n- {when: 'true', times: {min: 0}}\n- {not: 'true'}":             "needs a required step after it",
		head + "- {name: o, when: 'true', times: {min: 0}}\n- {not: 'o.check'}\n- {when: 'true'}": `cannot name the optional step "o"`,
		head + "- {name: o, when: 'true'}\n- {when: 'size(events(o)) > 1'}":                       `only in "having"`,
		head + "- {when: 'previous.check'}":                                                       `unknown name "previous"`,
		"id: a\nwithin: session\nsequence: [{when: 'true'}, {not: 'true'}]":                       "needs a deadline",
		"id: a\nwhen: 'true'\nhaving: 'true'":                                                     "needs a sequence",
		"id: a\nwhen: 'true'\nunless: {when: 'true', until: soon}":                                "must be a date",
		"id: a\nwhen: size(capture(event.text, '(')) > 0":                                         "missing closing )",
		"values: {limit: 1}\n---\nfor: {team: a}\nvalues: {limt: 2}":                              `did you mean "limit"?`,
		"values: {limit: 1}\n---\nfor: {taem: a}\nvalues: {limit: 2}":                             `did you mean "team"?`,
		"values: {limit: 1}\n---\nfor: {team: []}\nvalues: {limit: 2}":                            `"team" is empty`,
		"values: {limit: 1}\n---\nfor:\nvalues: {limit: 2}":                                       `"for" is empty`,
		"for: {team: a}\nmacros: {m: 'true'}":                                                     "only to lists and values",
		"lists: {hosts: {file: /etc/hosts}}":                                                      "was not loaded",
	} {
		if _, err := compileText(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot: %v\nwant: %s", text, err, want)
		}
	}
}

func TestAListIsReadFromAFile(t *testing.T) {
	folder := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("a.yaml", "lists: {blocked_domains+: {file: hosts.txt}, denied_paths: {file: hosts.txt}}")
	if _, err := Load("builtin", folder); err == nil || !strings.Contains(err.Error(), "hosts.txt") {
		t.Fatalf("a missing file gave %v", err)
	}
	write("hosts.txt", "\ufeff# bought in March\r\n *.a.test \r\n\r\nid: x\rb.test/ads")
	set, err := Load("builtin", folder)
	if err != nil {
		t.Fatal(err)
	}
	recorded, err := Unbundle(set.Bundle())
	if err != nil {
		t.Fatal(err)
	}
	if got := recorded.List("blocked_domains"); !slices.Equal(got, []string{"*.a.test", "id: x", "b.test/ads"}) {
		t.Errorf("the list is %q", got)
	}
	if !slices.ContainsFunc(set.Warnings(), func(d Diagnostic) bool { return filepath.Base(d.File) == "hosts.txt" && d.Line == 5 }) {
		t.Errorf("no warning points at the entry with a path: %v", set.Warnings())
	}
}
