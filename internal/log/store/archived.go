package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
)

// Archived is how much of a lane ClickHouse has acknowledged.
type Archived struct {
	Version int    `json:"v"`
	Log     string `json:"log"`
	Through uint64 `json:"through"` // in the log
	Journal uint64 `json:"journal"` // the sequence of the last journal entry
}

func archivedKey(lane string) string { return "archived." + lane }

// Archived returns a lane's progress in the present log.
func (s *Store) Archived(ctx context.Context, lane string) (Archived, error) {
	none := Archived{Version: 1, Log: s.LogID()}
	entry, err := s.State.Get(ctx, archivedKey(lane))
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return none, nil
	}
	var stored Archived
	if err == nil {
		err = json.Unmarshal(entry.Value(), &stored)
	}
	if err != nil {
		return none, fmt.Errorf("read the archive's progress: %w", err)
	}
	if stored.Log != none.Log {
		return none, nil
	}
	return stored, nil
}

// SetArchived records a lane's progress.
func (s *Store) SetArchived(ctx context.Context, lane string, progress Archived) error {
	value, err := json.Marshal(progress)
	if err != nil {
		return err
	}
	if _, err := s.State.Put(ctx, archivedKey(lane), value); err != nil {
		return fmt.Errorf("record the archive's progress: %w", err)
	}
	return nil
}
