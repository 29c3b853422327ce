package alert

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/inspect/view"
	"github.com/cepd/cepd/internal/log/journal"
	"github.com/cepd/cepd/internal/log/outputs"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/schemas"
)

const (
	feedMatches = 200
	feedBytes   = 512 << 10 // of events; a message goes out with the one that passes this
)

// feedMessage is the body of one post. A receiver tells repeats by each match's id.
type feedMessage struct {
	Version int        `json:"v"`
	Matches []fedMatch `json:"matches"`
}

// fedMatch is a match with the event that it is about, unless the log no longer has that.
type fedMatch struct {
	schemas.Outcome
	Event *view.Event `json:"event,omitempty"`
}

// feed has no queue of its own: its cursor passes a match only once the receiver has taken it.
func (s *Sender) feed(ctx context.Context, q *queue, revision uint64) (err error) {
	for most := feedMatches; ctx.Err() == nil; {
		before := *q
		if err := s.noteLoss(ctx, q); err != nil {
			return err
		}
		message, through, err := s.gather(ctx, q.Cursor, most)
		if err != nil {
			return errors.New(err.Error()) // final for this stream, but another may follow
		}
		var failed *failure
		if len(message.Matches) > 0 {
			failed = s.post(ctx, message)
		}
		switch {
		case ctx.Err() != nil && failed != nil:
			return ctx.Err()
		case failed != nil:
			if q.Tries, q.Error = q.Tries+1, failed.Error(); failed.final {
				most = max(1, len(message.Matches)/2) // it may have been too large
			}
			s.Report(failed)
		case len(message.Matches) > 0:
			q.Sent, q.LastSent, q.Tries, q.Error = q.Sent+1, time.Now().UTC(), 0, ""
			s.Report(nil)
			fallthrough
		default:
			q.Cursor = through
		}
		if q.Cursor != before.Cursor || q.Status != before.Status {
			if revision, err = s.save(ctx, q, revision); err != nil {
				return err
			}
		}
		if failed != nil {
			retry.Sleep(ctx, max(min(minGap<<min(q.Tries-1, 10), lastPause), min(failed.retryAfter, giveUpTime)))
		}
	}
	return ctx.Err()
}

// noteLoss counts what NATS has let go of while the receiver was failing.
func (s *Sender) noteLoss(ctx context.Context, q *queue) error {
	info, err := store.LeaderInfo(ctx, s.Store.Outputs)
	if err != nil || info.State.FirstSeq <= q.Cursor+1 {
		return err
	}
	q.Dropped, q.Cursor = q.Dropped+int(info.State.FirstSeq-1-q.Cursor), info.State.FirstSeq-1
	s.Report(fmt.Errorf("outcomes from before %s left NATS unsent: take those matches from the archive", info.State.FirstTime.Format(time.RFC3339)))
	return nil
}

// gather waits a while for a match behind the cursor. It returns the cursor behind all that it has looked at.
func (s *Sender) gather(ctx context.Context, cursor uint64, most int) (m feedMessage, through uint64, _ error) {
	const patience = 30 * time.Second
	last, err := outputs.Last(ctx, s.Store)
	if err != nil {
		return m, 0, err
	}
	var failure error
	m.Version, through = 1, cursor
	bytes := 0
	err = outputs.Read(ctx, s.Store, outputs.Matches, cursor, patience, func(at uint64, match schemas.Outcome) bool {
		if through = at; s.wants(&match) {
			fed := fedMatch{Outcome: match}
			if fed.Event, failure = s.eventOf(ctx, &match); fed.Event != nil {
				bytes += len(fed.Event.Args) + len(fed.Event.Text)
			}
			m.Matches = append(m.Matches, fed)
		}
		return failure == nil && len(m.Matches) < most && bytes < feedBytes
	})
	if through == cursor { // only commands have come
		through = max(cursor, last)
	}
	return m, through, errors.Join(err, failure)
}

// eventOf returns the event as its agent sent it, masked.
func (s *Sender) eventOf(ctx context.Context, match *schemas.Outcome) (*view.Event, error) {
	if match.Position == 0 {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, retry.Request)
	defer cancel()
	stored, err := s.Store.Log.GetMsg(ctx, match.Position)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var e event.Event
	if e.Decode(stored.Data) != nil || e.Agent != match.Agent || e.Session != match.Session {
		return nil, nil
	}
	e.Position, e.Time = match.Position, stored.Time.UnixNano()
	if e.Kind == event.ToolResult {
		s.joinCall(ctx, &e, stored.Data)
	}
	return view.Of(&e).Brief(), nil
}

// joinCall gives a result its call's tool and arguments. Without the journal it stays as it was sent, since the feed must go on.
func (s *Sender) joinCall(ctx context.Context, result *event.Event, record []byte) {
	lookup, err := journal.OpenLookup(ctx, s.Store, s.Store.SessionLane(result.Agent, result.Session).Name, result.Position-1, func(error) {})
	if err != nil {
		return
	}
	defer lookup.Close()
	if note, _ := lookup.Note(&core.Record{Position: result.Position, Time: result.Time}); note != nil && note.Status != "" {
		var judged event.Event
		note.Judged(&judged, record)
		result.Tool, result.Args = judged.Tool, judged.Args
	}
}
