package core

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// When the snapshot's format changes, add a file and leave the old ones as they are:
//
//	go test ./internal/core -run TestStoredSnapshots -keep-as v2
var keepAs = flag.String("keep-as", "", "keep this version's snapshots as testdata/NAME.json.gz")

// storedRun is a log, a snapshot from the middle of it, and what the rest led to.
type storedRun struct {
	Log      []Record
	Snapshot []byte
	Outcomes []string
}

func outcomesOfRest(e *Engine, log []Record) (outcomes []string) {
	for _, effects := range e.Steps(log[e.Position():]) {
		for _, o := range effects.Outcomes {
			outcomes = append(outcomes, fmt.Sprint(o.Position, o.Type, " ", o.ID, " ", o.Action, " ", o.Pattern, o.Evidence))
		}
	}
	return outcomes
}

// Patterns find their state by a hash, so a change to that would forget every window without an error.
func TestStoredSnapshotsGoOnAsTheyDid(t *testing.T) {
	if *keepAs != "" {
		keepRuns(t, filepath.Join("testdata", *keepAs+".json.gz"))
	}
	kept, err := filepath.Glob("testdata/*.json.gz")
	if err != nil || len(kept) == 0 {
		t.Fatalf("no snapshots are kept: %v", err)
	}
	for _, path := range kept {
		runs, err := readRuns(path)
		if err != nil {
			t.Fatal(err)
		}
		for i, run := range runs {
			e, err := Restore(run.Snapshot, Options{History: (&harness{log: run.Log}).history})
			if err != nil {
				t.Fatalf("%s, run %d: %v", path, i, err)
			}
			if diff := cmp.Diff(run.Outcomes, outcomesOfRest(e, run.Log)); diff != "" {
				t.Errorf("%s, run %d:\n%s", path, i, diff)
			}
		}
	}
}

func readRuns(path string) (runs []storedRun, _ error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	err = json.NewDecoder(unpacked).Decode(&runs)
	return runs, err
}

func keepRuns(t *testing.T, path string) {
	var runs []storedRun
	keep := func(log []Record, snapshotAfter int) {
		e := New(Options{History: (&harness{log: log}).history})
		for _, record := range log[:snapshotAfter] {
			e.Step(record)
		}
		runs = append(runs, storedRun{Log: log, Snapshot: e.Snapshot(), Outcomes: outcomesOfRest(e, log)})
	}
	for seed := range uint64(12) {
		keep(randomLog(t, rand.New(rand.NewPCG(seed, 3)))[:60], 25)
	}
	const text = `"text":"Kim Doe, 18 Alder Road, Northfield, balance 1,204.77"`
	flow := start(t, everyKindOfState)
	flow.send(`"kind":"tool_result","tool":"c",`+text, "")
	flow.send(`"kind":"output","check":true,`+text, "match modify leak, verdict modify leak")
	keep(flow.log, 2)
	keep(workersLog(t), 5)

	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	packed := gzip.NewWriter(file)
	if err := errors.Join(json.NewEncoder(packed).Encode(runs), packed.Close(), file.Close()); err != nil {
		t.Fatal(err)
	}
}
