package core

import (
	"flag"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

var (
	seeds = flag.Int("seeds", 120, "how many random cases the property tests try")
	epoch = time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)
)

// harness drives an engine, and keeps its log.
type harness struct {
	testing.TB
	engine *Engine
	log    []Record
	now    time.Time
}

func configOf(t testing.TB, text string, tune ...func(*Config)) Config {
	t.Helper()
	set, err := patterns.Compile(patterns.Source{Name: "test", Files: []patterns.File{{Path: "test.yaml", Text: text}}})
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	config := NewConfig(set)
	for _, change := range tune {
		change(&config)
	}
	return config
}

func start(t testing.TB, text string, tune ...func(*Config)) *harness {
	t.Helper()
	h := &harness{TB: t, now: epoch}
	h.engine = New(Options{History: h.history})
	return h.load(text, tune...)
}

func (h *harness) history(from, to uint64) iter.Seq[Record] {
	return slices.Values(h.log[from-1 : to-1])
}

func (h *harness) load(text string, tune ...func(*Config)) *harness {
	h.Helper()
	if cause := h.control(Control{Type: Configure, Config: new(configOf(h, text, tune...))}).Cause; cause != "" {
		h.Fatal(cause)
	}
	return h
}

func (h *harness) at(second int) *harness {
	h.now = epoch.Add(time.Duration(second) * time.Second)
	return h
}

func (h *harness) record(record Record) *Effects {
	record.Position, record.Time = uint64(len(h.log)+1), h.now.UnixNano()
	h.log = append(h.log, record)
	return h.engine.Step(record)
}

func (h *harness) control(control Control) *Effects {
	return h.record(Record{Control: true, Data: control.Encode()})
}

// eventJSON completes the fields of a tool call by the agent a in the session s.
func eventJSON(fields string) []byte {
	for key, value := range map[string]string{"agent": "a", "session": "s", "kind": "tool_call"} {
		if !strings.Contains(fields, `"`+key+`":`) {
			fields += fmt.Sprintf(",%q:%q", key, value)
		}
	}
	return []byte("{" + fields + "}")
}

// summary lists outcomes as "type action pattern".
func summary(outcomes []schemas.Outcome) string {
	var parts []string
	for _, o := range outcomes {
		parts = append(parts, strings.TrimSpace(fmt.Sprint(o.Type, " ", o.Action, " ", o.Pattern)))
	}
	return strings.Join(parts, ", ")
}

func (h *harness) expect(effects *Effects, want string) *Effects {
	h.Helper()
	if got := summary(effects.Outcomes); got != want {
		h.Fatalf("record %d gave %q, want %q (%s) %+v", len(h.log), got, want, effects.Cause, effects.Outcomes)
	}
	return effects
}

func (h *harness) send(fields, want string) *Effects {
	h.Helper()
	return h.expect(h.record(Record{Data: eventJSON(fields)}), want)
}

func (h *harness) order(control Control, want string) *Effects {
	h.Helper()
	return h.expect(h.control(control), want)
}
