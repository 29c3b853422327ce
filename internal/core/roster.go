package core

import (
	"slices"

	"github.com/cepd/cepd/correct"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/state"
	"github.com/cepd/cepd/schemas"
)

// roster holds the agents and their sessions, and what waits on them or holds them.
type roster struct {
	clock  *clock
	limits *Limits // those in force

	space       *state.Space
	table       sessionTable
	jobs        map[string][]*session // by root, the first to join first
	asks        state.Queue[*ask]
	quarantines correct.Quarantines
}

func (r *roster) init(clock *clock, limits *Limits) {
	*r = roster{clock: clock, limits: limits, space: state.NewSpace(), table: newSessionTable(), quarantines: correct.Quarantines{}}
	r.jobs = map[string][]*session{}
	r.space.Dropped = func(k *state.Key) { r.forget(k.Owner.(*session)) }
}

func (r *roster) agent(name string) *agent {
	account := r.space.Account(name)
	if account.Owner == nil {
		account.Owner = &agent{Account: account, sessions: map[*session]struct{}{}}
	}
	return account.Owner.(*agent)
}

// find returns a session, ready to be changed, or nil.
func (r *roster) find(agentName, name string) *session {
	s := r.table.find(r.table.hash(agentName, name), agentName, name)
	if s != nil {
		r.space.Touch(&s.Key)
	}
	return s
}

// open returns the event's session, opening it if need be.
func (r *roster) open(of *event.Event) *session {
	return r.openWithHash(of, r.table.hash(of.Agent, of.Session))
}

func (r *roster) openWithHash(of *event.Event, hash uint64) *session {
	if s := r.table.find(hash, of.Agent, of.Session); s != nil {
		r.space.Touch(&s.Key)
		return s
	}
	s := &session{lastSeen: r.clock.now, totals: event.Totals{Started: r.clock.now}}
	s.Name, s.Hold = of.Session, r.clock.now+int64(r.limits.SessionIdle)
	r.add(of.Agent, s)
	return s
}

func (r *roster) add(agentName string, s *session) {
	owner := r.agent(agentName)
	s.Account, s.Owner = owner.Account, s
	owner.sessions[s] = struct{}{}
	r.space.Add(&s.Key)
	r.table.add(s)
}

// forget follows the dropping of a session's key.
func (r *roster) forget(s *session) {
	delete(s.Account.Owner.(*agent).sessions, s)
	r.table.remove(s)
	r.discharge(s)
	if s.extra != nil {
		for _, waiting := range s.extra.asks {
			r.asks.Remove(waiting)
		}
	}
	s.charge(-s.charged)
}

func (r *roster) addAsk(s *session, waiting *ask) {
	waiting.session = s
	s.extras().asks = append(s.extras().asks, waiting)
	s.charge(waiting.bytes())
	r.asks.Schedule(waiting, waiting.order)
}

// names returns the one session that is named or else, in order, all of the agent's.
func (r *roster) names(agent, session string) []string {
	if session != "" {
		return []string{session}
	}
	var names []string
	for s := range r.agent(agent).sessions {
		if !s.isMirror() {
			names = append(names, s.Name)
		}
	}
	slices.Sort(names)
	return names
}

// exceeded returns the limit on state that leaves an agent no room, or nil.
func (r *roster) exceeded(account *state.Account) *expr.LimitError {
	switch limits := r.limits; {
	case account.Keys > limits.KeysPerAgent:
		return limitError("keys_per_agent", "the agent reached its limit of %d sessions and other keys", limits.KeysPerAgent)
	case account.Bytes > limits.AgentBytes:
		return limitError("agent_bytes", "the agent reached its limit of %d bytes of state", limits.AgentBytes)
	case r.space.Bytes > limits.TotalBytes:
		return limitError(totalBytesLimit, "all agents together reached the limit of %d bytes of state", limits.TotalBytes)
	}
	return nil
}

// userOf returns the id of a session's user, if it has one that is no longer than a name.
func (r *roster) userOf(agent, session string) string {
	s := r.find(agent, session)
	if s == nil || s.extra == nil {
		return ""
	}
	if id := s.extra.user.Get("id").Text(); len(id) <= schemas.MaxNameBytes {
		return id
	}
	return ""
}
