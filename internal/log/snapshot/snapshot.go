// Package snapshot keeps the two newest snapshots of each lane in the object store.
package snapshot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/log/store"
)

const (
	version    = "1"
	versionKey = "cepd.version"
	cursorKey  = "cepd.cursor"
)

var (
	// ErrDamaged says that a snapshot's bytes are not those that were stored.
	ErrDamaged = errors.New("the snapshot is damaged")
	// ErrNewer says that a later release wrote the snapshot.
	ErrNewer = errors.New("a newer cepd wrote the snapshot: upgrade this one")

	errReplaced = errors.New("it has just been replaced")
)

// Slot is one of a lane's two objects, which are written in turn.
type Slot struct {
	Name   string
	Cursor store.Cursor // zero if the slot is empty, or is of another log
	Stored time.Time
	Bytes  uint64

	id     string // names the subject of its chunks
	chunks int
}

// Slots returns a lane's slots, the newer first.
func Slots(ctx context.Context, s *store.Store, lane string) ([]Slot, error) {
	slots := []Slot{{Name: lane + "/a"}, {Name: lane + "/b"}}
	for i := range slots {
		info, err := s.Snapshots.GetInfo(ctx, slots[i].Name)
		if errors.Is(err, jetstream.ErrObjectNotFound) || errors.Is(err, jetstream.ErrBadObjectMeta) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("read snapshot %s: %w", slots[i].Name, err)
		}
		if v := info.Metadata[versionKey]; v != "" && v != version {
			return nil, ErrNewer
		}
		slots[i].id, slots[i].chunks = info.NUID, int(info.Chunks)
		var cursor store.Cursor
		if json.Unmarshal([]byte(info.Metadata[cursorKey]), &cursor) == nil && cursor.Log == s.LogID() {
			slots[i].Cursor, slots[i].Stored, slots[i].Bytes = cursor, info.ModTime, info.Size
		}
	}
	slices.SortStableFunc(slots, func(a, b Slot) int {
		return cmp.Or(cmp.Compare(b.Cursor.Through, a.Cursor.Through), b.Stored.Compare(a.Stored))
	})
	return slots, nil
}

// patience is how long moving a snapshot may take before it is tried anew.
func patience(size uint64) time.Duration {
	const slowestBytesPerSecond = 2 << 20
	return 5*time.Second + time.Duration(size/slowestBytesPerSecond)*time.Second
}

// Drop empties a slot.
func Drop(ctx context.Context, s *store.Store, slot string) error {
	if err := s.Snapshots.Delete(ctx, slot); err != nil && !errors.Is(err, jetstream.ErrObjectNotFound) {
		return fmt.Errorf("drop snapshot %s: %w", slot, err)
	}
	return nil
}

func chunkSubject(nuid string) string { return bus.SnapshotPrefix + "C." + nuid }

// Sweep removes the parts of snapshots whose writer died before finishing them,
// once they are older than age.
func Sweep(ctx context.Context, s *store.Store, age time.Duration) error {
	stream := s.SnapshotStream
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(chunkSubject("*")))
	if err != nil {
		return err
	}
	// Listing the objects would ask any replica, and one that lags leaves some out.
	for _, lane := range s.Lanes() {
		slots, err := Slots(ctx, s, lane.Name)
		if err != nil {
			return err
		}
		for _, slot := range slots {
			delete(info.State.Subjects, chunkSubject(slot.id))
		}
	}
	for subject := range info.State.Subjects {
		last, err := stream.GetLastMsgForSubject(ctx, subject)
		if err == nil && time.Since(last.Time) > age {
			err = stream.Purge(ctx, jetstream.WithPurgeSubject(subject))
		}
		if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
			return err
		}
	}
	return nil
}
