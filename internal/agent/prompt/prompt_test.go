package prompt

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

const policy = `
tools: [{match: [crm_export], labels: [external]}]
lists: {internal_domains: [example.com]}
roles: {support: {description: You answer customers., tools: ["crm_*"], deny_labels: [external]}}
---
{id: a, when: event.tool == "a", guidance: Never call a., then: {action: deny}}
---
{id: a-again, when: event.tool == "A", guidance: Never call a., then: {action: deny}}
---
{id: b, when: event.tool == "b", title: A refund, then: {action: ask}}
---
{id: c, when: event.tool == "c", guidance: Prefer d to c., then: {action: warn}}
---
{id: shadow, when: event.tool == "d", guidance: Not in force., mode: shadow, then: {action: deny}}
---
{id: logged, when: event.tool == "e", guidance: Only logged., then: {action: log}}
`

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T) *patterns.Set {
	t.Helper()
	set, err := patterns.Load(write(t, policy))
	if err != nil {
		t.Fatal(err)
	}
	return set
}

var layers = []schemas.Layer{
	{Name: "style", Text: "Écrivez court.", Priority: 1},
	{Name: "legal", Text: "Give no legal advice.", Priority: -9, Safety: true},
	{Name: "task", Text: "Solve the ticket.\n", Priority: 5},
}

func TestThePromptHoldsTheRulesInForce(t *testing.T) {
	p, err := Build(load(t), schemas.PromptRequest{Role: "support", Layers: layers, Tools: []string{"crm_read", "crm_export", "shell"}})
	want := `## Your role: support
You answer customers.
- Use only these tools: crm_*
- Never use tools of these kinds: external

## Rules
These are enforced. If an action is refused, do not work around the refusal.
- Never call a.
- Needs a person's approval: A refund

Give no legal advice.

Solve the ticket.

Écrivez court.

## Advice
- Prefer d to c.

## Reference
- Internal domains: example.com`
	if diff := cmp.Diff(want, p.Text); diff != "" || err != nil || !slices.Equal(p.Permitted, []string{"crm_read"}) {
		t.Errorf("%v, permitted %v\n%s", err, p.Permitted, diff)
	}
}

func TestNoLimitCutsASafetyLayer(t *testing.T) {
	set := load(t)
	whole, _ := Build(set, schemas.PromptRequest{Role: "support", Layers: layers})
	safety := utf8.RuneCountInString(whole.Text[:strings.Index(whole.Text, "\n\nSolve")])
	cutOrder := []string{"task", "style", "cepd.advice", "cepd.lists"}
	for limit := 1; limit <= utf8.RuneCountInString(whole.Text); limit++ {
		p, err := Build(set, schemas.PromptRequest{Role: "support", Layers: layers, MaxChars: limit})
		if errors.Is(err, ErrTooLong) != (limit < safety) {
			t.Fatalf("limit %d: %v", limit, err)
		}
		if chars := utf8.RuneCountInString(p.Text); err == nil && (chars > limit || chars < safety || !strings.HasPrefix(whole.Text, p.Text) ||
			!slices.Equal(p.Dropped, cutOrder[len(cutOrder)-len(p.Dropped):]) || (len(p.Dropped) == 0) != (limit == utf8.RuneCountInString(whole.Text))) {
			t.Fatalf("limit %d: dropped %v of\n%s", limit, p.Dropped, p.Text)
		}
	}
}

func TestHandler(t *testing.T) {
	set := load(t)
	for _, c := range []struct {
		query, body, want string
		status            int
	}{
		{"?role=support&tool=crm_read&tool=shell", "", `"permitted":["crm_read"]`, 200},
		{"", "", `"tools":[]`, 200},
		{"", `{"layers":[{"text":"Mine."}]}`, "Mine.", 200},
		{"?role=nobody", "", "define support", 404},
		{"?max_chars=10", "", "the limit is 10", 422},
		{"?max_chars=ten", "", "max_chars", 400},
		{"?max_chars=-1", "", "negative", 400},
		{"", `{"layers":[{"text":"x","safe":true}]}`, "safe", 400},
	} {
		method, answer := http.MethodGet, httptest.NewRecorder()
		if c.body != "" {
			method = http.MethodPost
		}
		Handler(func() *patterns.Set { return set }).ServeHTTP(answer, httptest.NewRequest(method, "/v1/prompt"+c.query, strings.NewReader(c.body)))
		if answer.Code != c.status || !strings.Contains(answer.Body.String(), c.want) || !json.Valid(answer.Body.Bytes()) {
			t.Errorf("%s%s: %d %s", c.query, c.body, answer.Code, answer.Body)
		}
	}
}

func TestReadLayers(t *testing.T) {
	got, err := ReadLayers(write(t, "\ufeff- name: a\r\n  text: |\r\n    one\r\n\r\n  safety: true\r\n---\r\n[{\"text\": \"b\", \"priority\": 2}]"))
	if diff := cmp.Diff([]schemas.Layer{{Name: "a", Text: "one\n", Safety: true}, {Text: "b", Priority: 2}}, got); diff != "" || err != nil {
		t.Error(err, diff)
	}
	if _, err := ReadLayers(write(t, "- {text: a, safe: true}")); err == nil || !strings.Contains(err.Error(), "line 1") {
		t.Errorf("a misspelt key gave %v", err)
	}
}
