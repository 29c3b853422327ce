package lane

import (
	"context"

	"github.com/cepd/cepd/internal/log/retry"
)

// lastToJudge is where the lane may stop, so that a clean stop leaves nothing
// unjudged that was acknowledged before it.
func (l *run) lastToJudge(ctx context.Context) uint64 {
	ctx, cancel := context.WithTimeout(ctx, retry.Request)
	defer cancel()
	state, err := l.Store.Bounds(ctx, l.cursor.Log, 0)
	if err != nil {
		return 0
	}
	if waiting, err := l.Store.HasAfter(ctx, l.Lane, l.cursor.Through); err != nil || !waiting {
		return 0
	}
	return state.LastSeq
}

// finish sends what is left. Unless a standby is ready, it takes a snapshot, so
// that the next owner has nothing to replay.
func (l *run) finish(ctx context.Context) error {
	followed := l.lease.HasStandby()
	for saved := followed; ; {
		if l.snapshots.idle() && !saved && l.snapshots.newest != l.cursor.Through {
			saved = true // once: if it fails, the next owner replays
			l.beginSnapshot()
		}
		l.output.due = true
		l.handOver()
		if (followed || l.snapshots.idle()) && !l.output.busy {
			return context.Cause(ctx)
		}
		select {
		case <-l.output.committed:
			l.output.busy = false
		case <-when(l.snapshots.taking != nil, always):
			l.advanceSnapshot(ctx)
		case call := <-l.calls:
			call()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
