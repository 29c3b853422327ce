package emit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/schemas"
)

// What may await its acknowledgement. The server drops what overflows a stream's inbox.
const (
	windowEvents = 2048
	windowBytes  = 16 << 20
)

// Publisher is a Sink that stores events in the log. It stops at the first that
// the log does not take, as sending that one again would change the order.
type Publisher struct {
	js       jetstream.JetStream
	follower *Follower // or nil
	pending  []published
	bytes    int
	stored   int
}

type published struct {
	in  Input
	ack jetstream.PubAckFuture
}

// NewPublisher waits up to timeout for each acknowledgement. The follower may be nil.
func NewPublisher(conn *nats.Conn, timeout time.Duration, follower *Follower) (*Publisher, error) {
	js, err := jetstream.New(conn, jetstream.WithPublishAsyncTimeout(timeout), jetstream.WithPublishAsyncMaxPending(2*windowEvents))
	return &Publisher{js: js, follower: follower}, err
}

// Send implements Sink.
func (p *Publisher) Send(ctx context.Context, in Input, e *event.Event) error {
	if p.follower != nil {
		if err := p.follower.watch(e); err != nil {
			return err
		}
	}
	ack, err := p.js.PublishAsync(schemas.EventSubject(e.Agent, e.Session), in.Data, jetstream.WithRetryAttempts(0))
	if err != nil {
		return notStored(in, err)
	}
	p.pending, p.bytes = append(p.pending, published{in, ack}), p.bytes+len(in.Data)
	for len(p.pending) > 0 && (len(p.pending) >= windowEvents || p.bytes >= windowBytes || len(p.pending[0].ack.Ok())+len(p.pending[0].ack.Err()) > 0) {
		if err := p.settleOldest(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *Publisher) settleOldest(ctx context.Context) (err error) {
	oldest := p.pending[0]
	select {
	case <-oldest.ack.Ok():
		p.stored++
	case err = <-oldest.ack.Err():
		err = notStored(oldest.in, err)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	p.pending, p.bytes = p.pending[1:], p.bytes-len(oldest.in.Data)
	return err
}

// Finish waits for the acknowledgements that are due, and returns how many
// events are known to be stored, with the first failure among those it waited for.
func (p *Publisher) Finish(ctx context.Context) (stored int, err error) {
	for len(p.pending) > 0 && ctx.Err() == nil {
		err = cmp.Or(err, p.settleOldest(ctx))
	}
	for _, left := range p.pending {
		p.stored += len(left.ack.Ok())
	}
	if len(p.pending) > 0 {
		p.pending, err = nil, context.Cause(ctx)
	}
	return p.stored, err
}

func notStored(in Input, err error) error {
	switch {
	case errors.Is(err, jetstream.ErrNoStreamResponse):
		return fmt.Errorf("%s: not stored: this NATS server has no log; start 'cepd serve' on it", in.place())
	case errors.Is(err, jetstream.ErrAsyncPublishTimeout), errors.Is(err, nats.ErrDisconnected):
		return fmt.Errorf("%s: perhaps not stored: %w", in.place(), err)
	}
	return fmt.Errorf("%s: not stored: %w", in.place(), err)
}
