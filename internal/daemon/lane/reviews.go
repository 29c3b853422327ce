package lane

import (
	"context"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/log/retry"
)

// reviews are the calls that wait to be handed to the reviewer. Each is asked about
// in a goroutine of its own, and its answer comes back through the log.
type reviews struct {
	waiting []*core.Case
	resumed bool // the lane has read all that earlier owners wrote
}

// note passes over the cases of records that were in the log at the start, since their answers may follow.
func (r *reviews) note(c *core.Case) {
	if c != nil && r.resumed {
		r.waiting = append(r.waiting, c)
	}
}

func (l *run) startReviews(ctx context.Context) {
	r := &l.reviews
	if !r.resumed && (l.drained || l.cursor.Through >= l.opening) {
		r.resumed, r.waiting = true, l.engine.OpenCases()
	}
	for _, c := range r.waiting {
		l.tasks.Go(func() { l.review(ctx, c) })
	}
	r.waiting = nil
}

// review leaves the case to the lane's next owner if ctx ends. Should both answer, the engine takes the first.
func (l *run) review(ctx context.Context, c *core.Case) {
	answer := c.Answer(l.Reviewer.Review(ctx, c)).Encode()
	if ctx.Err() != nil {
		return
	}
	report := func(err error) {
		if err != nil {
			l.Log.Debug("a review was not written, and is tried again", "lane", l.Name, "error", err)
		}
	}
	_ = retry.Requests(ctx, report, func(ctx context.Context) error { // it fails only when ctx ends
		_, err := l.Store.Append(ctx, l.Store.SessionControl(c.Agent, c.Session), answer)
		return err
	})
}
