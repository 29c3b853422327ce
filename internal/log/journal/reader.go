package journal

import (
	"context"
	"errors"

	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/internal/log/tail"
)

// ErrRewound says that the journal ends before the place where a reader was.
var ErrRewound = errors.New("the journal has lost its newest entries")

// Entry is the notes on a lane's records behind After, up to Cursor.
type Entry struct {
	Sequence uint64
	After    uint64
	Cursor   store.Cursor

	notes string
}

// Reader puts entries together from their parts.
type Reader struct {
	*tail.Reader
	spent []tail.Message
	// Of the entry that has not yet arrived whole.
	parts int
	notes []byte
}

// Open follows a lane's journal from behind a sequence. The caller must call Close.
func Open(ctx context.Context, s *store.Store, lane string, after uint64, report func(error)) *Reader {
	return &Reader{Reader: tail.Open(ctx, s.JS, tail.Options{
		Stream: bus.JournalStream, Filters: []string{bus.JournalSubject(lane)}, After: after, Report: report,
		Verify: func(ctx context.Context, after uint64) error {
			return s.Confirm(ctx, ErrRewound, func() error {
				info, err := store.LeaderInfo(ctx, s.Journal)
				if err == nil && info.State.LastSeq < after {
					return retry.Final(ErrRewound)
				}
				return err
			})
		},
	})}
}

// Entries returns those that have arrived whole, without waiting. An error is final.
func (r *Reader) Entries() ([]Entry, error) {
	batch, err := r.Take(r.spent)
	if err != nil {
		return nil, err
	}
	r.spent = batch.Messages
	var entries []Entry
	for _, msg := range batch.Messages {
		h, err := decodeHeader(msg.Header)
		if err != nil {
			return nil, err
		}
		if h.Part != r.parts {
			r.parts, r.notes = 0, nil // what a writer left unfinished, the next one writes again
		}
		if h.Part != r.parts {
			continue // its beginning was purged
		}
		if r.parts, r.notes = r.parts+1, append(r.notes, msg.Data...); !h.More {
			entries = append(entries, Entry{Sequence: msg.Sequence, After: h.After, Cursor: h.Cursor, notes: string(r.notes)})
			r.parts, r.notes = 0, nil
		}
	}
	return entries, nil
}
