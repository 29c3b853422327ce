package rule

import (
	"slices"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
)

// Sequence is a plan for finding a filling. The search starts at the last slot,
// which the new event fills, and goes backwards through remembered events.
type Sequence struct {
	Steps       []*Step
	LastStep    int    // the step whose event ends a filling
	StoredSteps int    // how many steps' events are remembered: all up to that one
	Slots       []Slot // one for each event of a filling, so a step with times has several
	// Trailing are the steps that forbid an event after the last, until the deadline.
	Trailing []int
	// TimerProbe gives the key that an event must have to cancel a timer.
	TimerProbe *Probe
	TimerKeep  event.Use // what a timer keeps of the event that started it
	HasNext    bool
	// KeepLatest, if not 0, is how many of the first step's events can ever matter.
	KeepLatest int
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
	Slot   int
	Clause expr.Clauses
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
	slotOf []int // by step: its named slot or, for a not, the slot that follows it
	sides  []Probe
	class  map[keyedSlot]keyedSlot
}

// PlanSequence lays out the search for steps of which at least one is not a not.
func PlanSequence(steps []*Step) *Sequence {
	p := planner{Sequence: &Sequence{Steps: steps}, class: map[keyedSlot]keyedSlot{}}
	for i, step := range steps {
		if step.Not {
			p.slotOf = append(p.slotOf, len(p.Slots))
			continue
		}
		for n := range step.Times {
			p.Slots = append(p.Slots, Slot{Step: i, Named: n == step.Times-1, Next: step.Next && n == 0, Greedy: true})
		}
		p.slotOf = append(p.slotOf, len(p.Slots)-1)
		p.HasNext = p.HasNext || step.Next
	}
	p.LastStep = p.Slots[len(p.Slots)-1].Step
	if p.StoredSteps = p.LastStep; steps[p.LastStep].Times > 1 {
		p.StoredSteps++
	}
	p.placeChecks()
	p.chooseProbes()
	p.placeBans()
	p.findGreedy()
	if len(steps) == 2 && !steps[0].Not && !steps[1].Not && steps[1].Times == 1 && len(steps[1].Joined) == 0 {
		p.KeepLatest = steps[0].Times
	}
	return p.Sequence
}

// earliest returns the first of a slot and those that the clauses name.
func (p *planner) earliest(slot int, clauses ...*expr.Clause) int {
	for _, clause := range clauses {
		for step := range clause.Steps {
			slot = min(slot, p.slotOf[step])
		}
	}
	return slot
}

func (p *planner) placeChecks() {
	for i, slot := range p.Slots {
		for _, clause := range p.Steps[slot.Step].Joined {
			at := &p.Slots[p.earliest(i, clause)]
			at.Checks = append(at.Checks, Check{i, expr.Clauses{clause}})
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
			p.Trailing, p.TimerProbe = append(p.Trailing, i), probe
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
				depends(decidedAt, p.slotOf[step])
			}
		}
	}
	for i, slot := range p.Slots {
		if slot.Next {
			depends(i-1, i)
		}
		for _, check := range slot.Checks {
			joined, join := p.Slots[check.Slot], check.Clause[0].Join
			// All the candidates that a probe gives agree on its key.
			if join == nil || joined.Probe == nil || p.Steps[joined.Step].Key.Shape != join.Own.Shape {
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
