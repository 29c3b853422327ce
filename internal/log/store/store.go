// Package store is the log as the daemon uses it: its lanes, its control
// records, and places in it.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/log/bus"
)

const (
	partitionsKey = "partitions"
	// WideLane names the lane that runs patterns keyed wider than the partition key.
	WideLane = "wide"
)

// Store is safe for concurrent use.
type Store struct {
	*bus.Streams
	JS         jetstream.JetStream
	Partitions int

	bus *bus.Bus
	id  atomic.Pointer[string]
}

// Lane is the part of the log that one engine judges.
type Lane struct {
	Name      string
	Partition int      // unless it is the wide lane
	Filters   []string // empty for the whole log
	Control   string   // where it writes to move its own clock
}

// Open makes the streams unless they exist. Zero partitions means as many as
// the log has, or else one.
func Open(ctx context.Context, b *bus.Bus, layout bus.Layout, partitions int) (*Store, error) {
	streams, err := b.Ensure(ctx, layout)
	if err != nil {
		return nil, err
	}
	if partitions < 0 || partitions > streams.Buckets {
		return nil, fmt.Errorf("--partitions must be from 1 to the log's %d buckets, not %d: a new log takes more with --buckets", streams.Buckets, partitions)
	}
	s := &Store{Streams: streams, JS: b.JS, Partitions: partitions, bus: b}
	s.id.Store(&streams.ID)
	return s, s.fixPartitions(ctx)
}

// Repair makes again whatever has gone from the server.
func (s *Store) Repair(ctx context.Context) error {
	streams, err := s.bus.Ensure(ctx, s.Layout)
	if err != nil {
		return err
	}
	s.id.Store(&streams.ID)
	return s.fixPartitions(ctx)
}

// LogID tells the present log from an earlier one of the same name.
func (s *Store) LogID() string { return *s.id.Load() }

// fixPartitions has the first daemon decide for all. An engine's state cannot be
// divided, so a different number would forget windows and quarantines.
func (s *Store) fixPartitions(ctx context.Context) error {
	key := partitionsKey + "." + s.LogID()
	entry, err := s.State.Get(ctx, key)
	for errors.Is(err, jetstream.ErrKeyNotFound) {
		_, err = s.State.Create(ctx, key, []byte(strconv.Itoa(cmp.Or(s.Partitions, 1))))
		if err == nil || errors.Is(err, jetstream.ErrKeyExists) {
			entry, err = s.State.Get(ctx, key)
		}
	}
	if err != nil {
		return fmt.Errorf("read the number of partitions: %w", err)
	}
	stored, err := strconv.Atoi(string(entry.Value()))
	if err != nil {
		return fmt.Errorf("read the number of partitions: %w", err)
	}
	if s.Partitions == 0 {
		s.Partitions = stored
	}
	if s.Partitions != stored {
		return fmt.Errorf("the log was made with --partitions %d, and cannot change to %d: leave the flag out, or start a new log", stored, s.Partitions)
	}
	return nil
}

// Lanes lists the partitions' lanes and then, if there are several, the wide lane.
func (s *Store) Lanes() []Lane {
	var lanes []Lane
	for p := range s.Partitions {
		lanes = append(lanes, Lane{Name: strconv.Itoa(p), Partition: p, Filters: s.PartitionFilters(p, s.Partitions), Control: bus.BucketControl(p)})
	}
	if s.Partitions > 1 {
		lanes = append(lanes, Lane{Name: WideLane, Filters: bus.WideFilters(), Control: bus.GlobalControl})
	}
	return lanes
}

// SessionControl is the log subject of a session's control records or, without
// a session, of a whole agent's.
func (s *Store) SessionControl(agent, session string) string {
	if session == "" {
		return bus.GlobalControl
	}
	return bus.BucketControl(core.Bucket(s.Key, s.Buckets, agent, session))
}

// Append writes a control record, and returns its position.
func (s *Store) Append(ctx context.Context, subject string, data []byte, options ...jetstream.PublishOpt) (uint64, error) {
	ack, err := s.JS.Publish(ctx, subject, data, options...)
	if err != nil {
		return 0, fmt.Errorf("append to the log: %w", err)
	}
	return ack.Sequence, nil
}

// Conflict reports whether a write failed because another came first.
func Conflict(err error) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence ||
		api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant)
}

// SessionLane returns the lane that judges a session.
func (s *Store) SessionLane(agent, session string) Lane {
	return s.Lanes()[bus.PartitionOf(core.Bucket(s.Key, s.Buckets, agent, session), s.Partitions)]
}

// Attach opens an existing log for reading, and changes nothing.
func Attach(ctx context.Context, b *bus.Bus) (*Store, error) {
	log, err := b.JS.Stream(ctx, bus.LogStream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, errors.New("there is no log: no daemon has run on this server or folder")
	}
	if err != nil {
		return nil, fmt.Errorf("open the log: %w", err)
	}
	state, err := b.JS.KeyValue(ctx, bus.StateBucket)
	if err != nil {
		return nil, fmt.Errorf("open the log: %w", err)
	}
	s := &Store{Streams: &bus.Streams{ID: log.CachedInfo().Config.Metadata[identityKey], Log: log, State: state}, JS: b.JS, bus: b}
	s.id.Store(&s.ID)
	return s, nil
}
