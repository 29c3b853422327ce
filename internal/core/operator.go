package core

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cepd/cepd/correct"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/schemas"
)

var errNotQuarantined = errors.New("it is not in quarantine")

// obey carries out an operator's record.
func (e *Engine) obey(control Control) error {
	if control.Agent == "" {
		return fmt.Errorf("the %s record names no agent", control.Type)
	}
	switch control.Type {
	case Terminate:
		e.terminate(control)
	case Release:
		return e.release(control.Agent, control.Session)
	case Approve, Refuse:
		waiting := e.findSession(control.Agent, control.Session).findAsk(func(ref event.Ref) bool {
			return ref.Name() == control.EventID && (control.Position == 0 || ref.Position == control.Position)
		})
		switch {
		case waiting == nil:
			return errNoSuchAsk
		case control.Type == Approve:
			e.approve(waiting, control)
		default:
			e.refuseAsk(waiting, control.Operator, control.Reason)
		}
	default:
		return fmt.Errorf("unknown control record %q", control.Type)
	}
	return nil
}

// sessionNames returns the one session that is named or else, in order, all of the agent's.
func (e *Engine) sessionNames(agent, session string) []string {
	if session != "" {
		return []string{session}
	}
	var names []string
	for s := range e.agent(agent).sessions {
		names = append(names, s.Name)
	}
	slices.Sort(names)
	return names
}

func (e *Engine) terminate(control Control) {
	why := correct.Quarantine{
		Since: e.clock, Pattern: operatorPattern, Severity: schemas.Critical,
		Reason: cmp.Or(control.Reason, "An operator ended it."), Operator: control.Operator,
	}
	for _, name := range e.sessionNames(control.Agent, control.Session) {
		subject := &event.Event{Agent: control.Agent, Session: name, Position: e.position, Time: e.clock}
		command := newOutcome(schemas.TypeCommand, subject, schemas.Terminate, why.Pattern, "")
		command.Severity, command.Reason, command.Operator = why.Severity, why.Reason, why.Operator
		e.effects.Outcomes = append(e.effects.Outcomes, command)
	}
	e.quarantine(control.Agent, control.Session, why)
}

// quarantine also ends the waits for approval, since none could now be given.
func (e *Engine) quarantine(agent, session string, why correct.Quarantine) {
	if !e.quarantines.Add(agent, session, why) {
		return
	}
	e.effects.Quarantines = append(e.effects.Quarantines, Quarantine{Agent: agent, Session: session})
	for _, name := range e.sessionNames(agent, session) {
		for s := e.findSession(agent, name); s != nil && s.extra != nil && len(s.extra.asks) > 0; {
			e.answerAsk(s.extra.asks[0], func(verdict *schemas.Outcome) {
				verdict.Action, verdict.Pattern, verdict.PatternHash = schemas.Terminate, why.Pattern, ""
				verdict.Severity, verdict.Reason, verdict.Operator = why.Severity, why.Reason, why.Operator
			})
		}
	}
	// Quarantines never expire, so this is what bounds them.
	if len(e.quarantines[agent]) > e.config.Limits.KeysPerAgent {
		limit := limitError("quarantines", "the agent has more quarantined sessions than its limit of keys; all of it is quarantined")
		e.reportLimit(&event.Event{Agent: agent, Session: session, Position: e.position, Time: e.clock}, limit)
		e.quarantine(agent, "", correct.Quarantine{Since: e.clock, Pattern: limitPattern, Severity: why.Severity, Reason: limit.Message})
	}
}

// release frees a session and clears its windows. Freeing an agent leaves each
// session's own quarantine, and its windows, as they are.
func (e *Engine) release(agent, session string) error {
	if !e.quarantines.Release(agent, session) {
		return errNotQuarantined
	}
	e.effects.Quarantines = append(e.effects.Quarantines, Quarantine{Agent: agent, Session: session, Released: true})
	if s := e.findSession(agent, session); s != nil {
		e.space.Clear(&s.Key, nil)
	}
	return nil
}

// SessionInfo describes a session for an operator. An empty Session is the quarantine of a whole agent.
type SessionInfo struct {
	Agent    string    `json:"agent"`
	Session  string    `json:"session"`
	Role     string    `json:"role,omitempty"`
	Started  time.Time `json:"started,omitzero"`
	LastSeen time.Time `json:"last_seen"`
	Calls    int64     `json:"calls"`
	Tokens   int64     `json:"tokens"`
	Cost     float64   `json:"cost"`

	Quarantined bool   `json:"quarantined"`
	Pattern     string `json:"pattern,omitempty"`
	Reason      string `json:"reason,omitempty"` // not masked
	Operator    string `json:"operator,omitempty"`
}

// Sessions returns up to limit sessions, of one agent if it is named: the
// quarantined first, then the most recently seen.
func (e *Engine) Sessions(ofAgent string, limit int) []SessionInfo {
	var held, free []SessionInfo
	for agentName, quarantines := range e.quarantines {
		if ofAgent != "" && agentName != ofAgent {
			continue
		}
		for name, why := range quarantines {
			info := SessionInfo{Agent: agentName, Session: name, LastSeen: time.Unix(0, why.Since).UTC()}
			if s := e.findSession(agentName, name); s != nil {
				info = s.info()
			}
			held = append(held, info.heldBy(why))
		}
	}
	var live []*session
	keepLatest := func() {
		slices.SortFunc(live, func(a, b *session) int { return cmp.Compare(b.lastSeen, a.lastSeen) })
		live = live[:min(limit, len(live))]
	}
	tooOld := int64(-1) // checks wait meanwhile, so most sessions must not need sorting
	for name, account := range e.space.Accounts {
		if owner, ok := account.Owner.(*agent); ok && (ofAgent == "" || name == ofAgent) {
			quarantined := e.quarantines[name]
			for s := range owner.sessions {
				if s.lastSeen > tooOld && quarantined[s.Name] == nil {
					live = append(live, s)
				}
				if limit > 0 && len(live) > 2*limit {
					keepLatest()
					tooOld = live[limit-1].lastSeen
				}
			}
		}
	}
	keepLatest()
	for _, s := range live {
		free = append(free, s.info().heldBy(e.quarantines.Of(s.Account.Agent, s.Name)))
	}
	slices.SortFunc(held, func(a, b SessionInfo) int { return b.LastSeen.Compare(a.LastSeen) })
	return append(held, free...)[:min(limit, len(held)+len(free))]
}

func (s *session) info() SessionInfo {
	info := SessionInfo{
		Agent: s.Account.Agent, Session: s.Name, Started: time.Unix(0, s.totals.Started).UTC(), LastSeen: time.Unix(0, s.lastSeen).UTC(),
		Calls: s.totals.Calls, Tokens: s.totals.Tokens, Cost: s.totals.Cost,
	}
	if s.extra != nil {
		info.Role = s.extra.role
	}
	return info
}

func (info SessionInfo) heldBy(why *correct.Quarantine) SessionInfo {
	if why != nil {
		info.Quarantined, info.Pattern, info.Reason, info.Operator = true, why.Pattern, why.Reason, why.Operator
	}
	return info
}
