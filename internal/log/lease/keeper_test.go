package lease_test

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/log/lease"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
)

var must = daemontest.Must

// holding runs a keeper with one task, and returns once it holds it.
func holding(t *testing.T) (jetstream.KeyValue, *lease.Lease, context.Context) {
	conn, err := nats.Connect(daemontest.StartNATS(t).URL)
	must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	must(t, err)
	// The bucket keeps its keys, so that only the test takes a lease away.
	bucket, err := js.CreateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: "L"})
	must(t, err)
	stream, err := js.Stream(t.Context(), "KV_L")
	must(t, err)

	var held *lease.Lease
	started := make(chan context.Context, 1)
	keeper := &lease.Keeper{ID: "one", Bucket: bucket, Stream: stream, TTL: time.Second, Log: slog.New(slog.DiscardHandler), Report: func(error) {}}
	keeper.Add(lease.Task{Name: "t", Run: func(ctx context.Context, l *lease.Lease) {
		held = l
		started <- ctx
		<-ctx.Done()
	}})
	var running sync.WaitGroup
	running.Go(func() { keeper.Run(t.Context(), func() time.Duration { return 0 }) })
	t.Cleanup(running.Wait)
	ctx := <-started
	return bucket, held, ctx
}

func TestATaskEndsWhenAnotherHoldsItsLease(t *testing.T) {
	t.Parallel()
	bucket, held, task := holding(t)
	_, err := bucket.Put(t.Context(), "task.t", []byte(`{"daemon":"two"}`))
	must(t, err)
	cepdtest.Eventually(t, "the task ends", func() bool { return task.Err() != nil })
	if cause := context.Cause(task); !errors.Is(cause, lease.ErrLost) || held.Valid() {
		t.Errorf("the cause is %v, and the lease valid: %v", cause, held.Valid())
	}
}

func TestATaskGoesOnWhenNobodyTookItsExpiredLease(t *testing.T) {
	t.Parallel()
	bucket, _, task := holding(t)
	must(t, bucket.Purge(t.Context(), "task.t"))
	cepdtest.Eventually(t, "the lease is taken again", func() bool {
		_, err := bucket.Get(t.Context(), "task.t")
		return err == nil
	})
	if task.Err() != nil {
		t.Errorf("the task was ended: %v", context.Cause(task))
	}
}
