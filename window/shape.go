package window

import (
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/core/state"
)

// shape runs one of the shapes that a pattern can have.
type shape interface {
	// fit evaluates the conditions that need nothing but the frame's event.
	fit(*expr.Frame) fit
	// match adds the pattern's hit to the judgement, if it has one.
	match(*Matcher, *Judgement, *observation) error
	// remember stores what match observed.
	remember(*Matcher, *Judgement, *observation)
	// consume has the state, which may be nil, forget the events of a match, given by their orders.
	consume(part state.Part, used []uint64)
	// decode reads the pattern's state from a snapshot.
	decode(m *Matcher, r *state.Decoder, stateID uint64) state.Part
}

// runner is a pattern with the code for its shape.
type runner struct {
	pattern *rule.Pattern
	shape   shape
}

func newRunner(p *rule.Pattern) runner {
	r := runner{pattern: p}
	p.Shape.Accept(&r)
	return r
}

func (r *runner) When(s *rule.When)         { r.shape = whenShape{s.Condition} }
func (r *runner) Sequence(s *rule.Sequence) { r.shape = sequenceShape{s} }
func (r *runner) All(s *rule.All)           { r.shape = allShape{s} }
func (r *runner) Window(s *rule.Window)     { r.shape = windowShape{s} }
func (r *runner) Repeat(s *rule.Repeat)     { r.shape = repeatShape{s} }

// What an event can be to a when, a window or a repeat. Steps take the low bits, and seenOnly is above them.
const (
	selected = 1 << iota
	judged
	resets
	seenOnly = 1 << 31
)

// fit is the conditions that an event meets, and the first that could not be evaluated.
type fit struct {
	bits    uint32
	failure error
}

func (f *fit) note(bit uint32, holds bool, err error) {
	f.failure = firstError(f.failure, err)
	if holds {
		f.bits |= bit
	}
}

// test passes over a condition that was left out.
func (f *fit) test(frame *expr.Frame, bit uint32, condition *expr.Condition) {
	if condition != nil {
		holds, err := condition.Holds(frame)
		f.note(bit, holds, err)
	}
}

func fitSteps(frame *expr.Frame, steps []*rule.Step) (f fit) {
	for i, step := range steps {
		holds, err := step.Admits(frame)
		f.note(1<<i, holds, err)
	}
	return f
}

func isFedBack(frame *expr.Frame) bool { return frame.Event.Event.Kind == event.Match }

// whenShape matches an event by itself, and has no state.
type whenShape struct{ condition *expr.Condition }

func (w whenShape) fit(frame *expr.Frame) (f fit) {
	f.test(frame, selected, w.condition)
	return f
}

func (whenShape) match(_ *Matcher, j *Judgement, o *observation) error {
	if o.fits&selected != 0 {
		j.hit(o, nil)
	}
	return nil
}

func (whenShape) remember(*Matcher, *Judgement, *observation) {}

func (whenShape) consume(state.Part, []uint64) {}

func (whenShape) decode(*Matcher, *state.Decoder, uint64) state.Part { return nil }
