// Package engine runs cepd's rule engine inside a Go program: events go in, and
// verdicts, commands and matches come out.
//
// It is the daemon's own engine, without the log, the archive or the network. It reads no
// clock: each call is told the time, so the same calls always give the same effects.
// The clock never runs backwards; an earlier time is taken as the latest so far.
package engine

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cepd/cepd/internal/author/offline"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

// Engine judges events, and remembers what its patterns need of them.
// Make one with Load, New or Restore. It is safe for concurrent use.
type Engine struct {
	mutex  sync.Mutex
	driver *offline.Driver
}

// Load returns an engine with the default options. Each source is a file, a
// folder, "builtin", or a profile such as "builtin:strict".
func Load(sources ...string) (*Engine, error) {
	if len(sources) == 0 {
		return nil, errors.New(`name a source of patterns, such as "builtin"`)
	}
	set, err := patterns.Load(sources...)
	if err != nil {
		return nil, err
	}
	return New(set, Options{})
}

// New returns an engine that runs a set. Engines may share a set.
func New(set *patterns.Set, options Options) (*Engine, error) {
	if err := validate(set, options); err != nil {
		return nil, err
	}
	driver, err := offline.New(set, options.settings(), core.Options{})
	if err != nil {
		return nil, err
	}
	return &Engine{driver: driver}, nil
}

// Restore returns the engine that Snapshot saved, with the patterns and options that it had then.
func Restore(snapshot []byte) (*Engine, error) {
	driver, err := offline.Restore(snapshot)
	if err != nil {
		return nil, err
	}
	return &Engine{driver: driver}, nil
}

// Snapshot saves the patterns, the options and all that the engine remembers.
// Secrets in it are not masked.
func (e *Engine) Snapshot() []byte {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.driver.State().Snapshot()
}

// Reload switches to another set and options. A pattern whose matching is unchanged keeps
// its windows, and quarantines and waiting checks stay. After an error, nothing has changed.
func (e *Engine) Reload(set *patterns.Set, options Options) error {
	if err := validate(set, options); err != nil {
		return err
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return failure(e.driver.Feed(offline.Configure(set, options.settings())))
}

// Step judges an event that happens now or, if it is a check, is about to.
//
// An invalid event is an error, and an invalid check is also denied.
// The effects count even then, since timers may have fired.
func (e *Engine) Step(now time.Time, event schemas.Event) (Effects, error) {
	data, err := eventjson.Encode(&event)
	if err != nil {
		return unjudged(&event, fmt.Errorf("the event cannot be encoded: %w", err))
	}
	return e.judge(now, offline.Event(data))
}

// StepJSON is Step for an event as an agent would publish it.
// JSON that is too broken to show that it is a check gets an error and no verdict.
func (e *Engine) StepJSON(now time.Time, event []byte) (Effects, error) {
	return e.judge(now, offline.Event(bytes.Clone(event)))
}

func (e *Engine) judge(now time.Time, in offline.Input) (Effects, error) {
	if err := checkTime(now); err != nil {
		sent := in.Decoded
		return unjudged(&schemas.Event{ID: sent.ID, Agent: sent.Agent, Session: sent.Session, Check: sent.Check}, err)
	}
	return e.feed(now, in, offline.Verdict)
}

// Tick moves the clock. It fires the timers that are due, and denies the checks that waited too long.
func (e *Engine) Tick(now time.Time) (Effects, error) {
	return e.feed(now, offline.Tick(), noVerdict)
}

// NextTick returns the first time at which Tick has something to do, if there is one.
// Any call that gives effects may change it.
func (e *Engine) NextTick() (at time.Time, ok bool) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	deadline, ok := e.driver.State().NextDeadline()
	if !ok {
		return time.Time{}, false
	}
	// A timer fires once the clock has passed its deadline.
	return time.Unix(0, deadline+1).UTC(), true
}

// Release ends a session's quarantine and clears its windows. With an empty session, it ends
// the quarantine of a whole agent. It is an error if there is no such quarantine.
func (e *Engine) Release(now time.Time, agent, session string) (Effects, error) {
	return e.feed(now, offline.Control(core.Control{Type: core.Release, Agent: agent, Session: session}), noVerdict)
}

func (e *Engine) feed(now time.Time, in offline.Input, verdictOf func(*core.Effects) schemas.Outcome) (Effects, error) {
	if err := checkTime(now); err != nil {
		return Effects{}, err
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	effects := e.driver.Feed(in.At(now.UnixNano()))
	return Effects{Verdict: verdictOf(effects), Outcomes: published(effects.Outcomes)}, failure(effects)
}

// checkTime refuses what the engine's clock, in Unix nanoseconds, cannot hold together with a window.
func checkTime(now time.Time) error {
	if year := now.UTC().Year(); year < 1970 || year > 2200 {
		return fmt.Errorf("the time %s is outside the years 1970 to 2200", now.Format(time.RFC3339))
	}
	return nil
}
