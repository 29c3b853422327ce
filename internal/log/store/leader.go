package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/log/retry"
)

// confirmAfter is long enough for a leader that was paused to learn of its successor.
const confirmAfter = 500 * time.Millisecond

// LeaderInfo describes a stream as its leader has it. While there is none, any
// replica answers, however far behind it is.
func LeaderInfo(ctx context.Context, stream jetstream.Stream, options ...jetstream.StreamInfoOpt) (*jetstream.StreamInfo, error) {
	info, err := stream.Info(ctx, options...)
	if err == nil && info.Config.Replicas > 1 && (info.Cluster == nil || info.Cluster.Leader == "") {
		return nil, fmt.Errorf("stream %s has no leader", info.Config.Name)
	}
	return info, err
}

// Confirm runs a check and, if that finds a loss in a cluster, once more. For a
// moment a leader may know less than a reader does: it has just woken from a
// pause, or another replica has stored a message before it.
func (s *Store) Confirm(ctx context.Context, loss error, check func() error) error {
	if err := check(); s.Replicas < 2 || !errors.Is(err, loss) {
		return err
	}
	if !retry.Sleep(ctx, confirmAfter) {
		return ctx.Err()
	}
	return check()
}
