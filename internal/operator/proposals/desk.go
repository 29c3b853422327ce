package proposals

import (
	"context"
	"slices"
	"sync"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/operator/ledger"
	"github.com/cepd/cepd/internal/operator/refusal"
	"github.com/cepd/cepd/patterns"
)

// maxWaiting is how many candidates one agent may have.
const maxWaiting = 20

// Desk makes each transition as one entry of the ledger, decided on the state just
// before it. The caller then has the daemon put the new state in force.
type Desk struct {
	Ledger   *ledger.Ledger
	Files    func() []patterns.Source
	Validate func(*patterns.Set) error

	mu     sync.Mutex
	state  *State
	folded int
	head   string
}

// Who is how the ledger names an identity.
func Who(identity creds.Identity) string { return string(identity.Kind) + ":" + identity.Name }

// State returns the state as of now.
func (d *Desk) State(ctx context.Context) (*State, error) {
	entries, err := d.Ledger.Read(ctx)
	if err != nil {
		return nil, err
	}
	return d.StateOf(entries), nil
}

// StateOf returns the state after those entries.
func (d *Desk) StateOf(entries []ledger.Entry) *State {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.state == nil || d.folded != len(entries) || d.head != ledger.Head(entries) {
		d.state, d.folded, d.head = Fold(entries), len(entries), ledger.Head(entries)
	}
	return d.state
}

func (d *Desk) change(ctx context.Context, decide func(*State) (*ledger.Entry, error)) error {
	return d.Ledger.Append(ctx, func(entries []ledger.Entry) (*ledger.Entry, error) { return decide(d.StateOf(entries)) })
}

// Review tests a draft as Propose would, and stores nothing.
func (d *Desk) Review(s *State, author creds.Identity, text string) (*Draft, error) {
	if author.Kind != creds.Operator && s.Autonomy == NoProposals {
		return nil, refusal.New(refusal.Forbidden, "the autonomy level is 0: %s", Meanings[NoProposals])
	}
	base, err := s.Compose(d.Files(), d.Validate)
	if err != nil {
		return nil, err
	}
	draft, err := Lint(base.Set, text, d.Validate)
	if err != nil {
		return nil, err
	}
	for i, diagnostic := range draft.Diagnostics {
		if author.Kind != creds.Operator && diagnostic.File != DraftFile {
			draft.Diagnostics[i].Text = "" // breaking a macro must not be a way to read the files
		}
	}
	if draft.Test(); !draft.OK {
		return nil, &Unfit{draft.Review}
	}
	draft.Effect.Holds = append(draft.Effect.Holds, draft.holdsBeside(s)...)
	return draft, nil
}

// Propose stores a draft that lints and passes its tests. An agent's
// goes as far as the autonomy level lets it, unless something holds it.
func (d *Desk) Propose(ctx context.Context, author creds.Identity, text, why string) (p Proposal, err error) {
	isAgent := author.Kind != creds.Operator
	err = d.change(ctx, func(s *State) (*ledger.Entry, error) {
		waiting := slices.DeleteFunc(slices.Clone(s.Proposals), func(p *Proposal) bool { return p.State != Candidate || p.Author != Who(author) })
		if isAgent && len(waiting) >= maxWaiting {
			return nil, refusal.New(refusal.TooMany, "%d proposals of this agent wait for an operator, which is the limit", len(waiting))
		}
		draft, err := d.Review(s, author, text)
		if err != nil {
			return nil, err
		}
		for _, p := range s.Proposals {
			if p.YAML == draft.Text && p.State != Rejected && p.Author == Who(author) && p.Effect.sameAs(draft.Effect, slices.ContainsFunc(draft.base.Patterns(), p.owns)) {
				return nil, refusal.New(refusal.Conflict, "this is proposal %d already", p.ID)
			}
		}
		p = Proposal{ID: s.lastID + 1, YAML: draft.Text, Effect: draft.Effect}
		if isAgent && len(p.Effect.Holds) == 0 && s.Autonomy > WaitForApproval {
			if p.Stage = Shadow; s.Autonomy == StraightToEnforced {
				p.Stage = Enforced
			}
			if _, err := d.Try(s.with(p, move{Step: p.Step}, true), p.ID); err != nil {
				return nil, err
			}
		}
		return ledger.New(Who(author), actionPropose, p.subject(), why, submission{p.Step, p.Effect, p.YAML}), nil
	})
	return p, err
}

// Try compiles a state, and refuses it if the proposal with that id would not run.
func (d *Desk) Try(s *State, id int) (*patterns.Set, error) {
	layers, err := s.Compose(d.Files(), d.Validate)
	if err != nil {
		return nil, refusal.New(refusal.Conflict, "the patterns would not load: %v", err)
	}
	if why, suspended := layers.Suspended[id]; suspended {
		return nil, refusal.New(refusal.Conflict, "proposal %d does not load on the patterns in force: %s", id, why)
	}
	return layers.Set, nil
}

// Enforcing returns the set that would be in force with a proposal enforced, and the one without it.
func (d *Desk) Enforcing(s *State, id int) (with, without *patterns.Set, err error) {
	p, err := s.Proposal(id)
	if err != nil {
		return nil, nil, err
	}
	if with, err = d.Try(s.with(*p, move{Step: Step{Stage: Enforced}, OnTop: true, Retakes: s.retakes(p)}, false), id); err == nil {
		without, err = d.Try(s.without(id), 0)
	}
	return with, without, err
}

func (s *State) without(id int) *State {
	next := *s
	next.active = slices.DeleteFunc(slices.Clone(s.active), func(p *Proposal) bool { return p.ID == id })
	return &next
}

// SetAutonomy sets how far agents' proposals go from now on.
func (d *Desk) SetAutonomy(ctx context.Context, who string, level int, why string) error {
	if level < NoProposals || level > StraightToEnforced {
		return refusal.New(refusal.Invalid, "the autonomy level is 0, 1, 2 or 3, not %d", level)
	}
	return d.Ledger.Add(ctx, ledger.New(who, actionAutonomy, "autonomy", why, autonomy{level}))
}
