package lane

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/log/journal"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/internal/log/tail"
)

// Where the log has lost records that no snapshot covers, their windows are gone
// for good. The journal still says which quarantines they led to, and what the
// records behind them were answered.

// mending is a recovery from such a loss. No snapshot is taken during it, so that
// the next owner would find the loss too.
type mending struct {
	through     uint64        // it lasts until the lane has come so far
	quarantines []core.Record // ticks whose precedents hold the journal's changes, oldest first
}

// holesBehind returns the holes that end behind a position, unless the log lacks no more than when it was last asked.
func (r *Runner) holesBehind(ctx context.Context, m *Memory, state jetstream.StreamState, position uint64) ([]store.Hole, error) {
	if state.NumDeleted == m.lacking {
		return nil, nil
	}
	holes, err := r.Store.Holes(ctx)
	if err != nil {
		return nil, err
	}
	m.lacking = state.NumDeleted
	return slices.DeleteFunc(holes, func(hole store.Hole) bool { return hole.To <= position }), nil
}

// findHoles reports the holes that the lane has not read before they came, and begins to mend.
func (l *run) findHoles(ctx context.Context) error {
	var holes []store.Hole
	report := l.problems.reporter("looking for holes")
	err := retry.Requests(ctx, report, func(ctx context.Context) error {
		state, err := store.LeaderInfo(ctx, l.Store.Log)
		if err == nil {
			holes, err = l.holesBehind(ctx, l.Memory, state.State, l.whole)
		}
		return err
	})
	if err != nil || len(holes) == 0 {
		return err
	}
	from, to := holes[0].From, holes[len(holes)-1].To
	if err := l.beginMending(ctx, to); err != nil {
		return err
	}
	l.whole = to
	l.reportGap(fmt.Sprintf("lane %s cannot read all of positions %d to %d, which have gone from the middle of the log", l.Name, from, to))
	return nil
}

// beginMending reads the changes of quarantine that the journal has behind the cursor.
func (l *run) beginMending(ctx context.Context, through uint64) error {
	if l.mending != nil {
		l.mending.through = max(l.mending.through, through)
		return nil
	}
	var ticks []core.Record
	for note, err := range journal.QuarantinesBehind(ctx, l.Store, l.Name, l.cursor, l.problems.reporter("mending")) {
		if err != nil {
			return err
		}
		precedent := cmp.Or(note.Precedent(), &core.Precedent{Quarantines: note.Quarantines})
		ticks = append(ticks, core.Record{Time: note.Clock, Control: true, Data: tickRecord, Precedent: precedent})
	}
	slices.SortStableFunc(ticks, func(a, b core.Record) int { return cmp.Compare(a.Time, b.Time) })
	l.mending, l.damaged = &mending{through: max(through, l.sent.Through), quarantines: ticks}, true
	return nil
}

// stepMending judges records, and between them applies the journal's changes of quarantine.
func (l *run) stepMending(messages []tail.Message) {
	for ; l.mending != nil && len(l.mending.quarantines) > 0 && len(messages) > 0; messages = messages[1:] {
		l.mendBefore(messages[0].Time)
		l.step(messages[:1])
	}
	l.step(messages)
}

// mendBefore applies the changes up to a time. They go by time, since a log that has
// lost its end gives the same positions to other records. One that the engine has made itself changes nothing.
func (l *run) mendBefore(time int64) {
	m := l.mending
	for ; len(m.quarantines) > 0 && m.quarantines[0].Time < time; m.quarantines = m.quarantines[1:] {
		tick := m.quarantines[0]
		tick.Position = l.cursor.Through
		l.engine.Step(tick) // its effects went out when it was noted
	}
}

// finishMending saves the state once the lane has passed the loss.
func (l *run) finishMending() {
	if l.mending == nil {
		return
	}
	if l.drained {
		l.mendBefore(math.MaxInt64)
	}
	if len(l.mending.quarantines) == 0 && l.cursor.Through >= l.mending.through && l.snapshots.idle() {
		l.mending, l.damaged = nil, false
		l.beginSnapshot()
	}
}
