// Package lane runs one engine over its part of the log: it restores the state,
// judges each record, sends what follows from it, and takes snapshots.
package lane

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/daemon/reviewer"
	"github.com/cepd/cepd/internal/health/metrics"
	"github.com/cepd/cepd/internal/health/trouble"
	"github.com/cepd/cepd/internal/log/lease"
	"github.com/cepd/cepd/internal/log/outputs"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/internal/log/tail"
	"github.com/cepd/cepd/internal/log/turns"
)

const (
	// A lane whose records have waited longer than this is not ready.
	maxLag = 5 * time.Second
	// How long a lane goes on judging what was in the log when it was told to leave.
	drainTime = 3 * time.Second
	// Between so many records, the lane looks at its lease and sends what has gathered.
	recordsAtOnce = 128
)

// Runner runs a lane for as long as its lease lasts.
type Runner struct {
	store.Lane
	Store         *store.Store
	Log           *slog.Logger
	Metrics       *metrics.Metrics
	Board         *trouble.Board
	SnapshotEvery time.Duration
	Sets          *core.SetCache
	Reviewer      *reviewer.Desk
	Turns         *turns.Turns
	// Gap is told when state may be missing.
	Gap func(description string)
}

// run is one engine's life, from a snapshot to an error or the handover. Its
// fields belong to the goroutine that judges, unless they say otherwise.
type run struct {
	*Runner
	lease *lease.Lease
	fail  context.CancelCauseFunc
	tasks sync.WaitGroup

	*Memory
	sent    store.Cursor  // an earlier owner has sent the outputs of all up to here
	through atomic.Uint64 // the cursor's, for other goroutines
	calls   chan func()   // for other goroutines to run code in this one
	aside   chan func()   // for this one to have chores done in another

	opening  uint64 // the log's end when the run began
	whole    uint64 // a hole up to here came after the lane had read its records, or has been reported
	bridged  uint64 // a gap up to here has been reported
	drained  bool   // no record is known to wait
	problems problems

	journalled   journalled
	unjournalled *outputs.Sent // what an owner of another release stored just before it died
	mending      *mending

	output    output
	timers    timers
	snapshots snapshots
	reviews   reviews
	targets   rule.TargetWatch
}

// Run returns once ctx has ended, or the lane has been handed over. It starts from
// what Follow gave, if anything, and after an error afresh from the last snapshot.
func (r *Runner) Run(ctx context.Context, held *lease.Lease, followed *Memory) {
	part := "lane " + r.Name
	defer r.forget()
	defer r.Board.Report(part, nil)
	for {
		err := r.runOnce(ctx, held, &followed)
		if errors.Is(context.Cause(ctx), lease.ErrLost) {
			r.Log.Warn("another daemon has taken the lane over", "lane", r.Name)
		}
		if err == nil || ctx.Err() != nil {
			return
		}
		r.Board.Report(part, err)
		held.SetProblem(err.Error())
		select {
		case <-held.Leaving():
			return
		case <-time.After(retry.Request / 8):
		}
	}
}

func (r *Runner) forget() {
	r.Metrics.Position.DeleteLabelValues(r.Name)
	r.Metrics.Pending.DeleteLabelValues(r.Name)
	r.Metrics.StateBytes.DeleteLabelValues(r.Name)
	r.Metrics.Keys.DeleteLabelValues(r.Name)
}

// runOnce leaves followed for the next try unless it has begun to judge.
func (r *Runner) runOnce(ctx context.Context, held *lease.Lease, followed **Memory) error {
	ctx, fail := context.WithCancelCause(ctx)
	l := &run{Runner: r, lease: held, fail: fail, calls: make(chan func()), aside: make(chan func(), maxChores)}
	l.problems.init(l)
	defer func() {
		fail(nil)
		l.tasks.Wait()
		l.journalled.close()
		l.problems.clear()
	}()

	writer, err := l.restore(ctx, *followed)
	if err != nil {
		return err
	}
	*followed = nil
	l.tasks.Go(func() { l.commit(ctx, writer) })
	l.tasks.Go(func() { l.watch(ctx) })
	l.tasks.Go(func() { l.doChores(ctx) })
	stopServing, err := l.serveQueries(ctx)
	if err != nil {
		return err
	}
	defer stopServing()
	reader := r.Store.Tail(ctx, l.cursor.Log, r.Lane, l.cursor.Through, l.problems.reporter("reading"))
	defer reader.Close()
	if err := l.judge(ctx, reader); err != nil {
		return err
	}
	return l.finish(ctx)
}

// always is a channel that is always ready.
var always = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

func when[T any](condition bool, c T) (off T) {
	if condition {
		return c
	}
	return off
}

// judge is the lane's loop. It returns nil when it is time to hand over.
func (l *run) judge(ctx context.Context, reader *tail.Reader) error {
	if l.Name != store.WideLane {
		defer l.Turns.Judging()()
	}
	var batch tail.Batch
	leaving, end := l.lease.Leaving(), ^uint64(0)
	var giveUp <-chan time.Time
	for l.cursor.Through < end {
		select {
		case <-when(!l.output.full(), reader.Ready()):
			var err error
			if batch, err = reader.Take(batch.Messages); err != nil {
				return err
			}
			if err := l.judgeBatch(ctx, batch); err != nil {
				return err
			}
		case <-l.output.committed:
			l.output.busy = false
		case <-l.output.linger.C:
			l.output.due = true
		case <-l.timers.alarm.C:
			l.tick(ctx)
		case <-when(l.snapshots.taking != nil, always):
			l.advanceSnapshot(ctx)
		case call := <-l.calls:
			call()
		case <-leaving:
			leaving, end, giveUp = nil, l.lastToJudge(ctx), time.After(drainTime)
		case <-giveUp:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		l.handOver()
		l.setAlarm()
		l.startReviews(ctx)
	}
	return nil
}

func (l *run) judgeBatch(ctx context.Context, batch tail.Batch) error {
	// The server has read the files that these records lie in, so it now knows of any damage before them.
	if l.cursor.Through < l.opening {
		if err := l.findHoles(ctx); err != nil {
			return err
		}
	}
	for messages := range slices.Chunk(batch.Messages, recordsAtOnce) {
		// A daemon that was paused must not answer in its successor's place.
		if !l.awaitLease(ctx) {
			return context.Cause(ctx)
		}
		l.stepMending(messages)
		if len(messages) == recordsAtOnce {
			l.handOver()
		}
	}
	l.drained = batch.Drained
	l.finishMending()
	l.Metrics.Pending.WithLabelValues(l.Name).Set(float64(batch.Pending))
	l.moved()
	if l.snapshots.overdue(l.Store) {
		l.beginSnapshot()
	}
	return context.Cause(ctx)
}

func (l *run) step(messages []tail.Message) {
	began := time.Now()
	last := began
	for record, effects := range l.steps(messages) {
		l.snapshots.bytes += int64(len(record.Data))
		if record.Position > l.sent.Through && !l.spoiled {
			l.emit(*record, effects)
		}
		took := time.Since(last)
		last = last.Add(took)
		l.settle(record, took)
	}
	if l.cursor.Through >= l.sent.Through {
		l.journalled.close()
	}
	l.snapshots.records += len(messages)
	l.snapshots.judging += time.Since(began)
}

// handOver starts the next commit if one is due.
func (l *run) handOver() {
	if !l.spoiled {
		l.output.handOver(l.progress())
	}
}

// progress is the cursor for the journal, which never goes back.
func (l *run) progress() store.Cursor {
	if l.cursor.Through < l.sent.Through {
		return l.sent
	}
	return l.cursor
}

// moved tells the others where the cursor is.
func (l *run) moved() {
	l.through.Store(l.cursor.Through)
	l.output.flushCounts(l.Metrics)
	l.Metrics.Position.WithLabelValues(l.Name).Set(float64(l.cursor.Through))
	l.problems.setBehind(!l.drained && (l.cursor.Through < l.opening || time.Since(time.Unix(0, l.cursor.Time)) > maxLag))
}

func (l *run) awaitLease(ctx context.Context) bool {
	for !l.lease.Valid() {
		if !retry.Sleep(ctx, 20*time.Millisecond) {
			return false
		}
	}
	return ctx.Err() == nil
}

// call runs f in the lane's goroutine, unless ctx ends first. It does not wait for f.
func (l *run) call(ctx context.Context, f func()) bool {
	select {
	case l.calls <- f:
		return true
	case <-ctx.Done():
		return false
	}
}
