package lease

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// standbyPatience, in TTLs, is how long a handover waits for the next holder to be ready.
const standbyPatience = 20

// share takes the free tasks whose turn it is, hands over those above this daemon's
// quota, and stands by for those that it is next in line for.
func (k *Keeper) share(ctx, working context.Context, view *View) error {
	k.mu.Lock()
	tasks := slices.Clone(k.tasks)
	k.mu.Unlock()

	var balanced, mine []string
	for _, task := range tasks {
		if !task.Balanced {
			continue
		}
		balanced = append(balanced, task.Name)
		if lease := k.held[task.Name]; lease != nil && !lease.isLeaving() {
			mine = append(mine, task.Name)
			lease.standby.Store(view.readyStandby(task.Name, k.ID) != "")
		}
	}
	room, heirs := view.quota(k.ID, balanced)-len(mine), view.heirs(balanced)
	if room < 0 {
		k.shed(mine[0], heirs[mine[0]], view)
	} else {
		k.overSince = time.Time{}
	}

	for _, task := range tasks {
		if _, taken := view.Holders[task.Name]; taken || k.held[task.Name] != nil {
			delete(k.freeSince, task.Name)
			k.standBy(working, task, heirs[task.Name] == k.ID && k.held[task.Name] == nil)
			continue
		}
		turn := !task.Balanced || k.standbys[task.Name] != nil || room > 0 && len(view.Standbys[task.Name]) == 0
		if !turn && !k.neglected(task.Name) {
			continue
		}
		err := k.take(ctx, working, task)
		if err != nil && !conflict(err) {
			return err
		}
		if err == nil && task.Balanced {
			room--
		}
	}
	return nil
}

// shed hands a task over once its heir is ready, and no other standby would take it first.
func (k *Keeper) shed(task, heir string, view *View) {
	if k.overSince.IsZero() {
		k.overSince = time.Now()
	}
	waited, standbys := time.Since(k.overSince), view.Standbys[task]
	// A dead daemon may stay a member a little longer than it holds its tasks.
	if waited < k.TTL/2 {
		return
	}
	if len(standbys) == 0 && slices.Contains(view.Cold, heir) || len(standbys) == 1 && standbys[heir] || waited > standbyPatience*k.TTL {
		k.Log.Info("handing over", "task", task)
		k.held[task].leave()
	}
}

// neglected reports whether a task has been free for so long that the daemon
// whose turn it is must be stuck.
func (k *Keeper) neglected(task string) bool {
	if k.freeSince[task].IsZero() {
		k.freeSince[task] = time.Now()
	}
	return time.Since(k.freeSince[task]) > k.TTL/2
}

func (k *Keeper) take(ctx, working context.Context, task Task) error {
	lease := newLease(k.nudge)
	if err := k.write(ctx, task.Name, lease); err != nil {
		return err
	}
	working, lease.lose = context.WithCancelCause(working)
	k.mu.Lock()
	k.held[task.Name] = lease
	k.mu.Unlock()
	prepared := k.endStandby(task.Name)
	go func() {
		defer k.nudge()
		defer close(lease.done)
		defer lease.lose(nil)
		run := task.Run
		if prepared != nil {
			run = <-prepared
		}
		run(working, lease)
	}()
	return nil
}

// conflict reports whether a write failed because the key had changed.
func conflict(err error) bool {
	return errors.Is(err, jetstream.ErrKeyExists) || errors.Is(err, jetstream.ErrKeyRevisionMismatch)
}
