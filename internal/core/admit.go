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

func (e *Engine) bucket(of *event.Event) int {
	return Bucket(e.config.PartitionKey, e.config.Buckets, of.Agent, of.Session)
}

// validate holds a decoded event to the subject that it came on.
func (e *Engine) validate(record *Record, a *arrival) (*event.Event, error) {
	incoming, err := &a.event, a.err
	incoming.Position, incoming.Time = record.Position, e.clock
	switch claimed := incoming.Agent; {
	case record.Agent != "" && claimed != record.Agent:
		incoming.Agent = record.Agent // an answer must not go to the agent that was claimed
		return incoming, cmp.Or(err, fmt.Errorf(`"agent" is %q, but the subject's is %q`, claimed, record.Agent))
	case err != nil:
		return incoming, err
	case e.rules == nil:
		return incoming, errNotConfigured
	case record.Agent != "" && e.config.Buckets > 0 && e.bucket(incoming) != record.Bucket:
		return incoming, errWrongBucket
	}
	return incoming, nil
}

func (e *Engine) takeEvent(record *Record, a *arrival) {
	if e.options.Wide {
		return
	}
	incoming, err := e.validate(record, a)
	if e.effects.Event = incoming; err != nil {
		e.reject(incoming, err)
		return
	}
	s := e.sessionWithHash(incoming, a.hash)
	if refusal := e.exceedsRate(s, incoming); refusal != nil {
		e.reject(incoming, refusal)
		return
	}
	id := idHash(incoming)
	if content, seen := s.recent.find(id); seen && content != incoming.Content {
		e.reject(incoming, errIDReused)
		return
	} else if seen {
		if e.effects.Status = Retry; incoming.Check {
			e.answerRetry(s, incoming, id)
		}
		return
	}
	s.lastSeen = e.clock
	e.space.Hold(&s.Key, max(s.Hold, e.clock+int64(e.config.Limits.SessionIdle)))
	full := e.makeRoom(s, incoming)
	if full != nil && incoming.Check {
		e.reject(incoming, full)
	} else {
		s.noteID(id, incoming.Content)
		e.enrich(s, incoming)
		e.decide(s, incoming, id, full == nil)
	}
	if full != nil && s.totals == (event.Totals{Started: e.clock}) {
		e.space.Drop(&s.Key) // there is no room for a new session
	}
}

// enrich completes an event from its session and the catalogue.
func (e *Engine) enrich(s *session, incoming *event.Event) {
	if incoming.Kind == event.ToolResult && incoming.CallID != "" {
		e.joinCall(s, incoming)
	}
	s.inherit(incoming)
	e.corrector.Labeller.BindRole(incoming)
	e.corrector.Labeller.Label(incoming)
	s.count(incoming)
}

// reject sets an event aside as invalid, and denies it if it is a check.
func (e *Engine) reject(invalid *event.Event, cause error) {
	e.effects.Status, e.effects.Cause, e.effects.Event = Invalid, cause.Error(), invalid
	if !invalid.Check {
		return
	}
	verdict := newOutcome(schemas.TypeVerdict, invalid, schemas.Deny, "", "")
	verdict.Error, verdict.Reason = e.effects.Cause, "cepd could not judge this: "+e.effects.Cause
	if e.effects.Verdict = schemas.Deny; invalid.Agent != "" && invalid.Session != "" {
		e.answer(verdict)
	}
}

// reportPanic keeps what the record had led to, and adds an error match. A check that has no verdict yet is denied.
func (e *Engine) reportPanic(record *Record, incoming *event.Event, cause any) {
	failure := fmt.Errorf("internal error: %v", cause)
	subject := &event.Event{Position: record.Position, Time: e.clock}
	if !record.Control {
		incoming.Position, incoming.Time, incoming.Agent = record.Position, e.clock, cmp.Or(record.Agent, incoming.Agent)
		subject = incoming
	}
	e.reportError(subject, panicPattern, "", failure)
	if e.effects.Cause = failure.Error(); !record.Control && e.effects.Verdict == "" {
		e.reject(subject, failure)
	}
}
