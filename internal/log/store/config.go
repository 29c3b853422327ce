package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/log/bus"
)

// baseKey holds the configuration that was in force where the log now begins.
const baseKey = "base-config"

type baseConfig struct {
	Version  int             `json:"v"`
	Log      string          `json:"log"`
	Position uint64          `json:"position"`
	Time     int64           `json:"time"`
	Record   json.RawMessage `json:"record"`
}

// ErrNoConfig says that no daemon has recorded its configuration in the log.
var ErrNoConfig = errors.New("the log holds no configuration")

// DecodeConfig reads a configuration record.
func DecodeConfig(record core.Record) (core.Config, error) {
	var control core.Control
	if err := json.Unmarshal(record.Data, &control); err != nil || control.Config == nil {
		return core.Config{}, fmt.Errorf("the record at position %d is no configuration", record.Position)
	}
	return *control.Config, nil
}

// Configs yields the configuration records behind a position. An error ends them.
func (s *Store) Configs(ctx context.Context, after uint64) iter.Seq2[core.Record, error] {
	return func(yield func(core.Record, error) bool) {
		for {
			msg, err := s.next(ctx, bus.LogStream, bus.ConfigControl, after)
			if err != nil {
				yield(core.Record{}, fmt.Errorf("read the log's configurations: %w", err))
				return
			}
			if msg == nil || !yield(bus.Record(msg.Subject, msg.Sequence, msg.Time, msg.Data), nil) {
				return
			}
			after = msg.Sequence
		}
	}
}

// LatestConfig returns the newest configuration record, and whether the log
// itself still holds it.
func (s *Store) LatestConfig(ctx context.Context) (record core.Record, inLog bool, err error) {
	msg, err := s.Log.GetLastMsgForSubject(ctx, bus.ConfigControl)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		record, err = s.base(ctx)
		return record, false, err
	}
	if err != nil {
		return record, false, fmt.Errorf("read the configuration in force: %w", err)
	}
	return bus.Record(msg.Subject, msg.Sequence, msg.Time, msg.Data), true, nil
}

// ConfigAt returns the configuration in force once a position has been judged.
// Events can reach a new log just before its first configuration; that one is
// then in force from the start.
func (s *Store) ConfigAt(ctx context.Context, position uint64) (core.Record, error) {
	found, err := s.base(ctx)
	if err != nil && !errors.Is(err, ErrNoConfig) {
		return found, err
	}
	for record, failure := range s.Configs(ctx, 0) {
		if failure != nil {
			return record, failure
		}
		if err != nil || record.Position <= position {
			found, err = record, nil
		}
		if record.Position >= position {
			break
		}
	}
	return found, err
}

func (s *Store) base(ctx context.Context) (core.Record, error) {
	entry, err := s.State.Get(ctx, baseKey)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return core.Record{}, ErrNoConfig
	}
	var base baseConfig
	if err == nil {
		err = json.Unmarshal(entry.Value(), &base)
	}
	if err != nil {
		return core.Record{}, fmt.Errorf("read the configuration at the log's start: %w", err)
	}
	if base.Log != s.LogID() {
		return core.Record{}, ErrNoConfig
	}
	return core.Record{Position: base.Position, Time: base.Time, Control: true, Data: base.Record}, nil
}

// Purge removes the log up to and including a position, but for the
// configuration in force there.
func (s *Store) Purge(ctx context.Context, through uint64) error {
	config, err := s.ConfigAt(ctx, through)
	if err != nil {
		return err
	}
	base, err := json.Marshal(baseConfig{Version: 1, Log: s.LogID(), Position: config.Position, Time: config.Time, Record: config.Data})
	if err != nil {
		return err
	}
	if _, err := s.State.Put(ctx, baseKey, base); err != nil {
		return fmt.Errorf("keep the configuration at the log's start: %w", err)
	}
	return s.Log.Purge(ctx, jetstream.WithPurgeSequence(through+1))
}
