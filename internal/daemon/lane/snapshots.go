package lane

import (
	"context"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/log/snapshot"
	"github.com/cepd/cepd/internal/log/store"
)

const (
	// A restart replays what came since the last snapshot, so that is kept to about this
	// many records and this much work, unless snapshots would then take over a tenth of the time.
	replayRecords   = 100_000
	replayTime      = time.Second
	restPerSnapshot = 10
	// The log can be purged only behind the older snapshot.
	snapshotsPerLog = 8
)

type snapshots struct {
	taking *core.Snapshotter
	cursor store.Cursor // of the one being taken
	saving bool
	began  time.Time
	took   time.Duration

	// Since the last began.
	records int
	bytes   int64
	judging time.Duration

	newest, older uint64 // how far the stored ones reach
}

func (s *snapshots) idle() bool { return s.taking == nil && !s.saving }

func (s *snapshots) overdue(log *store.Store) bool {
	return (s.records >= replayRecords || s.judging >= replayTime) && time.Since(s.began) > restPerSnapshot*s.took ||
		s.bytes >= log.LogBytes/int64(snapshotsPerLog*log.Partitions)
}

func (l *run) beginSnapshot() {
	if s := &l.snapshots; s.idle() && !l.spoiled && l.mending == nil {
		s.taking, s.cursor, s.began = l.engine.BeginSnapshot(), l.cursor, time.Now()
		s.records, s.bytes, s.judging = 0, 0, 0
	}
}

// advanceSnapshot does a little of the work, so that checks get their turn in between.
func (l *run) advanceSnapshot(ctx context.Context) {
	s := &l.snapshots
	if !s.taking.Advance() {
		return
	}
	taken, cursor := s.taking, s.cursor
	s.taking, s.saving = nil, true
	// What is behind a snapshot is never judged again, so its outputs must be out first.
	written := make(chan struct{})
	l.output.next.written, l.output.due = written, true
	l.tasks.Go(func() {
		select {
		case <-written:
		case <-ctx.Done():
			return
		}
		err := snapshot.Save(ctx, l.Store, l.Name, cursor, taken.Bytes())
		if ctx.Err() != nil {
			return
		}
		l.Board.Report("snapshots", err)
		result := "saved"
		if err != nil {
			result = "failed"
		}
		l.Metrics.Snapshots.WithLabelValues(result).Inc()
		l.call(ctx, func() {
			if s.saving, s.took = false, time.Since(s.began); err == nil {
				s.newest, s.older = cursor.Through, s.newest
			}
		})
	})
}
