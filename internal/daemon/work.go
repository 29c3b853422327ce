package daemon

import (
	"context"
	"sync"

	"github.com/cepd/cepd/internal/archive/archiver"
	"github.com/cepd/cepd/internal/daemon/janitor"
	"github.com/cepd/cepd/internal/daemon/lane"
	"github.com/cepd/cepd/internal/daemon/reviewer"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/log/lease"
	"github.com/cepd/cepd/internal/log/store"
)

func laneTask(name string) string { return "lane." + name }

// shareWork offers to run each lane and the janitor.
func (d *Daemon) shareWork(ctx context.Context) error {
	// This process has the folder's lock, so the one before it is dead: its leases need not run out.
	if d.Bus.Embedded() {
		if err := d.Store.LeaseStream.Purge(ctx); err != nil {
			return err
		}
	}
	d.keeper = &lease.Keeper{ID: d.ID, Bucket: d.Store.Leases, Stream: d.Store.LeaseStream, TTL: bus.LeaseTTL, Log: d.Log, Report: d.Board.Reporter("leases")}
	d.Bus.Turns.Serve(d.Store.Partitions, delays{d})
	desk := reviewer.NewDesk(d.Flags.Review, d.Flags.ReviewLimits, d.Metrics, d.Board.Reporter("reviewer"))
	for _, l := range d.Store.Lanes() {
		d.keeper.Add(d.laneWork(l, desk))
	}
	purger := &janitor.Janitor{
		Store: d.Store, Retention: d.Flags.LogRetention, Archiving: d.archive.Expected,
		Log: d.Log, Metrics: d.Metrics, Report: d.Board.Reporter("purging"),
	}
	d.RunOnOne("janitor", purger.Run)
	return nil
}

func (d *Daemon) laneWork(l store.Lane, desk *reviewer.Desk) lease.Task {
	runner := &lane.Runner{
		Lane: l, Store: d.Store, Log: d.Log, Metrics: d.Metrics, Board: d.Board, SnapshotEvery: d.Flags.SnapshotEvery,
		Sets: &d.configs.sets, Reviewer: desk, Turns: d.Bus.Turns,
		Gap: func(description string) { d.health.gap.Store(&description) },
	}
	task := lease.Task{Name: laneTask(l.Name), Balanced: true, Run: func(ctx context.Context, held *lease.Lease) {
		d.runLane(ctx, held, runner, nil)
	}}
	if !d.Flags.ColdStandby {
		task.StandBy = func(ctx context.Context, ready func(bool)) lease.Run {
			followed := runner.Follow(ctx, ready)
			return func(ctx context.Context, held *lease.Lease) { d.runLane(ctx, held, runner, followed) }
		}
	}
	return task
}

// runLane judges a lane and archives it.
func (d *Daemon) runLane(ctx context.Context, held *lease.Lease, runner *lane.Runner, followed *lane.Memory) {
	var archiving sync.WaitGroup
	defer archiving.Wait()
	judged := make(chan struct{})
	defer close(judged)
	// A lane that goes to another daemon must not wait for the archive: that one catches up.
	handOver, cancel := context.WithCancel(ctx)
	defer func() {
		if !d.health.stopping.Load() || len(d.keeper.Members()) > 1 && d.archive.Target != archiver.Local {
			cancel()
		}
	}()
	archiving.Go(func() {
		defer cancel()
		(&archiver.Archiver{Backend: d.archive, Store: d.Store, Lane: runner.Lane, Mask: !d.Flags.NoMask}).Run(handOver, judged)
	})
	runner.Run(ctx, held, followed)
}

// RunOnOne runs a job on one of the daemons that call it with that name, a word.
// Its context ends when this daemon stops or loses the job; if it returns before,
// it is started again. A daemon that was paused may overlap with its successor
// for a moment.
func (d *Daemon) RunOnOne(name string, job func(context.Context)) {
	d.keeper.Add(lease.Task{Name: "job." + name, Run: func(ctx context.Context, held *lease.Lease) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() {
			select {
			case <-held.Leaving():
				cancel()
			case <-ctx.Done():
			}
		}()
		held.SetProblem("")
		job(ctx)
	}})
}
