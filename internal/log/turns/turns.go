// Package turns decides when an agent's event may enter the log.
//
// A lane judges the log in order, so a check waits for all that was stored before
// it. Turns keeps that short: an agent, and a connection, may have only a few
// milliseconds of work stored and not yet judged, and its next event waits outside.
// Nothing is dropped or reordered, and the engine knows nothing of it. That is why
// real time may be measured here, where the engine must count.
package turns

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// So much unjudged work may be ahead of another agent's check. Those who wait divide it.
	sharedWindow   = 5 * time.Millisecond
	smallestWindow = time.Millisecond
	// With nobody else about, a wider window keeps the lane busy, and still lets a newcomer's first check through in time.
	soleWindow = 40 * time.Millisecond
	// An agent counts as being about for this long after its last event.
	presence = time.Minute

	// An event that is not judged by then was refused by the log, or its lane is stuck.
	patience = time.Second
	// How often those who wait are looked at, beside whenever an event is judged.
	lookEvery = 10 * time.Millisecond
)

// Source is a connection or a request. One that speaks for many agents gets no more than one agent does.
type Source struct{ unjudged time.Duration }

// Event is what Turns needs to know of an event.
type Event struct {
	Source         *Source
	Agent, Session string
	Size           int
}

// Observer is told of delays. It must not block, or call Turns.
type Observer interface {
	// Waited is called for each event that could not go at once.
	Waited(time.Duration)
	// Slowed is called, at most once a minute, for an agent that is being held back for the sake of others.
	Slowed(agent, session string)
}

// Turns is safe for concurrent use. It holds nothing back unless all the partitions
// are judged in this process, since it would not learn when to go on. Nor does a nil Turns.
type Turns struct {
	// Cores, if set, holds each agent to its share of a machine with so many.
	Cores int

	mu       sync.Mutex
	observer Observer
	lanes    int // that are judging
	wanted   int
	accounts map[string]*account
	waiting  []*waiter // the longest first
	recent   [2]visit  // the latest first; they differ in agent and in source
	swept    time.Time
	looking  bool
}

type waiter struct {
	Event
	since    time.Time
	admitted chan struct{}
}

type visit struct {
	source *Source
	agent  string
	at     time.Time
}

func (v visit) isOther(e Event) bool { return v.source != e.Source && v.agent != e.Agent }

// Serve says how many partitions the log has, and who is told of delays.
func (t *Turns) Serve(partitions int, observer Observer) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.wanted, t.observer, t.accounts = partitions, observer, map[string]*account{}
}

// Judging notes that a partition's lane reports to Judged, until stop is called.
func (t *Turns) Judging() (stop func()) {
	if t == nil {
		return func() {}
	}
	count := func(lanes int) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.lanes += lanes
		t.grant(time.Now())
	}
	count(1)
	return func() { count(-1) }
}

func (t *Turns) active() bool { return t.wanted > 0 && t.lanes >= t.wanted }

// Try admits an event if it need not wait. The caller must then publish it.
func (t *Turns) Try(e Event) bool {
	if t == nil {
		return true
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.active() {
		return true
	}
	now := time.Now()
	t.sweep(now)
	a := t.account(e.Agent)
	if a.waiters > 0 || t.rests(a, e, now) || !a.hasRoom(e, t.window(e, now)) {
		return false
	}
	t.admit(a, e, now)
	return true
}

// Wait admits an event in its turn, unless ctx ends first. The caller must have
// published all that it was admitted before, or it would wait for itself.
func (t *Turns) Wait(ctx context.Context, e Event) error {
	if t.Try(e) {
		return nil
	}
	w := &waiter{Event: e, since: time.Now(), admitted: make(chan struct{})}
	t.mu.Lock()
	t.waiting = append(t.waiting, w)
	t.account(e.Agent).waiters++
	t.grant(w.since)
	t.mu.Unlock()
	select {
	case <-w.admitted:
		return nil
	case <-ctx.Done():
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.Index(t.waiting, w)
	if i < 0 {
		return nil
	}
	t.waiting = slices.Delete(t.waiting, i, i+1)
	t.account(e.Agent).waiters--
	return ctx.Err()
}

// Judged reports that a lane is done with an event, and what it took.
func (t *Turns) Judged(agent string, size int, took time.Duration) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if a := t.accounts[agent]; a != nil {
		now := time.Now()
		a.settle(size, took, now)
		if t.Cores > 0 {
			a.useMachine(took, t.Cores, now)
		}
		t.grant(now)
	}
}

func (t *Turns) account(agent string) *account {
	a := t.accounts[agent]
	if a == nil {
		a = new(account)
		t.accounts[agent] = a
	}
	return a
}

func (t *Turns) admit(a *account, e Event, now time.Time) {
	a.open(e, now)
	if t.recent[0].isOther(e) {
		t.recent[1] = t.recent[0]
	}
	t.recent[0] = visit{e.Source, e.Agent, now}
}

// contended reports whether holding an event back would be of use to anyone.
func (t *Turns) contended(e Event, now time.Time) bool {
	return slices.ContainsFunc(t.recent[:], func(v visit) bool { return v.isOther(e) && now.Sub(v.at) < presence })
}

func (t *Turns) window(e Event, now time.Time) time.Duration {
	if !t.contended(e, now) {
		return soleWindow
	}
	return max(smallestWindow, sharedWindow/time.Duration(max(1, len(t.waiting))))
}

func (t *Turns) rests(a *account, e Event, now time.Time) bool {
	return a.owesRest(e, now) && t.contended(e, now)
}

// grant admits the waiters whose turn it is. Those of one agent go in order, so that
// small events cannot starve a large one; but one that rests holds up no other.
func (t *Turns) grant(now time.Time) {
	var blocked map[*account]bool
	t.waiting = slices.DeleteFunc(t.waiting, func(w *waiter) bool {
		a := t.account(w.Agent)
		if t.active() {
			if blocked[a] || t.rests(a, w.Event, now) {
				return false
			}
			// Half the window, so that a flood goes on in batches and not event by event.
			if !a.hasRoom(w.Event, t.window(w.Event, now)/2) {
				if blocked == nil {
					blocked = map[*account]bool{}
				}
				blocked[a] = true
				return false
			}
			t.report(a, w, now)
			t.admit(a, w.Event, now)
		}
		a.waiters--
		close(w.admitted)
		return true
	})
	if len(t.waiting) > 0 && !t.looking {
		t.looking = true
		time.AfterFunc(lookEvery, t.look)
	}
}

func (t *Turns) report(a *account, w *waiter, now time.Time) {
	t.observer.Waited(now.Sub(w.since))
	if t.contended(w.Event, now) && a.noteHeld(w.since, now) {
		t.observer.Slowed(w.Agent, w.Session)
	}
}

func (t *Turns) look() {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	t.looking = false
	t.sweep(now)
	t.grant(now)
}

// sweep gives up on events that were never judged, and forgets the agents of which nothing need be known.
func (t *Turns) sweep(now time.Time) {
	if now.Sub(t.swept) < patience/4 {
		return
	}
	t.swept = now
	for agent, a := range t.accounts {
		if a.expire(now); a.isBlank(now) {
			delete(t.accounts, agent)
		}
	}
}
