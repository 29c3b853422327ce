// Package tail reads a JetStream stream in order and in batches, and picks up
// where it was after a server fails.
package tail

import (
	"context"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/log/retry"
)

const (
	// So much may wait to be taken, beside what the server's flow control lets through.
	aheadBytes = 16 << 20
	// What a queued message costs beside its data.
	messageOverhead = 256
)

// Message is one stored message.
type Message struct {
	Sequence uint64
	Time     int64 // Unix nanoseconds
	Subject  string
	Header   nats.Header
	Data     []byte
}

// Options say what to read.
type Options struct {
	Stream  string
	Filters []string // empty reads every subject
	After   uint64   // start behind this sequence
	// Verify runs before each attempt to read on from a sequence. The
	// server raises no error for one that is purged or was never reached.
	// An error marked retry.Final ends the reading.
	Verify func(ctx context.Context, after uint64) error
	Report func(error) // told of trouble, and of its end with nil
}

// Reader queues a stream's messages until they are taken.
type Reader struct {
	js      jetstream.JetStream
	options Options
	ready   chan struct{}
	stop    context.CancelFunc
	stopped chan struct{}

	mu      sync.Mutex
	room    *sync.Cond
	queue   []Message
	bytes   int
	last    uint64 // of the messages queued so far
	pending uint64 // what the server held beyond it
	opened  bool
	err     error
}

// Open starts to read. The caller must call Close.
func Open(ctx context.Context, js jetstream.JetStream, options Options) *Reader {
	ctx, stop := context.WithCancel(ctx)
	r := &Reader{js: js, options: options, last: options.After, stop: stop,
		ready: make(chan struct{}, 1), stopped: make(chan struct{})}
	r.room = sync.NewCond(&r.mu)
	go func() {
		defer close(r.stopped)
		err := retry.Do(ctx, options.Report, func() error { return r.consume(ctx) })
		r.update(func() { r.err = err })
	}()
	return r
}

// Close ends the reading.
func (r *Reader) Close() {
	r.stop()
	<-r.stopped
}

// Ready yields when Take has news.
func (r *Reader) Ready() <-chan struct{} { return r.ready }

// Batch is what had arrived at one moment.
type Batch struct {
	Messages []Message
	Pending  uint64 // messages that the server still held
	Drained  bool   // nothing is known to follow
}

// Take returns what is queued, without waiting. The Reader reuses spent, the
// messages of the previous batch. An error is final.
func (r *Reader) Take(spent []Message) (Batch, error) {
	clear(spent)
	r.mu.Lock()
	defer r.mu.Unlock()
	batch := Batch{Messages: r.queue, Pending: r.pending, Drained: r.opened && r.pending == 0}
	r.queue, r.bytes = spent[:0], 0
	r.room.Broadcast()
	return batch, r.err
}

// Wait is Take, once there is news.
func (r *Reader) Wait(spent []Message) (Batch, error) {
	select {
	case <-r.ready:
	case <-r.stopped:
	}
	return r.Take(spent)
}

func (r *Reader) update(change func()) {
	r.mu.Lock()
	change()
	r.room.Broadcast()
	r.mu.Unlock()
	r.signal()
}

func (r *Reader) signal() {
	select {
	case r.ready <- struct{}{}:
	default:
	}
}

func (r *Reader) push(ctx context.Context, msg Message, pending uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.bytes >= aheadBytes && ctx.Err() == nil {
		r.room.Wait()
	}
	if ctx.Err() != nil {
		return
	}
	r.pending = pending
	if msg.Sequence > r.last { // a replica that lags starts earlier than it was asked to
		r.last = msg.Sequence
		r.bytes += len(msg.Data) + messageOverhead
		r.queue = append(r.queue, msg)
	}
	if len(r.queue) <= 1 {
		r.signal()
	}
}
