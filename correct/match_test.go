package correct_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/cepd/cepd/correct"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

// bench is a corrector whose patterns all hit one call.
type bench struct {
	correct.Corrector
	hits []rule.Hit
	view *expr.View
}

// newBench takes documents without id or shape, and names the patterns p0, p1 and so on.
func newBench(t *testing.T, args string, documents ...string) *bench {
	t.Helper()
	text := "tools: [{match: sandbox, labels: [safe]}]\n"
	for i, document := range documents {
		text += fmt.Sprintf("---\nid: p%d\nwhen: event.kind == 'tool_call'\n%s\n", i, document)
	}
	set, err := patterns.Compile(patterns.Source{Name: "test", Files: []patterns.File{{Path: "test.yaml", Text: text}}})
	if err != nil {
		t.Fatal(err)
	}
	e := new(event.Event)
	if err := e.Decode([]byte(`{"agent":"a","session":"s","kind":"tool_call","tool":"x","args":` + args + `}`)); err != nil {
		t.Fatal(err)
	}
	rules := set.Rules()
	b := &bench{Corrector: correct.Corrector{Frame: rules.Compiler.NewFrame(), Labeller: rule.NewLabeller(rules.Catalogue)}}
	b.view = b.Frame.Open(new(expr.View), e, nil)
	for _, p := range rules.Patterns {
		b.hits = append(b.hits, rule.Hit{Pattern: p})
	}
	return b
}

func (b *bench) check() []correct.Match { return b.Resolve(nil, b.hits, b.view, true) }

func expect(t *testing.T, matches []correct.Match, want string) {
	t.Helper()
	var lines []string
	for _, m := range matches {
		line := m.Pattern.ID + " " + string(m.Action)
		if m.Err != nil {
			line += " error"
		}
		if !m.Enforced {
			line += " shadow"
		}
		lines = append(lines, line)
	}
	if got := strings.Join(lines, ", "); got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestAnErrorDeniesOnlyACheckThatThePatternCouldHaveChanged(t *testing.T) {
	b := newBench(t, `{}`, "then: {action: warn}", "then: {action: modify, tool: y}", "then: {action: terminate}", "on_error: skip\nthen: {action: deny}")
	for i := range b.hits {
		b.hits[i].Err = errors.New("no such key")
	}
	expect(t, b.check(), "p0 log error, p1 deny error, p2 deny error")
	expect(t, b.Resolve(nil, b.hits, b.view, false), "p0 log error, p1 log error, p2 log error")
}

func TestUnlessExemptsOnlyWhereItHolds(t *testing.T) {
	const deny = "\nthen: {action: deny}"
	b := newBench(t, `{"n":1}`, "unless: event.args.n == 1"+deny, "unless: event.args.n == 2"+deny,
		"unless: event.args.missing == 1"+deny, "unless: [event.args.missing == 1, event.args.n == 1]"+deny)
	expect(t, b.check(), "p1 deny, p2 deny error")
}

func TestTheStrongestEnforcedMatchDecidesAndPrecedenceBreaksTies(t *testing.T) {
	b := newBench(t, `{}`, "then: {action: ask}", "then: {action: deny}", "priority: 1\nthen: {action: deny}", "mode: shadow\nthen: {action: terminate}")
	if got := correct.Strongest(b.check()); got == nil || got.Pattern.ID != "p2" {
		t.Errorf("got %+v", got)
	}
	b.Observe = true
	if got := correct.Strongest(b.check()); got != nil {
		t.Errorf("%s decides while observing", got.Pattern.ID)
	}
	if got := correct.Strongest(newBench(t, `{}`, "then: {action: log}").check()); got != nil {
		t.Errorf("a log decides")
	}
}

func TestAWiderCanaryKeepsTheSessionsThatWereIn(t *testing.T) {
	narrow, wide := newBench(t, `{}`, "canary: 20"), newBench(t, `{}`, "canary: 60")
	inNarrow, inWide := 0, 0
	for i := range 1000 {
		narrow.view.Event.Session, wide.view.Event.Session = fmt.Sprint(i), fmt.Sprint(i)
		was, is := narrow.check()[0].Enforced, wide.check()[0].Enforced
		if was && !is {
			t.Fatalf("session %d left the canary", i)
		}
		if was {
			inNarrow++
		}
		if is {
			inWide++
		}
	}
	if inNarrow < 150 || inNarrow > 250 || inWide < 550 || inWide > 650 {
		t.Errorf("of 1000 sessions, %d are in at 20%% and %d at 60%%", inNarrow, inWide)
	}
}

func TestAReasonIsFilledInAndCutBetweenCharacters(t *testing.T) {
	matches := newBench(t, `{"n":3,"long":"`+strings.Repeat("語", 1000)+`"}`,
		"then: {reason: '${event.args.n} of ${event.args.missing}'}", "title: A title", "then: {reason: '${event.args.long}'}").check()
	if matches[0].Reason != "3 of (unknown)" || matches[0].Err != nil || matches[1].Reason != "A title" {
		t.Errorf("got %q (%v) and %q", matches[0].Reason, matches[0].Err, matches[1].Reason)
	}
	if cut := matches[2].Reason; cut != strings.Repeat("語", 666)+"…" {
		t.Errorf("got %d bytes, valid %v", len(cut), utf8.ValidString(cut))
	}
}

func TestMergeKeepsEachPatternsStrongerMatchByPrecedence(t *testing.T) {
	all := newBench(t, `{}`, "then: {action: warn}", "then: {action: warn}", "then: {action: ask}").check()
	stronger, weaker := all[1], all[2]
	stronger.Action, weaker.Action = schemas.Deny, schemas.Log
	expect(t, correct.Merge([]correct.Match{all[1], all[2]}, []correct.Match{all[0], stronger, weaker}), "p0 warn, p1 deny, p2 ask")
}
