package window

import (
	"slices"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/core/state"
	"github.com/cepd/cepd/schemas"
)

// Judgement is an event, and what Judge found.
type Judgement struct {
	View    *expr.View
	Session *state.Key // nil where no pattern is keyed by session
	Account *state.Account
	Order   uint64 // grows from event to event
	Cause   string // for a fed-back match, its id

	Hits []rule.Hit // in the patterns' order; valid until j is judged again

	observations []observation
	culprits     []culprit
	evidence     []event.Ref // room for the hits'
	fired        *timer      // if the hit is a timer's
}

// observation is what an event is to one pattern.
type observation struct {
	runner
	key  string
	fits uint32 // the steps that it can fill, or what it is to a window or repeat

	sum, min, max float64
	hash          uint64
	progress      uint64
	text          string
	resembles     uint64

	aggregates expr.Aggregates
	runLength  int
	clearsRun  bool

	used      []uint64 // the orders of a hit's events, if the pattern consumes them
	consumes  bool     // the hit became a match
	shortfall Shortfall

	starts  *timer
	cancels []*timer
}

// Finding is what a judgement saw of one pattern's state, for explanations.
type Finding struct {
	Key        string
	Aggregates expr.Aggregates // if a window judged the event
	RunLength  int             // the events of a repeat's run before this one
	Resembles  uint64          // bit p-1: it resembles the one p before
	Resets     bool
	StartsWait bool // it completes a sequence, whose timer now runs
	EndsWaits  int
	Shortfall  Shortfall
}

// Finding returns nothing if the event did not concern the pattern, or the pattern has no state.
func (j *Judgement) Finding(p *rule.Pattern) (Finding, bool) {
	for _, o := range j.observations {
		if o.pattern == p && p.Shape.Remembers() {
			return Finding{
				Key: o.key, Aggregates: o.aggregates, RunLength: o.runLength, Resembles: o.resembles,
				Resets: o.clearsRun, StartsWait: o.starts != nil, EndsWaits: len(o.cancels), Shortfall: o.shortfall,
			}, true
		}
	}
	return Finding{}, false
}

func (j *Judgement) fail(p *rule.Pattern, err error) {
	if err != nil && !p.SkipErrors {
		j.Hits = append(j.Hits, rule.Hit{Pattern: p, Err: err, Evidence: []event.Ref{j.View.Event.Ref()}})
	}
}

// hit notes a match whose evidence is those events, then the judged one.
func (j *Judgement) hit(o *observation, earlier []entry) *rule.Hit {
	if o.pattern.Consume {
		for i := range earlier {
			o.used = append(o.used, earlier[i].order)
		}
		o.used = append(o.used, j.Order)
	}
	earlier = earlier[max(0, len(earlier)+1-schemas.MaxEvidence):]
	from := len(j.evidence)
	for i := range earlier {
		j.evidence = append(j.evidence, event.PackedRef(earlier[i].packed))
	}
	j.evidence = append(j.evidence, j.View.Event.Ref())
	j.Hits = append(j.Hits, rule.Hit{Pattern: o.pattern, Key: o.key, Evidence: slices.Clip(j.evidence[from:])})
	return &j.Hits[len(j.Hits)-1]
}

// Confirm says that a pattern's hit became a match. If it consumes its events, they go once the judged one is remembered.
func (j *Judgement) Confirm(p *rule.Pattern) {
	if !p.Consume {
		return
	}
	if t := j.fired; t != nil {
		t.matcher.byStateID[t.stateID].shape.consume(t.key.Part(t.stateID), t.used)
		return
	}
	for i := range j.observations {
		if o := &j.observations[i]; o.pattern == p {
			o.consumes = true
		}
	}
}

// OfTimer reports whether its one hit is that of a timer which has fired.
func (j *Judgement) OfTimer() bool { return j.fired != nil }
