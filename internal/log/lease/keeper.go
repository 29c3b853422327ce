package lease

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	memberPrefix = "member."
	taskPrefix   = "task."

	// In parts of the bucket's TTL.
	roundsPerTTL   = 12
	renewalsPerTTL = 4
)

// Keeper takes, renews and hands over one daemon's leases.
type Keeper struct {
	ID     string // of this daemon: unique, and a valid key
	Bucket jetstream.KeyValue
	Stream jetstream.Stream // behind Bucket
	TTL    time.Duration    // of Bucket
	Log    *slog.Logger
	Report func(error) // told each round's result

	setup sync.Once
	wake  chan struct{}
	view  atomic.Pointer[View]

	mu    sync.Mutex
	tasks []Task
	held  map[string]*Lease

	standbys  map[string]*standby
	standing  sync.WaitGroup
	greeted   time.Time
	greeting  []byte
	freeSince map[string]time.Time
	overSince time.Time // since when this daemon holds more than its share
}

func (k *Keeper) init() {
	k.setup.Do(func() {
		k.wake = make(chan struct{}, 1)
		k.held, k.standbys, k.freeSince = map[string]*Lease{}, map[string]*standby{}, map[string]time.Time{}
	})
}

// Add offers to run a task. Every daemon must add the same balanced tasks, before Run.
func (k *Keeper) Add(task Task) {
	k.init()
	k.mu.Lock()
	k.tasks = append(k.tasks, task)
	k.mu.Unlock()
	k.nudge()
}

func (k *Keeper) nudge() {
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

// Holder says who runs a task, if anyone is known to.
func (k *Keeper) Holder(task string) (Holder, bool) {
	k.mu.Lock()
	lease := k.held[task]
	k.mu.Unlock()
	view := k.view.Load()
	if view == nil || time.Since(view.Time) > k.TTL {
		view = &View{}
	}
	holder, ok := view.Holders[task]
	if ok = ok && holder.Daemon != k.ID; lease != nil && lease.Valid() {
		holder, ok = Holder{Daemon: k.ID, Problem: *lease.problem.Load()}, true
	}
	holder.Standby = view.readyStandby(task, holder.Daemon)
	return holder, ok
}

// Members lists the daemons last seen alive.
func (k *Keeper) Members() []string {
	if view := k.view.Load(); view != nil {
		return view.Members
	}
	return nil
}

// Run keeps the leases until ctx ends. It then gives the tasks as long as grace
// says to finish, and releases them.
func (k *Keeper) Run(ctx context.Context, grace func() time.Duration) {
	k.init()
	working, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer k.standing.Wait()
	defer abort()
	defer context.AfterFunc(ctx, func() {
		k.nudge()
		time.AfterFunc(grace(), abort)
	})()
	rounds := time.NewTicker(k.TTL / roundsPerTTL)
	defer rounds.Stop()
	for {
		quitting := ctx.Err() != nil
		if quitting {
			for _, lease := range k.held {
				lease.leave()
			}
		}
		err := k.round(working, quitting)
		if quitting && len(k.held) == 0 {
			return
		}
		k.Report(err)
		select {
		case <-rounds.C:
		case <-k.wake:
		}
	}
}

func (k *Keeper) round(working context.Context, quitting bool) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(working), k.TTL/2)
	defer cancel()
	err := k.greet(ctx, quitting)
	for _, name := range slices.Sorted(maps.Keys(k.held)) {
		err = cmp.Or(err, k.tend(ctx, name))
	}
	if err != nil || quitting {
		return err
	}
	view, err := k.look(ctx)
	if err != nil {
		return fmt.Errorf("read the leases: %w", err)
	}
	k.view.Store(view)
	return k.share(ctx, working, view)
}

// greet keeps this daemon among the members, with what it stands by for.
func (k *Keeper) greet(ctx context.Context, quitting bool) error {
	if quitting {
		if k.greeted.IsZero() {
			return nil
		}
		k.greeted = time.Time{}
		return k.Bucket.Delete(ctx, memberPrefix+k.ID)
	}
	k.mu.Lock()
	me := member{Standby: map[string]bool{}, Cold: !slices.ContainsFunc(k.tasks, func(t Task) bool { return t.StandBy != nil })}
	k.mu.Unlock()
	for task, s := range k.standbys {
		me.Standby[task] = s.ready.Load()
	}
	greeting, err := json.Marshal(me)
	if err != nil || bytes.Equal(greeting, k.greeting) && time.Since(k.greeted) < k.TTL/renewalsPerTTL {
		return err
	}
	if _, err := k.Bucket.Put(ctx, memberPrefix+k.ID, greeting); err != nil {
		return fmt.Errorf("announce this daemon: %w", err)
	}
	k.greeted, k.greeting = time.Now(), greeting
	return nil
}

// tend renews a lease, or releases it once its task has returned.
func (k *Keeper) tend(ctx context.Context, name string) error {
	lease := k.held[name]
	if closed(lease.done) {
		k.mu.Lock()
		delete(k.held, name)
		k.mu.Unlock()
		// If this fails, the lease is another's already or will expire.
		_ = k.Bucket.Delete(ctx, taskPrefix+name, jetstream.LastRevision(lease.revision))
		return nil
	}
	if time.Since(lease.renewed) < k.TTL/renewalsPerTTL && lease.announced == *lease.problem.Load() {
		return nil
	}
	err := k.write(ctx, name, lease)
	if !conflict(err) {
		return err
	}
	// The lease expired, or the answer to a renewal was lost. The task keeps its
	// state unless another daemon has stepped in.
	var holder Holder
	revision, err := k.read(ctx, taskPrefix+name, &holder)
	if err != nil {
		return err
	}
	if revision != 0 && holder.Daemon != k.ID {
		lease.validUntil.Store(0)
		lease.lose(ErrLost)
		return nil
	}
	lease.revision = revision
	return k.write(ctx, name, lease)
}

func (k *Keeper) write(ctx context.Context, name string, lease *Lease) error {
	sent, problem := time.Now(), *lease.problem.Load()
	value, err := json.Marshal(Holder{Daemon: k.ID, Problem: problem})
	if err != nil {
		return err
	}
	var revision uint64
	if lease.revision == 0 {
		revision, err = k.Bucket.Create(ctx, taskPrefix+name, value)
	} else {
		revision, err = k.Bucket.Update(ctx, taskPrefix+name, value, lease.revision)
	}
	if err != nil {
		return fmt.Errorf("write the lease on %s: %w", name, err)
	}
	lease.revision, lease.renewed, lease.announced = revision, sent, problem
	lease.validUntil.Store(int64(sent.Sub(lease.taken) + k.TTL))
	return nil
}
