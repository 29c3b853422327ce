package proposals

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/operator/ledger"
	"github.com/cepd/cepd/internal/operator/refusal"
	"github.com/cepd/cepd/internal/text/suggest"
	"github.com/cepd/cepd/patterns"
)

func (s Step) check(stages ...string) error {
	switch {
	case !slices.Contains(stages, s.Stage):
		return refusal.New(refusal.Invalid, "the stage is one of %s, not %q", strings.Join(stages, ", "), s.Stage)
	case s.Stage == Canary && (s.Percent < 1 || s.Percent > 99):
		return refusal.New(refusal.Invalid, "a canary needs a percent from 1 to 99")
	case s.Stage != Canary && s.Percent != 0:
		return refusal.New(refusal.Invalid, "only a canary has a percent")
	}
	return nil
}

func (d *Desk) changeProposal(ctx context.Context, id int, decide func(*State, *Proposal) (*ledger.Entry, error)) error {
	return d.change(ctx, func(s *State) (*ledger.Entry, error) {
		p, err := s.Proposal(id)
		if err != nil {
			return nil, err
		}
		if p.State == Rejected {
			return nil, refusal.New(refusal.Conflict, "proposal %d was rejected; submit it again if it is wanted", id)
		}
		return decide(s, p)
	})
}

// Rollout makes a proposal active at a step.
func (d *Desk) Rollout(ctx context.Context, who string, id int, step Step, why string) error {
	if err := step.check(Shadow, Canary, Enforced); err != nil {
		return err
	}
	return d.changeProposal(ctx, id, func(s *State, p *Proposal) (*ledger.Entry, error) {
		if len(p.Effect.Changes) > 0 && step.Stage != Enforced {
			return nil, refusal.New(refusal.Conflict, "proposal %d %s, which cannot run in shadow or as a canary: backtest it, then enforce it", id, p.Effect.Changes[0])
		}
		return d.rolloutEntry(s, p, who, step, why)
	})
}

func (d *Desk) rolloutEntry(s *State, p *Proposal, who string, step Step, why string) (*ledger.Entry, error) {
	now, err := s.Compose(d.Files(), d.Validate)
	if err != nil {
		return nil, err
	}
	if p.Step == step && !p.Unattended && !p.Shown(now.Set, false).isOverridden() {
		return nil, nil
	}
	m := move{Step: step, OnTop: step.Stage == Enforced, Retakes: s.retakes(p), Beneath: p.digestsIn(d.Files())}
	next := s.with(*p, m, false)
	set, err := d.Try(next, p.ID)
	if err != nil {
		return nil, err
	}
	sources := set.Sources()
	taken := names(documentsOf(sources[:slices.IndexFunc(sources, func(s patterns.Source) bool { return Of(s.Name) == p.ID })]))
	for _, name := range names(documents(p.YAML)) {
		if p.brings(name) && slices.Contains(taken, name) && !slices.Contains(m.Retakes, name) {
			return nil, refusal.New(refusal.Conflict, "the %s has been defined elsewhere since proposal %d was made: submit it again, as a replacement", name, p.ID)
		}
		if slices.Contains(m.Retakes, name) && !strings.HasPrefix(name, "pattern ") && step.Stage != Enforced {
			return nil, refusal.New(refusal.Conflict, "proposal %d would replace the %s, which cannot run in shadow or as a canary", p.ID, name)
		}
	}
	return ledger.New(who, actionRollout, p.subject(), why, m), nil
}

// brings reports whether the proposal was the first to define a name, such as "pattern a.b".
func (p *Proposal) brings(name string) bool {
	return slices.Contains(p.Effect.Defines, name) || slices.Contains(p.Effect.Adds, strings.TrimPrefix(name, "pattern "))
}

// retakes returns the names that a proposal brought, and active ones were made to replace.
func (s *State) retakes(p *Proposal) (retaken []string) {
	for _, name := range names(documents(p.YAML)) {
		if p.brings(name) && slices.ContainsFunc(s.active, func(other *Proposal) bool {
			return other.ID != p.ID && !other.brings(name) && slices.Contains(names(documents(other.YAML)), name)
		}) {
			retaken = append(retaken, name)
		}
	}
	return retaken
}

// Rollback makes an active proposal a candidate again.
func (d *Desk) Rollback(ctx context.Context, who string, id int, why string) error {
	return d.changeProposal(ctx, id, func(_ *State, p *Proposal) (*ledger.Entry, error) {
		if p.State != Active {
			return nil, refusal.New(refusal.Conflict, "proposal %d is not active, so there is nothing to roll back", id)
		}
		return ledger.New(who, actionRollback, p.subject(), why, Step{}), nil
	})
}

// Reject ends a proposal for good.
func (d *Desk) Reject(ctx context.Context, who string, id int, why string) error {
	return d.changeProposal(ctx, id, func(_ *State, p *Proposal) (*ledger.Entry, error) {
		return ledger.New(who, actionReject, p.subject(), why, Step{}), nil
	})
}

// Find returns a set's pattern.
func Find(set *patterns.Set, id string) (patterns.Info, error) {
	var ids []string
	for _, info := range set.Patterns() {
		if ids = append(ids, info.ID); info.ID == id {
			return info, nil
		}
	}
	return patterns.Info{}, refusal.New(refusal.NotFound, "no pattern %q is in force%s", id, suggest.Hint(id, ids))
}

// MovePattern sets the step of a pattern from the files.
func (d *Desk) MovePattern(ctx context.Context, who, id string, step Step, why string) error {
	if err := step.check(Disabled, Shadow, Canary, Enforced); err != nil {
		return err
	}
	return d.change(ctx, func(s *State) (*ledger.Entry, error) {
		next := *s
		next.Moved = maps.Clone(s.Moved)
		next.Moved[id] = step
		set, err := d.Try(&next, 0)
		if err != nil {
			return nil, err
		}
		info, err := Find(set, id)
		if Of(info.Source) > 0 {
			err = refusal.New(refusal.Conflict, "%s comes from proposal %d: move that", id, Of(info.Source))
		}
		if err != nil || s.Moved[id] == step {
			return nil, err
		}
		return ledger.New(who, actionRollout, patternPrefix+id, why, step), nil
	})
}

// RestorePattern returns a pattern to what the files say.
func (d *Desk) RestorePattern(ctx context.Context, who, id, why string) error {
	return d.change(ctx, func(s *State) (*ledger.Entry, error) {
		if _, moved := s.Moved[id]; !moved {
			return nil, refusal.New(refusal.Conflict, "no operator has set the stage of %q, so there is nothing to roll back", id)
		}
		return ledger.New(who, actionRollback, patternPrefix+id, why, Step{}), nil
	})
}
