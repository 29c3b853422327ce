package lease

import (
	"context"
	"sync/atomic"
	"time"
)

// standby is a task that this daemon prepares while another holds it.
type standby struct {
	ready    atomic.Bool
	stop     context.CancelFunc
	prepared chan Run
	wanted   time.Time // when this daemon was last seen to be next in line
}

// standBy starts or ends the preparing. It ends late, since the line changes for
// a moment while the leases of a dead daemon run out one by one.
func (k *Keeper) standBy(working context.Context, task Task, nextInLine bool) {
	s := k.standbys[task.Name]
	switch {
	case s == nil && nextInLine && task.StandBy != nil:
		ctx, stop := context.WithCancel(working)
		s = &standby{stop: stop, prepared: make(chan Run, 1), wanted: time.Now()}
		k.standbys[task.Name] = s
		k.standing.Go(func() { s.prepared <- task.StandBy(ctx, s.ready.Store) })
	case s != nil && nextInLine:
		s.wanted = time.Now()
	case s != nil && time.Since(s.wanted) > k.TTL:
		k.endStandby(task.Name)
	}
}

// endStandby returns where what was prepared arrives, or nil if nothing was.
func (k *Keeper) endStandby(task string) <-chan Run {
	s := k.standbys[task]
	if s == nil {
		return nil
	}
	s.stop()
	delete(k.standbys, task)
	return s.prepared
}
