package lane

import (
	"cmp"
	"context"
	"errors"
	"sort"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/log/journal"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/snapshot"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/internal/log/tail"
)

const (
	followEvery = 200 * time.Millisecond
	// A standby is ready while it catches up with the owner within this time.
	maxStandbyLag = time.Second
	// Loading a snapshot is dear, so a standby that keeps failing does it no more often.
	reloadEvery = 2 * time.Second
)

var errStale = errors.New("the log has lost records that the standby has, or needs")

// follower judges a lane in silence. It stays behind the owner's journal, so
// that all it passes over has been sent.
type follower struct {
	*Runner
	*Memory
	report  func(error)
	reader  *tail.Reader
	batch   []tail.Message
	waiting []tail.Message // the rest of batch

	journalled journalled
}

// Follow keeps up with the lane's owner until ctx ends, and returns the state for Run, or nil.
func (r *Runner) Follow(ctx context.Context, ready func(bool)) *Memory {
	report := r.Board.Reporter("standing by for lane " + r.Name)
	defer report(nil)
	for {
		f := &follower{Runner: r, report: report}
		err := f.follow(ctx, ready)
		if ctx.Err() != nil {
			return f.Memory
		}
		ready(false)
		if report(err); !retry.Sleep(ctx, reloadEvery) {
			return nil
		}
	}
}

func (f *follower) follow(ctx context.Context, ready func(bool)) error {
	if err := f.begin(ctx); err != nil {
		return err
	}
	f.reader = f.Store.Tail(ctx, f.cursor.Log, f.Lane, f.cursor.Through, f.report)
	defer f.reader.Close()
	defer f.journalled.close()
	for ok := true; ok; ok = retry.Sleep(ctx, followEvery) {
		began := time.Now()
		// The state outlasts NATS being away, which is when it may be needed next.
		if err := retry.Do(ctx, f.report, func() error { return f.catchUp(ctx) }); err != nil {
			return err
		}
		ready(time.Since(began) < maxStandbyLag)
	}
	return ctx.Err()
}

// begin leaves damaged snapshots and gaps to the owner, who reports them.
func (f *follower) begin(ctx context.Context) error {
	slots, err := f.slots(ctx)
	if err != nil {
		return err
	}
	m, err := f.recall(ctx, slots, func(snapshot.Slot, error) error { return nil })
	if err != nil {
		return err
	}
	if m.cursor.Through == 0 {
		request, cancel := context.WithTimeout(ctx, retry.Request)
		defer cancel()
		config, err := f.Store.ConfigAt(request, 0)
		if err != nil {
			return err
		}
		m.configure(config, 0)
	}
	m.history, f.Memory = f.readHistory(ctx, m, f.report, func(error) {}), m
	f.consult(m, func(record *core.Record) (*core.Precedent, error) {
		return f.journalled.precedent(ctx, f.Runner, record, f.report)
	}, func(error) {})
	return nil
}

// catchUp judges what the journal covers now, and makes sure that nothing was missing.
func (f *follower) catchUp(ctx context.Context) error {
	err := f.advance(ctx)
	unsound := f.verify(ctx, f.Memory)
	if errors.Is(unsound, errStale) {
		return retry.Final(unsound)
	}
	return cmp.Or(err, unsound)
}

func (f *follower) advance(ctx context.Context) error {
	request, cancel := context.WithTimeout(ctx, retry.Request)
	_, sent, err := journal.Last(request, f.Store, f.Name)
	cancel()
	if err != nil || sent.Log != f.cursor.Log || sent.Through <= f.cursor.Through {
		return err
	}
	for f.cursor.Through < sent.Position {
		if err := f.stepUpTo(ctx, sent); err != nil {
			return err
		}
	}
	f.cursor.Through = max(f.cursor.Through, sent.Through)
	return nil
}

func (f *follower) stepUpTo(ctx context.Context, sent store.Cursor) error {
	if len(f.waiting) == 0 {
		select {
		case <-f.reader.Ready():
		case <-time.After(maxLag):
			return errors.New("records that the owner has judged do not arrive")
		}
		batch, err := f.reader.Take(f.batch)
		f.batch, f.waiting = batch.Messages, batch.Messages
		return err
	}
	count := sort.Search(min(len(f.waiting), recordsAtOnce), func(i int) bool { return f.waiting[i].Sequence > sent.Position })
	if count == 0 || f.spoiled {
		return retry.Final(errStale)
	}
	for range f.steps(f.waiting[:count]) {
		continue
	}
	if !f.judgedByOthers() {
		f.journalled.close()
	}
	f.waiting = f.waiting[count:]
	return ctx.Err()
}

// verify returns errStale unless a standby's state is what the log leads to.
func (r *Runner) verify(ctx context.Context, m *Memory) error {
	ctx, cancel := context.WithTimeout(ctx, 2*retry.Request)
	defer cancel()
	state, err := r.Store.BoundsAt(ctx, m.cursor)
	if err != nil && !errors.Is(err, store.ErrOtherLog) {
		return err
	}
	if err != nil || m.spoiled || state.FirstSeq > m.verified+1 {
		return errStale
	}
	holes, err := r.holesBehind(ctx, m, state, m.verified)
	if err != nil {
		return err
	}
	if len(holes) > 0 {
		m.spoiled = true // it is for the owner to mend them
		return errStale
	}
	m.verified = m.cursor.Through
	return nil
}
