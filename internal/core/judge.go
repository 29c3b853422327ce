package core

import (
	"strconv"

	"github.com/cepd/cepd/correct"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/schemas"
	"github.com/cepd/cepd/window"
)

// judge matches an event, in the one of the engine's judgements that slot names.
func (e *Engine) judge(slot int, s *session, view *expr.View, cause string) *window.Judgement {
	j := &e.judgements[slot]
	j.View, j.Order, j.Cause = view, e.nextOrder(), cause
	if s != nil {
		j.Session, j.Account = &s.Key, s.Account
	} else {
		j.Session, j.Account = nil, e.agent(view.Event.Agent).Account
	}
	if e.matcher.Judge(j); e.options.Trace != nil {
		e.options.Trace(e.frame, j)
	}
	return j
}

// resolve returns a judgement's matches, whose errors are thereby reported.
func (e *Engine) resolve(j *window.Judgement, answerable bool) []correct.Match {
	j.PassOver()
	if len(j.Hits) == 0 {
		return nil
	}
	// The first judgement's matches are the commonest, and are done with before it is judged again.
	if j == &e.judgements[firstJudgement] {
		e.matches = e.corrector.Resolve(e.matches[:0], j.Hits, j.View, answerable)
		return e.matches
	}
	return e.corrector.Resolve(nil, j.Hits, j.View, answerable)
}

// decide judges an admitted event, remembers it unless it is refused, and acts on its matches.
func (e *Engine) decide(s *session, incoming *event.Event, id uint64, hasRoom bool) {
	if incoming.Check {
		e.decideCheck(s, incoming, id)
		return
	}
	e.effects.Status = Accepted
	j := e.judge(firstJudgement, s, e.frame.Open(&e.view, incoming, s.flow), "")
	matches := e.resolve(j, false)
	if hasRoom {
		e.accept(s, j)
	}
	if len(matches) > 0 {
		e.followUp(s, incoming, e.announce(j, matches, false), false)
	}
}

func (e *Engine) decideCheck(s *session, check *event.Event, id uint64) {
	if held := e.quarantines.Of(check.Agent, check.Session); held != nil {
		s.noteVerdict(id, e.answer(e.quarantineVerdict(check, held)))
		e.refuse(s, check)
		return
	}
	j := e.judge(firstJudgement, s, e.frame.Open(&e.view, check, s.flow), "")
	matches := e.resolve(j, true)
	var change correct.Change
	if isModifiable(matches) {
		var final *expr.View
		if matches, final, change = e.corrector.Modify(matches, j.View); final != j.View && isModifiable(matches) {
			j = e.judge(secondJudgement, s, final, "")
			matches = correct.Merge(matches, e.corrector.Settle(e.resolve(j, true), final))
		}
	}
	final := j.View.Event
	e.effects.Event = final
	announced := e.announce(j, matches, true)
	verdict := e.verdict(final, correct.Strongest(matches), change, "")
	if verdict.Action == schemas.Ask {
		e.openAsk(s, final, &verdict)
	}
	s.noteVerdict(id, e.answer(verdict))
	if verdict.Action.AtLeast(schemas.Ask) {
		e.refuse(s, final)
		e.forward(final, "", false)
	} else {
		e.effects.Status = Accepted
		e.accept(s, j)
	}
	e.followUp(s, final, announced, true)
}

func isModifiable(matches []correct.Match) bool {
	strongest := correct.Strongest(matches)
	return strongest != nil && (strongest.Action == schemas.Modify || strongest.Action == schemas.Ask)
}

func (e *Engine) accept(s *session, j *window.Judgement) {
	s.carry(0, 0)
	if e.remember(s, j); hasCall(j.View.Event) {
		e.noteCall(s, j.View.Event, callOpen)
	}
}

// refuse keeps of a check that did not happen only what is needed if it does after all.
func (e *Engine) refuse(s *session, check *event.Event) {
	e.effects.Status = Refused
	if s.carry(check.Tokens, check.Cost); hasCall(check) {
		e.noteCall(s, check, callRefused)
	}
}

// remember stores an event that happened.
func (e *Engine) remember(s *session, j *window.Judgement) {
	happened := j.View.Event
	if overflowed := e.matcher.Remember(j); overflowed != nil {
		e.reportLimit(happened, errEventsPerKey(overflowed.ID))
	}
	if s == nil {
		return
	}
	s.totals = happened.Totals
	// Long sessions reach this limit routinely; patterns ask forgot() where it matters.
	if e.readsFlow && s.observe(happened) {
		e.effects.Limits = append(e.effects.Limits, "flow_memory")
	}
	e.forward(happened, j.Cause, true)
}

// revive brings a refused event to the present.
func (e *Engine) revive(s *session, packed string) *expr.View {
	view := e.frame.Unpack(packed)
	view.Flow, view.Event.Time = s.flow, e.clock
	s.total(view.Event)
	return view
}

// followUp sends the commands of announced matches, then feeds the matches back.
func (e *Engine) followUp(s *session, subject *event.Event, announced []schemas.Outcome, answered bool) {
	for i := range announced {
		e.command(s, &announced[i], answered)
	}
	if subject.Kind == event.Match {
		return
	}
	for i := range announced {
		if announced[i].Mode == schemas.Enforce {
			e.feedBack(s, subject, &announced[i])
		}
	}
}

// feedBack shows a match to the patterns as an event, so that escalation is an ordinary pattern.
func (e *Engine) feedBack(s *session, subject *event.Event, match *schemas.Outcome) {
	if !e.seesMatches {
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
	fed := &event.Event{
		ID: subject.ID, Position: subject.Position, Time: e.clock, Agent: subject.Agent, Session: subject.Session,
		Kind: event.Match, Tool: subject.Tool, CallID: subject.CallID, Args: subject.Args,
		Labels: subject.Labels, TargetArgs: subject.TargetArgs, Attrs: event.Object(append(attrs, '}')), Totals: s.totals,
	}
	s.inherit(fed)
	e.corrector.Labeller.BindRole(fed)
	j := e.judge(asideJudgement, s, e.frame.Open(new(expr.View), fed, s.flow), match.ID)
	matches := e.resolve(j, false)
	if e.exceeded(s.Account) == nil {
		e.remember(s, j)
	}
	e.followUp(s, fed, e.announce(j, matches, false), false)
}

func (e *Engine) fireTimer() {
	j := &e.judgements[firstJudgement]
	e.matcher.Fire(j)
	subject := j.View.Event
	j.Cause += "timer"
	if e.options.Wide {
		j.Session, j.Account = nil, e.agent(subject.Agent).Account
		e.passBack(j, e.corrector.Resolve(nil, j.Hits, j.View, false))
		return
	}
	s := e.session(subject)
	j.Session, j.Account, j.View.Flow = &s.Key, s.Account, s.flow
	e.followUp(s, subject, e.announce(j, e.corrector.Resolve(nil, j.Hits, j.View, false), false), false)
}
