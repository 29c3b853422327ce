package core

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/cepd/cepd/correct"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/inspect"
	"github.com/cepd/cepd/internal/inspect/flow"
	"github.com/cepd/cepd/schemas"
	"github.com/cepd/cepd/window"
)

// decider gives an admitted event its verdict, remembers what happened, and acts on the matches.
type decider struct {
	*common
	judge    *judge
	link     *link
	desk     *askDesk
	enforcer *enforcer
	jobs     *jobLink

	past    past
	sources []flow.Source // of the event at hand
	view    expr.View     // of the event at hand
	joined  event.Event   // the call that the result at hand answers
}

// enrich completes an event from its session and the catalogue.
func (d *decider) enrich(s *session, incoming *event.Event) {
	if incoming.Kind == event.ToolResult && incoming.CallID != "" {
		d.joinCall(s, incoming)
	}
	d.abridgeUser(s, incoming)
	d.policy.identify(s, incoming)
	if d.policy.readsFlow && d.roster.join(s, incoming) {
		d.jobs.joined(s)
	}
	d.policy.corrector.Labeller.Label(incoming)
	s.count(incoming)
}

// decide judges an admitted event, remembers it unless it is refused, and acts on its matches.
func (d *decider) decide(s *session, incoming *event.Event, id uint64, hasRoom bool) {
	if incoming.Check {
		d.decideCheck(s, incoming, id)
		return
	}
	d.out.effects.Status = Accepted
	j := d.judge.match(firstJudgement, s, d.infer(d.open(&d.view, s, incoming)), "")
	matches := d.judge.resolve(j, false)
	pending := d.reviewReport(j.View, matches)
	if hasRoom {
		d.accept(s, j)
	}
	if len(matches) > 0 || d.precedent != nil {
		announced := d.judge.announce(j, matches, false)
		markPending(announced, pending)
		d.followUp(s, incoming, announced, false)
	}
}

func (d *decider) decideCheck(s *session, check *event.Event, id uint64) {
	if held := d.roster.quarantines.Of(check.Agent, check.Session); held != nil {
		s.noteVerdict(id, d.out.answer(quarantineVerdict(check, held)))
		d.refuse(s, check)
		return
	}
	j := d.judge.match(firstJudgement, s, d.infer(d.open(&d.view, s, check)), "")
	matches := d.judge.resolve(j, true)
	given := d.precedent.verdictOn(check)
	if given != nil && !given.Action.AtLeast(schemas.Deny) {
		d.decideAsBefore(s, id, j, *given)
		return
	}
	var change correct.Change
	if isModifiable(matches) {
		var final *expr.View
		matches, final, change = d.policy.corrector.Modify(matches, j.View)
		if final != j.View && isModifiable(matches) {
			j = d.judge.match(secondJudgement, s, d.infer(final), "")
			matches = correct.Merge(matches, d.policy.corrector.Settle(d.judge.resolve(j, true), final))
		}
	}
	if given != nil { // a refusal carries no replacements, so the modifications had to be made again
		d.conclude(s, id, j, d.judge.announce(j, nil, true), *given)
		return
	}
	announced := d.judge.announce(j, matches, true)
	verdict := verdictOn(j.View.Event, correct.Strongest(matches), change, "")
	if d.precedent != nil {
		uphold(&verdict, announced)
	} else if pending := d.pendingReview(j.View.Event, matches); pending != nil && !s.isSettled(j.View) {
		verdict.Review = pending
	}
	d.conclude(s, id, j, announced, verdict)
}

// conclude answers a check, whose final form j has judged.
func (d *decider) conclude(s *session, id uint64, j *window.Judgement, announced []schemas.Outcome, verdict schemas.Outcome) {
	final := j.View.Event
	d.out.effects.Event = final
	d.desk.setExpiry(&verdict)
	verdict = d.sendable(verdict)
	if verdict.Action == schemas.Ask {
		d.desk.open(s, final, &verdict)
	}
	if verdict.UnderReview() {
		markPending(announced, verdict.Review)
		d.out.effects.Review = d.caseOf(j.View, verdict.Pattern, verdict.Review)
	}
	verdict.Passage = nil
	s.noteVerdict(id, d.out.answer(verdict))
	if verdict.Action.AtLeast(schemas.Ask) {
		d.refuse(s, final)
		d.link.forward(final, "", false)
	} else {
		d.out.effects.Status = Accepted
		d.accept(s, j)
	}
	d.followUp(s, final, announced, true)
}

func isModifiable(matches []correct.Match) bool {
	strongest := correct.Strongest(matches)
	return strongest != nil && (strongest.Action == schemas.Modify || strongest.Action == schemas.Ask)
}

func (d *decider) accept(s *session, j *window.Judgement) {
	s.carry(0, 0)
	d.remember(s, j)
	if hasCall(j.View.Event) {
		d.noteCall(s, j.View.Event, callOpen)
	}
}

// refuse keeps of a check that did not happen only what is needed if it does after all.
func (d *decider) refuse(s *session, check *event.Event) {
	d.out.effects.Status = Refused
	s.carry(check.Tokens, check.Cost)
	if hasCall(check) {
		d.noteCall(s, check, callRefused)
	}
}

// remember stores an event that happened.
func (d *decider) remember(s *session, j *window.Judgement) {
	happened := j.View.Event
	d.judge.remember(j)
	s.totals = happened.Totals
	if d.policy.readsFlow {
		d.sources = inspect.Sources(d.sources[:0], j.View, d.policy.rules.Catalogue.Infers)
		d.observe(s, d.sources)
		j.View.Spend(inspect.ObservingWork(happened, d.sources))
	}
	d.link.forward(happened, j.Cause, true)
}

// revive brings a refused event to the present.
func (d *decider) revive(s *session, packed string) *expr.View {
	view := d.policy.frame.Unpack(packed)
	view.Event.Time = d.clock.now
	d.open(view, s, view.Event)
	s.total(view.Event)
	return view
}

// followUp sends the commands of announced matches, then feeds the matches back.
func (d *decider) followUp(s *session, subject *event.Event, announced []schemas.Outcome, answered bool) {
	for i := range announced {
		d.enforcer.command(s, &announced[i], answered)
	}
	if subject.Kind == event.Match {
		return
	}
	for i := range announced {
		if announced[i].Mode == schemas.Enforce {
			d.feedBack(s, subject, &announced[i])
		}
	}
}

// feedBack shows a match to the patterns as an event, so that escalation is an ordinary pattern.
func (d *decider) feedBack(s *session, subject *event.Event, match *schemas.Outcome) {
	if !d.policy.seesMatches {
		return
	}
	attrs := []byte{'{'}
	for _, member := range [][2]string{
		{"id", match.ID}, {"event_id", match.EventID}, {"pattern", match.Pattern},
		{"action", string(match.Action)}, {"severity", string(match.Severity)},
	} {
		attrs = event.AppendQuoted(event.AppendMember(attrs, member[0], ""), member[1])
	}
	attrs = strconv.AppendBool(event.AppendMember(attrs, "suppressed", ""), match.Suppressed)
	attrs = strconv.AppendBool(event.AppendMember(attrs, "failed", ""), match.Error != "")
	if subagent := subject.Attrs.Get("subagent"); subagent != "" {
		attrs = event.AppendMember(attrs, "subagent", subagent)
	}
	fed := &event.Event{
		ID: subject.ID, Position: subject.Position, Time: d.clock.now, Agent: subject.Agent, Session: subject.Session,
		Kind: event.Match, Tool: subject.Tool, CallID: subject.CallID, Args: subject.Args,
		Labels: subject.Labels, TargetArgs: subject.TargetArgs, Attrs: event.Object(append(attrs, '}')), Totals: s.totals,
	}
	d.policy.identify(s, fed)
	j := d.judge.match(asideJudgement, s, d.open(new(expr.View), s, fed), match.ID)
	matches := d.judge.resolve(j, false)
	if d.roster.exceeded(s.Account) == nil {
		d.remember(s, j)
	}
	d.followUp(s, fed, d.judge.announce(j, matches, false), false)
}

// approve judges the event again, since the session and the patterns may have moved on.
// It leaves the ask open only if the reviewer cleared a call that now needs a person.
func (d *decider) approve(waiting *ask, control Control) (answered bool) {
	s := waiting.session
	j := d.judge.match(firstJudgement, s, d.revive(s, waiting.event), "")
	matches := d.policy.corrector.Settle(d.judge.resolve(j, true), j.View)
	approved := j.View.Event
	outcome := verdictOn(approved, correct.Strongest(matches), correct.Change{}, "")
	outcome.Operator = control.Operator
	given := d.precedent.answerTo(waiting)
	if given != nil {
		outcome = *given
	} else if control.Type == Reviewed && d.precedent.isWhole() {
		return false
	}
	if outcome.Action.AtLeast(schemas.Deny) {
		j.Cause = secondVerdict
		announced := d.judge.announce(j, slices.DeleteFunc(matches, func(m correct.Match) bool { return !m.Action.AtLeast(schemas.Deny) }), true)
		d.desk.answer(waiting, func(verdict *schemas.Outcome) { *verdict = outcome })
		d.followUp(s, approved, announced, true)
		return true
	}
	if control.Type == Reviewed && given == nil && !onlyReviewable(matches) {
		return false
	}
	action := d.desk.answer(waiting, func(verdict *schemas.Outcome) {
		verdict.Action = schemas.Allow
		if verdict.Tool != "" || verdict.Args != nil || verdict.Text != nil {
			verdict.Action = schemas.Modify
		}
		verdict.Operator, verdict.Reason = control.Operator, cmp.Or(control.Reason, "A person approved this.")
	})
	if action == schemas.Deny { // it was too large to send
		return true
	}
	d.out.effects.Verdict = action
	d.out.effects.Status, d.out.effects.Event = Approved, approved
	if i := s.findCall(approved); hasCall(approved) && i >= 0 && s.extra.calls[i].state() == callRefused {
		s.extra.calls[i].setState(callOpen)
	}
	d.remember(s, j)
	if control.Type == Approve { // a model's word vouches for no later call
		d.noteApproval(s, j.View)
	}
	return true
}

func (d *decider) fireTimer() {
	j := d.judge.fireTimer()
	s := d.roster.open(j.View.Event)
	j.Session, j.Account = &s.Key, s.Account
	d.open(j.View, s, j.View.Event)
	d.followUp(s, j.View.Event, d.judge.announce(j, d.judge.resolveTimer(j), false), false)
}
