package archiver

import (
	"context"
	"fmt"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/outcome"
	"github.com/cepd/cepd/internal/log/journal"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/internal/log/tail"
	"github.com/cepd/cepd/sink"
)

// recordTimeout is how long a judged record may take to arrive before the log's bounds are read again.
const recordTimeout = 10 * time.Second

// joiner finds the record that each note is about.
type joiner struct {
	*Archiver
	log string

	next        *load
	loads       chan<- *load
	missing     int // events whose records have gone, and that are not yet reported
	lastMissing uint64

	reader  *tail.Reader
	first   uint64 // the log's, when the reader was opened
	asked   uint64
	batch   []tail.Message
	waiting []tail.Message
	event   event.Event
}

func (j *joiner) close() {
	if j.reader != nil {
		j.reader.Close()
		j.reader, j.waiting = nil, nil
	}
	j.report(", joining")(nil)
}

// add makes rows of an entry, and first of the records that the journal has passed over.
func (j *joiner) add(ctx context.Context, entry *journal.Entry) error {
	if j.Store.LogID() != j.log {
		return store.ErrOtherLog
	}
	current := entry.Cursor.Log == j.log
	if through := j.next.progress.Through; current && entry.After > through {
		if err := j.rebuild(ctx, through, entry.After); err != nil {
			return err
		}
	}
	damagedAfter, err := j.addNotes(ctx, entry)
	if err == nil && current && damagedAfter < entry.Cursor.Through {
		err = j.rebuild(ctx, damagedAfter, entry.Cursor.Through)
	}
	if err != nil {
		return err
	}
	if j.next.progress.Journal = entry.Sequence; current {
		j.next.progress.Through = entry.Cursor.Through
	}
	return nil
}

// addNotes returns the position up to which the entry's notes could be read.
func (j *joiner) addNotes(ctx context.Context, entry *journal.Entry) (through uint64, _ error) {
	through = entry.After
	for note, err := range entry.Notes() {
		if err != nil {
			return through, nil
		}
		through = note.Position
		j.addOutcomes(entry.Cursor.Log, note)
		if note.Status != "" {
			if err := j.addEvent(ctx, entry.Cursor.Log, note); err != nil {
				return 0, err
			}
		}
		if j.next.full() {
			j.send(ctx)
		}
	}
	return entry.Cursor.Through, ctx.Err()
}

func (j *joiner) addEvent(ctx context.Context, log string, note *journal.Note) (err error) {
	var record *tail.Message
	if log == j.log {
		if record, err = j.record(ctx, note.Position); err != nil {
			return err
		}
	}
	if record == nil {
		j.missing, j.lastMissing = j.missing+1, note.Position
		return nil
	}
	note.Judged(&j.event, record.Data)
	row := eventRow(j.log, note, &j.event, record, j.Mask)
	j.next.rows.Events = append(j.next.rows.Events, row)
	j.next.bytes += rowBytes(&row)
	return nil
}

// send passes the rows on to be inserted. Within an entry, their progress is still that of the one before.
func (j *joiner) send(ctx context.Context) {
	if j.missing > 0 {
		j.reportGap(ctx, lost, fmt.Sprintf("%d events up to position %d left the log before they were archived", j.missing, j.lastMissing))
		j.missing = 0
	}
	select {
	case j.loads <- j.next:
	case <-ctx.Done():
	}
	j.next = &load{progress: j.next.progress}
}

func (j *joiner) addOutcomes(log string, note *journal.Note) {
	l := j.next
	for _, text := range note.Outcomes {
		out, err := outcome.Decode([]byte(text))
		if err != nil {
			j.Log.Error("an outcome in the journal is damaged", "lane", j.Lane.Name, "position", note.Position, "error", err)
			continue
		}
		if j.Mask {
			out = outcome.Masked(out)
		}
		l.rows.Outcomes = append(l.rows.Outcomes, sink.Outcome{Log: log, Outcome: out})
		l.bytes += len(text)
	}
	for _, q := range note.Quarantines {
		l.rows.Quarantines = append(l.rows.Quarantines, quarantineRow(log, note, q))
	}
}

func quarantineRow(log string, note *journal.Note, q core.Quarantine) sink.Quarantine {
	return sink.Quarantine{Log: log, Position: note.Position, Time: time.Unix(0, note.Clock), Agent: q.Agent, Session: q.Session, Released: q.Released}
}

// record returns the log's message at a position, or nil if it has gone.
func (j *joiner) record(ctx context.Context, position uint64) (*tail.Message, error) {
	if j.reader == nil || position <= j.asked { // positions repeat after a power cut
		j.close()
		request, cancel := context.WithTimeout(ctx, retry.Request)
		state, err := j.Store.Bounds(request, j.log, 0)
		cancel()
		if err != nil || position > state.LastSeq {
			return nil, err
		}
		j.reader, j.first = j.Store.Tail(ctx, j.log, j.Lane, position-1, j.report(", joining")), state.FirstSeq
	}
	if j.asked = position; position < j.first {
		return nil, nil
	}
	for {
		for len(j.waiting) > 0 && j.waiting[0].Sequence < position {
			j.waiting = j.waiting[1:]
		}
		if len(j.waiting) > 0 {
			if j.waiting[0].Sequence > position {
				return nil, nil
			}
			return &j.waiting[0], nil
		}
		select {
		case <-j.reader.Ready():
		case <-time.After(recordTimeout):
			return nil, fmt.Errorf("position %d of the log does not arrive", position)
		}
		batch, err := j.reader.Take(j.batch)
		if j.batch, j.waiting = batch.Messages, batch.Messages; err != nil {
			return nil, err
		}
	}
}
