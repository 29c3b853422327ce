package patterns

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/cepd/cepd/schemas"
)

const clean = `id: a
within: 5400s
sequence:
  - when: event.tool == "read"
  - when: >-
      event.tool == "send"
    next: true
then: {action: terminate}
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	reference, err := compileText(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"bom.yaml":      "\ufeff" + clean,
		"crlf.yml":      strings.ReplaceAll(clean, "\n", "\r\n"),
		"utf16.YAML":    utf16,
		"blank.yaml":    "\n\n---\n---\n" + strings.ReplaceAll(clean, "\nthen", "\n\n  \nthen") + "---\n# the end\n",
		"spaced.yaml":   strings.Replace(clean, "5400s", "90 minutes", 1),
		"compound.yaml": strings.Replace(clean, "5400s", "1h30m", 1),
		"capitals.yaml": strings.NewReplacer("terminate", "Terminate", "true", "Yes").Replace(clean),
		"merged.yaml":   strings.Replace(clean, "{action: terminate}", "{<<: {action: deny}, action: terminate}", 1),
	} {
		folder := t.TempDir()
		for name, text := range map[string]string{name: text, "." + name: "half: [", name + "~": "half: ["} {
			if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if set, err := Load(folder); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got, want := set.Patterns()[0].Hash, reference.Patterns()[0].Hash; got != want {
			t.Errorf("%s compiles to another pattern", name)
		}
	}
}

func TestLaterSourcesReplaceAndExtend(t *testing.T) {
	set, err := compileText(
		"lists: {a: [x], b: [x]}\nroles: {worker: {deny_labels: [shell]}}\n---\nid: p\nwhen: 'true'\n---\nid: off\nmode: disabled\nwhen: 'true'",
		"lists: {a+: [y], b: [y]}\nroles: {worker: {agents: [w-*]}}\n---\nid: p\nseverity: high\nwhen: 'true'\n---\noverride: '*'\nmode: shadow",
		"id: own\nwhen: 'true'")
	if err != nil {
		t.Fatal(err)
	}
	if a, b := set.List("a"), set.List("b"); !slices.Equal(a, []string{"x", "y"}) || !slices.Equal(b, []string{"y"}) {
		t.Errorf("lists are %v and %v", a, b)
	}
	if role, _ := set.Role("worker"); role.Permits("bash", []string{"shell"}) || len(role.Agents) != 1 {
		t.Errorf("binding agents changed the role to %+v", role)
	}
	var got []string
	for _, info := range set.Patterns() {
		got = append(got, fmt.Sprint(info.ID, " ", info.Mode, " ", info.Action))
	}
	if want := []string{"off disabled warn", "own enforce warn", "p shadow deny"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBundleGivesTheSameSet(t *testing.T) {
	set, err := Load("builtin")
	if err != nil {
		t.Fatal(err)
	}
	again, err := Unbundle(set.Bundle())
	if err != nil {
		t.Fatal(err)
	}
	same := func(a, b Info) bool { return a.Hash == b.Hash && a.Mode == b.Mode }
	if again.Hash() != set.Hash() || !slices.EqualFunc(set.Patterns(), again.Patterns(), same) {
		t.Error("the unbundled set differs")
	}
	if _, err := Unbundle(set.Bundle()[:100]); err == nil {
		t.Error("half a bundle loads")
	}
}

func TestMissingSourcesAreNamed(t *testing.T) {
	_, err := Load("builtin:production", "builtin:nope", filepath.Join(t.TempDir(), "gone.yaml"), t.TempDir())
	for _, want := range []string{`no profile is named "nope"`, "gone.yaml: error: no such file", "holds no .yaml or .yml file"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("no %q in: %v", want, err)
		}
	}
}

func TestAnAliasBombIsRefused(t *testing.T) {
	text := "lists:\n  l0: &l0 [a, a, a, a, a, a, a, a, a]\n"
	for i := 1; i < 30; i++ {
		text += fmt.Sprintf("  l%d: &l%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*l%d, ", i-1), 9))
	}
	if _, err := compileText(text); err == nil || !strings.Contains(err.Error(), "aliases expanded") {
		t.Errorf("got %v", err)
	}
}

func FuzzCompile(f *testing.F) {
	sources, err := Read("../internal/author/patterntest/testdata/language")
	if err != nil {
		f.Fatal(err)
	}
	for _, file := range sources[0].Files {
		f.Add(file.Text)
		before, _, _ := strings.Cut(file.Text, "tests:")
		f.Add(before)
	}
	f.Fuzz(func(t *testing.T, text string) {
		set, err := compileText(text)
		if diagnostics, ok := errors.AsType[Diagnostics](err); err != nil && (!ok || diagnostics.Error() == "") {
			t.Fatalf("an error without a diagnostic: %v", err)
		}
		if err != nil {
			return
		}
		for _, p := range set.Rules().Patterns {
			if p.Hash == "" || !p.Then.Action.AtLeast(schemas.Log) {
				t.Fatalf("%q loaded without being compiled", p.ID)
			}
		}
	})
}
