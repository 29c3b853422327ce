package archiver

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cepd/cepd/internal/log/journal"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/sink"
)

const (
	// Each insert costs ClickHouse a part, so rows wait for company.
	gatherTime  = 500 * time.Millisecond
	gatherRows  = 50_000
	gatherBytes = 32 << 20

	insertTimeout = time.Minute
)

// Archiver archives one lane.
type Archiver struct {
	*Backend
	Store *store.Store
	Lane  store.Lane
	Mask  bool
}

// load is rows, and the progress that their insertion makes.
type load struct {
	rows     sink.Batch
	bytes    int
	progress store.Archived
}

func (l *load) full() bool { return l.rows.Len() >= gatherRows || l.bytes >= gatherBytes }

// Run archives until ctx ends or, once finished is closed, until it has caught
// up with the journal. It does not stay on for an archive that is away.
func (a *Archiver) Run(ctx context.Context, finished <-chan struct{}) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-finished:
		case <-ctx.Done():
		}
		for (a.State() == Up || a.State() == Starting) && retry.Sleep(ctx, gatherTime/5) {
			continue
		}
		cancel()
	}()
	select {
	case <-a.opened:
	case <-ctx.Done():
		return
	}
	defer a.Metrics.ArchivePosition.DeleteLabelValues(a.Lane.Name)
	defer a.report("")(nil)
	_ = retry.Do(ctx, a.report(""), func() error { return a.follow(ctx, finished) })
}

func (a *Archiver) report(activity string) func(error) {
	return a.Board.Reporter("archiving lane " + a.Lane.Name + activity)
}

func (a *Archiver) follow(ctx context.Context, finished <-chan struct{}) error {
	request, cancel := context.WithTimeout(ctx, retry.Request)
	progress, err := a.Store.Archived(request, a.Lane.Name)
	cancel()
	if err != nil {
		return err
	}
	a.report("")(nil)
	a.Metrics.ArchivePosition.WithLabelValues(a.Lane.Name).Set(float64(progress.Through))

	group, working := errgroup.WithContext(ctx)
	loads := make(chan *load)
	group.Go(func() error {
		defer close(loads)
		return a.gather(working, progress, finished, loads)
	})
	group.Go(func() error {
		for next := range loads {
			if err := a.insert(working, next); err != nil {
				return err
			}
		}
		return nil
	})
	if err = group.Wait(); errors.Is(err, journal.ErrRewound) {
		progress.Journal = 0
		request, cancel := context.WithTimeout(ctx, retry.Request)
		defer cancel()
		err = errors.Join(err, a.Store.SetArchived(request, a.Lane.Name, progress))
	}
	if err != nil {
		return errors.New(err.Error()) // what was final for a reader is not for the archiver
	}
	return nil
}

// gather turns journal entries into loads.
func (a *Archiver) gather(ctx context.Context, progress store.Archived, finished <-chan struct{}, loads chan<- *load) error {
	defer a.report(", reading")(nil)
	entries := journal.Open(ctx, a.Store, a.Lane.Name, progress.Journal, a.report(", reading"))
	defer entries.Close()
	joiner := &joiner{Archiver: a, log: progress.Log, next: &load{progress: progress}, loads: loads}
	defer joiner.close()

	end := ^uint64(0)
	var due <-chan time.Time
	for joiner.next.progress.Journal < end {
		select {
		case <-entries.Ready():
			arrived, err := entries.Entries()
			if err != nil {
				return err
			}
			for i := range arrived {
				if err := joiner.add(ctx, &arrived[i]); err != nil {
					return err
				}
				if due == nil {
					due = time.After(gatherTime)
				}
			}
		case <-due:
			joiner.send(ctx)
			due = nil
		case <-finished:
			request, cancel := context.WithTimeout(ctx, retry.Request)
			end, _, _ = journal.Last(request, a.Store, a.Lane.Name) // without NATS, what is gathered is all there is
			cancel()
			finished = nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if due != nil {
		joiner.send(ctx)
	}
	return nil
}

// insert records progress only once ClickHouse has the rows. After a crash in
// between they are inserted again, and the archive's views show them once.
func (a *Archiver) insert(ctx context.Context, l *load) error {
	report := a.report(", inserting")
	defer report(nil)
	if l.rows.Len() > 0 {
		failed := false
		err := retry.Do(ctx, report, func() error {
			request, cancel := context.WithTimeout(ctx, insertTimeout)
			defer cancel()
			err := a.archive.Insert(request, &l.rows)
			if err != nil && ctx.Err() == nil {
				a.Metrics.ArchiveErrors.Inc()
				if !failed {
					failed = true
					a.failing.Add(1)
				}
				a.setState(Down)
			}
			return err
		})
		if failed {
			a.failing.Add(-1)
		}
		if err != nil {
			return err
		}
		a.Metrics.ArchivedRows.Add(float64(l.rows.Len()))
	}
	err := retry.Requests(ctx, report, func(ctx context.Context) error { return a.Store.SetArchived(ctx, a.Lane.Name, l.progress) })
	if err == nil {
		a.Metrics.ArchivePosition.WithLabelValues(a.Lane.Name).Set(float64(l.progress.Through))
	}
	return err
}
