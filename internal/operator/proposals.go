package operator

import (
	"context"
	"slices"
	"strconv"
	"time"

	"golang.org/x/time/rate"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/operator/proposals"
	"github.com/cepd/cepd/internal/operator/refusal"
)

// Reviewing a draft compiles every pattern, so an agent gets this many at once, and then one each agentRefill.
const (
	agentBurst  = 30
	agentRefill = 5 * time.Second
)

type rollout struct {
	proposals.Step
	Why why `json:"why"`
}

func (s *Server) shown(p *proposals.Proposal) proposals.Proposal {
	shown := p.Shown(s.daemon.Patterns(), s.daemon.Settings().Observe)
	// The reason is known just before the set without the proposal goes into force.
	if shown.Stage == proposals.Suspended {
		shown.Suspended = (*s.suspended.Load())[p.ID]
	}
	return shown
}

// shownTo keeps the files' names from an agent.
func (s *Server) shownTo(r *request, p *proposals.Proposal) proposals.Proposal {
	shown := s.shown(p)
	if r.identity().Kind != creds.Operator {
		shown.Notes = nil
	}
	return shown
}

func (r *request) maySee(p *proposals.Proposal) bool {
	return r.identity().Kind == creds.Operator || p.Author == r.who()
}

func (r *request) proposalID() int {
	id, err := strconv.Atoi(r.PathValue("id"))
	if err != nil {
		r.fail("a proposal's id is a number, not %q", r.PathValue("id"))
	}
	return id
}

func (s *Server) listProposals(r *request) (any, error) {
	wanted := r.query("state")
	if !slices.Contains([]string{"", proposals.Candidate, proposals.Active, proposals.Rejected}, wanted) {
		return nil, refusal.New(refusal.Invalid, "the state is candidate, active or rejected, not %q", wanted)
	}
	state, err := s.desk.State(r.ctx)
	if err != nil {
		return nil, err
	}
	var list []proposals.Proposal
	for _, p := range slices.Backward(state.Proposals) {
		if r.maySee(p) && (wanted == "" || p.State == wanted) {
			list = append(list, s.shownTo(r, p))
		}
	}
	return object{"proposals": list}, nil
}

func (s *Server) showProposal(r *request) (any, error) { return s.proposal(r, r.proposalID()) }

func (s *Server) proposal(r *request, id int) (any, error) {
	if r.err != nil {
		return nil, r.err
	}
	state, err := s.desk.State(r.ctx)
	if err != nil {
		return nil, err
	}
	p, err := state.Proposal(id)
	if err != nil || !r.maySee(p) {
		return nil, refusal.New(refusal.NotFound, "there is no proposal %d", id)
	}
	detail := ProposalDetail{Proposal: s.shownTo(r, p)}
	if r.identity().Kind == creds.Operator {
		detail.Diffs = s.diffsOf(state, p)
	}
	return detail, nil
}

// ProposalDetail is a proposal with how it differs from what judges.
type ProposalDetail struct {
	proposals.Proposal
	Diffs []Diff `json:"diffs,omitempty"`
}

func (s *Server) propose(r *request) (any, error) {
	var body struct {
		YAML   string `json:"yaml"`
		Why    why    `json:"why"`
		DryRun bool   `json:"dry_run"`
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	if r.identity().Kind == creds.Operator && !body.DryRun {
		if err := r.needs(creds.Approver); err != nil {
			return nil, err
		}
	}
	turn := s.drafting
	if who := r.identity(); who.Kind != creds.Operator {
		limiter, _ := s.agentRates.LoadOrStore(who.Name, rate.NewLimiter(rate.Every(agentRefill), agentBurst))
		if turn = s.agentDrafting; !limiter.(*rate.Limiter).Allow() {
			return nil, refusal.New(refusal.TooMany, "this agent has sent too many drafts: wait %s", agentRefill)
		}
	}
	if err := turn.Acquire(r.ctx, 1); err != nil {
		return nil, err
	}
	defer turn.Release(1)
	state, err := s.desk.State(r.ctx)
	if err != nil {
		return nil, err
	}
	if body.DryRun {
		draft, err := s.desk.Review(state, r.identity(), body.YAML)
		if err != nil {
			return nil, err
		}
		return draft.Review, nil
	}
	p, err := s.desk.Propose(r.ctx, r.identity(), body.YAML, string(body.Why))
	if err == nil && p.Stage != "" {
		err = s.apply(r.ctx, r.who(), string(body.Why))
	}
	if err != nil {
		return nil, err
	}
	stored, err := s.proposal(r, p.ID)
	return created{stored}, err
}

func (s *Server) rollout(r *request) (any, error) {
	var body rollout
	id := r.proposalID()
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	return s.afterTransition(r, id, body.Why, s.desk.Rollout(r.ctx, r.who(), id, body.Step, string(body.Why)))
}

func (s *Server) withdraw(transition func(ctx context.Context, who string, id int, why string) error) handler {
	return func(r *request) (any, error) {
		var body reason
		id := r.proposalID()
		if err := r.decode(&body); err != nil {
			return nil, err
		}
		return s.afterTransition(r, id, body.Why, transition(r.ctx, r.who(), id, string(body.Why)))
	}
}

func (s *Server) afterTransition(r *request, id int, reason why, err error) (any, error) {
	if err == nil {
		err = s.apply(r.ctx, r.who(), string(reason))
	}
	if err != nil {
		return nil, err
	}
	return s.proposal(r, id)
}

// Autonomy is how far agents' proposals go unattended.
type Autonomy struct {
	Level   int    `json:"level"`
	Meaning string `json:"meaning"`
}

func (s *Server) autonomy(r *request) (any, error) {
	state, err := s.desk.State(r.ctx)
	if err != nil {
		return nil, err
	}
	return Autonomy{state.Autonomy, proposals.Meanings[state.Autonomy]}, nil
}

func (s *Server) setAutonomy(r *request) (any, error) {
	var body struct {
		Level *int `json:"level"`
		Why   why  `json:"why"`
	}
	if r.decode(&body) == nil && body.Level == nil {
		r.fail(`give a "level" from 0 to 3`)
	}
	if r.err != nil {
		return nil, r.err
	}
	if err := s.desk.SetAutonomy(r.ctx, r.who(), *body.Level, string(body.Why)); err != nil {
		return nil, err
	}
	return s.autonomy(r)
}
