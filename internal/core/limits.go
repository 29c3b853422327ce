package core

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/state"
	"github.com/cepd/cepd/schemas"
)

// reportEvery keeps a flood from becoming a flood of matches. The metric counts each time.
const reportEvery = int64(time.Minute)

func limitError(limit, format string, args ...any) *expr.LimitError {
	return &expr.LimitError{Limit: limit, Message: fmt.Sprintf(format, args...)}
}

var (
	errOpenCalls  = limitError("open_calls", "the session has more than the limit of %d calls without a result; the oldest is forgotten", maxOpenCalls)
	errOpenAsks   = limitError("open_asks", "the session has more than the limit of %d unanswered asks; the oldest is denied", maxOpenAsks)
	errLaneRecord = limitError("lane_record", "the event is too large to pass to the patterns that span partitions")
)

func errEventsPerKey(pattern string) *expr.LimitError {
	return limitError("events_per_key", "the pattern %s reached its limit of remembered events or timers for one key; this agent's oldest is forgotten", pattern)
}

// reportLimit returns the match that it made, or nil if the agent has had one lately.
func (e *Engine) reportLimit(subject *event.Event, limit *expr.LimitError) *schemas.Outcome {
	e.countLimit(limit)
	a := e.agent(subject.Agent)
	if last, reported := a.reported[limit.Message]; reported && e.clock < last+reportEvery {
		return nil
	}
	if a.reported == nil {
		a.reported = map[string]int64{}
	}
	a.reported[limit.Message] = e.clock
	e.reportError(subject, limitPattern, limit.Message, limit)
	return &e.effects.Outcomes[len(e.effects.Outcomes)-1]
}

// RateLimit names the limit on an agent's events a second.
const RateLimit = "events_per_second"

// exceedsRate spends one event of the agent's rate, by the log's clock.
func (e *Engine) exceedsRate(s *session, incoming *event.Event) error {
	perSecond := e.config.Limits.EventsPerSecond
	if perSecond <= 0 {
		return nil
	}
	a := e.agent(incoming.Agent)
	if freeAt := max(a.rateFreeAt, e.clock) + int64(time.Second)/int64(perSecond); freeAt <= e.clock+int64(time.Second) {
		a.rateFreeAt = freeAt
		return nil
	}
	limit := limitError(RateLimit, "the agent is over its rate limit of %d events a second", perSecond)
	// A check is told by its verdict. Of any other event, the agent would never learn that it was refused.
	if match := e.reportLimit(incoming, limit); match != nil && !incoming.Check && !e.config.Observe {
		match.Action = schemas.Warn
		e.command(s, match, false)
	}
	return limit
}

// exceeded returns the limit on state that leaves an agent no room, or nil.
func (e *Engine) exceeded(account *state.Account) *expr.LimitError {
	switch limits := &e.config.Limits; {
	case account.Keys > limits.KeysPerAgent:
		return limitError("keys_per_agent", "the agent reached its limit of %d sessions and other keys", limits.KeysPerAgent)
	case account.Bytes > limits.AgentBytes:
		return limitError("agent_bytes", "the agent reached its limit of %d bytes of state", limits.AgentBytes)
	case e.space.Bytes > limits.TotalBytes:
		return limitError(totalBytesLimit, "all agents together reached the limit of %d bytes of state", limits.TotalBytes)
	}
	return nil
}

const totalBytesLimit = "total_bytes"

// makeRoom forgets the agent's own idlest sessions, and returns the limit if that is not enough.
func (e *Engine) makeRoom(s *session, incoming *event.Event) error {
	limit := e.exceeded(s.Account)
	if limit == nil {
		return nil
	}
	// An agent that holds less than its share did not cause the shortage, and loses nothing to it.
	if limit.Limit != totalBytesLimit || s.Account.Bytes >= e.space.Bytes/int64(len(e.space.Accounts)) {
		e.evictIdlest(s)
	}
	if still := e.exceeded(s.Account); still != nil {
		limit = limitError(still.Limit, "%s; its checks are denied, and its events judged but not remembered", still)
		e.reportLimit(incoming, limit)
		return limit
	}
	e.reportLimit(incoming, limitError(limit.Limit, "%s; its idlest sessions are forgotten", limit))
	return nil
}

// evictIdlest takes at least a tenth at once, so that sorting them is rare.
func (e *Engine) evictIdlest(spared *session) {
	sessions := slices.Collect(maps.Keys(spared.Account.Owner.(*agent).sessions))
	slices.SortFunc(sessions, func(a, b *session) int {
		return cmp.Or(cmp.Compare(a.lastSeen, b.lastSeen), cmp.Compare(a.Name, b.Name))
	})
	for i, s := range sessions {
		if i >= len(sessions)/10 && e.exceeded(spared.Account) == nil {
			return
		}
		if s != spared {
			e.space.Touch(&s.Key)
			for s.extra != nil && len(s.extra.asks) > 0 {
				e.refuseAsk(s.extra.asks[0], "", "The session was forgotten to make room.")
			}
			e.space.Drop(&s.Key)
		}
	}
}
