package core

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// Beside the random patterns, these reach the state that those do not.
const everyKindOfState = `
tools: [{match: c, labels: [private]}]
---
id: loop
within: 20s
repeat: {when: 'event.kind == "plan"', of: event.text, times: 2, period: 2, similarity: 0.6, progress: 'event.attrs.?done.orValue(null)'}
---
id: broken-join
within: 20s
sequence: [{name: w, when: 'event.kind == "plan"'}, {when: 'event.tool == "b" && event.args.n == w.attrs.done'}]
---
id: unanswered
within: 4s
sequence: [{name: m, when: 'event.kind == "match" && event.attrs.action == "deny"'}, {not: 'event.kind == "tool_result" && event.call_id == m.call_id'}]
then: {reason: '${m.attrs.pattern} ${event.tool}'}
---
id: spend
by: user
within: 30s
window: {when: event.usage.cost > 0, sum: event.usage.cost, having: sum > 2.0}
then: {reason: '${sum} ${session.cost} ${event.role}'}
---
id: leak
when: event.kind == "output" && carries("private")
then: {action: modify, text: '"withheld"'}
`

func randomLog(t *testing.T, r *rand.Rand) []Record {
	tune := func(c *Config) {
		c.ApprovalTimeout, c.Limits.SessionIdle = 9*time.Second, 12*time.Second
		c.Limits.EventsPerKey, c.Limits.KeysPerAgent = pick(r, 4, 1000), pick(r, 4, 1000)
		c.Limits.AgentBytes, c.Limits.EventsPerSecond = pick[int64](r, 12_000, 1<<20), pick(r, 0, 0, 2)
	}
	patterns, text := randomPatterns(r, 4)
	h := start(t, everyKindOfState+text, tune)
	const secret = "Kim Doe, 18 Alder Road, Northfield, balance 1,204.77"
	for i, e := range randomEvents(r, 250) {
		h.at(e.second + 100*(i/40)) // the gaps let sweeps happen
		who := fmt.Sprintf(`"agent":%q,"session":%q,`, e.agent, pick(r, e.session, e.session, fmt.Sprint("s", r.IntN(6))))
		switch roll := r.IntN(40); {
		case roll == 0:
			patterns[0] = randomPattern(r, "p0")
			h.load(everyKindOfState+patterns[0].yaml()+patterns[1].yaml()+patterns[2].yaml(), tune, func(c *Config) { c.WarmFrom = uint64(1 + i/2) })
		case roll < 4:
			h.control(Control{Type: pick(r, Tick, Release, Release, Terminate), Agent: e.agent, Session: e.session})
		case roll < 7 && len(h.engine.Approvals()) > 0:
			ask := pick(r, h.engine.Approvals()...).Verdict
			h.control(Control{Type: pick(r, Approve, Refuse), Agent: ask.Agent, Session: ask.Session, EventID: ask.EventID})
		case roll < 9:
			h.record(pick(r, h.log[max(0, len(h.log)-5):]...))
		case roll < 20:
			h.record(Record{Data: eventJSON(who + pick(r,
				fmt.Sprintf(`"kind":"plan","text":"look for invoice %d","attrs":{"done":%s}`, e.k, pick(r, "null", "null", "1", "2")),
				fmt.Sprintf(`"kind":"tool_result","call_id":"c%d","text":%q`, e.n, secret),
				fmt.Sprintf(`"kind":"output","check":true,"text":%q,"usage":{"cost":0.7},"user":{"id":"u%d"},"role":"r"`, secret, e.k),
			) + `,"args":{"k":"k0","n":1}`)})
		default:
			h.record(Record{Data: []byte(strings.Replace(e.json(), "{", fmt.Sprintf(`{"call_id":"c%d","usage":{"cost":0.1},`, e.n), 1))})
		}
	}
	return h.log
}

func transcriptOf(t *testing.T, e *Engine, effects *Effects) string {
	if strings.Contains(effects.Cause, "internal error") {
		t.Fatalf("record %d: %s", e.Position(), effects.Cause)
	}
	text, err := json.Marshal([]any{effects.Outcomes, effects.Status, effects.Cause, effects.Limits, effects.Quarantines, e.Stats()})
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "null", "[]")
}

// The snapshots are taken while records go on, and a crash loses all since the last one.
func TestCrashesChangeNothing(t *testing.T) {
	crashes := 0
	for seed := range uint64(*seeds / 10) {
		r := rand.New(rand.NewPCG(seed, 2))
		log := randomLog(t, r)
		options := Options{History: (&harness{log: log}).history}
		steady := New(options)
		var want []string
		for _, effects := range steady.Steps(log) {
			want = append(want, transcriptOf(t, steady, effects))
		}

		e := New(options)
		saved := e.Snapshot()
		var saving *Snapshotter
		for e.Position() < uint64(len(log)) {
			i := e.Position()
			if got := transcriptOf(t, e, e.Step(log[i])); got != want[i] {
				t.Fatalf("seed %d, record %d: %s\n got %s\nwant %s", seed, i+1, log[i].Data, got, want[i])
			}
			switch roll := r.IntN(40); {
			case saving == nil && roll < 10:
				saving = e.BeginSnapshot()
			case saving != nil && roll < 10 && saving.Advance():
				saved, saving = saving.Bytes(), nil
			case roll == 39:
				var err error
				if e, err = Restore(saved, options); err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
				saving, crashes = nil, crashes+1
			}
		}

		steady.Step(Record{Position: 1 << 20, Time: epoch.Add(time.Hour).UnixNano(), Control: true, Data: Control{Type: Tick}.Encode()})
		if stats := steady.Stats(); stats.Bytes != 0 || stats.Keys != 0 || stats.Agents != 0 {
			t.Fatalf("seed %d: an hour later, %+v remain", seed, stats)
		}
	}
	if crashes < 20 {
		t.Errorf("only %d crashes", crashes)
	}
}

func TestADamagedSnapshotIsRefused(t *testing.T) {
	h := start(t, "id: p\nwhen: 'true'")
	h.send(`"id":"e"`, "match warn p, command warn p")
	snapshot := h.engine.Snapshot()
	for i := range snapshot {
		flipped := slices.Clone(snapshot)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{flipped, snapshot[:i]} {
			if _, err := Restore(damaged, Options{}); err == nil {
				t.Fatalf("damage at byte %d went unnoticed", i)
			}
		}
	}
}

func TestTimersOfOneEventFireByPrecedenceWithOrWithoutARestore(t *testing.T) {
	var text string
	for i := range 3 {
		text += fmt.Sprintf("---\nid: p%d\npriority: %d\nwithin: 5s\nthen: {action: log}\n", i, i%2)
		text += "sequence: [{when: event.tool == 'a'}, {not: event.tool == 'b'}]\n"
	}
	h := start(t, text)
	for i := range 8 {
		h.send(fmt.Sprintf(`"session":"s%d","tool":"a"`, i), "")
	}
	h.send(`"session":"s0","tool":"b"`, "")
	restored, err := Restore(h.engine.Snapshot(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	want := strings.Join(slices.Repeat([]string{"match log p1, match log p0, match log p2"}, 7), ", ")
	h.at(10).order(Control{Type: Tick}, want)
	h.expect(restored.Step(h.log[len(h.log)-1]), want)
}
