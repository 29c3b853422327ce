package client

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	maxBacklogBytes = 64 << 20
	// A batch may be sent twice, so it must fit the 256 events in which the engine finds retries.
	maxBatch      = 128
	maxBatchBytes = 2 << 20
)

var errBacklog = fmt.Errorf("cepd: %d MiB of events are waiting for the daemon, so this one was not kept", maxBacklogBytes>>20)

// outbox holds emitted events, in order, until the log has stored them.
type outbox struct {
	log    jetstream.JetStream
	logger *slog.Logger
	wake   chan struct{}
	stop   context.CancelFunc

	mu       sync.Mutex
	queue    []*nats.Msg
	bytes    int
	stored   uint64
	progress chan struct{} // closed and replaced whenever stored grows
	failure  error         // of the last attempt
}

func newOutbox(conn *nats.Conn, logger *slog.Logger) (*outbox, error) {
	log, err := jetstream.New(conn, jetstream.WithPublishAsyncTimeout(answerWait))
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	o := &outbox{log: log, logger: logger, wake: make(chan struct{}, 1), stop: stop, progress: make(chan struct{})}
	go o.run(ctx)
	return o, nil
}

func (o *outbox) add(subject string, data []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.bytes+len(data) > maxBacklogBytes {
		return errBacklog
	}
	o.queue = append(o.queue, &nats.Msg{Subject: subject, Data: data})
	o.bytes += len(data)
	signal(o.wake)
	return nil
}

// flush waits until all that was added before it is stored.
func (o *outbox) flush(ctx context.Context) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for goal := o.stored + uint64(len(o.queue)); o.stored < goal; {
		if ctx.Err() != nil {
			cause := o.failure
			if cause == nil {
				cause = context.Cause(ctx)
			}
			return fmt.Errorf("cepd: %d emitted events have not reached the log: %w", goal-o.stored, cause)
		}
		progress := o.progress
		o.mu.Unlock()
		select {
		case <-progress:
		case <-ctx.Done():
		}
		o.mu.Lock()
	}
	return nil
}

func (o *outbox) run(ctx context.Context) {
	for ctx.Err() == nil {
		batch := o.next()
		if len(batch) == 0 {
			select {
			case <-o.wake:
			case <-ctx.Done():
			}
			continue
		}
		stored, err := o.send(ctx, batch)
		o.settle(stored, err)
		if err != nil {
			pause(ctx, retryPause)
		}
	}
}

func (o *outbox) next() []*nats.Msg {
	o.mu.Lock()
	defer o.mu.Unlock()
	limit := maxBatch
	if o.failure != nil {
		limit = 1 // so that a log that is just coming back cannot take the later ones first
	}
	count, bytes := 0, 0
	for ; count < min(limit, len(o.queue)) && bytes < maxBatchBytes; count++ {
		bytes += len(o.queue[count].Data)
	}
	return o.queue[:count]
}

// send returns how many messages from the batch's start are dealt with.
func (o *outbox) send(ctx context.Context, batch []*nats.Msg) (int, error) {
	if !o.log.Conn().IsConnected() {
		return 0, ErrUnreachable
	}
	var acks []jetstream.PubAckFuture
	var failure error
	for _, m := range batch {
		ack, err := o.log.PublishAsync(m.Subject, m.Data, jetstream.WithRetryAttempts(0))
		if errors.Is(err, nats.ErrMaxPayload) && len(acks) == 0 {
			o.logger.Error("cepd: an event was dropped, as it is over the NATS server's max_payload", "bytes", len(m.Data))
			return 1, nil
		}
		if failure = err; err != nil {
			break
		}
		acks = append(acks, ack)
	}
	for i, ack := range acks {
		select {
		case <-ack.Ok():
		case err := <-ack.Err():
			return i, err
		case <-ctx.Done():
			return i, ctx.Err()
		}
	}
	return len(acks), failure
}

func (o *outbox) settle(stored int, failure error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.failure = failure
	for _, m := range o.queue[:stored] {
		o.bytes -= len(m.Data)
	}
	clear(o.queue[:stored])
	o.queue = o.queue[stored:]
	o.stored += uint64(stored)
	close(o.progress)
	o.progress = make(chan struct{})
}
