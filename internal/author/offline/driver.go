// Package offline runs one engine without a log. Replays, pattern tests, explanations,
// backtests, the console's bench and the public engine package all judge through its Driver.
package offline

import (
	"errors"
	"slices"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

// Driver stands in for the log: it numbers records, and steps an engine through them.
// It is not safe for concurrent use.
type Driver struct {
	engine   *core.Engine
	position uint64 // the highest so far
}

// New returns a driver that runs a set under a configuration's settings.
func New(set *patterns.Set, settings core.Config, options core.Options) (*Driver, error) {
	options.Sets = core.NewSetCache(set)
	d := &Driver{engine: core.New(options)}
	// Position 0 leaves 1 to the first event.
	if effects := d.Feed(Configure(set, settings).AtPosition(0)); effects.Cause != "" {
		return nil, errors.New(effects.Cause)
	}
	return d, nil
}

// ForRules returns a driver for rules that no files give, such as one pattern alone. It has no snapshots.
func ForRules(rules *rule.Set, settings core.Config) *Driver {
	return &Driver{engine: core.ForRules(rules, unpartitioned(settings), core.Options{})}
}

// Restore returns the driver that a snapshot saved.
func Restore(snapshot []byte) (*Driver, error) {
	engine, err := core.Restore(snapshot, core.Options{})
	switch {
	case err != nil:
		return nil, err
	case engine.Patterns() == nil:
		return nil, errors.New("the snapshot holds no patterns")
	case engine.Config().Partitions > 1:
		return nil, errors.New("the snapshot is of one among several partitions, so it holds only part of the state")
	}
	return &Driver{engine: engine, position: engine.Position()}, nil
}

// Configure returns the input that switches to a set, under a configuration's settings.
func Configure(set *patterns.Set, settings core.Config) Input {
	config := unpartitioned(settings)
	config.Patterns = set.Bundle()
	return Control(core.Control{Type: core.Configure, Config: &config})
}

// unpartitioned has one engine run every pattern, with no past to warm them on.
func unpartitioned(config core.Config) core.Config {
	config.Partitions, config.WarmFrom = 1, 0
	return config
}

// Feed is the one place where records go in and effects come out.
// The effects are valid until the next Feed.
func (d *Driver) Feed(in Input) *core.Effects {
	if !in.Placed {
		in.Position = d.position + 1
	}
	d.position = max(d.position, in.Position)
	if in.Decoded == nil {
		return d.engine.Step(in.Record)
	}
	return d.engine.StepDecoded(in.Record, in.Decoded, in.Invalid)
}

// Position is the highest that was fed.
func (d *Driver) Position() uint64 { return d.position }

// State is what may be read of an engine between records.
type State interface {
	Patterns() *patterns.Set
	Approvals() []core.Approval
	NextDeadline() (unixNano int64, ok bool)
	Snapshot() []byte
}

// State returns the engine, to read.
func (d *Driver) State() State { return d.engine }

// Verdict returns the answer to the check that was fed. It is zero if that was no check.
func Verdict(effects *core.Effects) schemas.Outcome {
	if effects.Verdict == "" {
		return schemas.Outcome{}
	}
	check := effects.Event
	if verdict, found := VerdictOn(effects, check.Agent, check.Session, check.Name()); found {
		return verdict
	}
	// The engine sends no verdict to a check that names no agent or session.
	return schemas.Outcome{Type: schemas.TypeVerdict, Action: effects.Verdict, Reason: effects.Cause, Error: effects.Cause}
}

// VerdictOn finds the latest verdict on one event. The same effects may end the waits of others.
func VerdictOn(effects *core.Effects, agent, session, eventID string) (schemas.Outcome, bool) {
	for _, o := range slices.Backward(effects.Outcomes) {
		if o.Type == schemas.TypeVerdict && o.Agent == agent && o.Session == session && o.EventID == eventID {
			return o, true
		}
	}
	return schemas.Outcome{}, false
}
