package snapshot

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/internal/log/tail"
)

// Load returns the engine's state in a slot. Any error but ErrDamaged may pass.
func Load(ctx context.Context, s *store.Store, slot Slot) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, patience(slot.Bytes))
	defer cancel()
	packed, err := get(ctx, s, slot)
	if err != nil {
		return nil, fmt.Errorf("read snapshot %s: %w", slot.Name, err)
	}
	state, err := io.ReadAll(s2.NewReader(bytes.NewReader(packed)))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return state, nil
}

// get counts an object's chunks. The client library's Get stops where the replica
// that it reads has no more, and takes the rest for damage.
func get(ctx context.Context, s *store.Store, slot Slot) ([]byte, error) {
	reader := tail.Open(ctx, s.JS, tail.Options{
		Stream: s.SnapshotStream.CachedInfo().Config.Name, Filters: []string{chunkSubject(slot.id)}, Report: func(error) {},
		Verify: func(ctx context.Context, _ uint64) error {
			return s.Confirm(ctx, ErrDamaged, func() error { return checkChunks(ctx, s, slot) })
		},
	})
	defer reader.Close()
	var chunks [][]byte
	for len(chunks) < slot.chunks {
		batch, err := reader.Wait(nil)
		if err != nil {
			return nil, err
		}
		for _, msg := range batch.Messages {
			chunks = append(chunks, msg.Data)
		}
	}
	return bytes.Join(chunks, nil), nil
}

func checkChunks(ctx context.Context, s *store.Store, slot Slot) error {
	subject := chunkSubject(slot.id)
	info, err := store.LeaderInfo(ctx, s.SnapshotStream, jetstream.WithSubjectFilter(subject))
	if err != nil {
		return err
	}
	held := int(info.State.Subjects[subject])
	if held == slot.chunks {
		return nil
	}
	switch object, err := s.Snapshots.GetInfo(ctx, slot.Name, jetstream.GetObjectInfoShowDeleted()); {
	case err != nil:
		return err
	case object.NUID != slot.id:
		return retry.Final(errReplaced)
	}
	return retry.Final(fmt.Errorf("%w: it has %d parts of %d", ErrDamaged, held, slot.chunks))
}
