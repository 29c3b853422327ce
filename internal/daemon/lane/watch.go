package lane

import (
	"context"
	"errors"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/log/lease"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/store"
)

const watchEvery = time.Second

// watch compares the lane with the log now and then, and keeps the snapshots fresh.
func (l *run) watch(ctx context.Context) {
	id, compared := l.Store.LogID(), l.through.Load()
	for retry.Sleep(ctx, min(watchEvery, l.SnapshotEvery)) {
		through := l.through.Load()
		// Any other error shows in the daemon's own probe of NATS.
		if err := l.compare(ctx, id, compared, through); err == nil {
			compared = through
		} else if errors.Is(err, store.ErrOtherLog) {
			l.fail(err)
		}
		l.call(ctx, l.keepHouse)
	}
}

// compare is given how far the lane had come at the last comparison, and how far it has now.
func (l *run) compare(ctx context.Context, id string, compared, through uint64) error {
	request, cancel := context.WithTimeout(ctx, retry.Request)
	defer cancel()
	state, err := l.Store.Bounds(request, id, through)
	if err != nil {
		return err
	}
	if !l.lease.Valid() {
		return lease.ErrLost
	}
	l.call(ctx, func() { l.noteLacking(ctx, state.NumDeleted, compared) })
	if start := state.FirstSeq - 1; state.FirstSeq > compared+1 {
		config, err := l.Store.ConfigAt(request, start)
		if err != nil && !errors.Is(err, store.ErrNoConfig) {
			return err
		}
		l.call(ctx, func() { l.notePurge(start, config) })
		return nil
	}
	if through != compared {
		return nil
	}
	// A lane without records of its own must move on too, or the log could never be purged.
	if waiting, err := l.Store.HasAfter(request, l.Lane, through); err != nil || waiting {
		return err
	}
	l.call(ctx, func() {
		if l.cursor.Through == through {
			l.cursor.Through, l.drained = state.LastSeq, true
			l.moved()
		}
	})
	return nil
}

// noteLacking is given how many records the log lacks in its middle, and how far the lane had come before that was counted.
func (l *run) noteLacking(ctx context.Context, lacking int, judged uint64) {
	if lacking == l.lacking {
		l.whole = max(l.whole, judged)
	} else if err := l.findHoles(ctx); err != nil {
		l.spoiled = true
		l.fail(err)
	}
}

// notePurge deals with a log that has gone up to a position which the lane had lately not reached.
func (l *run) notePurge(through uint64, config core.Record) {
	switch {
	case l.cursor.Through < through:
		l.bridge(through, config)
	case max(l.snapshots.older, l.bridged) < through: // so it was not the janitor, and the reader may have skipped some
		l.bridged = through
		l.reportGap("the log was purged ahead of lane " + l.Name)
		l.beginSnapshot()
	}
	l.moved()
}

func (l *run) keepHouse() {
	l.finishMending()
	if s := &l.snapshots; s.older < l.cursor.Through && time.Since(s.began) >= l.SnapshotEvery {
		l.beginSnapshot()
	}
	l.countCosts()
	stats := l.engine.Stats()
	l.Metrics.StateBytes.WithLabelValues(l.Name).Set(float64(stats.Bytes))
	l.Metrics.Keys.WithLabelValues(l.Name).Set(float64(stats.Keys))
	l.moved()
}
