package daemon

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/daemon/lane"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/patterns"
)

// Change says why the configuration is being recorded anew. The log keeps it.
type Change struct {
	Operator string
	Reason   string
}

// Reconfigure puts the managed sources as they are now on top of the files and
// flags in force, which may be another daemon's. It returns the position from
// which that holds. After an error the old set stays.
func (d *Daemon) Reconfigure(ctx context.Context, change Change) (uint64, error) {
	return d.amend(ctx, change, func(*core.Config) {})
}

// amend is Reconfigure with a change to the settings in force.
func (d *Daemon) amend(ctx context.Context, change Change, adjust func(*core.Config)) (uint64, error) {
	d.configs.recording.Lock()
	defer d.configs.recording.Unlock()
	return d.record(ctx, change, func(current *InForce) ([]patterns.Source, core.Config) {
		if current == nil {
			return d.configs.accepted, d.ownSettings()
		}
		settings := current.Config
		adjust(&settings)
		return d.configs.managed.Without(current.Patterns.Sources()), settings
	})
}

// configure records this daemon's configuration at its start.
func (d *Daemon) configure(ctx context.Context) error {
	if err := d.recordFiles(ctx, d.configs.ownFiles(), Change{Reason: "a daemon started"}); err != nil {
		return err
	}
	d.Metrics.ReloadOK.Set(1)
	d.announce(d.configs.compiled.Load())
	return nil
}

// recordFiles puts files in force, with this daemon's flags.
func (d *Daemon) recordFiles(ctx context.Context, files []patterns.Source, change Change) error {
	d.configs.recording.Lock()
	defer d.configs.recording.Unlock()
	_, err := d.record(ctx, change, func(*InForce) ([]patterns.Source, core.Config) { return files, d.ownSettings() })
	if err == nil {
		d.configs.accepted = files
	}
	return err
}

func (d *Daemon) ownSettings() core.Config {
	config := d.Flags.config(d.configs.compiled.Load(), d.Store.Layout, d.Store.Partitions)
	config.Identities = *d.configs.identities.Load()
	config.VerdictBytes = lane.MaxOutcomeBytes(d.Store.JS.Conn())
	return config
}

// A basis picks the files and the settings, given what is in force: nil if there is nothing that this cepd can read.
type basis func(current *InForce) (files []patterns.Source, settings core.Config)

// record appends a configuration unless it is in force.
func (d *Daemon) record(ctx context.Context, change Change, pick basis) (position uint64, err error) {
	id := d.Store.LogID()
	defer d.Board.Report("recording the patterns", nil)
	err = retry.Do(ctx, d.Board.Reporter("recording the patterns"), func() (err error) {
		position, err = d.tryRecord(ctx, change, pick)
		return err
	})
	if retry.IsFinal(err) {
		return 0, errors.Unwrap(err)
	}
	if err == nil {
		d.configs.logID.Store(&id)
	}
	return position, err
}

// tryRecord writes only if no other daemon has since it read the configuration in force.
func (d *Daemon) tryRecord(ctx context.Context, change Change, pick basis) (uint64, error) {
	request, cancel := context.WithTimeout(ctx, retry.Request)
	latest, inLog, err := d.Store.LatestConfig(request)
	cancel()
	if err != nil && !errors.Is(err, store.ErrNoConfig) {
		return 0, err
	}
	current, _ := d.configs.decode(latest)
	newest := current
	if known := d.configs.inForce.Load(); !inLog && known != nil && known.Position > latest.Position {
		newest = known // it was purged by hand
	}
	files, config := pick(newest)
	set, err := d.compose(ctx, files)
	if err != nil {
		return 0, err
	}
	config.Patterns, config.Semantics, config.WarmFrom = set.Bundle(), core.Semantics, 0
	if err := d.configs.sets.Validate(config); err != nil {
		return 0, retry.Final(err)
	}
	d.configs.compiled.Store(set)

	request, cancel = context.WithTimeout(ctx, 2*retry.Request)
	defer cancel()
	if current != nil {
		if sameConfig(current.Config, config) {
			return latest.Position, nil
		}
		if config.WarmFrom, err = d.warmFrom(request, current.Patterns, set); err != nil {
			return 0, err
		}
	}
	if !inLog {
		latest.Position = 0
	}
	control := core.Control{Type: core.Configure, Config: &config, Operator: change.Operator, Reason: change.Reason}
	return d.Store.Append(request, bus.ConfigControl, control.Encode(), jetstream.WithExpectLastSequencePerSubject(latest.Position))
}

// compose compiles files with the managed sources on top.
func (d *Daemon) compose(ctx context.Context, files []patterns.Source) (*patterns.Set, error) {
	ctx, cancel := context.WithTimeout(ctx, retry.Request)
	defer cancel()
	managed, err := d.configs.managed.Sources(ctx, files)
	if err != nil {
		return nil, err
	}
	sources := slices.Concat(files, managed)
	if set := d.configs.compiled.Load(); sameSources(set.Sources(), sources) {
		return set, nil
	}
	set, err := patterns.Compile(sources...)
	if err != nil {
		return nil, retry.Final(err)
	}
	return set, nil
}

func sameConfig(a, b core.Config) bool {
	a.WarmFrom, b.WarmFrom = 0, 0
	return bytes.Equal(core.Control{Config: &a}.Encode(), core.Control{Config: &b}.Encode())
}
