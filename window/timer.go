package window

import (
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/core/state"
)

// maxTimers bounds one pattern's timers for a key, since each event may look at all of them.
const maxTimers = 10_000

// timer is a filling that matches at its deadline, unless a forbidden event comes first.
type timer struct {
	state.Deadline
	order    uint64
	joinKey  uint64
	event    string   // packed, as are the steps
	steps    []string // of the earlier steps that are read
	evidence []event.Ref
	used     []uint64 // the orders of its events, if the pattern consumes them
	keyValue string
	cause    string
	account  *state.Account

	matcher *Matcher
	key     *state.Key
	state   *sequenceState // nil once it is stopped
	stateID uint64
}

func (s *search) newTimer(hit *rule.Hit, used []uint64) *timer {
	j := s.judgement
	t := &timer{
		Deadline: state.Deadline{At: s.filled[0].first().time + int64(hit.Pattern.Within)}, order: j.Order, used: used,
		joinKey: s.probe(s.TimerProbe), event: s.matcher.pack(j.View.Event, s.TimerKeep),
		evidence: slices.Clone(hit.Evidence), keyValue: strings.Clone(hit.Key), cause: j.Cause, account: j.Account,
	}
	t.evidence[len(t.evidence)-1] = event.PackedRef(t.event)
	for i, slot := range s.Slots[:len(s.Slots)-1] {
		if slot.Named && s.Steps[slot.Step].Read {
			t.steps = append(t.steps, make([]string, slot.Step+1-len(t.steps))...)
			t.steps[slot.Step] = s.filled[i].entry.packed
		}
	}
	return t
}

func (m *Matcher) startTimer(j *Judgement, o *observation, st *sequenceState) {
	if len(st.timers) >= min(maxTimers, m.eventsPerKey) {
		m.overflowed = o.pattern
		if own := slices.IndexFunc(st.timers, func(t *timer) bool { return t.account == j.Account }); own >= 0 {
			st.timers[own].stop()
		}
	}
	o.starts.start(m, m.Key(j, o.pattern, o.key, false), st, o.pattern.StateID)
}

func (t *timer) bytes() int {
	const fixed, perRef = 192, 48
	size := fixed + len(t.event) + len(t.keyValue) + perRef*len(t.evidence) + 8*len(t.used)
	for _, step := range t.steps {
		size += len(step)
	}
	return size
}

func (t *timer) start(m *Matcher, key *state.Key, st *sequenceState, stateID uint64) {
	t.matcher, t.key, t.state, t.stateID = m, key, st, stateID
	t.account.Charge(t.bytes())
	st.timers = append(st.timers, t)
	m.timers.Schedule(t, t.order)
}

func (t *timer) stop() {
	if t.state == nil {
		return
	}
	i := slices.Index(t.state.timers, t)
	t.state.timers, t.state = slices.Delete(t.state.timers, i, i+1), nil
	t.account.Charge(-t.bytes())
	t.matcher.timers.Remove(t)
}

// cancelled returns the timers that the judged event is forbidden by.
func (s *search) cancelled(fits uint32) (timers []*timer) {
	for _, i := range s.Trailing {
		if fits&(1<<i) == 0 || len(s.state.timers) == 0 {
			continue
		}
		var key uint64
		if s.TimerProbe != nil {
			key = s.Steps[i].Key.Of(s.frame, s.judgement.View)
		}
		for _, t := range s.state.timers {
			if (key == 0 || t.joinKey == 0 || t.joinKey == key) && s.cancels(t, s.Steps[i].Joined) {
				timers = append(timers, t)
			}
		}
	}
	return timers
}

func (s *search) cancels(t *timer, joined expr.Clauses) bool {
	if len(joined) == 0 {
		return true
	} else if !s.mayGoOn() {
		return false
	}
	for i, slot := range s.Slots {
		if packed := t.packedStep(s.Sequence, slot.Step); slot.Named {
			s.named[slot.Step] = s.filled[i].room.open(s.frame, packed)
		}
	}
	s.frame.Event = s.judgement.View
	holds, err := joined.Hold(s.frame)
	if err != nil {
		d := doubt{err: err}
		if variable, ok := expr.Blame(s.frame, err); ok && variable != expr.TheEvent {
			d.culprit.timer = t
		}
		s.report(d)
	}
	return holds
}

func (t *timer) packedStep(s *rule.Sequence, step int) string {
	switch {
	case step == s.LastStep:
		return t.event
	case step < len(t.steps):
		return t.steps[step]
	}
	return ""
}

// NextTimer returns when the first timer is due.
func (m *Matcher) NextTimer() state.Due {
	_, due := m.timers.First()
	return due
}

// Fire ends the timer that is due first, and sets j's View, Cause and Hits to its match.
func (m *Matcher) Fire(j *Judgement) {
	// One event can start a timer in several patterns. The queue's own order among those would not survive a snapshot.
	t := slices.MinFunc(m.timers.Tied(), func(a, b *timer) int {
		return m.byStateID[a.stateID].pattern.Compare(m.byStateID[b.stateID].pattern)
	})
	m.space.Touch(t.key)
	t.stop()
	r := m.byStateID[t.stateID]
	sequence := r.shape.(sequenceShape).Sequence // no other shape starts timers
	hit := rule.Hit{Pattern: r.pattern, Key: t.keyValue, Evidence: t.evidence}
	for step := range sequence.Steps {
		hit.Steps = append(hit.Steps, m.frame.Unpack(t.packedStep(sequence, step)))
	}
	j.View, j.Cause, j.Hits = m.frame.Unpack(t.event), t.cause, append(j.Hits[:0], hit)
	j.View.Event.Time, j.fired = t.At, t
}

func (t *timer) encode(w *state.Encoder) {
	w.Int(t.At)
	w.Uint(t.order)
	w.Uint(t.joinKey)
	w.String(t.event)
	w.String(t.keyValue)
	w.String(t.cause)
	w.Account(t.account)
	w.Strings(t.steps)
	w.Len(len(t.evidence))
	for _, ref := range t.evidence {
		w.String(ref.ID)
		w.Uint(ref.Position)
	}
	if len(t.used) > 0 {
		w.Len(len(t.used))
	}
	for _, order := range t.used {
		w.Uint(order)
	}
}

func decodeTimer(r *state.Decoder, consumes bool) *timer {
	text := func() string { return strings.Clone(r.String()) }
	t := &timer{
		Deadline: state.Deadline{At: r.Int()}, order: r.Uint(),
		joinKey: r.Uint(), event: text(), keyValue: text(), cause: text(), account: r.Account(),
	}
	for range r.Len() {
		t.steps = append(t.steps, text())
	}
	for range r.Len() {
		t.evidence = append(t.evidence, event.Ref{ID: text(), Position: r.Uint()})
	}
	if consumes {
		for range r.Len() {
			t.used = append(t.used, r.Uint())
		}
	}
	return t
}
