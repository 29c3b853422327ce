package daemon

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/bus"
	"github.com/cepd/cepd/internal/daemon/retry"
	"github.com/cepd/cepd/internal/daemon/store"
	"github.com/cepd/cepd/internal/engine"
	"github.com/cepd/cepd/patterns"
)

// Change says why the configuration is being recorded anew. The log keeps it.
type Change struct {
	Operator string
	Reason   string
}

// InForce is a configuration that the log holds.
type InForce struct {
	Position uint64
	Time     time.Time
	Operator string
	Reason   string
	Config   engine.Config
	Patterns *patterns.Set
}

type configs struct {
	files
	managed   func(context.Context, []patterns.Source) ([]patterns.Source, error)
	observers []func(InForce)

	recording sync.Mutex
	accepted  []patterns.Source // the files as they last went into force
	compiled  atomic.Pointer[patterns.Set]
	inForce   atomic.Pointer[InForce]
	logID     atomic.Pointer[string] // of the log that was last configured
}

func (c *configs) load(names []string) (err error) {
	if c.accepted, err = c.open(names); err != nil {
		return err
	}
	set, err := patterns.Compile(c.accepted...)
	c.compiled.Store(set)
	return err
}

// Manage puts sources on top of the files. Each reload calls for them, so they
// must be the same on every daemon. An error is retried unless it is retry.Final.
// Call it before Run.
func (d *Daemon) Manage(sources func(ctx context.Context, files []patterns.Source) ([]patterns.Source, error)) {
	d.configs.managed = sources
}

// OnConfig has observe told of the configuration in force at the start, and then
// of each new one in order, whichever daemon recorded it. Call it before Run.
func (d *Daemon) OnConfig(observe func(InForce)) {
	d.configs.observers = append(d.configs.observers, observe)
}

// Patterns returns the set in force.
func (d *Daemon) Patterns() *patterns.Set {
	if inForce := d.configs.inForce.Load(); inForce != nil {
		return inForce.Patterns
	}
	return d.configs.compiled.Load()
}

// Files returns the pattern files as they last went into force.
func (d *Daemon) Files() []patterns.Source {
	d.configs.recording.Lock()
	defer d.configs.recording.Unlock()
	return slices.Clone(d.configs.accepted)
}

// Validate says why a set could not go into force here.
func (d *Daemon) Validate(set *patterns.Set) error {
	return d.Flags.config(set, d.Store.Layout, d.Store.Partitions).Validate()
}

// Reconfigure puts the managed sources as they are now on top of Files, and
// returns the position from which that is in force. After an error the old set stays.
func (d *Daemon) Reconfigure(ctx context.Context, change Change) (uint64, error) {
	return d.record(ctx, nil, change)
}

// configure records this daemon's configuration at its start.
func (d *Daemon) configure(ctx context.Context) error {
	if _, err := d.record(ctx, nil, Change{Reason: "a daemon started"}); err != nil {
		return err
	}
	d.Metrics.ReloadOK.Set(1)
	d.announce(d.configs.compiled.Load())
	return nil
}

// record appends the configuration unless it is in force. Nil files are those last accepted.
func (d *Daemon) record(ctx context.Context, files []patterns.Source, change Change) (position uint64, err error) {
	c := &d.configs
	c.recording.Lock()
	defer c.recording.Unlock()
	if files == nil {
		files = c.accepted
	}
	id := d.Store.LogID()
	defer d.Board.Report("recording the patterns", nil)
	err = retry.Do(ctx, d.Board.Reporter("recording the patterns"), func() (err error) {
		position, err = d.tryRecord(ctx, files, change)
		return err
	})
	if retry.IsFinal(err) {
		return 0, errors.Unwrap(err)
	}
	if err == nil {
		c.accepted = files
		c.logID.Store(&id)
	}
	return position, err
}

// tryRecord writes only if no other daemon has since it read the managed sources.
func (d *Daemon) tryRecord(ctx context.Context, files []patterns.Source, change Change) (uint64, error) {
	request, cancel := context.WithTimeout(ctx, retry.Request)
	defer cancel()
	latest, inLog, err := d.Store.LatestConfig(request)
	if err != nil && !errors.Is(err, store.ErrNoConfig) {
		return 0, err
	}
	if d.configs.managed != nil {
		managed, err := d.configs.managed(request, files)
		if err != nil {
			return 0, err
		}
		files = slices.Concat(files, managed)
	}
	set := d.configs.compiled.Load()
	if !sameSources(set.Sources(), files) {
		if set, err = patterns.Compile(files...); err != nil {
			return 0, retry.Final(err)
		}
	}
	config := d.Flags.config(set, d.Store.Layout, d.Store.Partitions)
	if err := config.Validate(); err != nil {
		return 0, retry.Final(err)
	}
	d.configs.compiled.Store(set)
	if current, err := store.DecodeConfig(latest); err == nil && sameConfig(current, config) {
		return latest.Position, nil
	}

	request, cancel = context.WithTimeout(ctx, 2*retry.Request)
	defer cancel()
	if config.WarmFrom, err = d.warmFrom(request, latest, set); err != nil {
		return 0, err
	}
	if !inLog {
		latest.Position = 0
	}
	control := engine.Control{Type: engine.Configure, Config: &config, Operator: change.Operator, Reason: change.Reason}
	return d.Store.Append(request, bus.ConfigControl, control.Encode(), jetstream.WithExpectLastSequencePerSubject(latest.Position))
}

func sameConfig(a, b engine.Config) bool {
	a.WarmFrom, b.WarmFrom = 0, 0
	return bytes.Equal(engine.Control{Config: &a}.Encode(), engine.Control{Config: &b}.Encode())
}

// followConfigs keeps up with the configuration in force, which another daemon may change.
func (d *Daemon) followConfigs(ctx context.Context) {
	report := d.Board.Reporter("following the patterns")
	_ = retry.Do(ctx, report, func() error {
		request, cancel := context.WithTimeout(ctx, retry.Request)
		latest, _, err := d.Store.LatestConfig(request)
		cancel()
		if err != nil {
			return err
		}
		if err := d.adopt(latest); err != nil {
			return err
		}
		reader := d.Store.Tail(ctx, d.Store.LogID(), store.Lane{Filters: []string{bus.ConfigControl}}, latest.Position, report)
		defer reader.Close()
		for {
			batch, err := reader.Wait(nil)
			for i := range batch.Messages {
				err = cmp.Or(d.adopt(store.Record(&batch.Messages[i])), err)
			}
			if err != nil {
				return errors.New(err.Error()) // final for this log, but another may follow
			}
		}
	})
}

func (d *Daemon) adopt(record engine.Record) error {
	stored := time.Unix(0, record.Time)
	if previous := d.configs.inForce.Load(); previous != nil && previous.Position == record.Position && previous.Time.Equal(stored) {
		return nil
	}
	var control engine.Control
	if err := json.Unmarshal(record.Data, &control); err != nil || control.Config == nil {
		return errors.New("the log holds a configuration that this cepd cannot read")
	}
	set := d.configs.compiled.Load()
	if !bytes.Equal(set.Bundle(), control.Config.Patterns) {
		var err error
		if set, err = patterns.Unbundle(control.Config.Patterns); err != nil {
			return err
		}
		d.Log.Info("another daemon has changed the patterns in force", "patterns", len(set.Patterns()), "hash", set.Hash(), "position", record.Position)
	}
	inForce := InForce{Position: record.Position, Time: stored, Operator: control.Operator, Reason: control.Reason, Config: *control.Config, Patterns: set}
	d.configs.inForce.Store(&inForce)
	d.Metrics.Patterns.Set(float64(len(set.Patterns())))
	for _, observe := range d.configs.observers {
		observe(inForce)
	}
	return nil
}
