package core

import (
	"strings"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/state"
	"github.com/cepd/cepd/internal/inspect/flow"
)

// agent is what is kept of an agent beside its account, and as long.
type agent struct {
	*state.Account
	sessions   map[*session]struct{}
	rateFreeAt int64            // when its rate limit will have its whole burst again
	reported   map[string]int64 // when each limit was last reported
}

// session is what the engine itself keeps of a session; patterns' state is in its Key.
type session struct {
	state.Key
	lastSeen int64
	totals   event.Totals
	recent   recentIDs
	flow     *flow.Memory
	job      *membership
	extra    *sessionExtra
	charged  int // for all but the Key
}

// sessionExtra is what many sessions never need.
type sessionExtra struct {
	role, env, root string
	user            event.Object
	tokens          int64 // the usage of refused checks, until the next event
	cost            float64
	calls           []call
	verdicts        []verdictMemo
	asks            []*ask
}

func (s *session) extras() *sessionExtra {
	if s.extra == nil {
		s.extra = new(sessionExtra)
	}
	return s.extra
}

func (s *session) charge(bytes int) {
	if bytes != 0 {
		s.charged += bytes
		s.Account.Charge(bytes)
	}
}

// inherit takes the event's role, user, env and root for the session, and gives it those that it lacks.
func (s *session) inherit(e *event.Event) {
	if e.User != "" && e.User.Empty() {
		e.User = ""
	}
	if s.extra == nil && e.Role == "" && e.Env == "" && e.Root == "" && e.User == "" {
		return
	}
	extra := s.extras()
	s.share(&extra.role, &e.Role)
	s.share(&extra.env, &e.Env)
	s.share(&extra.root, &e.Root)
	s.share((*string)(&extra.user), (*string)(&e.User))
}

func (s *session) share(kept, given *string) {
	if *given != "" && *given != *kept {
		s.charge(len(*given) - len(*kept))
		*kept = strings.Clone(*given)
	}
	*given = *kept
}

// count gives the event the usage that refused checks left, and the totals with it included.
func (s *session) count(e *event.Event) {
	if s.extra != nil {
		e.Tokens, e.Cost = e.Tokens+s.extra.tokens, e.Cost+s.extra.cost
	}
	s.total(e)
}

func (s *session) total(e *event.Event) {
	e.Totals = s.totals
	e.Totals.Tokens += e.Tokens
	e.Totals.Cost += e.Cost
	e.Totals.AddActivity(e.Kind, e.Time)
	switch e.Kind {
	case event.ToolCall:
		e.Totals.Calls++
	case event.Plan:
		e.Totals.Plans++
	}
}

// carry sets the usage that moves to the next event.
func (s *session) carry(tokens int64, cost float64) {
	if s.extra != nil || tokens != 0 || cost != 0 {
		s.extras().tokens, s.extra.cost = tokens, cost
	}
}
