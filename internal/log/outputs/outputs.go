// Package outputs reads back the matches, commands and later verdicts that the daemons have stored.
package outputs

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/core/outcome"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/internal/log/tail"
	"github.com/cepd/cepd/schemas"
)

// Matches selects every match. They are stored masked.
var Matches = OfPattern(">")

// OfPattern selects one pattern's matches.
func OfPattern(id string) []string {
	return []string{bus.OutcomeSubject(&schemas.Outcome{Type: schemas.TypeMatch, Pattern: id})}
}

// ToSession selects one session's stored verdicts or commands.
func ToSession(kind schemas.Type, agent, session string) []string {
	return []string{bus.OutcomeSubject(&schemas.Outcome{Type: kind, Agent: agent, Session: session})}
}

// Last returns the cursor behind all that is stored.
func Last(ctx context.Context, s *store.Store) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, retry.Request)
	defer cancel()
	info, err := store.LeaderInfo(ctx, s.Outputs)
	if err != nil {
		return 0, err
	}
	return info.State.LastSeq, nil
}

// Follow reads on from a cursor, and fails if the stream is made anew. The caller must call Close.
func Follow(ctx context.Context, s *store.Store, subjects []string, after uint64) *tail.Reader {
	return tail.Open(ctx, s.JS, tail.Options{
		Stream: bus.OutputStream, Filters: subjects, After: after, Report: func(error) {},
		Verify: func(ctx context.Context, after uint64) error {
			last, err := Last(ctx, s)
			if err == nil && last < after {
				return retry.Final(errors.New("the stream of outcomes was made anew"))
			}
			return err
		},
	})
}

// Read hands each outcome behind a cursor to take, masked, until take returns false or
// none is left. While take has had none, it waits that long for one.
func Read(ctx context.Context, s *store.Store, subjects []string, after uint64, wait time.Duration, take func(cursor uint64, o schemas.Outcome) bool) error {
	reader := Follow(ctx, s, subjects, after)
	defer reader.Close()
	var waited <-chan time.Time
	for {
		select {
		case <-reader.Ready():
		case <-waited:
			return nil
		}
		batch, err := reader.Take(nil)
		if err != nil {
			return err
		}
		for _, msg := range batch.Messages {
			o, err := outcome.Decode(msg.Data)
			if err != nil || !take(msg.Sequence, outcome.Masked(o)) {
				return err
			}
			wait, waited = 0, nil
		}
		if batch.Drained && waited == nil {
			waited = time.After(wait)
		}
	}
}

// Stored is an outcome with its cursor.
type Stored struct {
	schemas.Outcome
	Cursor uint64
}

// Latest returns the last outcomes up to a cursor that keep accepts, oldest first. It reads backwards in
// growing stretches, since any number of others may lie between them.
func Latest(ctx context.Context, s *store.Store, subjects []string, through uint64, limit int, keep func(*schemas.Outcome) bool) (found []Stored, _ error) {
	info, err := store.LeaderInfo(ctx, s.Outputs)
	if err != nil {
		return nil, err
	}
	gone := max(info.State.FirstSeq, 1) - 1
	through = min(through, info.State.LastSeq)
	for stretch := uint64(max(256, 4*limit)); len(found) < limit && through > gone; stretch *= 4 {
		after := through - min(stretch, through-gone)
		var earlier []Stored
		err := Read(ctx, s, subjects, after, 0, func(cursor uint64, o schemas.Outcome) bool {
			if cursor <= through && keep(&o) {
				earlier = append(earlier[max(0, len(earlier)+1-limit):], Stored{o, cursor})
			}
			return cursor < through
		})
		if err != nil {
			return nil, err
		}
		found, through = append(earlier, found...), after
	}
	return found[max(0, len(found)-limit):], nil
}

// Publish stores an outcome that no lane has made, unless its id was stored in the last two minutes.
func Publish(ctx context.Context, s *store.Store, o *schemas.Outcome) error {
	data := outcome.Encode(o, int(s.JS.Conn().MaxPayload()))
	_, err := s.JS.Publish(ctx, bus.OutcomeSubject(o), data, jetstream.WithMsgID(o.ID))
	return err
}
