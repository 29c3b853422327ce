package rule

import (
	"slices"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
)

// Shape is the way in which a pattern matches: a When, Sequence, All, Window or Repeat.
type Shape interface {
	// Accept calls the visitor's method for this shape.
	Accept(Visitor)

	// Remembers reports whether it keeps state from one event to the next.
	Remembers() bool
	// Stored is how many of its conditions, from the first, select events that it remembers.
	Stored() int
	// KeepsContent reports whether it remembers fields that may be large.
	KeepsContent() bool
	// QuietedByMatches reports whether a fed-back match can prevent its own.
	QuietedByMatches() bool
	// Expressions returns its conditions and its values. Those that were left out are nil.
	Expressions() ([]*expr.Condition, []*expr.Value)

	steps() []*Step
}

// Visitor is how a package above this one treats each shape in its own way.
// A new shape adds a method here, and the compiler then names every place that must learn it.
type Visitor interface {
	When(*When)
	Sequence(*Sequence)
	All(*All)
	Window(*Window)
	Repeat(*Repeat)
}

// When is the shape that looks at one event alone.
type When struct{ Condition *expr.Condition }

func (w *When) Accept(v Visitor)     { v.When(w) }
func (*When) Remembers() bool        { return false }
func (*When) Stored() int            { return 0 }
func (*When) KeepsContent() bool     { return false }
func (*When) QuietedByMatches() bool { return false }
func (*When) steps() []*Step         { return nil }

func (w *When) Expressions() ([]*expr.Condition, []*expr.Value) {
	return []*expr.Condition{w.Condition}, nil
}

func (s *Sequence) Accept(v Visitor) { v.Sequence(s) }
func (*Sequence) Remembers() bool    { return true }
func (s *Sequence) Stored() int      { return s.StoredSteps }
func (s *Sequence) steps() []*Step   { return s.Steps }

func (s *Sequence) KeepsContent() bool {
	hasTimers := len(s.Trailing) > 0 // each holds its event's arguments
	return hasTimers || slices.ContainsFunc(s.Steps, (*Step).keepsContent)
}

func (s *Sequence) QuietedByMatches() bool {
	return slices.ContainsFunc(s.Steps, func(step *Step) bool { return step.Not && admitsMatches(step.When) })
}

func (s *Sequence) Expressions() ([]*expr.Condition, []*expr.Value) {
	return append(conditionsOf(s.Steps), s.Having), nil
}

// All is the shape whose steps may come in any order.
type All struct{ Steps []*Step }

func (a *All) Accept(v Visitor)     { v.All(a) }
func (*All) Remembers() bool        { return true }
func (a *All) Stored() int          { return len(a.Steps) }
func (a *All) KeepsContent() bool   { return slices.ContainsFunc(a.Steps, (*Step).keepsContent) }
func (*All) QuietedByMatches() bool { return false }
func (a *All) steps() []*Step       { return a.Steps }

func (a *All) Expressions() ([]*expr.Condition, []*expr.Value) { return conditionsOf(a.Steps), nil }

// Window is the shape that aggregates.
type Window struct {
	When, Judge, Having     *expr.Condition
	Sum, Min, Max, Distinct *expr.Value
}

func (w *Window) Accept(v Visitor)     { v.Window(w) }
func (*Window) Remembers() bool        { return true }
func (*Window) Stored() int            { return 1 }
func (*Window) KeepsContent() bool     { return false }
func (*Window) QuietedByMatches() bool { return false }
func (*Window) steps() []*Step         { return nil }

func (w *Window) Expressions() ([]*expr.Condition, []*expr.Value) {
	return []*expr.Condition{w.When, w.Judge, w.Having}, []*expr.Value{w.Sum, w.Min, w.Max, w.Distinct}
}

// Repeat is the shape that finds loops.
type Repeat struct {
	When, Reset   *expr.Condition
	Of, Progress  *expr.Value
	Times, Period int
	Similarity    float64
}

func (r *Repeat) Accept(v Visitor)       { v.Repeat(r) }
func (*Repeat) Remembers() bool          { return true }
func (*Repeat) Stored() int              { return 1 }
func (r *Repeat) KeepsContent() bool     { return r.Similarity < 1 }
func (r *Repeat) QuietedByMatches() bool { return admitsMatches(r.When) || admitsMatches(r.Reset) }
func (*Repeat) steps() []*Step           { return nil }

func (r *Repeat) Expressions() ([]*expr.Condition, []*expr.Value) {
	return []*expr.Condition{r.When, r.Reset}, []*expr.Value{r.Of, r.Progress}
}

func admitsMatches(c *expr.Condition) bool { return c != nil && c.Kinds&event.Match != 0 }

func conditionsOf(steps []*Step) (conditions []*expr.Condition) {
	for _, step := range steps {
		conditions = append(conditions, step.When)
	}
	return conditions
}

func (s *Step) keepsContent() bool {
	const large = event.FieldArgs | event.FieldText | event.FieldError | event.FieldCalls | event.FieldAttrs | event.FieldUser
	return s.Keep.Fields&large != 0 || len(s.Keep.ArgKeys) > 0
}
