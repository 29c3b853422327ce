package otlp

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

const lookEvery = 250 * time.Millisecond

// Release moves held events into the log until ctx ends. One daemon runs it.
// They leave the stream only once the log has them, so after a crash some are sent again, under the same ids.
func (rc *Receiver) Release(ctx context.Context) {
	defer rc.Report(nil)
	q := newQueue()
	var read, purged uint64
	for retry.Sleep(ctx, lookEvery) {
		now := time.Now()
		err := rc.readOn(ctx, q, &read)
		if err == nil {
			err = rc.send(ctx, q, now.Add(-rc.Hold))
		}
		done := read
		if len(q.waiting) > 0 {
			done = q.waiting[0].sequence - 1
		}
		if err == nil && done > purged {
			if err = rc.Stream.Purge(ctx, jetstream.WithPurgeSequence(done+1)); err == nil {
				purged = done
			}
		}
		if ctx.Err() == nil {
			rc.Report(err)
		}
	}
}

// readOn adds what the stream holds behind a sequence, up to its present end.
func (rc *Receiver) readOn(ctx context.Context, q *queue, read *uint64) error {
	for began := time.Now(); ; {
		request, cancel := context.WithTimeout(ctx, retry.Request)
		message, err := rc.Stream.GetMsg(request, *read+1, jetstream.WithGetMsgSubject(">"))
		cancel()
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		*read = message.Sequence
		w := waiting{sequence: message.Sequence, arrived: message.Time}
		if err := eventjson.Unmarshal(message.Data, &w.held); err != nil || w.Event.Attrs == nil {
			return fmt.Errorf("held event %d is damaged, and is left out", message.Sequence)
		}
		if q.add(w); message.Time.After(began) {
			return nil
		}
	}
}

func (rc *Receiver) send(ctx context.Context, q *queue, arrivedBy time.Time) error {
	events, repeats := q.take(arrivedBy)
	rc.Metrics.OTLPEvents.WithLabelValues("repeated").Add(float64(repeats))
	var encoded [][]byte
	for _, e := range events {
		rc.Metrics.OTLPEvents.WithLabelValues(resultOf(e)).Inc()
		data, _ := eventjson.Encode(&e) // it was encoded when it came
		encoded = append(encoded, data)
	}
	return retry.Do(ctx, rc.Report, func() error {
		stored, err := rc.Intake.Append(ctx, encoded)
		encoded = encoded[stored:]
		return err
	})
}

func resultOf(e schemas.Event) string {
	if e.Attrs["late"] == true {
		return "late"
	}
	return "reported"
}
