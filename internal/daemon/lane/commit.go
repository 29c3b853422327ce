package lane

import (
	"context"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/log/journal"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/store"
)

const (
	outcomesInFlight = 512
	forwardBytes     = 512 << 10
)

// commit is all that a stretch of records led to.
type commit struct {
	outcomes []*nats.Msg
	appends  []core.Append
	notes    []byte
	cursor   store.Cursor
	written  chan struct{} // closed afterwards, if set
}

// commit writes each commit in turn, with its journal entry last. After a crash
// the next owner thus sends again what the journal does not cover, under the
// same ids, and the output stream drops what it has seen.
func (l *run) commit(ctx context.Context, writer *journal.Writer) {
	report := l.problems.reporter("sending")
	publisher, err := jetstream.New(l.Store.JS.Conn(), jetstream.WithPublishAsyncTimeout(retry.Request))
	if err != nil {
		l.fail(err)
		return
	}
	defer publisher.CleanupPublisher()
	for err == nil {
		select {
		case c := <-l.output.commits:
			if err = l.send(ctx, publisher, c, report); err == nil {
				err = writer.Write(ctx, c.cursor, c.notes)
			}
			if err == nil && c.written != nil {
				close(c.written)
			}
			if err == nil {
				l.output.committed <- struct{}{}
			}
		case <-ctx.Done():
			return
		}
	}
	l.fail(err)
}

func (l *run) send(ctx context.Context, publisher jetstream.JetStream, c commit, report func(error)) error {
	for outcomes := range slices.Chunk(c.outcomes, outcomesInFlight) {
		err := retry.Do(ctx, report, func() (err error) {
			if !l.awaitLease(ctx) {
				return ctx.Err()
			}
			outcomes, err = publishAll(ctx, publisher, outcomes)
			return err
		})
		if err != nil {
			return err
		}
	}
	// One at a time, since the receiving engine needs them in order.
	for rest := c.appends; len(rest) > 0; {
		subject, data, count := l.nextAppend(rest)
		err := retry.Requests(ctx, report, func(ctx context.Context) error {
			_, err := l.Store.Append(ctx, subject, data)
			return err
		})
		if err != nil {
			return err
		}
		rest = rest[count:]
	}
	return nil
}

// publishAll returns the messages that are not known to be stored.
func publishAll(ctx context.Context, publisher jetstream.JetStream, messages []*nats.Msg) (failed []*nats.Msg, err error) {
	var futures []jetstream.PubAckFuture
	for _, msg := range messages {
		future, err := publisher.PublishMsgAsync(&nats.Msg{Subject: msg.Subject, Header: msg.Header, Data: msg.Data}, jetstream.WithRetryAttempts(0))
		if err != nil {
			return messages, fmt.Errorf("store an outcome: %w", err)
		}
		futures = append(futures, future)
	}
	for i, future := range futures {
		select {
		case <-future.Ok():
		case failure := <-future.Err():
			failed, err = append(failed, messages[i]), fmt.Errorf("store an outcome: %w", failure)
		case <-ctx.Done():
			return messages, ctx.Err()
		}
	}
	return failed, err
}

// nextAppend makes one record of the first appends.
func (l *run) nextAppend(appends []core.Append) (subject string, data []byte, count int) {
	first := appends[0]
	if !first.Wide {
		return l.Store.SessionControl(first.Agent, first.Session), first.Data, 1
	}
	size := len(first.Data)
	for count = 1; count < len(appends) && appends[count].Wide; count++ {
		if size += len(appends[count].Data); size > forwardBytes {
			break
		}
	}
	return bus.WideControl, core.JoinForwards(appends[:count]), count
}
