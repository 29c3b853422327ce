// Package snapshot keeps the two newest snapshots of each lane in the object store.
package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/bus"
	"github.com/cepd/cepd/internal/daemon/store"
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
)

// Slot is one of a lane's two objects, which are written in turn.
type Slot struct {
	Name   string
	Cursor store.Cursor // zero if the slot is empty, or is of another log
	Stored time.Time
	Bytes  uint64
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

// Save replaces a slot. The old content stays until the new is complete.
func Save(ctx context.Context, s *store.Store, slot string, cursor store.Cursor, state []byte) error {
	described, err := json.Marshal(cursor)
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	packer := s2.NewWriter(&packed, s2.WriterConcurrency(1))
	if err := errors.Join(packer.EncodeBuffer(state), packer.Close()); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, patience(uint64(packed.Len())))
	defer cancel()
	meta := jetstream.ObjectMeta{Name: slot, Metadata: map[string]string{versionKey: version, cursorKey: string(described)}}
	if _, err := s.Snapshots.Put(ctx, meta, &packed); err != nil {
		return fmt.Errorf("store snapshot %s: %w", slot, err)
	}
	return nil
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

func chunkStream(ctx context.Context, s *store.Store) (jetstream.Stream, error) {
	return s.JS.Stream(ctx, "OBJ_"+bus.SnapshotBucket)
}

func chunkSubject(nuid string) string { return "$O." + bus.SnapshotBucket + ".C." + nuid }

// Sweep removes the parts of snapshots whose writer died before finishing them,
// once they are older than age.
func Sweep(ctx context.Context, s *store.Store, age time.Duration) error {
	stream, err := chunkStream(ctx, s)
	if err != nil {
		return err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(chunkSubject("*")))
	if err != nil {
		return err
	}
	objects, err := s.Snapshots.List(ctx)
	if err != nil && !errors.Is(err, jetstream.ErrNoObjectsFound) {
		return err
	}
	for _, object := range objects {
		delete(info.State.Subjects, chunkSubject(object.NUID))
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
