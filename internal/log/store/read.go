package store

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/tail"
)

// Record turns a message of the log into the engine's input.
func Record(m *tail.Message) core.Record {
	return bus.Record(m.Subject, m.Sequence, time.Unix(0, m.Time), m.Data)
}

// Tail follows a lane from behind a position. It ends with ErrOtherLog if the
// log ceases to be the one with that id.
func (s *Store) Tail(ctx context.Context, id string, lane Lane, after uint64, report func(error)) *tail.Reader {
	return tail.Open(ctx, s.JS, tail.Options{
		Stream: bus.LogStream, Filters: lane.Filters, After: after, Report: report,
		Verify: func(ctx context.Context, after uint64) error {
			_, err := s.Bounds(ctx, id, after)
			if errors.Is(err, ErrOtherLog) {
				return retry.Final(err)
			}
			return err
		},
	})
}

// Read yields what the log still holds of a lane from one position through
// another, which must have been written. It outlasts NATS being away, and an
// error ends it.
func (s *Store) Read(ctx context.Context, lane Lane, from, through uint64, report func(error)) iter.Seq2[core.Record, error] {
	return func(yield func(core.Record, error) bool) {
		seen := max(from, 1) - 1
		if seen >= through {
			return
		}
		reader := s.Tail(ctx, s.LogID(), lane, seen, report)
		defer reader.Close()
		var batch tail.Batch
		for more := true; more; {
			var err error
			if batch, err = reader.Wait(batch.Messages); err != nil {
				yield(core.Record{}, err)
				return
			}
			for i := range batch.Messages {
				seen = batch.Messages[i].Sequence
				if seen > through || !yield(Record(&batch.Messages[i]), nil) || seen == through {
					return
				}
			}
			if batch.Drained {
				// The consumer may sit on a replica that lags, so the leader is asked.
				_ = retry.Requests(ctx, report, func(ctx context.Context) error { // if ctx has ended, Wait says so
					more, err = s.HasAfter(ctx, lane, seen)
					more = more || err != nil
					return err
				})
			}
		}
	}
}
