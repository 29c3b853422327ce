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

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/patterns"
)

// InForce is a configuration that the log holds.
type InForce struct {
	Position uint64
	Time     time.Time
	Operator string
	Reason   string
	Config   core.Config
	Patterns *patterns.Set
}

type configs struct {
	files
	managed   Managed
	observers []func(InForce)

	sets core.SetCache // shared with the lanes

	recording  sync.Mutex
	accepted   []patterns.Source // this daemon's files, as they last went into force
	compiled   atomic.Pointer[patterns.Set]
	identities atomic.Pointer[map[string]core.Identity] // as this daemon's credentials last fixed them
	inForce    atomic.Pointer[InForce]
	logID      atomic.Pointer[string] // of the log that was last configured
}

func (c *configs) load(names []string) (err error) {
	c.managed = Managed{
		Sources: func(context.Context, []patterns.Source) ([]patterns.Source, error) { return nil, nil },
		Without: slices.Clone[[]patterns.Source],
	}
	if c.accepted, err = c.open(names); err != nil {
		return err
	}
	set, err := patterns.Compile(c.accepted...)
	c.compiled.Store(set)
	return err
}

// Managed is what runs on top of the files.
type Managed struct {
	// Sources is called at each reload, and must give the same on every daemon.
	// An error is retried unless it is retry.Final.
	Sources func(ctx context.Context, files []patterns.Source) ([]patterns.Source, error)
	// Without leaves the files of a set's sources.
	Without func(all []patterns.Source) []patterns.Source
}

// Manage puts sources on top of the files. Call it before Run.
func (d *Daemon) Manage(managed Managed) { d.configs.managed = managed }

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

// Settings returns the configuration in force.
func (d *Daemon) Settings() core.Config {
	if inForce := d.configs.inForce.Load(); inForce != nil {
		return inForce.Config
	}
	return d.ownSettings()
}

func (d *Daemon) rateLimit() int {
	if inForce := d.configs.inForce.Load(); inForce != nil {
		return inForce.Config.Limits.EventsPerSecond
	}
	return d.Flags.Limits.RateLimit
}

// Files returns the pattern files in force, whichever daemon read them.
func (d *Daemon) Files() []patterns.Source { return d.configs.managed.Without(d.Patterns().Sources()) }

func (c *configs) ownFiles() []patterns.Source {
	c.recording.Lock()
	defer c.recording.Unlock()
	return c.accepted
}

// Validate says why a set could not go into force here.
func (d *Daemon) Validate(set *patterns.Set) error {
	return d.configs.sets.Validate(d.Flags.config(set, d.Store.Layout, d.Store.Partitions))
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

func (d *Daemon) adopt(record core.Record) error {
	next, err := d.configs.decode(record)
	if err != nil || next == d.configs.inForce.Load() {
		return err
	}
	if next.Patterns != d.configs.compiled.Load() {
		d.Log.Info("another daemon has changed the patterns in force", "patterns", len(next.Patterns.Patterns()), "hash", next.Patterns.Hash(), "position", record.Position)
	}
	d.configs.inForce.Store(next)
	d.Metrics.Patterns.Set(float64(len(next.Patterns.Patterns())))
	for _, observe := range d.configs.observers {
		observe(*next)
	}
	return nil
}

// decode reads a configuration record, and compiles its patterns unless that is done.
func (c *configs) decode(record core.Record) (*InForce, error) {
	stored := time.Unix(0, record.Time)
	if known := c.inForce.Load(); known != nil && known.Position == record.Position && known.Time.Equal(stored) {
		return known, nil
	}
	var control core.Control
	if err := json.Unmarshal(record.Data, &control); err != nil || control.Config == nil {
		return nil, errors.New("the log holds a configuration that this cepd cannot read")
	}
	set := c.compiled.Load()
	if !bytes.Equal(set.Bundle(), control.Config.Patterns) {
		var err error
		if set, err = c.sets.Set(*control.Config); err != nil {
			return nil, err
		}
	}
	return &InForce{Position: record.Position, Time: stored, Operator: control.Operator, Reason: control.Reason, Config: *control.Config, Patterns: set}, nil
}
