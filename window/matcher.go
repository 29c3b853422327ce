// Package window is what patterns remember: sequences, aggregates, repeats and
// timers. It is pure, and only cepd's own engine can drive it.
package window

import (
	"fmt"
	"strconv"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/cepd/cepd/internal/core/codec"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/core/state"
	"github.com/cepd/cepd/schemas"
)

// Matcher matches events against patterns in two phases, since an event that is
// refused must leave no trace: Judge looks, and Remember stores.
type Matcher struct {
	Profile *Profile // may be nil

	space     *state.Space
	frame     *expr.Frame
	index     *rule.Index
	runners   []runner // in the index's order
	byStateID map[uint64]runner
	timers    state.Queue[*timer]

	eventsPerKey int
	idle         time.Duration

	candidates []int
	search     search
	writer     codec.Writer
	overflowed *rule.Pattern
}

// NewMatcher returns a matcher with no patterns.
func NewMatcher(space *state.Space) *Matcher { return &Matcher{space: space} }

// Use switches to other patterns. The caller clears the state of those that went.
func (m *Matcher) Use(patterns []*rule.Pattern, frame *expr.Frame, eventsPerKey int, idle time.Duration) {
	m.index, m.frame, m.eventsPerKey, m.idle = rule.NewIndex(patterns), frame, eventsPerKey, idle
	m.runners, m.byStateID = make([]runner, len(patterns)), map[uint64]runner{}
	for i, p := range patterns {
		m.runners[i] = newRunner(p)
		m.byStateID[p.StateID] = m.runners[i]
	}
}

// Judge finds the event's hits. It forgets what has expired, and changes nothing else.
func (m *Matcher) Judge(j *Judgement) {
	j.Hits, j.observations, j.culprits, j.evidence = j.Hits[:0], j.observations[:0], j.culprits[:0], j.evidence[:0]
	m.frame.Event, j.fired = j.View, nil
	m.candidates = m.index.Append(m.candidates[:0], j.View.Event)
	m.frame.Spend(candidateWork * len(m.candidates))
	if weight := m.Profile.weigh(j.View.Event); weight > 0 {
		m.judgeTimed(j, weight)
		return
	}
	for _, i := range m.candidates {
		m.judge(j, m.runners[i])
	}
}

func (m *Matcher) judge(j *Judgement, r runner) {
	p := r.pattern
	m.frame.BeginPattern()
	if p.Scope != nil {
		if inScope, err := p.Scope.Clauses.Hold(m.frame); !inScope {
			j.fail(p, err)
			return
		}
	}
	fit := r.shape.fit(m.frame)
	if fit.bits == 0 && fit.failure == nil {
		return
	}
	key, err := m.keyOf(p)
	if err != nil || key == "" && !p.By.InSession() {
		j.fail(p, err)
		return
	}
	j.observations = append(j.observations, observation{runner: r, key: key, fits: fit.bits})
	before := len(j.Hits)
	err = r.shape.match(m, j, &j.observations[len(j.observations)-1])
	if len(j.Hits) == before {
		j.fail(p, firstError(fit.failure, err))
	}
}

func firstError(a, b error) error {
	if a != nil {
		return a
	}
	return b
}

// keyOf returns the value that the pattern is keyed by; for the session, none.
func (m *Matcher) keyOf(p *rule.Pattern) (key string, err error) {
	switch e := m.frame.Event.Event; p.By {
	case rule.BySession:
	case rule.ByAgent:
		key = e.Agent
	case rule.ByUser:
		key = e.User.Get("id").Text()
	case rule.ByRoot:
		key = e.Root
	case rule.ByExpression, rule.ByPartOfSession:
		key, err = p.Key.Text(m.frame)
	}
	if len(key) > schemas.MaxNameBytes {
		key = fmt.Sprintf("%.64s#%x", key, xxh3.HashString128(key).Bytes())
	}
	return key, err
}

// KeyValue returns the value that a pattern is keyed by for a judged event, whether or not that concerned it.
func (m *Matcher) KeyValue(j *Judgement, p *rule.Pattern) string {
	m.frame.Event = j.View
	m.frame.BeginPattern()
	value, _ := m.keyOf(p) // without one, the state is filed under ""
	return value
}

// Key returns where a pattern files its state for a key's value. Unless told to make it, it may be nil.
func (m *Matcher) Key(j *Judgement, p *rule.Pattern, value string, create bool) *state.Key {
	if p.By.InSession() && value == "" {
		return j.Session
	}
	if e := j.View.Event; p.By == rule.ByPartOfSession {
		value = strconv.Quote(e.Agent) + strconv.Quote(e.Session) + value
	}
	if !create {
		return m.space.Shared(p.SharedKey(value), nil)
	}
	return m.space.Shared(p.SharedKey(value), j.Account)
}

// partOf returns the pattern's state, or nil.
func partOf[T any](m *Matcher, j *Judgement, o *observation) *T {
	part, _ := any(m.Key(j, o.pattern, o.key, false).Part(o.pattern.StateID)).(*T)
	return part
}

// keep returns the pattern's state, made if need be, and keeps it for that long.
func keep[T any, P interface {
	*T
	state.Part
}](m *Matcher, j *Judgement, o *observation, length time.Duration) P {
	key := m.Key(j, o.pattern, o.key, true)
	part, exists := key.Part(o.pattern.StateID).(P)
	if !exists {
		part = new(T)
	}
	m.space.Keep(key, o.pattern.StateID, part, m.until(j, key, length))
	return part
}

// until is when state expires that is kept for that long. A key that is no session ends as one does, by being idle.
func (m *Matcher) until(j *Judgement, key *state.Key, length time.Duration) int64 {
	if length == rule.WithinSession && key == j.Session {
		return state.WithKey
	} else if length == rule.WithinSession {
		length = m.idle
	}
	return j.View.Event.Time + int64(length)
}

// renew keeps the state of a pattern without a time limit, whose key has just been used.
func (m *Matcher) renew(j *Judgement, o *observation) {
	key := m.Key(j, o.pattern, o.key, false)
	if part := key.Part(o.pattern.StateID); part != nil {
		m.space.Keep(key, o.pattern.StateID, part, m.until(j, key, rule.WithinSession))
	}
}

// Remember stores the event that was judged last into j. It returns a pattern
// that had to forget an event to stay within the limit, or nil.
func (m *Matcher) Remember(j *Judgement) (overflowed *rule.Pattern) {
	m.frame.Event, m.overflowed = j.View, nil
	for i := range j.observations {
		o := &j.observations[i]
		m.frame.BeginPattern()
		o.shape.remember(m, j, o)
		if o.consumes {
			o.shape.consume(m.Key(j, o.pattern, o.key, false).Part(o.pattern.StateID), o.used)
		}
		if o.pattern.Within == rule.WithinSession {
			m.renew(j, o)
		}
	}
	return m.overflowed
}

func (m *Matcher) pack(e *event.Event, use event.Use) string {
	m.writer.Bytes = m.writer.Bytes[:0]
	e.Pack(&m.writer, use)
	m.frame.Spend(len(m.writer.Bytes))
	return string(m.writer.Bytes)
}

func (m *Matcher) entry(j *Judgement, use event.Use) entry {
	return entry{order: j.Order, time: j.View.Event.Time, packed: m.pack(j.View.Event, use), account: j.Account}
}

// windowStart is the earliest time that still counts.
func windowStart(j *Judgement, p *rule.Pattern) int64 { return j.View.Event.Time - int64(p.Within) }

// Readers adds what reads each pattern's state from a snapshot.
func (m *Matcher) Readers(readers map[uint64]func(*state.Decoder) state.Part) {
	for _, r := range m.runners {
		if id := r.pattern.StateID; r.pattern.Shape.Remembers() {
			readers[id] = func(d *state.Decoder) state.Part { return r.shape.decode(m, d, id) }
		}
	}
}
