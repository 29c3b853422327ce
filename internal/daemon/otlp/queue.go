package otlp

import (
	"cmp"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/cepd/cepd/schemas"
)

// The queue remembers so many events, traces and sessions.
const remembered = 200_000

// waiting is a held event and its place in the stream.
type waiting struct {
	held
	sequence uint64
	arrived  time.Time
}

// name is a trace, a session or an event, of one agent.
type name struct{ agent, session, id string }

// queue puts events in the order of their own times, and drops repeats. It reads no clock.
type queue struct {
	waiting  []waiting // in the order of arrival
	sessions *lru.Cache[name, string]
	latest   *lru.Cache[name, time.Time]
	reported *lru.Cache[name, struct{}]
}

func newQueue() *queue {
	q := new(queue)
	// New fails only for a size below 1.
	q.sessions, _ = lru.New[name, string](remembered)
	q.latest, _ = lru.New[name, time.Time](remembered)
	q.reported, _ = lru.New[name, struct{}](remembered)
	return q
}

func (q *queue) add(w waiting) {
	if w.Conversation != "" && w.Trace != "" {
		q.sessions.ContainsOrAdd(name{agent: w.Event.Agent, id: w.Trace}, w.Conversation)
	}
	q.waiting = append(q.waiting, w)
}

// sessionOf gives an event the conversation that another span of its trace has named. Once
// a trace has been reported under its own id, it stays there, so that its session is not split.
func (q *queue) sessionOf(w *waiting) name {
	session, known := q.sessions.Get(name{agent: w.Event.Agent, id: w.Trace})
	if !known || w.Conversation != "" && session != w.Trace {
		session = w.Event.Session
	}
	return name{agent: w.Event.Agent, session: session}
}

// take returns the events that arrived by a time, with all that came before them in their sessions. It also counts those that it drops.
func (q *queue) take(arrivedBy time.Time) (events []schemas.Event, repeats int) {
	through := map[name]time.Time{}
	for i := range q.waiting {
		w := &q.waiting[i]
		if w.arrived.After(arrivedBy) {
			break
		}
		if session := q.sessionOf(w); !w.Event.Time.Before(through[session]) {
			through[session] = w.Event.Time
		}
	}
	if len(through) == 0 {
		return nil, 0
	}
	var due []waiting
	q.waiting = slices.DeleteFunc(q.waiting, func(w waiting) bool {
		last, isDue := through[q.sessionOf(&w)]
		if isDue = isDue && !w.Event.Time.After(last); isDue {
			due = append(due, w)
		}
		return isDue
	})
	slices.SortFunc(due, func(a, b waiting) int {
		return cmp.Or(a.Event.Time.Compare(b.Event.Time), cmp.Compare(a.sequence, b.sequence))
	})
	for _, w := range due {
		if e, isNew := q.report(&w); isNew {
			events = append(events, e)
		}
	}
	return events, len(due) - len(events)
}

func (q *queue) report(w *waiting) (e schemas.Event, isNew bool) {
	session := q.sessionOf(w)
	e = w.Event
	if e.Session = session.session; w.Trace != "" {
		q.sessions.ContainsOrAdd(name{agent: e.Agent, id: w.Trace}, e.Session)
	}
	id := name{e.Agent, e.Session, e.ID}
	if _, isRepeat := q.reported.Get(id); isRepeat {
		return e, false
	}
	q.reported.Add(id, struct{}{})
	if latest, _ := q.latest.Get(session); e.Time.Before(latest) {
		e.Attrs["late"] = true
	} else {
		q.latest.Add(session, e.Time)
	}
	return e, true
}
