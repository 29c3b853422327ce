package main

import (
	"context"
	"fmt"
	"os"

	"github.com/cepd/cepd/internal/author/offline"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/daemon/reviewer"
	"github.com/cepd/cepd/internal/text/table"
	"github.com/cepd/cepd/schemas"
)

// reviewerFlags are shared by the commands that judge recorded events.
type reviewerFlags struct {
	reviewer.Flags `embed:""`
}

// open returns nil if no reviewer is named. Each cause of failure is reported once.
func (f reviewerFlags) open(ctx context.Context) (offline.Reviewer, error) {
	if err := f.Check(); err != nil || f.Reviewer == "" {
		return nil, err
	}
	ask, reported := reviewer.New(f.Flags).Remembering(ctx), map[string]bool{}
	return func(c *core.Case) schemas.Review {
		review := ask(c)
		if review.State == schemas.ReviewFailed && !reported[review.Reason] {
			reported[review.Reason] = true
			fmt.Fprintln(os.Stderr, "warning: a review failed, so its ask stands:", table.Safe(review.Reason))
		}
		return review
	}, nil
}
