package bus

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// ensureBuckets makes the streams behind the buckets itself. The client library
// would let any replica answer a read: one that lags answers wrongly, and one
// that hangs swallows its share until the cluster gives it up, over a minute later.
func (b *Bus) ensureBuckets(ctx context.Context, s *Streams) (err error) {
	if s.State, _, err = b.ensureKeyValue(ctx, s, StateBucket, "cepd: what the daemons share", 0, unlimited); err != nil {
		return err
	}
	s.handled, _, err = b.ensureKeyValue(ctx, s, handledBucket, "cepd: commands that need not be sent again",
		s.Outputs.CachedInfo().Config.MaxAge, min(s.LogBytes, handledBytes))
	if err != nil {
		return err
	}
	if s.Leases, s.LeaseStream, err = b.ensureKeyValue(ctx, s, LeaseBucket, "cepd: which daemon runs which lane", LeaseTTL, unlimited); err != nil {
		return err
	}

	config := s.streamConfig("OBJ_"+SnapshotBucket, "cepd: the engine's state", unlimited)
	config.Subjects = []string{SnapshotPrefix + "C.>", SnapshotPrefix + "M.>"}
	config.AllowRollup, config.DenyDelete = true, false
	if s.SnapshotStream, err = b.ensureStream(ctx, config.Name, fixed(config)); err != nil {
		return err
	}
	s.Snapshots, err = b.JS.ObjectStore(ctx, SnapshotBucket)
	return err
}

func (b *Bus) ensureKeyValue(ctx context.Context, s *Streams, name, description string, ttl time.Duration, maxBytes int64) (jetstream.KeyValue, jetstream.Stream, error) {
	config := s.streamConfig("KV_"+name, description, maxBytes)
	config.Subjects = []string{"$KV." + name + ".>"}
	config.MaxMsgsPerSubject, config.MaxAge, config.AllowRollup = 1, ttl, true
	stream, err := b.ensureStream(ctx, config.Name, fixed(config))
	if err != nil {
		return nil, nil, err
	}
	bucket, err := b.JS.KeyValue(ctx, name)
	return bucket, stream, err
}

func fixed(config jetstream.StreamConfig) func(jetstream.StreamConfig) (jetstream.StreamConfig, error) {
	return func(jetstream.StreamConfig) (jetstream.StreamConfig, error) { return config, nil }
}
