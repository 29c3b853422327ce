package turns

import (
	"slices"
	"time"
)

const (
	// What an event is expected to cost, unless the agent's last ones cost more.
	eventCost = 20 * time.Microsecond
	byteCost  = 80 * time.Nanosecond

	// No event can be interrupted, so an agent makes up for a long one afterwards: its next large event rests.
	longEvent = 10 * time.Millisecond
	// A smaller event that took long has more likely met a busy machine.
	largeBytes = 4 << 10
	// The time beyond longEvent may be one part in so many of all time, after a first burst.
	overrunShare = 20
	overrunBurst = 200 * time.Millisecond
	// The clients send an event again, and in the end give up, if it waits much longer.
	longestRest = time.Second

	// Storing, archiving and collecting garbage take about twice what judging does, and a check needs a free core.
	// So an agent's events may be judged for one part in so many of all the processors' time, after a first burst.
	machineShare = 16
	machineBurst = time.Second

	// An agent is told once it has been held for so long, without a break of heldBreak.
	heldEnough = 2 * time.Second
	heldBreak  = 5 * time.Second
	tellEvery  = time.Minute
)

// account is what is known of one agent.
type account struct {
	tickets  []ticket // admitted and not yet judged, the oldest first
	unjudged time.Duration
	waiters  int

	typical   time.Duration // a moving mean of what its events took
	judged    time.Time     // the last of them
	restUntil time.Time     // for its large events
	busyUntil time.Time     // for all of them

	held           time.Duration
	lastHeld, told time.Time
}

type ticket struct {
	source   *Source
	size     int
	expected time.Duration
	admitted time.Time
}

func (a *account) expected(size int) time.Duration {
	return max(a.typical, eventCost+byteCost*time.Duration(size))
}

// hasRoom lets an event that is larger than the window go alone.
func (a *account) hasRoom(e Event, window time.Duration) bool {
	ahead := max(a.unjudged, e.Source.unjudged)
	return ahead == 0 || ahead+a.expected(e.Size) <= window
}

func (a *account) owesRest(e Event, now time.Time) bool {
	return now.Before(a.busyUntil) || e.Size >= largeBytes && now.Before(a.restUntil)
}

func (a *account) open(e Event, now time.Time) {
	expected := a.expected(e.Size)
	a.tickets = append(a.tickets, ticket{e.Source, e.Size, expected, now})
	a.unjudged += expected
	e.Source.unjudged += expected
}

// settle finds an event's ticket by its size, as partitions finish out of order and the log refuses some events.
func (a *account) settle(size int, took time.Duration, now time.Time) {
	if i := slices.IndexFunc(a.tickets, func(t ticket) bool { return t.size == size }); i >= 0 {
		a.close(i)
	}
	a.typical, a.judged = a.typical+(took-a.typical)/4, now
	if size >= largeBytes && took > longEvent {
		owed := max(a.restUntil.Sub(now), -overrunShare*overrunBurst) + overrunShare*(took-longEvent)
		a.restUntil = now.Add(min(owed, longestRest))
	}
}

// useMachine counts an event's time against the agent's share of so many cores.
func (a *account) useMachine(took time.Duration, cores int, now time.Time) {
	owed := max(a.busyUntil.Sub(now), -machineBurst) + took*machineShare/time.Duration(cores)
	a.busyUntil = now.Add(min(owed, longestRest))
}

func (a *account) close(i int) {
	t := a.tickets[i]
	a.unjudged -= t.expected
	t.source.unjudged -= t.expected
	copy(a.tickets[1:], a.tickets[:i]) // i is nearly always 0
	a.tickets = a.tickets[1:]
}

func (a *account) expire(now time.Time) {
	for len(a.tickets) > 0 && now.Sub(a.tickets[0].admitted) >= patience {
		a.close(0)
	}
}

// noteHeld reports whether it is time to tell the agent.
func (a *account) noteHeld(since, now time.Time) bool {
	if since.Sub(a.lastHeld) > heldBreak {
		a.held = 0
	}
	a.held += min(now.Sub(since), now.Sub(a.lastHeld)) // several of its events may have waited at once
	a.lastHeld = now
	if a.held < heldEnough || now.Sub(a.told) < tellEvery {
		return false
	}
	a.told = now
	return true
}

func (a *account) isBlank(now time.Time) bool {
	dear := a.typical > smallestWindow/2 && now.Sub(a.judged) < presence
	return len(a.tickets) == 0 && a.waiters == 0 && !dear && now.Sub(a.busyUntil) > machineBurst && now.Sub(a.restUntil) > overrunShare*overrunBurst &&
		now.Sub(a.lastHeld) > heldBreak && now.Sub(a.told) > tellEvery
}
