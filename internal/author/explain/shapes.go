package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/schemas"
	"github.com/cepd/cepd/window"
)

func (x *Explainer) examine(s *seenEvent, j *window.Judgement, finding window.Finding, concerned bool) {
	p := x.pattern
	if p.Mode == schemas.Disabled {
		s.notef("the pattern is disabled")
		return
	}
	if p.Scope != nil {
		if why := x.whyNot(p.Scope.Clauses); why != "" {
			s.notef("out of scope: %s", why)
			return
		}
	}
	at := slices.IndexFunc(j.Hits, func(hit rule.Hit) bool { return hit.Pattern == p && hit.Err == nil })
	x.noteExpired(s)
	p.Shape.Accept(examination{Explainer: x, event: s, finding: finding, concerned: concerned, missed: concerned && at < 0})
	if at >= 0 {
		x.examineUnless(s, j, j.Hits[at])
	} else if slices.Contains(s.fits, true) && !concerned && p.By != rule.BySession {
		s.notef("not seen: its key is empty, or cannot be evaluated")
	}
}

// test notes whether a condition holds.
func (x *Explainer) test(s *seenEvent, name string, c *expr.Condition) bool {
	why := x.whyNotCondition(c, c.Clauses)
	if why == "" {
		s.notef("%s holds", name)
	} else {
		s.notef("%s: %s", name, why)
	}
	return why == ""
}

func (x *Explainer) examineUnless(s *seenEvent, j *window.Judgement, hit rule.Hit) {
	x.frame.Event, x.frame.Steps, x.frame.Runs, x.frame.Aggregates = j.View, hit.Steps, hit.Runs, hit.Aggregates
	for _, unless := range x.pattern.Unless {
		if x.whyNot(unless.Clauses) != "" {
			continue
		}
		if unless.AppliesAt(s.time) {
			s.notef("exempt: unless %s holds", unless.Condition)
		} else {
			s.notef("not exempt: unless %s expired at %s", unless.Condition, unless.Until.Format(time.RFC3339))
		}
	}
}

// noteExpired says which remembered events have left the window since the last event.
func (x *Explainer) noteExpired(s *seenEvent) {
	if !s.own {
		return
	}
	x.seen = slices.DeleteFunc(x.seen, func(old seenEvent) bool {
		expired := s.time-old.time > int64(x.pattern.Within)
		if expired && (old.own || old.key == s.key) && slices.Contains(old.fits[:min(len(old.fits), x.pattern.Shape.Stored())], true) {
			s.notef("%s has expired: it was %s ago, and within is %s", old.name, span(s.time-old.time), x.pattern.Within)
		}
		return expired
	})
}

// earlier returns the remembered events with the same key, oldest first.
func (x *Explainer) earlier(s *seenEvent) []seenEvent {
	return slices.DeleteFunc(slices.Clone(x.seen), func(old seenEvent) bool { return old.key != s.key })
}

// examination notes what one event was to the pattern's shape.
type examination struct {
	*Explainer
	event     *seenEvent
	finding   window.Finding
	concerned bool // the matcher looked at the pattern's state
	missed    bool // and found no match
}

func (x examination) When(w *rule.When) {
	x.event.fits = []bool{x.test(x.event, "when", w.Condition)}
}

func (x examination) Window(w *rule.Window) {
	s := x.event
	judged := x.test(s, "when", w.When)
	s.fits = []bool{judged}
	if w.Judge != nil {
		judged = x.test(s, "judge", w.Judge)
	}
	if judged && x.concerned {
		x.frame.Aggregates = x.finding.Aggregates
		x.test(s, "having", w.Having)
	}
}

func (x examination) Repeat(r *rule.Repeat) {
	s, finding := x.event, x.finding
	s.fits = []bool{x.test(s, "when", r.When)}
	if finding.Resets {
		s.notef("the run is cleared, by reset or by progress")
		x.seen = slices.DeleteFunc(x.seen, func(old seenEvent) bool { return old.key == s.key })
	}
	if !s.fits[0] || !x.missed {
		return
	}
	var periods []string
	for p := 1; p <= r.Period; p++ {
		if finding.Resembles&(1<<(p-1)) != 0 {
			periods = append(periods, fmt.Sprint(p))
		}
	}
	switch {
	case finding.RunLength == 0:
		s.notef("it starts a run; %d alike are needed", r.Times)
	case periods == nil:
		s.notef("it resembles none of the last %d", min(r.Period, finding.RunLength))
	default:
		s.notef("it resembles the one %s before, but that has not yet come %d times running", strings.Join(periods, " and "), r.Times)
	}
}

func (x *Explainer) stepName(i int) string {
	step := x.pattern.Steps()[i]
	switch {
	case step.Not:
		return fmt.Sprintf("step %d (not)", i+1)
	case step.Name != "":
		return fmt.Sprintf("step %d (%s)", i+1, step.Name)
	}
	return fmt.Sprintf("step %d", i+1)
}

func (x *Explainer) examineSteps(s *seenEvent) {
	for i, step := range x.pattern.Steps() {
		why := x.whyNotCondition(step.When, step.Own)
		s.fits = append(s.fits, why == "")
		if why != "" {
			s.notef("%s: %s", x.stepName(i), why)
		} else if len(step.Joined)+len(step.Chained) > 0 {
			s.notef("fits %s, if it agrees with the other steps", x.stepName(i))
		} else {
			s.notef("fills %s", x.stepName(i))
		}
	}
}

func (x examination) Sequence(sequence *rule.Sequence) {
	s := x.event
	x.examineSteps(s)
	if x.finding.EndsWaits > 0 {
		s.notef("it came in time, and stops %d timers", x.finding.EndsWaits)
	}
	if x.finding.StartsWait {
		s.notef("a timer starts: it matches unless a forbidden event comes within %s of the first step", x.pattern.Within)
		return
	}
	for _, plan := range slices.Backward(sequence.Plans) {
		if x.missed && s.fits[plan.Ending()] {
			s.notef("no match: %s", cmp.Or(x.describeShortfall(sequence, x.finding.Shortfall), x.whyNoFilling(planned{sequence, plan}, s)))
			return
		}
	}
}

func (x *Explainer) describeShortfall(sequence *rule.Sequence, short window.Shortfall) string {
	switch name := x.stepName(short.Step); short.Cause {
	case window.TooFew:
		return fmt.Sprintf("%s needs %d events, and has %d", name, sequence.Steps[short.Step].Range.Min, short.Count)
	case window.NotNext:
		return fmt.Sprintf("%s is next, but something lies before its %d events", name, short.Count)
	case window.Forbidden:
		return "a forbidden event lies before " + name
	case window.NotHaving:
		return fmt.Sprintf("the steps are filled, but having is false: %s", sequence.Having)
	}
	return ""
}

// planned is a sequence with one choice of its optional steps.
type planned struct {
	*rule.Sequence
	*rule.Plan
}

func (x examination) All(*rule.All) {
	s := x.event
	x.examineSteps(s)
	if !x.missed || !slices.Contains(s.fits, true) {
		return
	}
	events := append(x.earlier(s), *s)
	for i := range s.fits {
		if !slices.ContainsFunc(events, func(e seenEvent) bool { return e.fits[i] }) {
			s.notef("no match: no event in the window fills %s", x.stepName(i))
			return
		}
	}
	s.notef("no match: each step needs an event of its own")
}

// whyNoFilling gives each slot its latest candidate, and says what is wrong with that filling.
func (x *Explainer) whyNoFilling(sequence planned, s *seenEvent) string {
	events := append(x.earlier(s), *s)
	chosen, views := make([]int, len(sequence.Slots)), make([]*expr.View, len(sequence.Slots))
	x.frame.Steps = make([]*expr.View, rule.Previous+1)
	current, from := x.frame.Event, len(events)
	for i, slot := range slices.Backward(sequence.Slots) {
		why := "no earlier event in the window fills " + x.stepName(slot.Step)
		if times := sequence.Steps[slot.Step].Times; times > 1 {
			why = fmt.Sprintf("fewer than %d events in the window fill %s", times, x.stepName(slot.Step))
		}
		latestWhy := ""
		for chosen[i] = from - 1; chosen[i] >= 0; chosen[i]-- {
			if candidate := events[chosen[i]]; candidate.fits[slot.Step] {
				if views[i] = current; i < len(views)-1 {
					views[i] = x.frame.Unpack(candidate.packed)
				}
				problem := x.whyNotSlot(sequence, i, events, chosen, views)
				if problem == "" {
					break
				}
				latestWhy = cmp.Or(latestWhy, fmt.Sprintf("with %s as %s, %s", candidate.name, x.stepName(slot.Step), problem))
			}
		}
		if from = chosen[i]; from < 0 {
			return cmp.Or(latestWhy, why)
		}
	}
	return "an event that would fill a step was passed over, after an error or at a limit"
}

func (x *Explainer) whyNotSlot(sequence planned, i int, events []seenEvent, chosen []int, views []*expr.View) string {
	slot := sequence.Slots[i]
	if slot.Named {
		x.frame.Steps[slot.Step] = views[i]
	}
	if i+1 < len(chosen) && sequence.Slots[i+1].Next {
		for _, between := range events[chosen[i]+1 : chosen[i+1]] {
			if between.real {
				return fmt.Sprintf("%s lies between, and the following step is next", between.name)
			}
		}
	}
	for _, check := range slot.Checks {
		x.frame.Event = views[check.Slot]
		if check.Chained {
			x.frame.Steps[rule.Previous] = views[check.Slot-1]
		}
		if why := x.whyNot(check.Clause); why != "" {
			return why
		}
	}
	for _, ban := range slot.Bans {
		from := 0
		if ban.Before > 0 {
			from = chosen[ban.Before-1] + 1
		}
		for _, other := range events[from:chosen[ban.Before]] {
			if x.frame.Event = x.frame.Unpack(other.packed); other.fits[ban.Step] && x.whyNot(sequence.Steps[ban.Step].Joined) == "" {
				return fmt.Sprintf("%s is forbidden by %s", other.name, x.stepName(ban.Step))
			}
		}
	}
	return ""
}
