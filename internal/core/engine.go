// Package core is the pure step from a record of the log to its effects. It has
// no clock, goroutine, randomness or I/O, so serving, testing, replaying and
// recovering are the same code.
package core

import (
	"encoding/json"
	"fmt"
	"iter"

	"github.com/cepd/cepd/correct"
	"github.com/cepd/cepd/internal/core/codec"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/core/state"
	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/window"
)

// Options are what the log does not say.
type Options struct {
	// Wide makes the engine the lane that runs the patterns keyed wider than the partition key.
	Wide bool
	// Partition says which of the Config's partitions any other engine is, from 0.
	Partition int
	// History yields this lane's records with from <= position < to. Without it, no pattern is warmed.
	History func(from, to uint64) iter.Seq[Record]
	// Trace, if set, is shown each judgement. It must change nothing but the frame's variables.
	Trace func(*expr.Frame, *window.Judgement)
}

// Engine is not safe for concurrent use.
type Engine struct {
	options Options

	config      Config
	set         *patterns.Set
	rules       *rule.Set
	partIDs     map[uint64]bool // of what the patterns in force may file
	readsFlow   bool
	seesMatches bool
	wide        *wideInterest // nil unless there are patterns to forward events to
	frame       *expr.Frame
	corrector   correct.Corrector

	position    uint64
	clock       int64
	order       uint64
	space       *state.Space
	sessions    sessionTable
	matcher     *window.Matcher
	asks        state.Queue[*ask]
	quarantines correct.Quarantines
	laneMarks   map[int]uint64 // by sender, the last order taken from another lane
	merger      merger

	effects      Effects
	arrivals     [lookahead]arrival
	fetched      uint64
	joined       event.Event
	view         expr.View
	judgements   [3]window.Judgement // see the constants below
	matches      []correct.Match
	writer       codec.Writer
	snapshotting *Snapshotter
}

// An event is judged, its modified form is judged again, and meanwhile others are handled aside.
const (
	firstJudgement = iota
	secondJudgement
	asideJudgement
)

// New returns an engine whose first record must be a Configure.
func New(options Options) *Engine {
	e := &Engine{options: options, space: state.NewSpace(), quarantines: correct.Quarantines{}, laneMarks: map[int]uint64{}}
	e.matcher, e.sessions, e.merger = window.NewMatcher(e.space), newSessionTable(), newMerger()
	e.space.Dropped = func(k *state.Key) { e.forget(k.Owner.(*session)) }
	return e
}

// ForRules returns an engine that runs compiled rules, for tests: it has no snapshots.
func ForRules(rules *rule.Set, options Options) *Engine {
	e := New(options)
	e.use(defaultConfig(), rules)
	return e
}

// Step takes the next record. A panic becomes an error match, and the log goes on.
func (e *Engine) Step(record Record) *Effects { return e.step(&record, &e.arrivals[0], false) }

func (e *Engine) step(record *Record, a *arrival, decoded bool) (effects *Effects) {
	effects = &e.effects
	effects.reset()
	defer func() {
		if cause := recover(); cause != nil {
			e.reportPanic(record, &a.event, cause)
		}
		effects.Clock = e.clock
		e.space.CloseEmptyAccounts()
	}()
	e.position = record.Position
	if !decoded {
		a.decode(record)
	}
	if !e.options.Wide { // whose clock follows what it merges
		e.advance(record.Time)
	}
	if !record.Control {
		e.takeEvent(record, a)
	} else if err := e.takeControl(record); err != nil {
		effects.Cause = err.Error()
	}
	return effects
}

// advance moves the clock, stopping at each deadline that it passes.
func (e *Engine) advance(now int64) {
	for next := e.nextDue(); next.At < now; next = e.nextDue() {
		e.clock = max(e.clock, next.At)
		e.space.Expire(e.clock)
		if waiting, due := e.asks.First(); next == due {
			e.refuseAsk(waiting, "", "Nobody answered in time.")
		} else if next == e.matcher.NextTimer() {
			e.fireTimer()
		}
	}
	e.clock = max(e.clock, now)
	e.space.Expire(e.clock)
}

func (e *Engine) nextDue() state.Due {
	next := e.matcher.NextTimer()
	if _, due := e.asks.First(); due.Before(next) {
		return due
	}
	return next
}

// NextDeadline returns the time after which a Tick, or for the wide lane a Barrier, has something to do.
func (e *Engine) NextDeadline() (unixNano int64, ok bool) {
	if e.merger.work > 0 {
		return max(e.clock, 1), true
	}
	if next := e.nextDue(); next.At != state.Never {
		return next.At, true
	}
	return 0, false
}

// orderBits is the room that each position has among the orders.
const orderBits = 16

// nextOrder numbers what patterns see. It follows the position, so that an
// engine that starts later in the log numbers events alike.
func (e *Engine) nextOrder() uint64 {
	e.order = max(e.order+1, e.position<<orderBits)
	return e.order
}

func (e *Engine) takeControl(record *Record) error {
	var control Control
	if err := json.Unmarshal(record.Data, &control); err != nil {
		return fmt.Errorf("the control record is damaged: %w", err)
	}
	switch {
	case control.Version != ControlVersion:
		return fmt.Errorf("the control record has format version %d; this cepd reads version %d", control.Version, ControlVersion)
	case control.Type == Tick:
		return nil
	case control.Type == Barrier:
		e.mark()
		return nil
	case control.Type == Configure && control.Config != nil && e.options.Wide && e.rules != nil:
		return e.awaitTurn(control.Config, record.Time)
	case control.Type == Configure && control.Config != nil:
		defer e.mark()
		return e.configure(*control.Config, e.position<<orderBits)
	case e.rules == nil:
		return errNotConfigured
	case control.Type == forward || control.Type == act:
		return e.takeFromLane(control)
	case e.options.Wide:
		return nil
	}
	return e.obey(control)
}

// Position is that of the last record.
func (e *Engine) Position() uint64 { return e.position }

// Config is the one in force.
func (e *Engine) Config() Config { return e.config }

// Patterns returns the set in force, or nil before the first Configure.
func (e *Engine) Patterns() *patterns.Set { return e.set }

// Stats are the sizes of an engine's state.
type Stats struct {
	Agents, Keys, Approvals, Quarantines int
	Bytes                                int64 // logical, as the limits count them
}

// Stats measures the state.
func (e *Engine) Stats() Stats {
	stats := Stats{Agents: len(e.space.Accounts), Keys: e.space.KeyCount(), Approvals: e.asks.Len(), Bytes: e.space.Bytes + int64(e.merger.bytes)}
	for _, sessions := range e.quarantines {
		stats.Quarantines += len(sessions)
	}
	return stats
}
