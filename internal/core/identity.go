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

// fixUser holds an event's user and environment to its agent's identity.
func (p *policy) fixUser(e *event.Event) Identity {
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
	return fixed
}

// identify gives an event the session's role, user, environment and root, as far as its agent may have them.
func (p *policy) identify(s *session, e *event.Event) {
	if len(p.config.Identities) == 0 && !p.config.IgnoreClaims {
		s.inherit(e)
		p.corrector.Labeller.BindRole(e)
		return
	}
	p.fixUser(e) // so that the session keeps no false claim
	s.inherit(e)
	fixed := p.fixUser(e) // nor passes on one that it had before
	if fixed.Role == "" {
		p.corrector.Labeller.BindRole(e)
		return
	}
	if e.Role != fixed.Role {
		e.ClaimedRole, e.Role = e.Role, fixed.Role
	}
}
