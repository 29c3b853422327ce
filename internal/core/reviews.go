package core

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/cepd/cepd/correct"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/inspect"
	"github.com/cepd/cepd/schemas"
)

// A review is asked for by an effect, and answered by a control record. All that the
// engine keeps of it is in the ask's verdict, so an ask stands whatever the reviewer does.

// ReviewPattern names the match that records a review's end.
const ReviewPattern = "cepd.review"

const (
	reviewOccasion = "review"
	// A model's answers vary, so an agent may not try until one suits it.
	maxReferrals = 3
)

var errNoSuchReview = errors.New("no such request waits for a review")

// Case is a call that the reviewer is asked about.
type Case struct {
	Agent, Session, EventID string
	Position                uint64
	Until                   time.Time // a later answer is void
	Concern                 string    // the title of the pattern that asks
	inspect.Dossier
}

// Answer returns the record that ends the case's review.
func (c *Case) Answer(review schemas.Review) Control {
	return Control{
		Type: Reviewed, Agent: c.Agent, Session: c.Session, EventID: c.EventID, Position: c.Position, Review: &review,
	}
}

func (c Config) hasReviewer() bool { return c.ReviewTimeout > 0 }

// runs reports whether a pattern is evaluated at all.
func (c Config) runs(p *rule.Pattern) bool {
	return p.Mode != schemas.Disabled && (p.Review != rule.ReviewRequired || c.hasReviewer())
}

// onlyReviewable reports whether the reviewer may lift all that holds a call up.
func onlyReviewable(matches []correct.Match) bool {
	return !slices.ContainsFunc(matches, func(m correct.Match) bool {
		optsIn := m.Action == schemas.Ask && m.Pattern.Review != rule.ReviewNever
		return m.Enforced && m.Action.AtLeast(schemas.Ask) && !optsIn
	})
}

// pendingReview returns the review that a call's matches lead to, or nil.
func (d *decider) pendingReview(call *event.Event, matches []correct.Match) *schemas.Review {
	config, strongest := d.policy.config, correct.Strongest(matches)
	isAsk := strongest != nil && strongest.Action == schemas.Ask
	if !config.hasReviewer() || call.Kind != event.ToolCall || !isAsk || !onlyReviewable(matches) {
		return nil
	}
	until := time.Unix(0, d.clock.now).Add(config.ReviewTimeout).UTC()
	return &schemas.Review{State: schemas.ReviewPending, Until: until}
}

// isSettled reports whether the reviewer has had its say since the user last spoke: it has
// referred this very call, or too many others, and no person has answered them.
func (s *session) isSettled(call *expr.View) bool {
	if s.extra == nil || len(s.extra.asks) == 0 {
		return false
	}
	spoke, referrals := inspect.UserSpokeAt(call), 0
	for _, waiting := range slices.Backward(s.extra.asks) {
		if event.PackedRef(waiting.event).Position < spoke {
			break
		}
		if review := decodeOutcome(waiting.verdict).Review; review == nil || review.State != schemas.ReviewReferred {
			continue
		}
		var referred event.Event
		referred.Unpack(waiting.event)
		referrals++
		if referrals == maxReferrals || referred.Tool == call.Event.Tool && referred.Args == call.Event.Args {
			return true
		}
	}
	return false
}

// markPending tells the readers of a call's matches that its asks may yet be cleared.
func markPending(announced []schemas.Outcome, pending *schemas.Review) {
	for i := range announced {
		if match := &announced[i]; match.Action == schemas.Ask && match.Mode == schemas.Enforce {
			match.Review = pending
		}
	}
}

// reviewReport asks about a call that has happened, which only a replay has a use for.
func (d *decider) reviewReport(call *expr.View, matches []correct.Match) *schemas.Review {
	if !d.policy.config.ReviewReports {
		return nil
	}
	pending := d.pendingReview(call.Event, matches)
	if pending != nil {
		d.out.effects.Review = d.caseOf(call, correct.Strongest(matches).Pattern.ID, pending)
	}
	return pending
}

func (d *decider) caseOf(view *expr.View, pattern string, pending *schemas.Review) *Case {
	call := view.Event
	c := &Case{
		Agent: strings.Clone(call.Agent), Session: strings.Clone(call.Session), EventID: strings.Clone(call.Name()),
		Position: call.Position, Until: pending.Until, Concern: pattern, Dossier: inspect.DossierOf(view),
	}
	for _, p := range d.policy.rules.Patterns {
		if p.ID == pattern && p.Title != "" {
			c.Concern = p.Title
		}
	}
	return c
}

// OpenCases returns the reviews that have no answer in the log so far, oldest first.
func (e *Engine) OpenCases() (cases []*Case) {
	local, isLocal := e.lane.(*localLane)
	if !isLocal {
		return nil
	}
	for _, approval := range e.Approvals() {
		if verdict := approval.Verdict; verdict.UnderReview() {
			view := local.decider.open(new(expr.View), e.roster.find(verdict.Agent, verdict.Session), approval.Event)
			cases = append(cases, local.decider.caseOf(view, verdict.Pattern, verdict.Review))
		}
	}
	return cases
}

// takeReview ends a review. Only the first answer to a case counts.
func (d *decider) takeReview(waiting *ask, control Control) error {
	verdict := decodeOutcome(waiting.verdict)
	if !verdict.UnderReview() || control.Review == nil {
		return errNoSuchReview
	}
	review := *control.Review
	if review.State != schemas.ReviewCleared && review.State != schemas.ReviewReferred {
		review.State = schemas.ReviewFailed
	} else if d.clock.now > verdict.Review.Until.UnixNano() {
		review.State, review.Reason = schemas.ReviewFailed, "its answer came too late"
	}
	verdict.Review = &review
	d.desk.amend(waiting, &verdict)
	control.Operator, control.Reason = reviewerName(&review), "The reviewer cleared this."
	if review.State == schemas.ReviewCleared && !d.approve(waiting, control) {
		review.State, review.Reason = schemas.ReviewReferred, "Another pattern has come to ask for a person."
		d.desk.amend(waiting, &verdict)
	}
	if review.State != schemas.ReviewCleared {
		d.askAgain(waiting, verdict)
	}
	ended := Case{Agent: verdict.Agent, Session: verdict.Session, EventID: verdict.EventID, Position: verdict.Position}
	d.out.add(ended.Match(review, verdict.CallID, d.clock.now))
	return nil
}

func reviewerName(review *schemas.Review) string { return "reviewer (" + review.Model + ")" }

// Match carries the case's review to the archive and to operators. No agent is sent a match.
func (c *Case) Match(review schemas.Review, callID string, now int64) schemas.Outcome {
	call := &event.Event{
		ID: c.EventID, Position: c.Position, Time: now, Agent: c.Agent, Session: c.Session, CallID: callID,
	}
	match := newOutcome(schemas.TypeMatch, call, schemas.Log, ReviewPattern, "")
	match.PatternHash, match.Severity, match.Mode = review.PromptHash, schemas.Info, schemas.Enforce
	match.Reason = string(review.State) + ": " + review.Reason // the archive's reports read the state from here
	match.Operator, match.Review = reviewerName(&review), &review
	return match
}

// askAgain tells the agent that the review is over, and that its ask stands.
func (d *decider) askAgain(waiting *ask, verdict schemas.Outcome) {
	// In a job the reviewer has read other sessions' words, and its reason could quote them.
	isAlone := len(d.roster.members(waiting.session.root())) <= 1 && waiting.session.root() == waiting.session.Name
	if verdict.Review.State == schemas.ReviewReferred && isAlone {
		verdict.Reason += " The reviewer says: " + verdict.Review.Reason
	}
	verdict.ID, verdict.Time = hashID(0, verdict.ID, reviewOccasion), time.Unix(0, d.clock.now).UTC()
	verdict.Passage, verdict.Review = nil, endedReview(verdict.Review)
	verdict = d.sendable(verdict)
	waiting.session.replaceVerdict(idHash(&event.Event{ID: event.PackedRef(waiting.event).ID}), &verdict)
	d.out.add(verdict)
}

// endedReview is what an agent is told of a review that is over, or nil.
func endedReview(review *schemas.Review) *schemas.Review {
	if review == nil || review.State == schemas.ReviewPending {
		return nil
	}
	return &schemas.Review{State: review.State, Model: review.Model, PromptHash: review.PromptHash}
}

// amend replaces the verdict that operators see of an ask.
func (d *askDesk) amend(waiting *ask, verdict *schemas.Outcome) {
	before := waiting.bytes()
	waiting.verdict = encodeOutcome(verdict)
	waiting.session.charge(waiting.bytes() - before)
}
