package lane

import (
	"context"
	"errors"
	"time"

	"github.com/cepd/cepd/internal/daemon/retry"
	"github.com/cepd/cepd/internal/daemon/store"
)

const watchEvery = time.Second

// watch compares the lane with the log now and then, and keeps the snapshots fresh.
func (l *run) watch(ctx context.Context) {
	id, previous := l.Store.LogID(), l.through.Load()
	for retry.Sleep(ctx, min(watchEvery, l.SnapshotEvery)) {
		through := l.through.Load()
		// Any other error shows in the daemon's own probe of NATS.
		if err := l.compare(ctx, id, through, through == previous); errors.Is(err, store.ErrOtherLog) {
			l.fail(err)
		}
		previous = through
		l.call(ctx, l.keepHouse)
	}
}

func (l *run) compare(ctx context.Context, id string, through uint64, quiet bool) error {
	request, cancel := context.WithTimeout(ctx, retry.Request)
	defer cancel()
	state, err := l.Store.Bounds(request, id, through)
	if err != nil || !l.lease.Valid() {
		return err
	}
	if start := state.FirstSeq - 1; state.FirstSeq > through+1 {
		config, err := l.Store.ConfigAt(request, start)
		if err != nil {
			return err
		}
		l.call(ctx, func() {
			if l.cursor.Through < start {
				l.bridge(start, config)
			} else if l.cursor.Through > through && l.snapshots.older < start {
				l.reportGap("the log was purged ahead of lane " + l.Name)
			}
			l.moved()
		})
		return nil
	}
	if !quiet {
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

func (l *run) keepHouse() {
	if s := &l.snapshots; s.older < l.cursor.Through && time.Since(s.began) >= l.SnapshotEvery {
		l.beginSnapshot()
	}
	stats := l.engine.Stats()
	l.Metrics.StateBytes.WithLabelValues(l.Name).Set(float64(stats.Bytes))
	l.Metrics.Keys.WithLabelValues(l.Name).Set(float64(stats.Keys))
	l.moved()
}
