package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/text/lines"
	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

// recording is real events, with what is loaded after the builtin pack to judge them.
type recording struct {
	path    string
	sources []string
	records []core.Record
}

func (r recording) name() string {
	if len(r.sources) == 0 {
		return filepath.Base(r.path) + ", as installed"
	}
	return filepath.Base(r.path) + ", with --patterns"
}

// builtin measures the whole builtin pack on each recording: as installed, and then with the further patterns.
func (b *bench) builtin() {
	if len(b.Events) == 0 {
		progress("the builtin part is skipped: it needs --events")
		return
	}
	var before *earlier
	if b.Against != "" {
		folder, err := os.MkdirTemp("", "cepd-bench")
		if !b.report.ok(err) {
			return
		}
		defer os.RemoveAll(folder)
		before, err = buildEarlier(b.Against, folder)
		b.report.ok(err)
	}
	for _, path := range b.Events {
		records, err := readRecording(path)
		if !b.report.ok(err) {
			continue
		}
		r := recording{path: path, records: records[:min(len(records), max(1, b.scaled(len(records))))]}
		b.perCPUSecond(r, before)
		b.onTwoCores(r)
		if r.sources = b.Patterns; len(r.sources) > 0 {
			b.perCPUSecond(r, before)
		}
	}
}

func (b *bench) perCPUSecond(r recording, before *earlier) {
	judging, err := b.underBuiltin("builtin pack on "+r.name(), r, core.Options{})
	if !b.report.ok(err) {
		return
	}
	count := float64(len(r.records))
	what := grouped.Sprintf("Events per CPU-second, the builtin pack on %d events of %s", len(r.records), r.name())
	ours := count / judging.cpu.Seconds()
	b.report.compare(what, "%.0f", target{atLeast: 0.2}, ours, figure{"encoding/json alone", count / b.decoding(r).Seconds()})
	if before == nil {
		return
	}
	if theirs, err := before.rate(b, r); b.report.ok(err) {
		b.report.compare("The same", "%.0f", target{atLeast: 2}, ours, figure{before.commit, theirs})
	}
}

func (b *bench) decoding(r recording) time.Duration {
	best := time.Duration(math.MaxInt64)
	for range b.Passes {
		best = min(best, cpuOf(func() {
			for _, record := range r.records {
				var whole map[string]any
				_ = json.Unmarshal(record.Data, &whole) // readRecording has refused bad JSON
			}
		}))
	}
	return best
}

func (b *bench) onTwoCores(r recording) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one, err := b.underBuiltin("builtin pack on one core", r, core.Options{})
	if !b.report.ok(err) {
		return
	}
	runtime.GOMAXPROCS(2)
	two, err := b.underBuiltin("builtin pack on two cores", r, core.Options{Ahead: func(chore func()) { go chore() }})
	if err == nil && two.outcomes != one.outcomes {
		err = fmt.Errorf("%s: two cores gave other outcomes than one", r.path)
	}
	if count := float64(len(r.records)); b.report.ok(err) {
		b.report.compare("Events a second of one partition on two cores, "+r.name(), "%.0f",
			target{atLeast: 1.6}, count/two.wall.Seconds(), figure{"one core", count / one.wall.Seconds()})
	}
}

// judged is the best times of several passes, and a hash of the last one's outcomes.
type judged struct {
	cpu, wall time.Duration
	outcomes  [sha256.Size]byte
}

// batchSize is the most records that the daemon hands its engine at once.
const batchSize = 128

func (b *bench) underBuiltin(name string, r recording, options core.Options) (judged, error) {
	progress("%s: cepd", name)
	best := judged{cpu: math.MaxInt64, wall: math.MaxInt64}
	set, err := patterns.Load(append([]string{"builtin"}, r.sources...)...)
	if err != nil {
		return best, err
	}
	for range b.Passes {
		judge, err := configured(set, options)
		if err != nil {
			return best, err
		}
		statuses := map[core.Status]int{}
		var outcomes []schemas.Outcome
		cpu, err := b.profiled(name, func() {
			began := time.Now()
			for batch := range slices.Chunk(r.records, batchSize) {
				for _, effects := range judge.Steps(batch) {
					statuses[effects.Status]++
					outcomes = append(outcomes, effects.Outcomes...)
				}
			}
			best.wall = min(best.wall, time.Since(began))
		})
		encoded, encodingErr := json.Marshal(outcomes)
		if err := errors.Join(err, encodingErr); err != nil {
			return best, err
		}
		progress("  %v of CPU, %v", cpu.Round(time.Millisecond), statuses)
		if skipped := statuses[core.Invalid] + statuses[core.Retry]; skipped > 0 {
			return best, fmt.Errorf("%s: %d events were invalid or repeated, and so not judged", name, skipped)
		}
		best.cpu, best.outcomes = min(best.cpu, cpu), sha256.Sum256(encoded)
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
