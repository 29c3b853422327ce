package core

import (
	"cmp"

	"github.com/cepd/cepd/internal/core/event"
)

// Identity is what an agent's token says of it, in place of what its events claim.
type Identity struct {
	Role string `json:"role,omitempty"`
	User string `json:"user,omitempty"` // the user's id
	Team string `json:"team,omitempty"` // the user's team
	Env  string `json:"env,omitempty"`
}

// identify holds an event to its agent's identity.
func (p *policy) identify(e *event.Event) {
	fixed := p.config.Identities[e.Agent]
	if p.config.IgnoreClaims {
		e.Role, e.User, e.Env = "", "", ""
	}
	e.Env = cmp.Or(fixed.Env, e.Env)
	for _, member := range [...][2]string{{"id", fixed.User}, {"team", fixed.Team}} {
		if key, value := member[0], member[1]; value != "" {
			e.User = e.User.With(key, event.Value(event.AppendQuoted(nil, value)))
		}
	}
	if fixed.Role == "" {
		p.corrector.Labeller.BindRole(e)
		return
	}
	if e.Role != fixed.Role {
		e.ClaimedRole, e.Role = e.Role, fixed.Role
	}
}
