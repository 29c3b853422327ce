package rule

import (
	"slices"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
)

// Sequence is the shape whose steps come in order.
type Sequence struct {
	Steps  []*Step
	Having *expr.Condition // what a whole filling must meet; may be nil
	// Plans has one for each choice of the optional steps, the preferred first. The last leaves them all out, if it can.
	Plans []*Plan

	LastStep    int // the last that an event fills
	FirstEnding int // the first step at which a filling can end
	StoredSteps int // how many steps' events are remembered, from the first

	// Trailing are the steps that forbid an event after the last, until the deadline.
	Trailing  []int
	TimerKeep event.Use // what a timer keeps of the event that started it

	HasNext   bool
	ReadsRuns bool // something reads all of a step's events
	// KeepLatest, if not 0, is how many of the first step's events can ever matter.
	KeepLatest int
}

// Plan says how to find a filling. The search starts at the last slot, which the new event fills, and goes
// backwards through remembered events. Then each Run takes in further events.
type Plan struct {
	Slots []Slot // a step with times has several
	Runs  []Run
	// TimerProbe gives the key that an event must have to cancel a timer.
	TimerProbe *Probe
}

// Ending is the step whose event ends a filling.
func (p *Plan) Ending() int { return p.Slots[len(p.Slots)-1].Step }

// Run is a step with a Range. It reaches back from its first slot over every event that fits, up to the slot before.
type Run struct {
	Slot    int
	Joined  expr.Clauses // the step's, but for those that name a step that is left out
	Chained expr.Clauses // likewise
	Probe   *Probe       // gives the key that its events must have
	Bans    []Ban        // before its first event
}

// Slot is the place of one event in a filling.
type Slot struct {
	Step  int
	Named bool // the step's name means this event
	Next  bool
	Probe *Probe // gives the key that a candidate must have
	// Checks and Bans are those that can be decided once this slot is filled.
	Checks []Check
	Bans   []Ban
	// Greedy says that if the latest fitting candidate leads nowhere, no earlier one does.
	Greedy bool
}

// Probe computes a join's key from a slot that is already filled.
type Probe struct {
	Slot int
	Key  *expr.JoinKey
}

// Check is a joined clause of the step in Slot.
type Check struct {
	Slot    int
	Clause  expr.Clauses
	Chained bool // it reads the slot before as the previous event
}

// Ban forbids a step's events just before a slot: after the slot before it, if there is one.
type Ban struct {
	Step   int
	Before int
	Probe  *Probe
}

// keyedSlot is one side of a join. Sides that joins connect must all be equal.
type keyedSlot struct {
	slot  int
	shape uint64
}

type planner struct {
	*Sequence
	*Plan
	absent uint32 // the steps that are left out
	slotOf []int  // by step: its named slot or, for a not, the slot that follows it
	sides  []Probe
	class  map[keyedSlot]keyedSlot
}

// PlanSequence lays out the search for steps of which at least one is not a not.
func PlanSequence(steps []*Step, having *expr.Condition, consumes bool) *Sequence {
	s := &Sequence{Steps: steps, Having: having}
	var optional, positive uint32
	for i, step := range steps {
		if step.Not {
			s.Trailing = append(s.Trailing, i)
			continue
		}
		s.LastStep, s.Trailing, s.HasNext, positive = i, nil, s.HasNext || step.Next, positive|1<<i
		if step.Optional() {
			optional |= 1 << i
		} else {
			s.FirstEnding = i
		}
	}
	if s.StoredSteps = s.LastStep; steps[s.LastStep].Repeats() {
		s.StoredSteps++
	}
	for absent := range optional + 1 {
		if absent&^optional == 0 && absent != positive {
			s.Plans = append(s.Plans, s.plan(absent))
		}
	}
	isPlain := func(step *Step) bool {
		return !step.Not && step.Range == nil && len(step.Joined)+len(step.Chained) == 0
	}
	if len(steps) == 2 && isPlain(steps[0]) && isPlain(steps[1]) && steps[1].Times == 1 && having == nil && !consumes {
		s.KeepLatest = steps[0].Times
	}
	return s
}

func (s *Sequence) plan(absent uint32) *Plan {
	p := planner{Sequence: s, Plan: new(Plan), absent: absent, class: map[keyedSlot]keyedSlot{}}
	for i, step := range s.Steps {
		if step.Not || absent&(1<<i) != 0 {
			p.slotOf = append(p.slotOf, len(p.Slots))
			continue
		}
		if step.Range != nil {
			p.Runs = append(p.Runs, Run{Slot: len(p.Slots), Joined: p.applicable(step.Joined), Chained: p.applicable(step.Chained)})
		}
		for n := range step.Times {
			// A run's first event is known only at the end.
			next := step.Next && (n == 0) == (step.Range == nil)
			p.Slots = append(p.Slots, Slot{Step: i, Named: n == step.Times-1, Next: next, Greedy: true})
		}
		p.slotOf = append(p.slotOf, len(p.Slots)-1)
	}
	p.placeChecks()
	p.chooseProbes()
	p.probeRuns()
	p.placeBans()
	p.findGreedy()
	return p.Plan
}

// applicable leaves out the clauses that name a step that no event fills.
func (p *planner) applicable(clauses expr.Clauses) expr.Clauses {
	return slices.DeleteFunc(slices.Clone(clauses), func(clause *expr.Clause) bool {
		for step := range clause.Steps {
			if p.absent&(1<<step) != 0 {
				return true
			}
		}
		return false
	})
}

// earliest returns the first of a slot and those that the clauses name.
func (p *planner) earliest(slot int, clauses ...*expr.Clause) int {
	for _, clause := range clauses {
		for step := range clause.Steps {
			if step != Previous {
				slot = min(slot, p.slotOf[step])
			}
		}
	}
	return slot
}

func (p *planner) placeChecks() {
	for i, slot := range p.Slots {
		if i > 0 && p.Slots[i-1].Step == slot.Step {
			for _, clause := range p.applicable(p.Steps[slot.Step].Chained) {
				at := &p.Slots[p.earliest(i-1, clause)]
				at.Checks = append(at.Checks, Check{Slot: i, Clause: expr.Clauses{clause}, Chained: true})
			}
		}
		for _, clause := range p.applicable(p.Steps[slot.Step].Joined) {
			at := &p.Slots[p.earliest(i, clause)]
			at.Checks = append(at.Checks, Check{Slot: i, Clause: expr.Clauses{clause}})
			if join := clause.Join; join != nil {
				own, other := Probe{i, join.Own}, Probe{p.slotOf[join.Step], join.Other}
				p.sides = append(p.sides, own, other)
				if a, b := p.classOf(own), p.classOf(other); a != b {
					p.class[a] = b
				}
			}
		}
	}
}

func (p *planner) classOf(side Probe) keyedSlot {
	member := keyedSlot{side.Slot, side.Key.Shape}
	for {
		parent, found := p.class[member]
		if !found {
			return member
		}
		member = parent
	}
}

// chooseProbes indexes each step by a key that a later slot fixes, directly or through other joins.
func (p *planner) chooseProbes() {
	for _, side := range slices.Backward(p.sides) {
		slot := &p.Slots[side.Slot]
		step := p.Steps[slot.Step]
		if slot.Probe != nil || step.Key != nil && step.Key.Shape != side.Key.Shape {
			continue
		}
		for _, later := range slices.Backward(p.sides) {
			if later.Slot > side.Slot && p.classOf(later) == p.classOf(side) {
				slot.Probe, step.Key = &later, side.Key
				break
			}
		}
	}
}

// probeRuns indexes each run by one of its own joins. What later steps say of it concerns only its last event.
func (p *planner) probeRuns() {
	for i, run := range p.Runs {
		step := p.Steps[p.Slots[run.Slot].Step]
		for _, clause := range run.Joined {
			if join := clause.Join; join != nil && (step.Key == nil || step.Key.Shape == join.Own.Shape) {
				p.Runs[i].Probe, step.Key = &Probe{p.slotOf[join.Step], join.Other}, join.Own
			}
		}
	}
}

func (p *planner) placeBans() {
	for i, step := range p.Steps {
		if !step.Not {
			continue
		}
		var probe *Probe
		if at := slices.IndexFunc(step.Joined, func(c *expr.Clause) bool { return c.Join != nil }); at >= 0 {
			join := step.Joined[at].Join
			probe, step.Key = &Probe{p.slotOf[join.Step], join.Other}, join.Own
		}
		before := p.slotOf[i]
		if before == len(p.Slots) {
			p.TimerProbe = probe
			continue
		}
		if run := slices.IndexFunc(p.Runs, func(run Run) bool { return run.Slot == before }); run >= 0 {
			p.Runs[run].Bans = append(p.Runs[run].Bans, Ban{i, before, probe})
			continue
		}
		at := &p.Slots[p.earliest(max(before-1, 0), step.Joined...)]
		at.Bans = append(at.Bans, Ban{i, before, probe})
	}
	if len(p.Trailing) > 1 {
		p.TimerProbe = nil
	}
}

// findGreedy unmarks each slot whose choice matters to something decided further back.
func (p *planner) findGreedy() {
	depends := func(decidedAt, slot int) {
		p.Slots[slot].Greedy = p.Slots[slot].Greedy && slot <= decidedAt
	}
	dependsOnNames := func(decidedAt int, clauses expr.Clauses) {
		for _, clause := range clauses {
			for step := range clause.Steps {
				if step != Previous {
					depends(decidedAt, p.slotOf[step])
				}
			}
		}
	}
	decidedLast := p.Having != nil || slices.ContainsFunc(p.Runs, func(run Run) bool {
		step := p.Steps[p.Slots[run.Slot].Step]
		return step.Next || step.Range.Min > step.Times || len(run.Bans) > 0
	})
	for i, slot := range p.Slots {
		if decidedLast {
			depends(-1, i)
		}
		if slot.Next {
			depends(i-1, i)
		}
		for _, check := range slot.Checks {
			joined, join := p.Slots[check.Slot], check.Clause[0].Join
			// All the candidates that a probe gives agree on its key.
			if check.Chained {
				depends(i, check.Slot-1)
			}
			if check.Chained || join == nil || joined.Probe == nil || p.Steps[joined.Step].Key.Shape != join.Own.Shape {
				depends(i, check.Slot)
			}
			dependsOnNames(i, check.Clause)
		}
		for _, ban := range slot.Bans {
			depends(i, ban.Before)
			depends(i, max(ban.Before-1, 0))
			dependsOnNames(i, p.Steps[ban.Step].Joined)
		}
	}
}
