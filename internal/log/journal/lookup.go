package journal

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/codec"
	"github.com/cepd/cepd/internal/core/outcome"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/store"
)

// Passed returns the sequence up to which a lane's entries say nothing of the records behind a position.
func Passed(ctx context.Context, s *store.Store, lane string, position uint64) (uint64, error) {
	info, err := store.LeaderInfo(ctx, s.Journal)
	if err != nil {
		return 0, err
	}
	low, high := max(info.State.FirstSeq, 1), info.State.LastSeq+1
	for low < high {
		middle := low + (high-low)/2
		sequence, cursor, err := nextEnd(ctx, s, lane, middle)
		if err != nil {
			return 0, err
		}
		if sequence != 0 && (cursor.Log != s.LogID() || cursor.Through <= position) {
			low = sequence + 1
		} else {
			high = middle
		}
	}
	return low - 1, nil
}

// awaitPassed is Passed, and outlasts NATS being away.
func awaitPassed(ctx context.Context, s *store.Store, lane string, position uint64, report func(error)) (sequence uint64, err error) {
	err = retry.Do(ctx, report, func() (err error) {
		ctx, cancel := context.WithTimeout(ctx, 10*retry.Request)
		defer cancel()
		sequence, err = Passed(ctx, s, lane, position)
		return err
	})
	return sequence, err
}

// nextEnd finds the first message from a sequence on that ends an entry. Its sequence is 0 if there is none.
func nextEnd(ctx context.Context, s *store.Store, lane string, from uint64) (uint64, store.Cursor, error) {
	for {
		msg, err := s.Journal.GetMsg(ctx, from, jetstream.WithGetMsgSubject(bus.JournalSubject(lane)))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return 0, store.Cursor{}, nil
		}
		if err != nil {
			return 0, store.Cursor{}, fmt.Errorf("read the journal: %w", err)
		}
		if h, err := decodeHeader(msg.Header); err != nil || !h.More {
			return msg.Sequence, h.Cursor, err
		}
		from = msg.Sequence + 1
	}
}

// Lookup finds what a lane's records led to. It must be asked in the log's order.
type Lookup struct {
	reader  *Reader
	log     string
	entries []Entry // the first is being read
	notes   codec.Reader
	note    Note // the last that was read of that entry
}

// OpenLookup starts behind a position. The caller must call Close.
func OpenLookup(ctx context.Context, s *store.Store, lane string, after uint64, report func(error)) (*Lookup, error) {
	sequence, err := awaitPassed(ctx, s, lane, after, report)
	if err != nil {
		return nil, err
	}
	return &Lookup{reader: Open(ctx, s, lane, sequence, report), log: s.LogID()}, nil
}

// Close ends the reading.
func (l *Lookup) Close() { l.reader.Close() }

// Precedent returns nil if the journal no longer says what the record led to.
// It waits until the journal reaches the record.
func (l *Lookup) Precedent(record *core.Record) (*core.Precedent, error) {
	note, err := l.Note(record)
	if note == nil {
		return nil, err
	}
	return note.Precedent(), nil
}

// Note waits for a record's note, which is valid until the next call. It is empty if the record
// led to nothing, and nil if the journal no longer says.
func (l *Lookup) Note(record *core.Record) (*Note, error) {
	entry, err := l.reach(record.Position)
	if err != nil || entry.After >= record.Position {
		return nil, err
	}
	for l.note.Position < record.Position && l.notes.Rest != "" && l.notes.Err == nil {
		l.note.read(&l.notes)
	}
	// After a power cut, an entry can be about an earlier record that had the same position.
	switch noted := l.note.Position == record.Position; {
	case l.notes.Err != nil:
		return nil, nil
	case noted && l.note.Clock >= record.Time:
		return &l.note, nil
	case !noted && entry.Cursor.Time >= record.Time:
		return new(Note), nil
	}
	return nil, nil
}

// reach returns the first entry that ends at the position or behind it.
func (l *Lookup) reach(position uint64) (*Entry, error) {
	for len(l.entries) == 0 || l.entries[0].Cursor.Log != l.log || l.entries[0].Cursor.Through < position {
		if len(l.entries) > 0 {
			l.entries = l.entries[1:]
		} else {
			<-l.reader.Ready()
			var err error
			if l.entries, err = l.reader.Entries(); err != nil {
				return nil, err
			}
		}
		if len(l.entries) > 0 {
			l.notes, l.note = codec.Reader{Rest: l.entries[0].notes}, Note{}
		}
	}
	return &l.entries[0], nil
}

// Precedent is what the note says, for an engine. It is nil if an outcome is damaged.
func (n *Note) Precedent() *core.Precedent {
	p := &core.Precedent{Quarantines: n.Quarantines}
	if n.Status == core.Invalid {
		p.Cause = n.Cause
	}
	for _, text := range n.Outcomes {
		decoded, err := outcome.Decode([]byte(text))
		if err != nil {
			return nil
		}
		p.Outcomes = append(p.Outcomes, decoded)
	}
	return p
}

// QuarantinesBehind yields the notes behind a cursor in which a quarantine began or ended. An error ends them.
func QuarantinesBehind(ctx context.Context, s *store.Store, lane string, cursor store.Cursor, report func(error)) iter.Seq2[*Note, error] {
	return func(yield func(*Note, error) bool) {
		var end uint64
		err := retry.Requests(ctx, report, func(ctx context.Context) (err error) {
			end, _, err = Last(ctx, s, lane)
			return err
		})
		var sequence uint64
		if err == nil {
			sequence, err = awaitPassed(ctx, s, lane, cursor.Through, report)
		}
		reader := Open(ctx, s, lane, sequence, report)
		defer reader.Close()
		for err == nil && sequence < end {
			<-reader.Ready()
			var entries []Entry
			entries, err = reader.Entries()
			for _, entry := range entries {
				sequence = entry.Sequence
				for note, damage := range entry.Notes() {
					behind := damage == nil && entry.Cursor.Log == cursor.Log && note.Position > cursor.Through && note.Clock >= cursor.Time
					if behind && len(note.Quarantines) > 0 && !yield(note, nil) {
						return
					}
				}
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}
