package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/daemon/lane"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/sink"
)

// Archive returns the archive, or nil while there is none.
func (d *Daemon) Archive() *sink.Archive { return d.archive.Archive() }

// Order appends an operator's Approve, Refuse, Terminate or Release to the log,
// and returns its position. It does not wait for the record to be judged.
func (d *Daemon) Order(ctx context.Context, control core.Control) (uint64, error) {
	answers := control.Type == core.Approve || control.Type == core.Refuse
	switch {
	case !answers && control.Type != core.Terminate && control.Type != core.Release:
		return 0, fmt.Errorf("an operator cannot order %q", control.Type)
	case control.Agent == "" || answers && (control.Session == "" || control.EventID == ""):
		return 0, errors.New("an order names an agent, and an answer also the session and the event")
	}
	return d.Store.Append(ctx, d.Store.SessionControl(control.Agent, control.Session), control.Encode())
}

// Sessions puts a query to each partition, whichever daemons run them. It fails rather than leave one out.
func (d *Daemon) Sessions(ctx context.Context, query core.SessionQuery) ([]core.SessionInfo, error) {
	return gather(ctx, d, lane.Query{SessionQuery: query}, func(a lane.Answer) []core.SessionInfo { return a.Sessions })
}

// Approvals lists the asks that wait, like Sessions. Nothing in them is masked.
func (d *Daemon) Approvals(ctx context.Context) ([]core.Approval, error) {
	return gather(ctx, d, lane.Query{Approvals: true}, func(a lane.Answer) []core.Approval { return a.Approvals })
}

func gather[T any](ctx context.Context, d *Daemon, query lane.Query, pick func(lane.Answer) []T) ([]T, error) {
	ctx, cancel := context.WithTimeout(ctx, d.Flags.CheckTimeout)
	defer cancel()
	lists := make([][]T, d.Store.Partitions)
	var group errgroup.Group
	for i, l := range d.Store.Lanes()[:d.Store.Partitions] {
		group.Go(func() error {
			answer, err := lane.Ask(ctx, d.Bus.Conn, l.Name, query)
			lists[i] = pick(answer)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(lists...), nil
}

// AwaitJudged returns once every lane that a session's control records go to has
// passed a position that Order gave. Without a session, that is every partition.
func (d *Daemon) AwaitJudged(ctx context.Context, agent, session string, position uint64) error {
	lanes := d.Store.Lanes()[:d.Store.Partitions]
	if session != "" {
		lanes = []store.Lane{d.Store.SessionLane(agent, session)}
	}
	for _, l := range lanes {
		err := retry.Do(ctx, func(error) {}, func() error {
			answer, err := lane.Ask(ctx, d.Bus.Conn, l.Name, lane.Query{})
			if err == nil && answer.Position < position {
				return errors.New("not yet judged")
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("lane %s has not judged position %d: %w", l.Name, position, err)
		}
	}
	return nil
}
