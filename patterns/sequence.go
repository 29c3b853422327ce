package patterns

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
)

var rangeKeys = []string{"min", "max"}

func (b *builder) readTimes(step *rule.Step, times node) {
	if times.absent() || times.Kind != yaml.MappingNode {
		step.Times = b.whole(times, 1, 1, maxTimes)
		return
	}
	f := b.fields(times, `"times"`, rangeKeys)
	step.Times, step.Range = 1, &rule.Range{Min: b.whole(f.get("min"), 1, 0, maxTimes), Max: rule.Unbounded}
	if most := f.get("max"); !most.absent() {
		least := max(1, step.Range.Min)
		step.Range.Max = b.whole(most, least, least, maxTimes)
	}
}

func (b *builder) readSequence(list node) {
	steps, written := b.readSteps(list, sequenceStepKeys)
	first, last := -1, -1
	for i, step := range steps {
		if !step.Not && first < 0 {
			first = i
		}
		if !step.Not {
			last = i
		}
	}
	if first < 0 && len(steps) > 0 {
		b.fail(list, `a sequence needs a step with "when"`)
	}
	for i, step := range steps {
		names := b.outcomeScope.Steps
		if i >= first {
			names = names[:i]
		}
		b.readCondition(step, written[i], b.stepScope(step, names))
		if step.Next && i == first && step.Range == nil {
			b.fail(written[i].get("next"), `"next" needs a step before it`)
		}
		if step.Next {
			b.Triggers = append(b.Triggers, everyEvent)
		}
		isJudgedOnArrival := i > last || i == last && !step.Repeats()
		if !isJudgedOnArrival && slices.ContainsFunc(slices.Concat(step.Joined, step.Chained), func(c *expr.Clause) bool { return c.ReadsFlow }) {
			b.fail(written[i].node, "before the last step, a data-flow function cannot share a clause with another step's name; join the two with &&")
		}
	}
	b.outcomeScope.Runs = true
	having := b.condition(b.draft.get("having"), b.outcomeScope)
	if having != nil {
		note(&b.decided, having) // as with a window, a new threshold must not forget the events
	}
	if first >= 0 && !b.faulty && b.checkOptional(steps, written) {
		b.Shape = rule.PlanSequence(steps, having, b.Consume)
	}
	if last >= 0 && last < len(steps)-1 && b.Within == rule.WithinSession {
		b.fail(written[last+1].node, `a "not" last needs a deadline, and "within: session" has none; end with a step for event.kind == "session_end"`)
	}
}

// stepScope adds the name previous to a repeated step's, unless a step or a macro has it.
func (b *builder) stepScope(step *rule.Step, names []string) *expr.Scope {
	const previous = "previous"
	if !step.Repeats() || slices.Contains(names, previous) || b.compiler.HasMacro(previous) {
		return &expr.Scope{Steps: names}
	}
	all := make([]string, rule.Previous+1)
	copy(all, names)
	all[rule.Previous] = previous
	return &expr.Scope{Steps: all}
}

// checkOptional refuses what would have no clear meaning once an optional step is left out.
func (b *builder) checkOptional(steps []*rule.Step, written []fields) (sound bool) {
	before, optional, lastRequired := len(b.errors), 0, -1
	for i, step := range steps {
		if !step.Not && !step.Optional() {
			lastRequired = i
		}
	}
	endsOptional := slices.ContainsFunc(steps[lastRequired+1:], (*rule.Step).Optional)
	for i, step := range steps {
		if step.Optional() {
			if optional++; optional == maxOptional+1 {
				b.fail(written[i].node, "a sequence has at most %d steps with min: 0", maxOptional)
			}
		}
		if !step.Not {
			continue
		}
		if i > lastRequired && endsOptional {
			b.fail(written[i].node, `where a sequence ends with optional steps, a "not" needs a required step after it`)
		}
		for named := range step.When.Steps {
			if steps[named].Optional() {
				b.fail(written[i].node, `a "not" cannot name the optional step %q`, steps[named].Name)
			}
		}
	}
	return len(b.errors) == before
}
