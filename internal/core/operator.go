package core

import (
	"cmp"
	"math"
	"slices"
	"strings"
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

// SessionQuery selects sessions. Each text that is left empty selects all.
type SessionQuery struct {
	Limit   int    `json:"sessions,omitempty"`
	Agent   string `json:"agent,omitempty"`
	Session string `json:"session,omitempty"` // its agent's quarantine as a whole is listed too
	Text    string `json:"text,omitempty"`    // in the agent's name, the session's or its role, in any letter case
}

func (q SessionQuery) selects(agent, name string, s *session) bool {
	if q.Session != "" && name != q.Session && name != "" {
		return false
	}
	has := func(text string) bool { return strings.Contains(strings.ToLower(text), q.Text) }
	return q.Text == "" || has(agent) || has(name) || s != nil && s.extra != nil && has(s.extra.role)
}

// CompareSessions puts whole agents in quarantine first, then quarantined sessions, then the most recently seen.
func CompareSessions(a, b SessionInfo) int {
	rank := func(info SessionInfo) int {
		return slices.Index([]bool{info.Session == "", info.Quarantined, true}, true)
	}
	return cmp.Or(rank(a)-rank(b), b.LastSeen.Compare(a.LastSeen), cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Session, b.Session))
}

// Sessions returns the first sessions that a query selects, in the order of CompareSessions.
func (e *Engine) Sessions(q SessionQuery) []SessionInfo {
	q.Text = strings.ToLower(q.Text)
	var found []SessionInfo
	for agentName, quarantines := range e.roster.quarantines {
		if q.Agent != "" && agentName != q.Agent {
			continue
		}
		for name, why := range quarantines {
			info, s := SessionInfo{Agent: agentName, Session: name, LastSeen: time.Unix(0, why.Since).UTC()}, e.roster.find(agentName, name)
			if s != nil {
				info = s.info()
			}
			if q.selects(agentName, name, s) {
				found = append(found, info.heldBy(why))
			}
		}
	}
	keepFirst := func() {
		slices.SortFunc(found, CompareSessions)
		found = found[:min(q.Limit, len(found))]
	}
	tooOld := int64(-1) // checks wait meanwhile, so most sessions must not need sorting
	for name, account := range e.roster.space.Accounts {
		owner, ok := account.Owner.(*agent)
		if !ok || q.Agent != "" && name != q.Agent {
			continue
		}
		quarantined := e.roster.quarantines[name]
		for s := range owner.sessions {
			if (s.lastSeen >= tooOld || quarantined[""] != nil) && quarantined[s.Name] == nil && !s.isMirror() && q.selects(name, s.Name, s) {
				found = append(found, s.info().heldBy(quarantined[""]))
			}
			if q.Limit > 0 && len(found) > 2*q.Limit {
				keepFirst()
				if tooOld = math.MaxInt64; !found[q.Limit-1].Quarantined {
					tooOld = found[q.Limit-1].LastSeen.UnixNano()
				}
			}
		}
	}
	keepFirst()
	return found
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
