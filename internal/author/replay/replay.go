// Package replay runs the engine over files, on the clock that their lines give.
package replay

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"sync"

	"github.com/cepd/cepd/internal/author/offline"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/patterns"
)

// Replay is one run over some files.
type Replay struct {
	Patterns *patterns.Set
	// Recorded lets an exported log switch to the patterns that it ran under.
	Recorded bool
	Sort     bool
	Engine   core.Options
	// Reviewer, if set, answers the asks that are left to it. An exported log has its own answers.
	Reviewer offline.Reviewer
	// Warn is told of input that is set aside or suspect.
	Warn func(message string)
	// Each is shown every record's effects, and may end the run with an error.
	Each func(Entry, *core.Effects) error

	driver  *offline.Driver
	unasked sync.Once
	history []core.Record
	clock   int64
	foreign foreignFiles
	targets rule.TargetWatch

	late, untimed, unread int
	firstLate             string
}

// maxHistory bounds the exported records that are kept for warming new patterns.
const maxHistory = 1 << 20

// Run replays the files. An invalid event is only a warning, as in the daemon;
// input that cannot be read, or a file of something else, is an error, after the rest has been replayed.
func (r *Replay) Run(files []File) (err error) {
	r.Engine.History = r.past
	settings := core.DefaultConfig()
	if r.Reviewer != nil {
		settings = offline.WithReviewer(settings)
	}
	r.driver, err = offline.New(r.Patterns, settings, r.Engine)
	if err != nil {
		return err
	}
	r.foreign = newForeignFiles(files)
	entries := Entries(files)
	if r.Sort {
		entries = sortedByTime(entries)
	}
	for entry, err := range entries {
		if err != nil {
			r.unread++
			r.Warn(err.Error())
		} else if err := r.step(entry); err != nil {
			return err
		}
	}
	if r.late > 0 {
		r.Warn(fmt.Sprintf("%d lines are earlier than one before them, the first at %s; they were judged at the later time. --sort orders them first", r.late, r.firstLate))
	}
	if r.untimed > 0 {
		r.Warn(fmt.Sprintf(`%d events have no "time"; each was judged at the time of the line before it`, r.untimed))
	}
	for _, report := range r.targets.Rest() {
		r.Warn(report)
	}
	failures := r.foreign.report(r.Warn)
	if r.unread > 0 {
		failures = append(failures, errors.New("part of the input could not be read, so the result is incomplete"))
	}
	return errors.Join(failures...)
}

// InForce returns the patterns that the last record was judged under.
func (r *Replay) InForce() *patterns.Set { return r.driver.State().Patterns() }

func (r *Replay) step(entry Entry) error {
	if entry.Caveat != "" {
		r.Warn(entry.Caveat)
	}
	if entry.Exported() && entry.Control && !r.Recorded {
		entry.Data = r.underOwnPatterns(entry.Data)
	}
	reviewer := r.Reviewer
	if entry.Exported() && reviewer != nil {
		reviewer = nil
		r.unasked.Do(func() { r.Warn("the reviewer is not asked about an exported log: only the answers in it count") })
	}
	effects := r.driver.FeedReviewed(entry.Input, reviewer)
	switch {
	case entry.Exported():
		if r.Recorded {
			r.history = append(r.history[max(0, len(r.history)-maxHistory):], entry.Record)
		}
		if effects.Cause != "" && core.IsConfigure(entry.Record) {
			return fmt.Errorf("%s: %s", entry.Place(), effects.Cause)
		}
	case entry.Time == 0 && effects.Status != core.Invalid:
		r.untimed++
	case entry.Time != 0 && entry.Time < r.clock:
		if r.late++; r.late == 1 {
			r.firstLate = entry.Place()
		}
	}
	r.clock = effects.Clock
	for _, report := range r.targets.See(r.InForce().Rules().Catalogue, effects.Event) {
		r.Warn(report)
	}
	worthWarning := r.foreign.note(entry, effects)
	if effects.Status == core.Invalid && worthWarning {
		r.Warn(fmt.Sprintf("%s: invalid event: %s", entry.Place(), effects.Cause))
	}
	return r.Each(entry, effects)
}

// underOwnPatterns keeps a recorded configuration's limits but not its patterns,
// and drops the matches that the recorded patterns passed between partitions.
func (r *Replay) underOwnPatterns(data []byte) []byte {
	var control core.Control
	switch err := json.Unmarshal(data, &control); {
	case err == nil && control.Lane != nil:
		return offline.Tick().Data
	case err == nil && control.Config != nil:
		control.Config.Observe = false
		return offline.Configure(r.Patterns, *control.Config).Data
	}
	return data
}

func (r *Replay) past(from, to uint64) iter.Seq[core.Record] {
	return func(yield func(core.Record) bool) {
		for _, record := range r.history {
			if record.Position >= from && record.Position < to && !yield(record) {
				return
			}
		}
	}
}
