package schemas

import "time"

// ReviewState says how far the review of an ask has come.
type ReviewState string

// The states. After Referred or Failed the ask stands, and a person may answer it.
const (
	ReviewPending  ReviewState = "pending"
	ReviewCleared  ReviewState = "cleared"
	ReviewReferred ReviewState = "referred"
	ReviewFailed   ReviewState = "failed"
)

// Review is a model's opinion of a call that a pattern asked about.
type Review struct {
	State      ReviewState `json:"state"`
	Until      time.Time   `json:"until,omitzero"` // when a pending review lapses, by the log's clock
	Model      string      `json:"model,omitempty"`
	PromptHash string      `json:"prompt_hash,omitempty"` // SHA-256, in hex
	Reason     string      `json:"reason,omitempty"`      // the model's, or why it failed

	PromptTokens int64 `json:"prompt_tokens,omitempty"`
	AnswerTokens int64 `json:"answer_tokens,omitempty"`
}

// UnderReview reports whether the outcome is an ask that the reviewer may yet clear. Another verdict then follows.
func (o *Outcome) UnderReview() bool {
	return o.Action == Ask && o.Review != nil && o.Review.State == ReviewPending
}

// ReviewWait is how long to wait for the verdict that follows an ask under review.
func (o *Outcome) ReviewWait() time.Duration {
	const delivery = 2 * time.Second
	if !o.UnderReview() {
		return 0
	}
	return o.Review.Until.Sub(o.Time) + delivery
}
