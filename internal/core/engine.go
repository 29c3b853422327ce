// Package core is the pure step from a record of the log to its effects. It has
// no clock, goroutine, randomness or I/O, so serving, testing, replaying and
// recovering are the same code.
//
// It may use window, correct, patterns and inspect, and links no NATS or ClickHouse.
//
// An Engine hands each record to its lane: a localLane, which owns sessions, or the
// wideLane, which runs the patterns that span partitions. The work is done by parts
// with one job each. A part calls only those that are listed after it.
//
//	loader    switches configuration, and warms new patterns
//	gate      admits an event, or answers it as invalid or as a retry
//	decider   gives the verdict, and remembers what happened
//	quota     holds an agent to its rate and its room
//	enforcer  sends commands, and keeps quarantines
//	askDesk   keeps the checks that wait for a person
//	jobLink   keeps a job whole across partitions
//	link      passes items between lanes
//	judge     runs the patterns on one event
//	outbox    collects a record's effects
//	roster    holds the agents and their sessions
package core

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"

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
	// Sets, if set, is shared with other engines, so that a bundle is compiled once for all.
	Sets *SetCache
	// Trace, if set, is shown each judgement. It must change nothing but the frame's variables.
	Trace func(*expr.Frame, *window.Judgement)
	// Aside, if set, is handed long work that no effect waits for. It may run that on any goroutine, or
	// never: a later record that needs the result waits for it, or does the work itself.
	Aside func(chore func())
	// Ahead, if set, is handed the decoding, parsing and scanning of records that Steps will come to.
	// It may run that on another goroutine, or never: the effects are the same.
	Ahead func(chore func())
	// Profile, if set, is told how long each pattern takes.
	Profile *Profile
}

// Profile is how long each pattern has taken.
type Profile = window.Profile

// Engine is not safe for concurrent use.
type Engine struct {
	*common
	loader *loader
	lane   lane
	link   *link

	prefetcher   prefetcher
	ahead        func(chore func()) // or nil
	snapshotting *Snapshotter
}

// common is what every part of one engine works on.
type common struct {
	clock  clock
	policy policy
	roster roster
	out    outbox
	packer packer
	aside  func(chore func()) // or nil

	// Of the record at hand; either may be nil.
	precedent *Precedent
	prepared  *expr.View
}

// A lane is the role that an engine has in a log.
type lane interface {
	// arrive is told each record's time, before the record is taken.
	arrive(time int64)
	// takeEvent gets a copy, since a pointer would move each record to the heap.
	takeEvent(Record, *arrival)
	takeControl(control Control, time int64) error

	// advance moves the clock, stopping at each deadline that it passes.
	advance(now int64)
	// nextDeadline is state.Never if nothing waits.
	nextDeadline() int64
	// rehearse brings a new lane up to a configuration's turn. readHistory steps its engine through the earlier records.
	rehearse(until turn, readHistory func())
	// backlog holds what the lane has read but not judged.
	backlog() *merger
}

// New returns an engine whose first record must be a Configure.
func New(options Options) *Engine {
	c := &common{aside: options.Aside}
	c.roster.init(&c.clock, &c.policy.config.Limits)
	c.out.clock, c.out.roster = &c.clock, &c.roster

	judge := &judge{common: c, matcher: window.NewMatcher(c.roster.space), trace: options.Trace}
	judge.matcher.Profile = options.Profile
	link := &link{common: c, sender: fromPartition(options.Partition), marks: map[int]uint64{}}
	loader := &loader{
		common: c, matcher: judge.matcher, link: link,
		wide: options.Wide, history: options.History, sets: cmp.Or(options.Sets, new(SetCache)),
	}
	e := &Engine{common: c, loader: loader, link: link, ahead: options.Ahead, prefetcher: prefetcher{table: &c.roster.table}}
	if options.Wide {
		link.sender = fromWide
		e.lane = &wideLane{common: c, judge: judge, link: link, loader: loader, merger: newMerger()}
	} else {
		e.lane = newLocalLane(c, judge, link, loader)
	}
	return e
}

// ForRules returns an engine that runs compiled rules in place of the configuration's patterns.
// It has no snapshots.
func ForRules(rules *rule.Set, config Config, options Options) *Engine {
	e := New(options)
	e.loader.use(config, rules)
	return e
}

// The work of any record, and of each of its bytes, beside what the patterns do with it.
const recordWork, decodeWork = 256, 2

// Step takes the next record. A panic becomes an error match, and the log goes on.
func (e *Engine) Step(record Record) *Effects {
	return e.step(&record, &e.prefetcher.arrivals[0], false)
}

func (e *Engine) step(record *Record, a *arrival, decoded bool) (effects *Effects) {
	effects = &e.out.effects
	effects.reset()
	defer func() {
		if cause := recover(); cause != nil {
			e.out.reportPanic(record, &a.event, cause)
		}
		effects.Clock, effects.Work = e.clock.now, recordWork+decodeWork*int64(len(record.Data))
		if e.policy.frame != nil {
			effects.Work += e.policy.frame.TakeWork()
		}
		e.roster.space.CloseEmptyAccounts()
	}()
	e.clock.position, e.precedent, e.prepared = record.Position, record.Precedent, a.prepared
	if !decoded {
		a.decode(record, &e.roster.table)
	}
	e.lane.arrive(record.Time)
	if !record.Control {
		e.lane.takeEvent(*record, a)
	} else if err := e.takeControl(record); err != nil {
		effects.Cause = err.Error()
	}
	if local, ok := e.lane.(*localLane); ok && e.precedent != nil {
		local.abide(e.precedent)
	}
	return effects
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
	case e.policy.rules == nil && control.Type != Barrier && !control.configures():
		return errNotConfigured
	}
	return e.lane.takeControl(control, record.Time)
}

// NextDeadline returns the time after which a Tick, or for the wide lane a Barrier, has something to do.
func (e *Engine) NextDeadline() (unixNano int64, ok bool) {
	if next := e.lane.nextDeadline(); next != state.Never {
		return next, true
	}
	return 0, false
}

// Position is that of the last record.
func (e *Engine) Position() uint64 { return e.clock.position }

// Config is the one in force.
func (e *Engine) Config() Config { return e.policy.config }

// Patterns returns the set in force, or nil before the first Configure.
func (e *Engine) Patterns() *patterns.Set { return e.policy.set }
