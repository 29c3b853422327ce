// Package lease shares tasks among daemons through a JetStream key-value bucket
// whose entries expire unless they are renewed.
package lease

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// ErrLost is the cause that ends a task's context when another daemon has its lease.
var ErrLost = errors.New("another daemon holds the lease")

// Run does a task. It must return soon after ctx ends or the lease is Leaving,
// and the lease is then released.
type Run func(ctx context.Context, lease *Lease)

// Task is work that one daemon at a time does.
type Task struct {
	Name string // a valid key
	// Balanced tasks are spread evenly over the daemons. Others stay with whoever took them.
	Balanced bool
	Run      Run
	// StandBy, if set, prepares a balanced task on the daemon that is next in line for
	// it, until ctx ends. If that daemon has taken the lease, the result replaces Run.
	StandBy func(ctx context.Context, ready func(bool)) Run
}

// Lease is the right to run a task. It is advice: a paused holder may act once
// more after losing it, so what must not happen twice needs a fence of its own.
type Lease struct {
	leaving chan struct{}
	leave   func()
	lose    context.CancelCauseFunc
	done    chan struct{}
	changed func()

	taken      time.Time
	validUntil atomic.Int64 // nanoseconds after taken, so that only the monotonic clock counts
	problem    atomic.Pointer[string]
	standby    atomic.Bool

	// The keeper's own.
	revision  uint64
	renewed   time.Time
	announced string
}

const starting = "starting"

func newLease(changed func()) *Lease {
	l := &Lease{leaving: make(chan struct{}), done: make(chan struct{}), changed: changed, taken: time.Now()}
	l.leave = sync.OnceFunc(func() { close(l.leaving) })
	l.problem.Store(new(starting))
	return l
}

// Leaving is closed when the holder should finish up and hand over.
func (l *Lease) Leaving() <-chan struct{} { return l.leaving }

// Valid reports whether the lease was renewed so lately that nobody else can hold it.
func (l *Lease) Valid() bool { return int64(time.Since(l.taken)) < l.validUntil.Load() }

// HasStandby reports whether another daemon is ready to go on with the task.
func (l *Lease) HasStandby() bool { return l.standby.Load() }

// SetProblem tells all daemons why the task is not working. Empty means that it is.
func (l *Lease) SetProblem(problem string) {
	if *l.problem.Load() != problem {
		l.problem.Store(&problem)
		l.changed()
	}
}

func (l *Lease) isLeaving() bool { return closed(l.leaving) }

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
