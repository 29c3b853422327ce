package chaos

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/cepd/cepd/internal/author/replay"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	rules "github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

// compare holds the archive, and what the agents were told, to a replay of the log.
func (w *world) compare() {
	t := w.t
	query := func(sql string) []string {
		answer := w.run("audit", append([]string{"--format", "tsv", "--sql", sql}, w.archive...))
		if answer.Status != 0 {
			return []string{answer.Stderr}
		}
		return strings.Fields(answer.Stdout)
	}

	want := map[string][]string{
		"SELECT count(), uniqExact(agent, session, id) FROM events WHERE agent != 'probe'": {fmt.Sprint(w.agents.acknowledged), fmt.Sprint(w.agents.acknowledged)},
		"SELECT uniqExact(pattern) FROM matches":                                           {"5"},
	}
	var received, commands []string
	differences := "no comparison"
	defer func() {
		if differences != "" {
			t.Log(differences)
		}
	}()
	cepdtest.Eventually(t, "the archive equals a replay of the log", func() bool {
		var matches []string
		received = w.agents.received() // first, as timers may still fire
		matches, commands = w.replay()
		want["SELECT id FROM matches ORDER BY id"], want["SELECT id FROM commands ORDER BY id"] = matches, commands
		differences = ""
		for _, sql := range slices.Sorted(maps.Keys(want)) {
			if diff := cmp.Diff(want[sql], query(sql)); diff != "" {
				differences += sql + "\n" + diff
			}
		}
		return differences == ""
	})
	if len(received) == 0 {
		t.Error("no agent got a command")
	}
	for _, id := range received {
		if _, found := slices.BinarySearch(commands, id); !found {
			t.Errorf("an agent got command %s, which a replay does not give", id)
		}
	}
	for _, d := range w.daemons {
		if strings.Contains(d.Log(), "level=ERROR") {
			t.Error("a daemon reported an error")
		}
	}
	t.Logf("%d events, %d matches and %d commands, as in a replay", w.agents.acknowledged, len(want["SELECT id FROM matches ORDER BY id"]), len(commands))
}

func (w *world) run(command string, args []string) cepdtest.Result {
	return cepdtest.Run(w.t, cepdtest.Command(w.t, "cepd", append([]string{command}, args...)...))
}

// replay returns the sorted ids of what the exported log's events lead to in a single
// engine, which takes nothing from what the lanes passed to each other.
func (w *world) replay() (matches, commands []string) {
	exported := w.run("export", w.log)
	if exported.Status != 0 {
		return []string{exported.Stderr}, nil
	}
	set, err := rules.Compile(rules.Source{Name: "chaos", Files: []rules.File{{Path: "patterns.yaml", Text: patterns}}})
	must(w.t, err)
	run := replay.Replay{Patterns: set, Warn: func(warning string) { w.t.Error(warning) }}
	run.Each = func(_ replay.Entry, effects *core.Effects) error {
		for _, out := range effects.Outcomes {
			switch out.Type {
			case schemas.TypeMatch:
				matches = append(matches, out.ID)
			case schemas.TypeCommand:
				commands = append(commands, out.ID)
			}
		}
		return nil
	}
	must(w.t, run.Run([]replay.File{{Name: "export", Reader: strings.NewReader(exported.Stdout)}}))
	slices.Sort(matches)
	slices.Sort(commands)
	return matches, commands
}
