package core

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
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
	errSlowed     = limitError("share", "the agent sends more than its share of events, bytes or work, so its events "+
		"wait their turn; none is dropped, but its checks may get no verdict in time")
)

func errEventsPerKey(pattern string) *expr.LimitError {
	return limitError("events_per_key", "the pattern %s reached its limit of remembered events or timers for one key; this agent's oldest is forgotten", pattern)
}

// quota holds each agent to its rate, and to its room for state.
type quota struct {
	*common
	desk     *askDesk
	enforcer *enforcer
}

// RateLimit names the limit on an agent's events a second.
const RateLimit = "events_per_second"

// exceedsRate spends one event of the agent's rate, by the log's clock.
func (q *quota) exceedsRate(incoming *event.Event) error {
	perSecond := q.policy.config.Limits.EventsPerSecond
	if perSecond <= 0 {
		return nil
	}
	a := q.roster.agent(incoming.Agent)
	if freeAt := max(a.rateFreeAt, q.clock.now) + int64(time.Second)/int64(perSecond); freeAt <= q.clock.now+int64(time.Second) {
		a.rateFreeAt = freeAt
		return nil
	}
	limit := limitError(RateLimit, "the agent is over its rate limit of %d events a second", perSecond)
	q.report(incoming, limit)
	return limit
}

// report also warns the agent, which would otherwise never learn of it. A check is told by its verdict.
func (q *quota) report(subject *event.Event, limit *expr.LimitError) {
	if match := q.out.reportLimit(subject, limit); match != nil && !subject.Check && !q.policy.config.Observe {
		match.Action = schemas.Warn
		q.enforcer.command(nil, match, false) // only a quarantine needs the session
	}
}

const totalBytesLimit = "total_bytes"

// makeRoom forgets the agent's own idlest sessions, and returns the limit if that is not enough.
func (q *quota) makeRoom(s *session, incoming *event.Event) error {
	limit := q.roster.exceeded(s.Account)
	if limit == nil {
		return nil
	}
	// An agent that holds less than its share did not cause the shortage, and loses nothing to it.
	if limit.Limit != totalBytesLimit || s.Account.Bytes >= q.roster.space.Bytes/int64(len(q.roster.space.Accounts)) {
		q.evictIdlest(s)
	}
	if still := q.roster.exceeded(s.Account); still != nil {
		limit = limitError(still.Limit, "%s; its checks are denied, and its events judged but not remembered", still)
		q.out.reportLimit(incoming, limit)
		return limit
	}
	q.out.reportLimit(incoming, limitError(limit.Limit, "%s; its idlest sessions are forgotten", limit))
	return nil
}

// evictIdlest takes at least a tenth at once, so that sorting them is rare.
func (q *quota) evictIdlest(spared *session) {
	sessions := slices.Collect(maps.Keys(spared.Account.Owner.(*agent).sessions))
	slices.SortFunc(sessions, func(a, b *session) int {
		return cmp.Or(cmp.Compare(a.lastSeen, b.lastSeen), cmp.Compare(a.Name, b.Name))
	})
	for i, s := range sessions {
		if i >= len(sessions)/10 && q.roster.exceeded(spared.Account) == nil {
			return
		}
		if s != spared {
			q.roster.space.Touch(&s.Key)
			for s.extra != nil && len(s.extra.asks) > 0 {
				q.desk.refuse(s.extra.asks[0], "", "The session was forgotten to make room.")
			}
			q.roster.space.Drop(&s.Key)
		}
	}
}
