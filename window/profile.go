package window

import (
	"time"

	"github.com/cepd/cepd/internal/core/event"
)

// Profile measures the time that each pattern takes. No match depends on it.
type Profile struct {
	// Now is the clock, which the engine itself lacks.
	Now func() time.Duration
	// OneIn says to time about one small event in so many, and let it stand for them all. Each large one is timed.
	OneIn uint64

	costs map[string]*Cost
}

// Cost is what one pattern took to look for matches, and to weigh its exceptions. What several derive from an event counts for the first to ask.
type Cost struct {
	Events  uint64 // that it was tried on
	Time    time.Duration
	Slowest time.Duration // of the events that were timed
}

// Take returns the costs since it was last called, by the pattern's id.
func (p *Profile) Take() map[string]*Cost {
	costs := p.costs
	p.costs = nil
	return costs
}

// weigh returns how many events this one stands for, or 0 if it is not timed.
func (p *Profile) weigh(e *event.Event) uint64 {
	const largeBytes = 16 << 10
	switch {
	case p == nil:
		return 0
	case p.OneIn <= 1 || len(e.Text)+len(e.Args) > largeBytes:
		return 1
	case event.Mix(e.Position, e.Content)%p.OneIn == 0: // mixed, since traffic has rhythms of its own
		return p.OneIn
	}
	return 0
}

// Charge does further work on an event, such as a pattern's exceptions, and adds its time to that pattern's.
func (p *Profile) Charge(e *event.Event, id string, work func()) {
	if weight := p.weigh(e); weight > 0 {
		p.time(id, weight, work)
	} else {
		work()
	}
}

func (m *Matcher) judgeTimed(j *Judgement, weight uint64) {
	for _, i := range m.candidates {
		r := m.runners[i]
		m.Profile.time(r.pattern.ID, weight, func() { m.judge(j, r) }).Events += weight
	}
}

func (p *Profile) time(id string, weight uint64, work func()) *Cost {
	began := p.Now()
	work()
	took := p.Now() - began
	if p.costs == nil {
		p.costs = map[string]*Cost{}
	}
	cost := p.costs[id]
	if cost == nil {
		cost = new(Cost)
		p.costs[id] = cost
	}
	cost.Time += took * time.Duration(weight)
	cost.Slowest = max(cost.Slowest, took)
	return cost
}
