package tail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/log/retry"
)

const (
	heartbeat = 500 * time.Millisecond
	// After so many heartbeats' silence, a consumer is given up for a new one.
	missedHeartbeats = 5
)

var errLostMessage = errors.New("a message was lost on the way")

// delivery is the receiving end of one push consumer. The client library's
// ordered consumer is no use here: it takes an empty event with a Status header
// for the server's word, and it waits up to ten seconds between attempts.
type delivery struct {
	reader    *Reader
	inbox     string
	fail      context.CancelCauseFunc
	delivered uint64
	// steps grows on entering and on leaving receive, so it is odd while that waits for room.
	steps atomic.Uint64
}

// consume reads through one consumer until it fails.
func (r *Reader) consume(ctx context.Context) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer func() {
		fail(nil)
		r.update(func() { r.opened = false })
	}()
	conn := r.js.Conn()
	reconnects := conn.Stats().Reconnects
	d := &delivery{reader: r, inbox: conn.NewInbox(), fail: fail}
	consumer, err := r.create(ctx, d.inbox)
	if err != nil {
		return err
	}
	defer r.discard(consumer.Name)
	// The server sends nothing before there is a subscriber.
	r.update(func() { r.opened, r.pending = true, consumer.NumPending })
	subscription, err := conn.Subscribe(d.inbox, func(msg *nats.Msg) { d.receive(ctx, msg) })
	if err != nil {
		return err
	}
	defer func() { _ = subscription.Unsubscribe() }()
	if err := subscription.SetPendingLimits(-1, -1); err != nil { // flow control is the limit
		return err
	}
	r.options.Report(nil)

	for seen, silent := uint64(0), 0; retry.Sleep(ctx, heartbeat); {
		if steps := d.steps.Load(); steps != seen || steps%2 == 1 {
			seen, silent = steps, 0
		} else if silent++; silent == missedHeartbeats {
			fail(errors.New("the server has gone silent"))
		}
		if conn.Stats().Reconnects != reconnects {
			fail(errors.New("the connection was lost"))
		}
	}
	return fmt.Errorf("read stream %s: %w", r.options.Stream, context.Cause(ctx))
}

func (d *delivery) receive(ctx context.Context, msg *nats.Msg) {
	d.steps.Add(1)
	defer d.steps.Add(1)
	if msg.Subject == d.inbox { // a stored message keeps its own subject
		d.obey(msg)
		return
	}
	meta, err := msg.Metadata()
	if err != nil {
		d.fail(err)
		return
	}
	if d.delivered++; meta.Sequence.Consumer != d.delivered {
		d.fail(errLostMessage)
		return
	}
	d.reader.push(ctx, Message{
		Sequence: meta.Sequence.Stream, Time: meta.Timestamp.UnixNano(), Subject: msg.Subject, Header: msg.Header, Data: msg.Data,
	}, meta.NumPending)
}

// obey answers flow control, and learns from a heartbeat whether the last messages were lost.
func (d *delivery) obey(msg *nats.Msg) {
	if reply := cmp.Or(msg.Reply, msg.Header.Get("Nats-Consumer-Stalled")); reply != "" {
		if err := d.reader.js.Conn().Publish(reply, nil); err != nil {
			d.fail(err)
		}
	}
	if sent, err := strconv.ParseUint(msg.Header.Get("Nats-Last-Consumer"), 10, 64); err == nil && sent > d.delivered {
		d.fail(errLostMessage)
	}
}

func (r *Reader) create(ctx context.Context, inbox string) (*jetstream.ConsumerInfo, error) {
	ctx, cancel := context.WithTimeout(ctx, retry.Request)
	defer cancel()
	r.mu.Lock()
	after := r.last
	r.mu.Unlock()
	if err := r.options.Verify(ctx, after); err != nil {
		return nil, err
	}
	consumer, err := r.js.CreatePushConsumer(ctx, r.options.Stream, jetstream.ConsumerConfig{
		DeliverSubject:    inbox,
		DeliverPolicy:     jetstream.DeliverByStartSequencePolicy,
		OptStartSeq:       after + 1,
		FilterSubjects:    r.options.Filters,
		AckPolicy:         jetstream.AckNonePolicy,
		FlowControl:       true,
		IdleHeartbeat:     heartbeat,
		InactiveThreshold: 30 * time.Second,
		Replicas:          1,
		MemoryStorage:     true,
	})
	if err != nil {
		return nil, fmt.Errorf("read stream %s: %w", r.options.Stream, err)
	}
	return consumer.CachedInfo(), nil
}

// discard deletes a consumer without waiting. If that is lost, the consumer expires.
func (r *Reader) discard(consumer string) {
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), retry.Request)
		defer cancel()
		_ = r.js.DeleteConsumer(ctx, r.options.Stream, consumer)
	}()
}
