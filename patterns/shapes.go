package patterns

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"
	"go.yaml.in/yaml/v3"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/text/duration"
)

const (
	maxSteps    = rule.Previous
	maxOptional = 4 // each doubles the ways to search
	maxTimes    = 1000
	maxPeriod   = 32
)

var (
	sequenceStepKeys = []string{"name", "when", "not", "times", "next"}
	allStepKeys      = []string{"name", "when"}
	windowKeys       = []string{"when", "judge", "having", "sum", "min", "max", "distinct"}
	repeatKeys       = []string{"when", "of", "times", "period", "similarity", "reset", "progress"}

	everyEvent = expr.Trigger{Kinds: event.AnyKind &^ event.Match}
)

func (b *builder) readShape(f fields) {
	given := slices.DeleteFunc(slices.Clone(shapes), func(shape string) bool { return f.get(shape).Node == nil })
	switch {
	case len(given) == 0 && !f.unknown:
		b.fail(f.node, "a pattern needs one of %s", strings.Join(shapes, ", "))
	case len(given) > 1:
		b.fail(f.get(given[1]), "a pattern has one shape, but this has both %q and %q", given[0], given[1])
	}
	if having := f.get("having"); !having.absent() && !slices.Contains(given, "sequence") {
		b.fail(having, `here "having" needs a sequence; that of a window stands under "window"`)
	}
	for _, shape := range given {
		n := f.get(shape)
		if n.absent() {
			b.fail(n, "%q is empty", shape)
			continue
		}
		if shape != "when" {
			b.requireWithin(f, shape)
		}
		note(&b.remembered, shape)
		switch shape {
		case "when":
			when := b.selector(n, nil)
			note(&b.remembered, when)
			b.Shape = &rule.When{Condition: when}
		case "sequence":
			b.readSequence(n)
		case "all":
			b.readAll(n)
		case "window":
			b.readWindow(b.fields(n, "a window", windowKeys))
		case "repeat":
			b.readRepeat(b.fields(n, "a repeat", repeatKeys))
		}
	}
}

func (b *builder) requireWithin(f fields, shape string) {
	within := b.require(f, "a pattern with "+shape, "within")
	if length, err := duration.Parse(b.text(within)); err == nil && length == 0 {
		b.fail(within, `"within" must be longer than 0`)
	}
}

// readSteps reads all but the steps' conditions, and makes their names known to then.
func (b *builder) readSteps(list node, keys []string) (steps []*rule.Step, written []fields) {
	b.outcomeScope = new(expr.Scope)
	if list.Kind != yaml.SequenceNode || len(list.Content) == 0 || len(list.Content) > maxSteps {
		b.fail(list, "this must be a list of 1 to %d steps", maxSteps)
		return nil, nil
	}
	for _, item := range list.items() {
		f := b.fields(item, "a step", keys)
		step := &rule.Step{
			Name: b.text(f.get("name")), Not: f.get("not").Node != nil,
			Next: b.flag(f.get("next")),
		}
		b.readTimes(step, f.get("times"))
		if step.Name != "" && b.name(f.get("name"), step.Name, expr.Reserved) && slices.Contains(b.outcomeScope.Steps, step.Name) {
			b.fail(f.get("name"), "another step is already named %q", step.Name)
		}
		if step.Not {
			step.Name = "" // it stands for no event, so its name is only for the reader
			if slices.ContainsFunc([]string{"when", "times", "next"}, item.has) {
				b.fail(item, `a step with "not" takes no "when", "times" or "next"`)
			}
		}
		b.faulty = b.faulty || f.unknown
		b.outcomeScope.Steps = append(b.outcomeScope.Steps, step.Name)
		steps, written = append(steps, step), append(written, f)
	}
	return steps, written
}

func (b *builder) readCondition(step *rule.Step, f fields, scope *expr.Scope) {
	key := "when"
	if step.Not {
		key = "not"
	}
	if step.When = b.selector(b.require(f, "a step", key), scope); step.When == nil {
		b.faulty = true
		return
	}
	step.Kinds = step.When.Kinds
	for _, clause := range step.When.Clauses {
		previous, isChained := clause.Steps[rule.Previous]
		switch {
		case len(clause.Steps) == 0:
			step.Own = append(step.Own, clause)
			continue
		case isChained:
			step.Chained = append(step.Chained, clause)
		default:
			step.Joined = append(step.Joined, clause)
		}
		step.Read = true
		step.Keep.Add(clause.Event)
		step.Keep.Add(previous)
	}
	note(&b.remembered, step.When, step.Not, step.Times, step.Next)
	if step.Range == nil {
		return
	}
	note(&b.remembered, *step.Range)
	// Which events follow on each other takes a search. Otherwise the step simply takes all that fit.
	if len(step.Chained) > 0 {
		step.Times = max(1, step.Range.Min)
	}
}

func (b *builder) readAll(list node) {
	steps, written := b.readSteps(list, allStepKeys)
	for i, step := range steps {
		b.readCondition(step, written[i], nil)
	}
	b.Shape = &rule.All{Steps: steps}
}

func (b *builder) readWindow(f fields) {
	w := &rule.Window{When: b.selector(b.require(f, "a window", "when"), nil), Judge: b.selector(f.get("judge"), nil)}
	b.outcomeScope = &expr.Scope{Aggregates: []string{"count"}}
	aggregate := func(name string, want ...*types.Type) *expr.Value {
		if !f.get(name).absent() {
			b.outcomeScope.Aggregates = append(b.outcomeScope.Aggregates, name)
		}
		return b.value(f.get(name), nil, want...)
	}
	numbers := []*types.Type{types.DoubleType, types.IntType, types.UintType}
	w.Sum, w.Min, w.Max = aggregate("sum", numbers...), aggregate("min", numbers...), aggregate("max", numbers...)
	w.Distinct = aggregate("distinct")
	w.Having = b.condition(b.require(f, "a window", "having"), b.outcomeScope)
	note(&b.remembered, w.When, w.Sum, w.Min, w.Max, w.Distinct)
	// Raising a threshold must not forget what was spent.
	note(&b.decided, w.Judge, w.Having)
	b.Shape, b.faulty = w, b.faulty || f.unknown
}

func (b *builder) readRepeat(f fields) {
	const what = "a repeat"
	r := &rule.Repeat{
		When: b.selector(b.require(f, what, "when"), nil), Reset: b.selector(f.get("reset"), nil),
		Of: b.value(b.require(f, what, "of"), nil), Progress: b.value(f.get("progress"), nil),
		Times: b.whole(b.require(f, what, "times"), 2, 2, maxTimes), Period: b.whole(f.get("period"), 1, 1, maxPeriod),
		Similarity: b.number(f.get("similarity"), 1, 0, 1),
	}
	if r.Progress != nil {
		if b.Triggers = append(b.Triggers, everyEvent); r.Progress.SeesMatches {
			b.Triggers = append(b.Triggers, expr.Always()...)
		}
	}
	note(&b.remembered, r.When, r.Reset, r.Of, r.Progress, r.Times, r.Period, r.Similarity)
	b.Shape, b.faulty = r, b.faulty || f.unknown
}
