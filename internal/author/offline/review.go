package offline

import (
	"slices"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/schemas"
)

// Reviewer gives a model's opinion of a case.
type Reviewer func(*core.Case) schemas.Review

// WithReviewer returns settings under which asks go to a reviewer. A recording's clock
// stands still during a review, so the timeout only has to be set.
func WithReviewer(settings core.Config) core.Config {
	settings.ReviewTimeout, settings.ReviewReports = time.Minute, true
	return settings
}

// FeedReviewed is Feed, and has a reviewer answer at once. The effects are those of both records,
// as if the first verdict had waited: a cleared call's asks are matches with the action log.
func (d *Driver) FeedReviewed(in Input, reviewer Reviewer) *core.Effects {
	first := d.Feed(in)
	if reviewer == nil || first.Review == nil {
		return first
	}
	c, review := first.Review, reviewer(first.Review)
	joined := *first
	joined.Outcomes, joined.Limits = nil, slices.Clone(first.Limits)
	joined.Quarantines = slices.Clone(first.Quarantines)
	cleared := review.State == schemas.ReviewCleared
	for _, o := range first.Outcomes {
		if o.UnderReview() && o.Position == c.Position {
			if o.Type == schemas.TypeVerdict || o.Type == schemas.TypeCommand && cleared {
				continue
			}
			o.Review = &review
			if cleared {
				o.Action = schemas.Log
			}
		}
		joined.Outcomes = append(joined.Outcomes, o)
	}
	if !first.Event.Check {
		joined.Outcomes = append(joined.Outcomes, c.Match(review, first.Event.CallID, first.Clock))
		return &joined
	}
	// The answer shares the check's position, so that later records keep theirs.
	second := d.Feed(Control(c.Answer(review)).At(first.Clock).AtPosition(c.Position))
	joined.Outcomes = append(joined.Outcomes, second.Outcomes...)
	joined.Limits = append(joined.Limits, second.Limits...)
	joined.Quarantines = append(joined.Quarantines, second.Quarantines...)
	if second.Status == core.Approved {
		joined.Status, joined.Verdict, joined.Event = core.Accepted, second.Verdict, second.Event
	} else if verdict, found := VerdictOn(second, c.Agent, c.Session, c.EventID); found {
		joined.Verdict = verdict.Action
	}
	return &joined
}
