package alert

import (
	"slices"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/schemas"
)

// Beyond so many, an ask is announced without waiting for its review.
const maxHeld = 200

// heldAlert is of an ask under review. Nobody is woken for a call that the reviewer clears.
type heldAlert struct {
	*Alert
	Position uint64    `json:"position"`
	Until    time.Time `json:"until"`
}

func (q *queue) hold(a *Alert, match *schemas.Outcome) (held bool) {
	if !match.UnderReview() || len(q.Held) >= maxHeld {
		return false
	}
	q.Held = append(q.Held, heldAlert{a, match.Position, match.Time.Add(match.ReviewWait())})
	return true
}

// noteReview ends the wait of a call's alerts, if the match is the end of its review.
func (q *queue) noteReview(match *schemas.Outcome) {
	if match.Pattern != core.ReviewPattern || match.Review == nil {
		return
	}
	q.Held = slices.DeleteFunc(q.Held, func(h heldAlert) bool {
		ended := h.Position == match.Position
		if ended && match.Review.State != schemas.ReviewCleared {
			q.enter(h.Alert)
		}
		return ended
	})
}

func (q *queue) releaseLapsed(now time.Time) {
	q.Held = slices.DeleteFunc(q.Held, func(h heldAlert) bool {
		lapsed := now.After(h.Until)
		if lapsed {
			q.enter(h.Alert)
		}
		return lapsed
	})
}
