package lease

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// share takes free tasks up to this daemon's quota, and hands over those above it.
func (k *Keeper) share(ctx, working context.Context, view *View) error {
	k.mu.Lock()
	tasks := slices.Clone(k.tasks)
	k.mu.Unlock()

	total, mine, counts := 0, 0, map[string]int{}
	for _, task := range tasks {
		if !task.Balanced {
			continue
		}
		total++
		counts[view.Holders[task.Name].Daemon]++
		if lease := k.held[task.Name]; lease != nil && !lease.isLeaving() {
			mine++
		}
	}
	allowed := quota(k.ID, view.Members, counts, total)

	for _, task := range tasks {
		_, taken := view.Holders[task.Name]
		lease := k.held[task.Name]
		if taken || lease != nil {
			delete(k.freeSince, task.Name)
			if lease != nil && task.Balanced && mine > allowed && !lease.isLeaving() {
				k.Log.Info("handing over", "task", task.Name)
				lease.leave()
				mine--
			}
			continue
		}
		if task.Balanced && mine >= allowed && !k.neglected(task.Name) {
			continue
		}
		err := k.take(ctx, working, task)
		if err != nil && !conflict(err) {
			return err
		}
		if err == nil && task.Balanced {
			mine++
		}
	}
	return nil
}

// neglected reports whether a task has been free for so long that the daemon
// whose turn it is must be stuck.
func (k *Keeper) neglected(task string) bool {
	if k.freeSince[task].IsZero() {
		k.freeSince[task] = time.Now()
	}
	return time.Since(k.freeSince[task]) > k.TTL/2
}

// quota is how many of total tasks a member should hold. The odd ones go to those
// who hold most already, so that nothing moves without need.
func quota(id string, members []string, counts map[string]int, total int) int {
	ranked := slices.Clone(members)
	if !slices.Contains(ranked, id) {
		ranked = append(ranked, id)
	}
	slices.SortFunc(ranked, func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	if slices.Index(ranked, id) < total%len(ranked) {
		return total/len(ranked) + 1
	}
	return total / len(ranked)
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
	go func() {
		defer k.nudge()
		defer close(lease.done)
		defer lease.lose(nil)
		task.Run(working, lease)
	}()
	return nil
}

// conflict reports whether a write failed because the key had changed.
func conflict(err error) bool {
	return errors.Is(err, jetstream.ErrKeyExists) || errors.Is(err, jetstream.ErrKeyRevisionMismatch)
}
