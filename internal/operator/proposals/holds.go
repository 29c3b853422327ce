package proposals

import (
	"fmt"
	"slices"
	"time"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/schemas"
)

// What agents may put in force unattended. Even in shadow a pattern shares the engine's
// time and its limits on state, and at a limit the other patterns' windows are forgotten.
const (
	maxUnattendedBytes    = 8 << 10
	maxUnattendedPatterns = 20
	// The windows of all unattended patterns together, each counted once a step.
	maxUnattendedMemory = 2 * time.Hour
)

func (d *Draft) hold(format string, args ...any) {
	d.Effect.Holds = append(d.Effect.Holds, fmt.Sprintf(format, args...))
}

// findHolds lets through only new patterns that can do nothing but add to a verdict.
func (d *Draft) findHolds() {
	for _, id := range d.Effect.Replaces {
		d.hold("it replaces the pattern %s", id)
	}
	for _, change := range d.Effect.Changes {
		d.hold("it %s", change)
	}
	for _, name := range d.Effect.Defines {
		d.hold("it defines the %s, which other patterns could come to use", name)
	}
	if len(encode(documents(d.Text))) > maxUnattendedBytes {
		d.hold("it is larger than %d kB", maxUnattendedBytes>>10)
	}
	inForce := slices.DeleteFunc(slices.Clone(d.base.Rules().Patterns), func(p *rule.Pattern) bool { return p.Mode == schemas.Disabled })
	if i := slices.IndexFunc(inForce, func(p *rule.Pattern) bool { return p.Shape.QuietedByMatches() }); i >= 0 {
		d.hold("its matches could keep %s from matching", inForce[i].ID)
	}
	followsFlow := slices.ContainsFunc(inForce, func(p *rule.Pattern) bool { return p.ReadsFlow })
	for _, p := range d.patterns(d.Effect.Adds) {
		switch p.Then.Action {
		case schemas.Modify:
			d.hold("%s modifies events, which could take them past other patterns", p.ID)
		case schemas.Redirect:
			d.hold("%s redirects, which would take the place of another pattern's ask or deny", p.ID)
		}
		if p.Review != rule.ReviewNever {
			d.hold("%s sends calls to the reviewer, which could use up an agent's share of it", p.ID)
		}
		if relaysRefused(p) {
			d.hold("%s reads and refuses results or input, so it could pass on what other patterns then neither redact nor remember", p.ID)
		}
		if memory(p) > 0 && p.By != rule.BySession && p.By != rule.ByAgent {
			d.hold("%s has keys of its own, which could use up an agent's limit", p.ID)
		}
		if p.Shape.KeepsContent() || p.ReadsFlow && !followsFlow {
			d.hold("%s remembers events' content, which could use up the limit on state", p.ID)
		}
		if why := costly(p); why != "" {
			d.hold("%s uses %s, which could slow every check", p.ID, why)
		}
	}
}

// holdsBeside gives the holds that depend on the other proposals.
func (d *Draft) holdsBeside(s *State) (holds []string) {
	unattended := slices.Clone(d.Effect.Adds)
	for _, p := range s.Proposals {
		if p.Unattended {
			unattended = append(unattended, p.Effect.Adds...)
		}
		if p.State != Rejected && slices.ContainsFunc(p.Effect.Adds, func(id string) bool { return slices.Contains(d.Effect.Adds, id) }) {
			holds = append(holds, fmt.Sprintf("proposal %d has a pattern with the same id", p.ID))
		}
	}
	if len(unattended) > maxUnattendedPatterns {
		holds = append(holds, fmt.Sprintf("more than %d patterns would run unattended", maxUnattendedPatterns))
	}
	var total time.Duration
	for _, p := range d.patterns(unattended) {
		total += memory(p)
	}
	if total > maxUnattendedMemory {
		holds = append(holds, fmt.Sprintf("the unattended patterns' windows would add up to more than %g hours", maxUnattendedMemory.Hours()))
	}
	return holds
}

func (d *Draft) patterns(ids []string) []*rule.Pattern {
	return slices.DeleteFunc(slices.Clone(d.Set.Rules().Patterns), func(p *rule.Pattern) bool { return !slices.Contains(ids, p.ID) })
}

// relaysRefused reports whether a refusal's reason, or its error, could hold what the model has not yet seen.
func relaysRefused(p *rule.Pattern) bool {
	const incoming, content = event.SessionStart | event.Input | event.ToolResult, event.FieldText | event.FieldError | event.FieldAttrs
	return p.Then.Action.AtLeast(schemas.Ask) && expr.KindsOf(p.Triggers)&incoming != 0 && p.Reads.Fields&content != 0
}

func memory(p *rule.Pattern) time.Duration {
	const plenty = 2 * maxUnattendedMemory // and too little to overflow
	total := min(p.Cooldown, plenty)
	if p.Shape.Remembers() {
		total += min(p.Within, plenty) * time.Duration(max(1, len(p.Steps())))
	}
	return total
}

func costly(p *rule.Pattern) string {
	if slices.ContainsFunc(p.Steps(), func(step *rule.Step) bool { return len(step.Joined)+len(step.Chained) > 0 || step.Range != nil }) {
		return "a comparison between steps"
	}
	if sequence, is := p.Shape.(*rule.Sequence); p.Consume || is && sequence.Having != nil {
		return `"having" or "consume"`
	}
	conditions, values := p.Shape.Expressions()
	conditions = append(conditions, p.Scope)
	for _, unless := range p.Unless {
		conditions = append(conditions, unless.Condition)
	}
	values = append([]*expr.Value{p.Key}, values...)
	for _, part := range p.Then.Reason {
		values = append(values, part.Value)
	}
	for _, condition := range conditions {
		if condition != nil {
			values = append(values, condition.Value)
		}
	}
	for _, value := range values {
		if value != nil && value.Costly() != "" {
			return value.Costly()
		}
	}
	return ""
}
