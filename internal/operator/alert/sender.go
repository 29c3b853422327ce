package alert

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/core/outcome"
	"github.com/cepd/cepd/internal/log/outputs"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/schemas"
)

const tickEvery = 250 * time.Millisecond

// Sender serves one webhook. Run it on one daemon at a time.
type Sender struct {
	Webhook
	Store  *store.Store
	Report func(error)
}

func (s *Sender) key() string { return "alerts." + s.Name }

// Status reads how the webhook is doing, on any daemon. A new webhook is told of what happens from this moment.
func (s *Sender) Status(ctx context.Context) (Status, error) {
	q, _, err := s.load(ctx)
	return q.Status, err
}

func (s *Sender) load(ctx context.Context) (*queue, uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, retry.Request)
	defer cancel()
	last, err := outputs.Last(ctx, s.Store)
	q := newQueue(last)
	if err != nil {
		return q, 0, err
	}
	entry, err := s.Store.State.Get(ctx, s.key())
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		revision, err := s.save(ctx, q, 0)
		return q, revision, err
	} else if err != nil {
		return q, 0, err
	}
	if err := json.Unmarshal(entry.Value(), q); err != nil || q.Version != queueVersion {
		return q, 0, fmt.Errorf("the stored queue of %s is damaged, or from a newer cepd: give the webhook another name to start afresh", s.Name)
	}
	if q.Cursor > last {
		q.Cursor = 0 // the stream was made anew
	}
	return q, entry.Revision(), nil
}

// save fails if another daemon has saved since, which keeps one that was paused from sending too.
func (s *Sender) save(ctx context.Context, q *queue, revision uint64) (uint64, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), retry.Request)
	defer cancel()
	data, err := json.Marshal(q)
	if err != nil {
		return 0, err
	}
	return s.Store.State.Update(ctx, s.key(), data, revision)
}

// Run sends until ctx ends.
func (s *Sender) Run(ctx context.Context) {
	_ = retry.Do(ctx, s.Report, func() error { return s.run(ctx) })
	s.Report(nil)
}

func (s *Sender) run(ctx context.Context) error {
	q, revision, err := s.load(ctx)
	if err != nil {
		return err
	}
	s.Report(nil)
	if s.Format == Feed {
		return s.feed(ctx, q, revision)
	}
	reader := outputs.Follow(ctx, s.Store, outputs.Matches, q.Cursor)
	defer reader.Close()
	ticker := time.NewTicker(tickEvery)
	defer ticker.Stop()
	for saved := q.Cursor; ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-reader.Ready():
			batch, err := reader.Take(nil)
			if err != nil {
				return errors.New(err.Error()) // final for this stream, but another may follow
			}
			for _, msg := range batch.Messages {
				if match, err := outcome.Decode(msg.Data); err == nil {
					s.take(q, &match)
				}
				q.Cursor = msg.Sequence
			}
			continue
		case <-ticker.C:
		}
		message := q.next(time.Now(), s.repeat)
		if message != nil || q.Cursor != saved {
			if revision, err = s.save(ctx, q, revision); err != nil {
				return err
			}
			saved = q.Cursor
		}
		if message != nil {
			if revision, err = s.send(ctx, q, revision); err != nil {
				return err
			}
		}
	}
}

func (s *Sender) take(q *queue, match *schemas.Outcome) {
	q.noteReview(match)
	if s.wants(match) {
		q.add(match)
	}
}

func (s *Sender) send(ctx context.Context, q *queue, revision uint64) (uint64, error) {
	failed := s.post(ctx, s.body(q.Outbox))
	if q.settle(time.Now(), failed); failed == nil {
		s.Report(nil)
	} else if ctx.Err() == nil {
		s.Report(errors.New(q.Error))
	}
	return s.save(ctx, q, revision)
}
