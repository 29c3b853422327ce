package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/daemon/store"
)

// Load returns the engine's state in a slot. Any error but ErrDamaged may pass.
func Load(ctx context.Context, s *store.Store, slot Slot) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, patience(slot.Bytes))
	defer cancel()
	if err := checkChunks(ctx, s, slot); err != nil {
		return nil, err
	}
	packed, err := s.Snapshots.GetBytes(ctx, slot.Name)
	if errors.Is(err, jetstream.ErrDigestMismatch) || errors.Is(err, jetstream.ErrInvalidDigestFormat) {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if err != nil {
		return nil, fmt.Errorf("read snapshot %s: %w", slot.Name, err)
	}
	state, err := io.ReadAll(s2.NewReader(bytes.NewReader(packed)))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return state, nil
}

// checkChunks finds an object with parts missing, for which the client library would wait in vain.
func checkChunks(ctx context.Context, s *store.Store, slot Slot) error {
	object, err := s.Snapshots.GetInfo(ctx, slot.Name)
	if err != nil {
		return fmt.Errorf("read snapshot %s: %w", slot.Name, err)
	}
	if !object.ModTime.Equal(slot.Stored) {
		return fmt.Errorf("snapshot %s has just been replaced", slot.Name)
	}
	stream, err := chunkStream(ctx, s)
	if err != nil {
		return err
	}
	subject := chunkSubject(object.NUID)
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(subject))
	if err != nil {
		return err
	}
	if held := info.State.Subjects[subject]; held != uint64(object.Chunks) {
		return fmt.Errorf("%w: it has %d parts of %d", ErrDamaged, held, object.Chunks)
	}
	return nil
}
