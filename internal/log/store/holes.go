package store

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
)

// Hole is a stretch of positions, both ends included, that has gone from the middle of the log.
type Hole struct{ From, To uint64 }

// Holes lists them in order. The log refuses deletions, so only damage to its files,
// or a purge of a subject by hand, makes one. The server may learn of damage only
// when a reader comes to it. StreamState.NumDeleted says whether it is worth asking.
func (s *Store) Holes(ctx context.Context) (holes []Hole, _ error) {
	info, err := LeaderInfo(ctx, s.Log, jetstream.WithDeletedDetails(true))
	if err != nil {
		return nil, fmt.Errorf("read what the log lacks: %w", err)
	}
	for _, position := range info.State.Deleted {
		if last := len(holes) - 1; last >= 0 && holes[last].To+1 == position {
			holes[last].To = position
		} else {
			holes = append(holes, Hole{position, position})
		}
	}
	return holes, nil
}
