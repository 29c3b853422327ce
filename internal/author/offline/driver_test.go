package offline_test

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/cepd/cepd/internal/author/offline"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

func driver(t *testing.T, text string, settings core.Config) *offline.Driver {
	t.Helper()
	set, err := patterns.Compile(patterns.Source{Name: "test", Files: []patterns.File{{Path: "test.yaml", Text: text}}})
	if err != nil {
		t.Fatal(err)
	}
	d, err := offline.New(set, settings, core.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

const askBeforePaying = `{id: pay, when: 'event.tool == "pay"', then: {action: ask}}`

func check(session, tool string) offline.Input {
	return offline.Event([]byte(`{"id":"e1","agent":"a","session":"` + session + `","kind":"tool_call","check":true,"tool":"` + tool + `"}`))
}

func TestPositionsGoOnFromTheHighest(t *testing.T) {
	d := driver(t, askBeforePaying, core.DefaultConfig())
	var got []uint64
	for _, in := range []offline.Input{check("a", "ls"), check("b", "ls").AtPosition(40), check("c", "ls")} {
		got = append(got, offline.Verdict(d.Feed(in)).Position)
	}
	if !slices.Equal(got, []uint64{1, 40, 41}) {
		t.Errorf("got %v", got)
	}
}

func TestADecodedEventIsJudgedAlikeAndLeftAsItWas(t *testing.T) {
	const text = `tools: [{match: pay, labels: [money]}]
---
{id: plans, when: 'event.calls.exists(c, "money" in c.labels)', then: {action: deny}}`
	decoding, plain := driver(t, text, core.DefaultConfig()), driver(t, text, core.DefaultConfig())
	for _, line := range []string{
		`{"agent":"a","session":"s","kind":"plan","check":true,"labels":["x"],"calls":[{"tool":"pay"}]}`,
		`{"agent":"a","session":"s","kind":"nonsense","check":true}`,
	} {
		in := offline.Event([]byte(line))
		got, want := decoding.Feed(in), plain.Feed(offline.Input{Record: in.Record})
		if got.Verdict != schemas.Deny || !reflect.DeepEqual(got.Outcomes, want.Outcomes) {
			t.Errorf("%s gives\n%+v, not\n%+v", line, got.Outcomes, want.Outcomes)
		}
		// The engine reuses its room for what it decodes itself.
		decoding.Feed(offline.Input{Record: core.Record{Data: []byte(`{"labels":["y"],"calls":[{"tool":"other"}]}`)}})
		plain.Feed(offline.Tick())
		if fresh := offline.Event([]byte(line)); !reflect.DeepEqual(in.Decoded, fresh.Decoded) {
			t.Errorf("%s was changed to %+v", line, in.Decoded)
		}
	}
}

func TestAVerdictIsNotMistakenForAnotherSessionsTimeout(t *testing.T) {
	settings := core.DefaultConfig()
	settings.ApprovalTimeout = time.Minute
	d := driver(t, askBeforePaying, settings)
	d.Feed(check("waiting", "pay").At(1))
	effects := d.Feed(check("other", "ls").At(int64(time.Hour)))
	if verdict := offline.Verdict(effects); len(effects.Outcomes) != 2 || verdict.Action != schemas.Allow {
		t.Errorf("got %+v of %+v", verdict, effects.Outcomes)
	}
}
