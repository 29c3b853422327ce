// Package window is what patterns remember: sequences, aggregates, repeats and
// timers. It is pure, and only cepd's own engine can drive it.
package window

import (
	"fmt"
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
	space    *state.Space
	frame    *expr.Frame
	index    *rule.Index
	patterns map[uint64]*rule.Pattern
	timers   state.Queue[*timer]

	eventsPerKey int
	idle         time.Duration

	candidates []*rule.Pattern
	search     search
	writer     codec.Writer
	overflowed *rule.Pattern
}

// NewMatcher returns a matcher with no patterns.
func NewMatcher(space *state.Space) *Matcher { return &Matcher{space: space} }

// Use switches to other patterns. The caller clears the state of those that went.
func (m *Matcher) Use(patterns []*rule.Pattern, frame *expr.Frame, eventsPerKey int, idle time.Duration) {
	m.index, m.frame, m.eventsPerKey, m.idle = rule.NewIndex(patterns), frame, eventsPerKey, idle
	m.patterns = map[uint64]*rule.Pattern{}
	for _, p := range patterns {
		m.patterns[p.StateID] = p
	}
}

// Judge finds the event's hits. It forgets what has expired, and changes nothing else.
func (m *Matcher) Judge(j *Judgement) {
	j.Hits, j.observations, j.culprits, j.evidence = j.Hits[:0], j.observations[:0], j.culprits[:0], j.evidence[:0]
	m.frame.Event = j.View
	m.candidates = m.index.Append(m.candidates[:0], j.View.Event)
	for _, p := range m.candidates {
		m.judge(j, p)
	}
}

func (m *Matcher) judge(j *Judgement, p *rule.Pattern) {
	if p.Scope != nil {
		if inScope, err := p.Scope.Clauses.Hold(m.frame); !inScope {
			j.fail(p, err)
			return
		}
	}
	fits, failure := m.fits(p)
	if fits == 0 && failure == nil {
		return
	}
	key, err := m.keyOf(p)
	if err != nil || key == "" && p.By != rule.BySession {
		j.fail(p, err)
		return
	}
	if p.When != nil {
		if j.fail(p, failure); failure == nil {
			j.Hits = append(j.Hits, rule.Hit{Pattern: p, Key: key, Evidence: []event.Ref{j.View.Event.Ref()}})
		}
		return
	}

	j.observations = append(j.observations, observation{pattern: p, key: key, fits: fits})
	o, before := &j.observations[len(j.observations)-1], len(j.Hits)
	switch {
	case p.Sequence != nil:
		err = m.matchSequence(j, o)
	case p.Window != nil:
		err = m.matchWindow(j, o)
	case p.Repeat != nil:
		err = m.matchRepeat(j, o)
	default:
		m.matchAll(j, o)
	}
	if len(j.Hits) == before {
		j.fail(p, firstError(failure, err))
	}
}

func firstError(a, b error) error {
	if a != nil {
		return a
	}
	return b
}

// What an event can be to a window or a repeat. Steps take the low bits, and seenOnly is above them.
const (
	selected = 1 << iota
	judged
	resets
	seenOnly = 1 << 31
)

// fits evaluates the conditions that need nothing but the event.
func (m *Matcher) fits(p *rule.Pattern) (fits uint32, failure error) {
	note := func(bit uint32, holds bool, err error) {
		if failure = firstError(failure, err); holds {
			fits |= bit
		}
	}
	test := func(bit uint32, condition *expr.Condition) {
		if condition != nil {
			holds, err := condition.Holds(m.frame)
			note(bit, holds, err)
		}
	}
	isReal := m.frame.Event.Event.Kind != event.Match
	switch {
	case p.When != nil:
		test(selected, p.When)
	case p.Window != nil:
		test(selected, p.Window.When)
		test(judged, p.Window.Judge)
		note(judged, p.Window.Judge == nil && fits != 0, nil)
	case p.Repeat != nil:
		test(selected, p.Repeat.When)
		test(resets, p.Repeat.Reset)
		note(seenOnly, p.Repeat.Progress != nil && (isReal || p.Repeat.Progress.SeesMatches), nil)
	default:
		for i, step := range p.Steps() {
			holds, err := step.Admits(m.frame)
			note(1<<i, holds, err)
		}
		note(seenOnly, p.Sequence != nil && p.Sequence.HasNext && isReal, nil)
	}
	return fits, failure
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
	case rule.ByExpression:
		key, err = p.Key.Text(m.frame)
	}
	if len(key) > schemas.MaxNameBytes {
		key = fmt.Sprintf("%.64s#%x", key, xxh3.HashString128(key).Bytes())
	}
	return key, err
}

// Key returns where a pattern files its state for a key's value. Unless told to make it, it may be nil.
func (m *Matcher) Key(j *Judgement, p *rule.Pattern, value string, create bool) *state.Key {
	if p.By == rule.BySession {
		return j.Session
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
	m.space.Keep(key, o.pattern.StateID, part, j.View.Event.Time+int64(length))
	return part
}

// Remember stores the event that was judged last into j. It returns a pattern
// that had to forget an event to stay within the limit, or nil.
func (m *Matcher) Remember(j *Judgement) (overflowed *rule.Pattern) {
	m.frame.Event, m.overflowed = j.View, nil
	for i := range j.observations {
		switch o := &j.observations[i]; {
		case o.pattern.Sequence != nil:
			m.rememberSequence(j, o)
		case o.pattern.Window != nil:
			m.rememberWindow(j, o)
		case o.pattern.Repeat != nil:
			m.rememberRepeat(j, o)
		default:
			m.rememberAll(j, o)
		}
	}
	return m.overflowed
}

func (m *Matcher) pack(e *event.Event, use event.Use) string {
	m.writer.Bytes = m.writer.Bytes[:0]
	e.Pack(&m.writer, use)
	return string(m.writer.Bytes)
}

func (m *Matcher) entry(j *Judgement, use event.Use) entry {
	return entry{order: j.Order, time: j.View.Event.Time, packed: m.pack(j.View.Event, use), account: j.Account}
}

// windowStart is the earliest time that still counts.
func windowStart(j *Judgement, p *rule.Pattern) int64 { return j.View.Event.Time - int64(p.Within) }

// Readers adds what reads each pattern's state from a snapshot.
func (m *Matcher) Readers(readers map[uint64]func(*state.Decoder) state.Part) {
	for id, p := range m.patterns {
		readers[id] = func(d *state.Decoder) state.Part {
			switch {
			case p.Sequence != nil:
				return m.decodeSequence(d, p)
			case p.Window != nil:
				return decodeWindow(d)
			case p.Repeat != nil:
				return decodeRepeat(d)
			}
			st := new(allState)
			st.decode(d)
			return st
		}
	}
}
