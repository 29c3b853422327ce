// Package proposals decides which patterns run on top of the files, and how far:
// proposals, their rollout, and agents' autonomy. All its state is read from the ledger.
package proposals

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/operator/ledger"
	"github.com/cepd/cepd/internal/operator/refusal"
	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

// The ledger's actions, which are stored.
const (
	actionPropose  = "propose"
	actionRollout  = "rollout"
	actionRollback = "rollback"
	actionReject   = "reject"
	actionAutonomy = "autonomy"
)

// The ledger's subjects begin so. A proposal's is also the name of its source.
const (
	proposalPrefix = "proposal:"
	patternPrefix  = "pattern:"
)

// The states of a proposal.
const (
	Candidate = "candidate"
	Active    = "active"
	Rejected  = "rejected"
)

// The stages of a rollout.
const (
	Disabled = "disabled"
	Shadow   = "shadow"
	Canary   = "canary"
	Enforced = "enforced"
)

// The levels of autonomy.
const (
	NoProposals = iota
	WaitForApproval
	StraightToShadow
	StraightToEnforced
)

// Meanings describes each level of autonomy.
var Meanings = []string{
	"agents cannot propose", "agents' proposals wait for approval",
	"agents' proposals go straight to shadow", "agents' proposals go straight to enforced",
}

// Step is a stage of a rollout.
type Step struct {
	Stage   string `json:"stage,omitempty"`
	Percent int    `json:"percent,omitempty"` // of a canary
}

// StepOf returns the step that a pattern is at.
func StepOf(info patterns.Info) Step {
	switch {
	case info.Mode == schemas.Disabled:
		return Step{Stage: Disabled}
	case info.Mode == schemas.Shadow || info.Canary == 0:
		return Step{Stage: Shadow}
	case info.Canary < 100:
		return Step{Canary, info.Canary}
	}
	return Step{Stage: Enforced}
}

// Describe gives the step in words.
func (s Step) Describe() string {
	if s.Stage == Canary {
		return fmt.Sprintf("canary %d%%", s.Percent)
	}
	return s.Stage
}

func (s Step) settings() (mode schemas.Mode, canary int) {
	switch s.Stage {
	case Enforced:
		return schemas.Enforce, 100
	case Canary:
		return schemas.Enforce, s.Percent
	}
	return schemas.Mode(s.Stage), 100
}

// Proposal is a pattern file that a person or an agent submitted.
type Proposal struct {
	ID    int    `json:"id"`
	State string `json:"state"`
	Step
	Author     string       `json:"author"`
	Why        string       `json:"why"`
	YAML       string       `json:"yaml"`
	Submitted  time.Time    `json:"submitted"`
	Unattended bool         `json:"unattended"`
	Suspended  string       `json:"suspended,omitempty"`
	Effect     Effect       `json:"effect"`
	History    []Transition `json:"history"`

	// These are set by Shown, as is the Step: what was asked for may not be what runs.
	Requested Step      `json:"requested,omitzero"`
	Running   []Running `json:"running,omitempty"`
	Notes     []string  `json:"notes,omitempty"`

	yielded []string          // its patterns that an operator has returned to the files
	beneath map[string]string // by the id of each pattern that it replaces, a digest of the files' when it was rolled out
}

// Transition is a ledger entry about a proposal.
type Transition struct {
	Number uint64    `json:"number"`
	Time   time.Time `json:"time"`
	Who    string    `json:"who"`
	Action string    `json:"action"`
	Step
	Why string `json:"why"`
}

func (p *Proposal) subject() string { return proposalPrefix + strconv.Itoa(p.ID) }

// Of returns the proposal that a source is, or 0.
func Of(source string) int {
	number, isProposal := strings.CutPrefix(source, proposalPrefix)
	if id, err := strconv.Atoi(number); isProposal && err == nil {
		return id
	}
	return 0
}

// submission is the detail of a propose entry. It has a step if it went ahead unattended.
type submission struct {
	Step
	Effect Effect `json:"effect"`
	YAML   string `json:"yaml"`
}

// move is the detail of a rollout or rollback entry. The first release wrote only the Step.
type move struct {
	Step
	// OnTop loads the proposal after all others, so that its patterns are the ones that judge.
	OnTop bool `json:"on_top,omitempty"`
	// Retakes are names that it once brought as new, and now takes back from later proposals.
	Retakes []string          `json:"retakes,omitempty"`
	Beneath map[string]string `json:"beneath,omitempty"`
	// ToFiles has every enforced proposal yield the pattern.
	ToFiles bool `json:"to_files,omitempty"`
}

type autonomy struct {
	Level int `json:"level"`
}

// State is what a ledger comes to. It does not change once made.
type State struct {
	Autonomy  int
	Proposals []*Proposal     // oldest first
	Moved     map[string]Step // the files' patterns whose stage an operator has set
	Revision  uint64          // the last entry that changed what runs

	active []*Proposal // in the order in which they became so
	lastID int
}

// Fold reads a ledger. It passes over a damaged entry, and since that may have
// lowered the autonomy, agents wait for approval until an operator sets it again.
func Fold(entries []ledger.Entry) *State {
	s := &State{Autonomy: WaitForApproval, Moved: map[string]Step{}}
	for _, e := range entries {
		if !slices.Contains([]string{actionPropose, actionRollout, actionRollback, actionReject, actionAutonomy}, e.Action) && e.Intact() {
			continue
		}
		s.lastID = max(s.lastID, Of(e.Subject))
		if !e.Intact() || s.apply(e) != nil {
			s.Autonomy = min(s.Autonomy, WaitForApproval)
		}
	}
	return s
}

func (s *State) apply(e ledger.Entry) error {
	var detail struct {
		submission
		autonomy
	}
	var moved move
	if err := cmp.Or(e.Decode(&detail), e.Decode(&moved)); err != nil {
		return err
	}
	id, isPattern := strings.CutPrefix(e.Subject, patternPrefix)
	switch {
	case e.Action == actionAutonomy:
		s.Autonomy = min(max(detail.Level, NoProposals), StraightToEnforced)
		return nil
	case isPattern && e.Action == actionRollout:
		s.Moved[id], s.Revision = detail.Step, e.Number
		return nil
	case isPattern && moved.ToFiles:
		s.active, s.Revision = s.yielding(id).active, e.Number
		for _, p := range s.active {
			s.Proposals[slices.IndexFunc(s.Proposals, func(old *Proposal) bool { return old.ID == p.ID })] = p
		}
		return nil
	case isPattern:
		delete(s.Moved, id)
		s.Revision = e.Number
		return nil
	case e.Action == actionPropose:
		s.Proposals = append(s.Proposals, &Proposal{
			ID: Of(e.Subject), Author: e.Who, Why: e.Why, YAML: detail.YAML, Submitted: e.Time, Effect: detail.Effect,
		})
	}
	p, err := s.Proposal(Of(e.Subject))
	if err == nil {
		s.move(p, Transition{e.Number, e.Time, e.Who, e.Action, detail.Step, e.Why})
		s.active = p.take(moved, s.active)
	}
	return err
}

// take applies what a move says beside its step, and returns the active proposals in their new order.
func (p *Proposal) take(m move, active []*Proposal) []*Proposal {
	p.yielded, p.beneath = nil, m.Beneath
	for _, name := range m.Retakes {
		e := &p.Effect
		if id, isPattern := strings.CutPrefix(name, "pattern "); isPattern {
			e.Adds, e.Replaces = without(e.Adds, id), append(slices.Clip(e.Replaces), id)
		} else {
			e.Defines, e.Changes = without(e.Defines, name), append(slices.Clip(e.Changes), "replaces the "+name)
		}
	}
	if !m.OnTop {
		return active
	}
	return append(without(active, p), p)
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(other T) bool { return other == item })
}

// yielding returns the state in which no enforced proposal has the pattern.
func (s *State) yielding(id string) *State {
	next := *s
	next.active = slices.Clone(s.active)
	for i, p := range s.active {
		if p.Stage == Enforced && slices.Contains(p.Effect.Replaces, id) {
			changed := *p
			changed.yielded = append(slices.Clip(p.yielded), id)
			next.active[i] = &changed
		}
	}
	return &next
}

func (s *State) move(p *Proposal, t Transition) {
	wasActive := p.State == Active
	p.History, p.Step, p.Unattended = append(p.History, t), t.Step, t.Action == actionPropose && t.Stage != ""
	switch {
	case t.Stage != "":
		p.State = Active
	case t.Action == actionReject:
		p.State = Rejected
	default:
		p.State = Candidate
	}
	if p.State != Active {
		s.active = slices.DeleteFunc(s.active, func(other *Proposal) bool { return other == p })
	} else if !wasActive {
		s.active = append(s.active, p)
	}
	if wasActive || p.State == Active {
		s.Revision = t.Number
	}
}

// Proposal finds one by its id.
func (s *State) Proposal(id int) (*Proposal, error) {
	if i, found := slices.BinarySearchFunc(s.Proposals, id, func(p *Proposal, id int) int { return p.ID - id }); found {
		return s.Proposals[i], nil
	}
	return nil, refusal.New(refusal.NotFound, "there is no proposal %d", id)
}

// with returns the state after a move of a proposal, for trying that out.
func (s *State) with(p Proposal, m move, unattended bool) *State {
	next := *s
	p.Step, p.Unattended, next.active = m.Step, unattended, slices.Clone(s.active)
	if i := slices.IndexFunc(s.active, func(other *Proposal) bool { return other.ID == p.ID }); i >= 0 {
		next.active[i] = &p
	} else {
		next.active = append(next.active, &p)
	}
	next.active = p.take(m, next.active)
	return &next
}
