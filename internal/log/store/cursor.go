package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/log/bus"
)

// identityKey is where the log's metadata holds its id.
const identityKey = "cepd.id"

// Cursor is how far a lane has come in a log.
type Cursor struct {
	Log     string `json:"log"`
	Through uint64 `json:"through"` // the lane has seen all its records up to here
	// The last of those records. Its time tells it from another that took its
	// position after a power cut had shortened the log.
	Position uint64 `json:"position"`
	Time     int64  `json:"time"`
}

// ErrOtherLog says that the log is no longer the one that a cursor was taken in.
var ErrOtherLog = errors.New("the log was replaced, or has lost its newest records")

// Bounds returns the log's state, or ErrOtherLog unless it is the log with that
// id and has reached that position.
func (s *Store) Bounds(ctx context.Context, id string, reached uint64) (state jetstream.StreamState, err error) {
	err = s.Confirm(ctx, ErrOtherLog, func() error {
		info, err := LeaderInfo(ctx, s.Log)
		if err != nil {
			return fmt.Errorf("read the log's bounds: %w", err)
		}
		if state = info.State; info.Config.Metadata[identityKey] != id || state.LastSeq < reached {
			return ErrOtherLog
		}
		return nil
	})
	return state, err
}

// BoundsAt is Bounds, and also ErrOtherLog unless the log still is what the cursor saw.
func (s *Store) BoundsAt(ctx context.Context, c Cursor) (jetstream.StreamState, error) {
	state, err := s.Bounds(ctx, c.Log, c.Through)
	if err != nil || c.Position == 0 || c.Position < state.FirstSeq {
		return state, err
	}
	return state, s.Confirm(ctx, ErrOtherLog, func() error {
		msg, err := s.next(ctx, bus.LogStream, ">", c.Position-1)
		if err != nil {
			return fmt.Errorf("read position %d of the log: %w", c.Position, err)
		}
		// If the position is a hole, no other record has taken it.
		if msg != nil && msg.Sequence == c.Position && msg.Time.UnixNano() != c.Time {
			return ErrOtherLog
		}
		return nil
	})
}

// HasAfter reports whether the lane has a record behind a position.
func (s *Store) HasAfter(ctx context.Context, lane Lane, position uint64) (bool, error) {
	filters := lane.Filters
	if filters == nil {
		filters = []string{">"}
	}
	for _, filter := range filters {
		if msg, err := s.next(ctx, bus.LogStream, filter, position); msg != nil || err != nil {
			return msg != nil, err
		}
	}
	return false, nil
}

// storedMessage is a message without its headers.
type storedMessage struct {
	Subject  string    `json:"subject"`
	Sequence uint64    `json:"seq"`
	Time     time.Time `json:"time"`
	Data     []byte    `json:"data"`
}

// next returns the first message on a subject behind a sequence, or nil. The
// client library's GetMsg would fail on headers that an agent has malformed.
func (s *Store) next(ctx context.Context, stream, subject string, after uint64) (*storedMessage, error) {
	request, err := json.Marshal(map[string]any{"seq": after + 1, "next_by_subj": subject})
	if err != nil {
		return nil, err
	}
	reply, err := s.JS.Conn().RequestWithContext(ctx, jetstream.DefaultAPIPrefix+"STREAM.MSG.GET."+stream, request)
	if err != nil {
		return nil, err
	}
	var answer struct {
		Error   *jetstream.APIError `json:"error"`
		Message *storedMessage      `json:"message"`
	}
	if err := json.Unmarshal(reply.Data, &answer); err != nil {
		return nil, err
	}
	if answer.Error != nil && answer.Error.ErrorCode != jetstream.JSErrCodeMessageNotFound {
		return nil, answer.Error
	}
	return answer.Message, nil
}

// SequenceAt returns the sequence from which a stream's messages are no older
// than t: one past the last if all are.
func (s *Store) SequenceAt(ctx context.Context, stream jetstream.Stream, t time.Time) (uint64, error) {
	info, err := stream.Info(ctx)
	if err != nil {
		return 0, err
	}
	low, high := max(info.State.FirstSeq, 1), info.State.LastSeq+1
	for low < high {
		middle := low + (high-low)/2
		msg, err := s.next(ctx, info.Config.Name, ">", middle-1)
		if err != nil {
			return 0, err
		}
		if msg != nil && msg.Time.Before(t) {
			low = msg.Sequence + 1
		} else {
			high = middle
		}
	}
	return low, nil
}
