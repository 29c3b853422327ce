package core

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/schemas"
)

var (
	errIDReused    = errors.New(`this "id" was already used in the session, for other content`)
	errVerdictLost = errors.New("the verdict of this retried check was lost; ask again under a new id")
	errWrongBucket = errors.New(`"session" differs from the subject's`)
)

// Bucket returns where the log stores a session's events.
func Bucket(key PartitionKey, buckets int, agent, session string) int {
	const offset, prime = 2166136261, 16777619 // FNV-1a, without hash/fnv's allocations
	if key == ByAgent {
		session = ""
	}
	hash := uint32(offset)
	for _, token := range [2]string{schemas.EscapeToken(agent), schemas.EscapeToken(session)} {
		for i := range len(token) {
			hash = (hash ^ uint32(token[i])) * prime
		}
	}
	return int(hash % uint32(max(buckets, 1)))
}

// gate lets through the events that are valid, new, and within their agent's limits.
type gate struct {
	*common
	quota   *quota
	decider *decider
}

// validate holds a decoded event to the subject that it came on.
func (g *gate) validate(record *Record, a *arrival) (*event.Event, error) {
	incoming, err := &a.event, a.err
	incoming.Position, incoming.Time = record.Position, g.clock.now
	switch claimed := incoming.Agent; {
	case record.Agent != "" && claimed != record.Agent:
		incoming.Agent = record.Agent // an answer must not go to the agent that was claimed
		return incoming, cmp.Or(err, fmt.Errorf(`"agent" is %q, but the subject's is %q`, claimed, record.Agent))
	case err != nil:
		return incoming, err
	case g.policy.rules == nil:
		return incoming, errNotConfigured
	case record.Agent != "" && g.policy.config.Buckets > 0 && g.policy.bucket(incoming) != record.Bucket:
		return incoming, errWrongBucket
	}
	return incoming, nil
}

func (g *gate) admit(record *Record, a *arrival) {
	incoming, err := g.validate(record, a)
	g.out.effects.Event = incoming
	if err != nil {
		g.out.reject(incoming, err)
		return
	}
	s := g.roster.openWithHash(incoming, a.hash)
	if refusal := g.quota.exceedsRate(incoming); refusal != nil {
		g.out.reject(incoming, refusal)
		return
	}
	id := idHash(incoming)
	if content, seen := s.recent.find(id); seen && content != incoming.Content {
		g.out.reject(incoming, errIDReused)
		return
	} else if seen {
		g.out.effects.Status = Retry
		if incoming.Check {
			g.answerRetry(s, incoming, id)
		}
		return
	}
	s.lastSeen = g.clock.now
	g.roster.space.Hold(&s.Key, max(s.Hold, g.clock.now+int64(g.policy.config.Limits.SessionIdle)))
	full := g.quota.makeRoom(s, incoming)
	if refusal := g.precedent.refusal(incoming, full); refusal != nil {
		g.out.reject(incoming, refusal)
	} else {
		s.noteID(id, incoming.Content)
		g.decider.enrich(s, incoming)
		g.decider.decide(s, incoming, id, full == nil)
	}
	if full != nil && s.totals == (event.Totals{Started: g.clock.now}) {
		g.roster.space.Drop(&s.Key) // there is no room for a new session
	}
}
