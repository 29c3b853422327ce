package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/text/lines"
	"github.com/cepd/cepd/patterns"
)

// builtin compares the whole builtin pack on a recording with merely decoding it.
func (b *bench) builtin() {
	if b.Events == "" {
		progress("the builtin part is skipped: it needs --events")
		return
	}
	records, err := readRecording(b.Events)
	if !b.report.ok(err) {
		return
	}
	records = records[:min(len(records), max(1, b.scaled(len(records))))]
	judging, err := b.underBuiltin("builtin pack", records, b.Patterns)
	if !b.report.ok(err) {
		return
	}
	decoding := time.Duration(math.MaxInt64)
	for range b.Passes {
		decoding = min(decoding, cpuOf(func() {
			for _, record := range records {
				var whole map[string]any
				_ = json.Unmarshal(record.Data, &whole) // readRecording has refused bad JSON
			}
		}))
	}
	count := float64(len(records))
	what := grouped.Sprintf("Events per CPU-second, the builtin pack on %d events of %s", len(records), filepath.Base(b.Events))
	b.report.compare(what, "%.0f", target{atLeast: 0.2}, count/judging.Seconds(), figure{"encoding/json alone", count / decoding.Seconds()})
}

// underBuiltin returns the CPU time of the best pass.
func (b *bench) underBuiltin(name string, records []core.Record, sources []string) (time.Duration, error) {
	progress("%s: cepd", name)
	set, err := patterns.Load(append([]string{"builtin"}, sources...)...)
	if err != nil {
		return 0, err
	}
	best := time.Duration(math.MaxInt64)
	for range b.Passes {
		judge, err := configured(set)
		if err != nil {
			return 0, err
		}
		statuses := map[core.Status]int{}
		cpu, err := b.profiled(name, func() {
			for _, effects := range judge.Steps(records) {
				statuses[effects.Status]++
			}
		})
		if err != nil {
			return 0, err
		}
		progress("  %v of CPU, %v", cpu.Round(time.Millisecond), statuses)
		if skipped := statuses[core.Invalid] + statuses[core.Retry]; skipped > 0 {
			return 0, fmt.Errorf("%s: %d events were invalid or repeated, and so not judged", name, skipped)
		}
		best = min(best, cpu)
	}
	return best, nil
}

func readRecording(path string) ([]core.Record, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var records []core.Record
	for line, err := range lines.Read(path, file) {
		if err != nil {
			return nil, err
		}
		var decoded event.Event
		if err := decoded.Decode(line.Data); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, line.Number, err)
		}
		records = append(records, core.Record{Position: uint64(len(records)) + 2, Time: decoded.ClaimedTime, Data: bytes.Clone(line.Data)})
	}
	if len(records) == 0 {
		return nil, fmt.Errorf("%s holds no events", path)
	}
	return records, nil
}
