// Package reviewer asks a language model whether a call serves the user's request.
// Whatever goes wrong is a failed review, which leaves the ask standing.
package reviewer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/cepd/cepd/internal/access/chat"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/inspect/secret"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/schemas"
)

// After a 429 nothing is sent for as long as the server says, within these bounds.
const (
	shortestPause = time.Second
	longestPause  = 10 * time.Minute
)

var (
	errTimeout = errors.New("it gave no answer in time")
	errPaused  = errors.New("it answered 429, and wants no requests for longer than the review may take")
)

// Reviewer is safe for concurrent use.
type Reviewer struct {
	model   chat.Model
	timeout time.Duration
	resumes atomic.Int64 // Unix nanoseconds
}

// New returns the reviewer that the flags name.
func New(f Flags) *Reviewer {
	model := chat.Model{URL: f.Reviewer, Name: f.ReviewerModel, Key: f.ReviewerKey}
	return &Reviewer{model: model, timeout: f.ReviewerTimeout}
}

// Review asks about a case, until ctx or the reviewer's timeout ends.
func (r *Reviewer) Review(ctx context.Context, c *core.Case) schemas.Review {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	review := schemas.Review{Model: r.model.Name}
	p, err := newPrompt(c)
	if err != nil {
		return failed(review, err)
	}
	answer, err := r.ask(ctx, p)
	review.PromptHash, review.PromptTokens, review.AnswerTokens = p.hash, answer.PromptTokens, answer.AnswerTokens
	if err != nil {
		return failed(review, err)
	}
	if review.State, review.Reason, err = p.read(answer); err != nil {
		return failed(review, err)
	}
	return review
}

// Remembering returns Review for one goroutine. It asks once for each prompt,
// so two sets of patterns get the same answer.
func (r *Reviewer) Remembering(ctx context.Context) func(*core.Case) schemas.Review {
	known := map[string]schemas.Review{}
	return func(c *core.Case) schemas.Review {
		p, _ := newPrompt(c) // Review reports the error
		review, isKnown := known[p.hash]
		if !isKnown {
			review = r.Review(ctx, c)
			known[p.hash] = review
		}
		return review
	}
}

func failed(review schemas.Review, cause error) schemas.Review {
	if errors.Is(cause, context.DeadlineExceeded) {
		cause = errTimeout
	} else if request, ok := errors.AsType[*url.Error](cause); ok { // its URL may hold a key
		cause = fmt.Errorf("it cannot be reached: %w", request.Err)
	}
	review.State, review.Reason = schemas.ReviewFailed, secret.Mask(cause.Error())
	return review
}

func (r *Reviewer) ask(ctx context.Context, p prompt) (chat.Answer, error) {
	for {
		resumes := time.Unix(0, r.resumes.Load())
		if deadline, _ := ctx.Deadline(); resumes.After(deadline) {
			return chat.Answer{}, errPaused
		}
		if !retry.Sleep(ctx, time.Until(resumes)) {
			return chat.Answer{}, cmp.Or(ctx.Err(), errTimeout)
		}
		answer, err := r.model.Complete(ctx, p.messages)
		refusal, isRefused := errors.AsType[*chat.StatusError](err)
		if !isRefused || refusal.Status != http.StatusTooManyRequests {
			return answer, err
		}
		r.resumes.Store(time.Now().Add(min(max(refusal.RetryAfter, shortestPause), longestPause)).UnixNano())
	}
}
