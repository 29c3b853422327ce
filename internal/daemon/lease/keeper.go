package lease

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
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

// Holder is a lease's stored value.
type Holder struct {
	Daemon  string `json:"daemon"`
	Problem string `json:"problem,omitempty"`

	revision uint64
}

// View is who held what at one moment.
type View struct {
	Time    time.Time
	Members []string
	Holders map[string]Holder // by task
}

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

	greeted   time.Time
	freeSince map[string]time.Time
}

func (k *Keeper) init() {
	k.setup.Do(func() {
		k.wake = make(chan struct{}, 1)
		k.held, k.freeSince = map[string]*Lease{}, map[string]time.Time{}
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
	if lease != nil && lease.Valid() {
		return Holder{Daemon: k.ID, Problem: *lease.problem.Load()}, true
	}
	view := k.view.Load()
	if view == nil || time.Since(view.Time) > k.TTL {
		return Holder{}, false
	}
	holder, ok := view.Holders[task]
	return holder, ok && holder.Daemon != k.ID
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

// greet keeps this daemon among the members.
func (k *Keeper) greet(ctx context.Context, quitting bool) error {
	switch {
	case quitting && !k.greeted.IsZero():
		k.greeted = time.Time{}
		return k.Bucket.Delete(ctx, memberPrefix+k.ID)
	case quitting || time.Since(k.greeted) < k.TTL/renewalsPerTTL:
		return nil
	}
	if _, err := k.Bucket.Put(ctx, memberPrefix+k.ID, nil); err != nil {
		return fmt.Errorf("announce this daemon: %w", err)
	}
	k.greeted = time.Now()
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
	holder, ok, err := k.read(ctx, taskPrefix+name)
	if err != nil {
		return err
	}
	if ok && holder.Daemon != k.ID {
		lease.validUntil.Store(0)
		lease.lose(ErrLost)
		return nil
	}
	lease.revision = holder.revision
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

func (k *Keeper) read(ctx context.Context, key string) (holder Holder, ok bool, err error) {
	entry, err := k.Bucket.Get(ctx, key)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return Holder{}, false, nil
	}
	if err != nil {
		return Holder{}, false, err
	}
	holder.revision = entry.Revision()
	if strings.HasPrefix(key, taskPrefix) {
		err = json.Unmarshal(entry.Value(), &holder)
	}
	return holder, true, err
}

// look reads the bucket. Listing keys through the stream needs no consumer,
// which is slow to make in a cluster and can stall unseen.
func (k *Keeper) look(ctx context.Context) (*View, error) {
	prefix := "$KV." + k.Bucket.Bucket() + "."
	info, err := k.Stream.Info(ctx, jetstream.WithSubjectFilter(prefix+">"))
	if err != nil {
		return nil, err
	}
	view := &View{Time: time.Now(), Holders: map[string]Holder{}}
	for _, subject := range slices.Sorted(maps.Keys(info.State.Subjects)) {
		key := strings.TrimPrefix(subject, prefix)
		holder, ok, err := k.read(ctx, key)
		if err != nil {
			return nil, err
		}
		if member, is := strings.CutPrefix(key, memberPrefix); is && ok {
			view.Members = append(view.Members, member)
		} else if task, is := strings.CutPrefix(key, taskPrefix); is && ok {
			view.Holders[task] = holder
		}
	}
	return view, nil
}
