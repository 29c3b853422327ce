package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/pprof"
	"strings"
	"time"

	"github.com/cepd/cepd/bench/workload"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

func (b *bench) cepd() contender {
	return contender{"cepd", func(w workload.Workload, passes int) ([]pass, error) {
		file := patterns.File{Path: "bench.yaml", Text: workload.Patterns(w.Rules)}
		set, err := patterns.Compile(patterns.Source{Name: "bench", Files: []patterns.File{file}})
		if err != nil {
			return nil, err
		}
		records := recordsOf(w)
		return repeat(passes, func() (pass, error) { return b.cepdPass(w, set, records) })
	}}
}

func recordsOf(w workload.Workload) []core.Record {
	records := make([]core.Record, len(w.Events))
	for i, data := range w.Events {
		records[i] = core.Record{Position: uint64(i) + 2, Time: (workload.StartMs + int64(i)) * 1e6, Data: data}
	}
	return records
}

func (b *bench) cepdPass(w workload.Workload, set *patterns.Set, records []core.Record) (pass, error) {
	result := pass{Matches: make([]workload.Match, 0, len(w.Want))}
	judge, err := configured(set, core.Options{})
	if err != nil {
		return result, err
	}
	var fault error
	step := func(records []core.Record) {
		for n, effects := range judge.Steps(records) {
			if effects.Status != core.Accepted && fault == nil {
				fault = fmt.Errorf("event %d is %s: %s", records[n].Position, effects.Status, effects.Cause)
			}
			for i := range effects.Outcomes {
				if outcome := &effects.Outcomes[i]; outcome.Type == schemas.TypeMatch {
					result.Matches = append(result.Matches, workload.Match{Rule: outcome.Pattern, Event: outcome.EventID})
				}
			}
		}
	}
	if w.Lead > 0 {
		empty := liveHeap()
		step(records[:w.Lead])
		clear(result.Matches)
		result.Matches = result.Matches[:0]
		result.LiveBytes = liveHeap() - empty
	}
	result.CPU, err = b.profiled(w.Name, func() { step(records[w.Lead:]) })
	return result, errors.Join(fault, err)
}

// configured returns an engine whose next record has position 2.
func configured(set *patterns.Set, options core.Options) (*core.Engine, error) {
	config := core.NewConfig(set)
	judge := core.New(options)
	control := core.Control{Type: core.Configure, Config: &config}
	if effects := judge.Step(core.Record{Position: 1, Control: true, Data: control.Encode()}); effects.Cause != "" {
		return nil, errors.New(effects.Cause)
	}
	return judge, nil
}

var notInFileName = regexp.MustCompile(`[^a-z0-9]+`)

// profiled is cpuOf, and with --cpuprofile also writes a profile of just this work.
func (b *bench) profiled(name string, work func()) (time.Duration, error) {
	if b.CPUProfile == "" {
		return cpuOf(work), nil
	}
	b.profiles++
	name = strings.Trim(notInFileName.ReplaceAllString(name, "-"), "-")
	file, err := os.Create(filepath.Join(b.CPUProfile, fmt.Sprintf("%s.%d.prof", name, b.profiles)))
	if err != nil {
		return 0, err
	}
	cpu := cpuOf(func() {
		err = pprof.StartCPUProfile(file)
		work()
	})
	pprof.StopCPUProfile()
	return cpu, errors.Join(err, file.Close())
}
