package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/cepd/cepd/correct"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/schemas"
)

// Stats are the sizes of an engine's state.
type Stats struct {
	Agents, Keys, Approvals, Quarantines int
	Bytes                                int64 // logical, as the limits count them
}

// Stats measures the state.
func (e *Engine) Stats() Stats {
	stats := Stats{
		Agents: len(e.roster.space.Accounts), Keys: e.roster.space.KeyCount(), Approvals: e.roster.asks.Len(),
		Bytes: e.roster.space.Bytes + int64(e.lane.backlog().bytes),
	}
	for _, sessions := range e.roster.quarantines {
		stats.Quarantines += len(sessions)
	}
	return stats
}

// Approval is a check that waits for a person.
type Approval struct {
	Verdict schemas.Outcome // the ask
	Event   *event.Event    // with its modifications; not masked
}

// Approvals returns the checks that wait, oldest first.
func (e *Engine) Approvals() []Approval {
	var approvals []Approval
	for _, waiting := range e.roster.asks.Items() {
		approval := Approval{decodeOutcome(waiting.verdict), new(event.Event)}
		approval.Event.Unpack(waiting.event)
		approvals = append(approvals, approval)
	}
	slices.SortFunc(approvals, func(a, b Approval) int { return cmp.Compare(a.Event.Position, b.Event.Position) })
	return approvals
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
	for agentName, quarantines := range e.roster.quarantines {
		if ofAgent != "" && agentName != ofAgent {
			continue
		}
		for name, why := range quarantines {
			info := SessionInfo{Agent: agentName, Session: name, LastSeen: time.Unix(0, why.Since).UTC()}
			if s := e.roster.find(agentName, name); s != nil {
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
	for name, account := range e.roster.space.Accounts {
		if owner, ok := account.Owner.(*agent); ok && (ofAgent == "" || name == ofAgent) {
			quarantined := e.roster.quarantines[name]
			for s := range owner.sessions {
				if s.lastSeen > tooOld && quarantined[s.Name] == nil && !s.isMirror() {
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
		free = append(free, s.info().heldBy(e.roster.quarantines.Of(s.Account.Agent, s.Name)))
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
