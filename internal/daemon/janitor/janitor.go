// Package janitor purges the log and the journal, which refuse new messages
// when full and never drop one by themselves.
package janitor

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/daemon/lane"
	"github.com/cepd/cepd/internal/health/metrics"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/log/journal"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/snapshot"
	"github.com/cepd/cepd/internal/log/store"
)

const (
	roundEvery   = 500 * time.Millisecond
	roundTimeout = 20 * time.Second
	sweepEvery   = 10 * time.Minute

	// Shares of a stream's limit. Above the first of a pair, it is purged down to the second.
	crowded, roomy    = 0.5, 0.35 // of what is archived
	nearFull, trimmed = 0.8, 0.6  // of what there is no archive for
)

// Janitor runs on one daemon at a time.
type Janitor struct {
	Store     *store.Store
	Retention time.Duration // how long archived records stay, while there is room
	Archiving func() bool   // whether there is an archive to wait for
	Log       *slog.Logger
	Metrics   *metrics.Metrics
	Report    func(error)
}

// Run purges until ctx ends.
func (j *Janitor) Run(ctx context.Context) {
	defer j.Report(nil)
	var swept time.Time
	for retry.Sleep(ctx, roundEvery) {
		round, cancel := context.WithTimeout(ctx, roundTimeout)
		err := errors.Join(j.purgeLog(round), j.purgeJournal(round))
		if err == nil && time.Since(swept) > sweepEvery {
			swept, err = time.Now(), snapshot.Sweep(round, j.Store, sweepEvery)
		}
		cancel()
		if ctx.Err() == nil {
			j.Report(err)
		}
	}
}

// wish is how far a stream should be purged, if nothing held it.
type wish struct {
	before   uint64 // what is gone already
	archived uint64 // up to here, if it is archived
	anyway   uint64 // and up to here in any case
	crowded  bool
}

func (w wish) none() bool { return max(w.archived, w.anyway) <= w.before }

func (w wish) given(archived uint64) uint64 { return max(min(w.archived, archived), w.anyway) }

func (j *Janitor) wishFor(ctx context.Context, stream jetstream.Stream) (wish, error) {
	info, err := stream.Info(ctx)
	if err != nil || info.State.Msgs == 0 {
		return wish{}, err
	}
	state, limit := info.State, float64(info.Config.MaxBytes)
	w := wish{before: state.FirstSeq - 1, crowded: limit > 0 && float64(state.Bytes) > crowded*limit}
	leaving := func(share float64) uint64 {
		return state.FirstSeq + uint64(float64(state.LastSeq-state.FirstSeq)*(1-share*limit/float64(state.Bytes)))
	}
	// Going a tenth over the retention makes purges few and large.
	if j.Archiving() && time.Since(state.FirstTime) > j.Retention+j.Retention/10 {
		kept, err := j.Store.SequenceAt(ctx, stream, time.Now().Add(-j.Retention))
		if err != nil {
			return w, err
		}
		w.archived = kept - 1
	}
	if w.crowded {
		w.archived = max(w.archived, leaving(roomy))
		if !j.Archiving() && float64(state.Bytes) > nearFull*limit {
			w.anyway = leaving(trimmed)
		}
	}
	return w, nil
}

func (j *Janitor) purgeLog(ctx context.Context) error {
	w, err := j.wishFor(ctx, j.Store.Log)
	if err != nil || w.none() {
		return err
	}
	archived := ^uint64(0)
	for _, l := range j.Store.Lanes() {
		progress, err := j.Store.Archived(ctx, l.Name)
		if err != nil {
			return err
		}
		archived = min(archived, progress.Through)
	}
	if w.given(archived) <= w.before {
		return nil
	}
	through, err := j.replayable(ctx, w.given(archived), w.crowded)
	if err != nil || through <= w.before {
		return err
	}
	if err := j.Store.Purge(ctx, through); err != nil {
		return err
	}
	j.warn("log", max(archived, w.before), through)
	return nil
}

// replayable lowers a position to where every lane can still recover from its older snapshot.
func (j *Janitor) replayable(ctx context.Context, wanted uint64, urgent bool) (uint64, error) {
	oldest := ^uint64(0)
	for _, l := range j.Store.Lanes() {
		slots, err := snapshot.Slots(ctx, j.Store, l.Name)
		if err != nil {
			return 0, err
		}
		older := slots[1].Cursor.Through
		if oldest = min(oldest, older); older < wanted && urgent {
			j.askForSnapshot(ctx, l.Name)
		}
	}
	through := min(wanted, oldest)
	// Replaying a configuration also needs the records that warmed its new patterns.
	for record, err := range j.Store.Configs(ctx, oldest) {
		if err != nil {
			return 0, err
		}
		if config, err := store.DecodeConfig(record); err == nil && config.WarmFrom > 0 {
			through = min(through, config.WarmFrom-1)
		}
	}
	return through, nil
}

func (j *Janitor) askForSnapshot(ctx context.Context, name string) {
	ctx, cancel := context.WithTimeout(ctx, retry.Request)
	defer cancel()
	_, _ = lane.Ask(ctx, j.Store.JS.Conn(), name, lane.Query{Snapshot: true}) // the next round asks again
}

// unneeded lowers a sequence of the journal to what no replay from the lane's snapshots could consult.
func (j *Janitor) unneeded(ctx context.Context, name string, wanted uint64, urgent bool) (uint64, error) {
	slots, err := snapshot.Slots(ctx, j.Store, name)
	if err != nil {
		return 0, err
	}
	passed, err := journal.Passed(ctx, j.Store, name, slots[1].Cursor.Through)
	if err == nil && passed < wanted && urgent {
		j.askForSnapshot(ctx, name)
	}
	return min(wanted, passed), err
}

func (j *Janitor) purgeJournal(ctx context.Context) error {
	w, err := j.wishFor(ctx, j.Store.Journal)
	if err != nil || w.none() {
		return err
	}
	for _, l := range j.Store.Lanes() {
		progress, err := j.Store.Archived(ctx, l.Name)
		if err != nil {
			return err
		}
		// The last entry stays: it says what has gone out.
		last, _, err := journal.Last(ctx, j.Store, l.Name)
		if err != nil {
			return err
		}
		through := min(w.given(progress.Journal), max(last, 1)-1)
		if through <= w.before {
			continue
		}
		if through, err = j.unneeded(ctx, l.Name, through, w.crowded); err != nil {
			return err
		}
		if through <= w.before {
			continue
		}
		err = j.Store.Journal.Purge(ctx, jetstream.WithPurgeSubject(bus.JournalSubject(l.Name)), jetstream.WithPurgeSequence(through+1))
		if err != nil {
			return err
		}
		j.warn("journal of lane "+l.Name, max(progress.Journal, w.before), through)
	}
	return nil
}

func (j *Janitor) warn(stream string, archived, through uint64) {
	if through > archived {
		j.Metrics.Trims.Inc()
		j.Log.Warn("near its size limit and with no archive, the oldest of the "+stream+" was trimmed, and will never be archived",
			"from", archived+1, "through", through)
	}
}
