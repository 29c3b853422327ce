package reviewer

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/health/metrics"
	"github.com/cepd/cepd/schemas"
)

// recordingTime is kept back from a review, so that its answer is in the log before it lapses.
const recordingTime = 200 * time.Millisecond

var (
	errNoReviewer = errors.New("the daemon that judged the call was started without --reviewer")
	errRate       = errors.New("the agent has reached --reviewer-rate")
	errBusy       = errors.New("its time ran out before its turn came")
)

// Desk shares a daemon's reviewer among agents. It is safe for concurrent use.
type Desk struct {
	reviewer *Reviewer // nil if this daemon has none
	limits   Limits
	metrics  *metrics.Metrics
	report   func(error)
	slots    *semaphore.Weighted

	mutex  sync.Mutex
	shares map[string]*share
	swept  time.Time
}

// share is one agent's. Its slots keep all but a few of its cases out of the common queue.
type share struct {
	rate  *rate.Limiter
	slots *semaphore.Weighted
}

// NewDesk returns a desk that tells report whether the latest review failed.
func NewDesk(flags Flags, limits Limits, m *metrics.Metrics, report func(error)) *Desk {
	d := &Desk{limits: limits, metrics: m, report: report, shares: map[string]*share{}}
	if flags.Reviewer != "" {
		d.reviewer, d.slots = New(flags), semaphore.NewWeighted(int64(limits.ReviewerConcurrency))
	}
	return d
}

// Review returns by the time that the case lapses. If ctx has ended, the result means nothing.
func (d *Desk) Review(ctx context.Context, c *core.Case) schemas.Review {
	began := time.Now()
	review := d.ask(ctx, c)
	if ctx.Err() != nil {
		return review
	}
	d.metrics.Reviews.WithLabelValues(string(review.State)).Inc()
	d.metrics.ReviewSeconds.Observe(time.Since(began).Seconds())
	d.metrics.ReviewTokens.WithLabelValues("prompt").Add(float64(review.PromptTokens))
	d.metrics.ReviewTokens.WithLabelValues("answer").Add(float64(review.AnswerTokens))
	switch {
	case review.State != schemas.ReviewFailed:
		d.report(nil)
	case review.PromptHash != "" || d.reviewer == nil: // an agent's own limit is no trouble of the daemon's
		d.report(errors.New("the last review failed: " + review.Reason))
	}
	return review
}

func (d *Desk) ask(ctx context.Context, c *core.Case) schemas.Review {
	if d.reviewer == nil {
		return failed(schemas.Review{Model: "none"}, errNoReviewer)
	}
	ctx, cancel := context.WithDeadline(ctx, c.Until.Add(-recordingTime))
	defer cancel()
	unasked, own := schemas.Review{Model: d.reviewer.model.Name}, d.shareOf(c.Agent)
	if !own.rate.Allow() {
		return failed(unasked, errRate)
	}
	for _, slots := range []*semaphore.Weighted{own.slots, d.slots} {
		if err := slots.Acquire(ctx, 1); err != nil {
			return failed(unasked, errBusy)
		}
		defer slots.Release(1)
	}
	return d.reviewer.Review(ctx, c)
}

func (d *Desk) shareOf(agent string) *share {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	burst := d.limits.ReviewerRate
	if time.Since(d.swept) > time.Minute {
		d.swept = time.Now()
		maps.DeleteFunc(d.shares, func(_ string, s *share) bool { return s.rate.Tokens() >= float64(burst) })
	}
	if d.shares[agent] == nil {
		d.shares[agent] = &share{
			rate:  rate.NewLimiter(rate.Limit(burst)/60, burst),
			slots: semaphore.NewWeighted(int64(d.limits.ReviewerConcurrency)),
		}
	}
	return d.shares[agent]
}
