package journal_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/outcome"
	"github.com/cepd/cepd/internal/log/journal"
	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

// The multiples that docs/operations.md states. An event counts as at least floorBytes.
const (
	floorBytes     = 4 << 10
	storedMultiple = 2
	stateMultiple  = 2
	workMultiple   = 200
)

// A few large events, each of which gives later ones something to inherit, and then many tiny ones.
func greedyEvents(random *rand.Rand) (events []map[string]any) {
	large := strings.Repeat([]string{"x", "cat a; ", "mail ana@other.test now. ", `"`}[random.IntN(4)], 20_000+random.IntN(10_000))
	labels := make([]string, 200)
	for i := range labels {
		labels[i] = fmt.Sprintf("%0200d", i)
	}
	bequests := []map[string]any{
		{"kind": "session_start", "user": map[string]any{"id": "ana", "note": large}},
		{"kind": "input", "text": large, "root": "job"},
		{"kind": "tool_call", "tool": "Bash", "call_id": "c", "args": map[string]any{"command": large}},
		{"kind": "tool_call", "tool": "Bash", "call_id": "c", "check": true, "args": map[string]any{"command": "sudo " + large}},
		{"kind": "tool_call", "tool": "send_mail", "call_id": "c", "args": map[string]any{"to": large}, "labels": labels},
		{"kind": "tool_result", "tool": "read_page", "text": large},
	}
	heirs := []map[string]any{
		{"kind": "state"},
		{"kind": "tool_result", "call_id": "c"},
		{"kind": "tool_result", "call_id": "c", "check": true, "text": "ok"},
		{"kind": "tool_call", "tool": "Bash", "check": true, "args": map[string]any{"command": "ls"}},
	}
	for range 2 {
		events = append(events, bequests[random.IntN(len(bequests))])
	}
	for range 200 {
		events = append(events, heirs[random.IntN(len(heirs))])
	}
	return events
}

func TestWhatIsStoredAndDoneGrowsWithWhatWasSent(t *testing.T) {
	set, err := patterns.Load("builtin")
	if err != nil {
		t.Fatal(err)
	}
	configure := core.Control{Type: core.Configure, Config: new(core.NewConfig(set))}.Encode()
	var sets core.SetCache
	for seed := range uint64(24) {
		engine := core.New(core.Options{Sets: &sets})
		engine.Step(core.Record{Position: 1, Control: true, Data: configure})
		var notes journal.Builder
		var sent, work int64
		for i, e := range greedyEvents(rand.New(rand.NewPCG(seed, 0))) {
			e["agent"], e["session"] = "a", "s"
			data, _ := json.Marshal(e)
			record := core.Record{Position: uint64(i + 2), Time: int64(i) * 1e9, Data: data}
			effects := engine.Step(record)
			if effects.Status == core.Invalid {
				t.Fatalf("seed %d: %s", seed, effects.Cause)
			}
			var outcomes [][]byte
			for i := range effects.Outcomes {
				outcomes = append(outcomes, outcome.Encode(&effects.Outcomes[i], schemas.MaxEventBytes))
			}
			notes.Add(record.Position, effects, outcomes)
			sent, work = sent+int64(max(len(data), floorBytes)), work+effects.Work
		}
		stored, state := int64(notes.Len()), int64(len(engine.Snapshot()))
		if stored > storedMultiple*sent || state > stateMultiple*sent || work > workMultiple*sent {
			t.Errorf("seed %d: %d bytes led to %d in the journal, %d of state and %d of work", seed, sent, stored, state, work)
		}
	}
}
