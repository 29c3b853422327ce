// Package export writes the log, or an archived session, as lines for `cepd replay`.
package export

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/cepd/cepd/internal/author/replay"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/sink"
)

// patience is how long NATS may stay away before an export fails.
const patience = 30 * time.Second

// Range says what to export. Each field that is left zero selects all.
type Range struct {
	sink.Filter
	From, To uint64 // positions, both inclusive
}

// Summary says what was written.
type Summary struct {
	Events      int
	First, Last uint64
	Purged      uint64 // the range reaches into what has gone from the log, up to here
	Invalid     int    // left out of an archived session
}

func (s *Summary) note(record core.Record) {
	if s.Last = record.Position; s.First == 0 {
		s.First = record.Position
	}
	if !record.Control {
		s.Events++
	}
}

// Log writes a stretch of the log, after the configuration in force at its start.
func Log(ctx context.Context, w io.Writer, log *store.Store, r Range) (summary Summary, err error) {
	request, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	from, to, err := positions(request, log, r, &summary)
	if err != nil {
		return summary, err
	}
	opening, err := log.ConfigAt(request, from)
	if err != nil {
		return summary, err
	}
	var line []byte
	if opening.Position != from || from > to {
		if opening.Position > from {
			opening.Position, opening.Time = from-1, 0
		}
		if _, err := w.Write(replay.AppendRecord(line, opening)); err != nil {
			return summary, err
		}
	}

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	next := from
	for record, err := range log.Read(ctx, store.Lane{}, from, to, giveUpWith(fail)) {
		if err == nil && record.Position != next {
			err = fmt.Errorf("positions %d to %d went from the log during the export", next, record.Position-1)
		}
		if err != nil {
			return summary, err
		}
		if next++; !r.selects(record) {
			continue
		}
		line = replay.AppendRecord(line[:0], record)
		if _, err := w.Write(line); err != nil {
			return summary, err
		}
		summary.note(record)
	}
	return summary, nil
}

// giveUpWith returns a reporter that calls fail once errors have gone on for too long.
func giveUpWith(fail func(error)) func(error) {
	var since atomic.Pointer[time.Time]
	return func(err error) {
		if err == nil {
			since.Store(nil)
		} else if first := since.Load(); first == nil {
			since.Store(new(time.Now()))
		} else if time.Since(*first) > patience {
			fail(err)
		}
	}
}

func positions(ctx context.Context, log *store.Store, r Range, summary *Summary) (from, to uint64, err error) {
	state, err := log.Bounds(ctx, log.LogID(), 0)
	if err != nil {
		return 0, 0, err
	}
	from, to = max(r.From, state.FirstSeq, 1), state.LastSeq
	if r.To != 0 {
		to = min(to, r.To)
	}
	if state.FirstSeq > max(r.From, 1) && r.Since.Before(state.FirstTime) {
		summary.Purged = state.FirstSeq - 1
	}
	if !r.Since.IsZero() {
		since, err := log.SequenceAt(ctx, log.Log, r.Since)
		if err != nil {
			return 0, 0, err
		}
		from = max(from, since)
	}
	if !r.Until.IsZero() {
		until, err := log.SequenceAt(ctx, log.Log, r.Until)
		if err != nil {
			return 0, 0, err
		}
		to = min(to, until-1)
	}
	return from, to, nil
}

// selects keeps the chosen sessions' events and orders, and what concerns all sessions.
func (r Range) selects(record core.Record) bool {
	if r.Agent == "" && r.Session == "" {
		return true
	}
	fits := func(wanted, name string) bool { return wanted == "" || wanted == name }
	if record.Control {
		var c core.Control
		return json.Unmarshal(record.Data, &c) == nil && c.Lane == nil &&
			(c.Agent == "" || fits(r.Agent, c.Agent) && (c.Session == "" || fits(r.Session, c.Session)))
	}
	var e event.Event
	_ = e.Decode(record.Data) // an invalid event belongs to its session too
	return fits(r.Agent, record.Agent) && fits(r.Session, e.Session)
}

// Archived writes the events that the archive holds. Invalid ones are left out,
// as a replay could not tell what was wrong with all of them.
func Archived(ctx context.Context, w io.Writer, archive *sink.Archive, r Range) (summary Summary, _ error) {
	var line []byte
	for row, err := range archive.Records(ctx, r.Filter) {
		switch {
		case err != nil:
			return summary, err
		case row.Position < r.From || r.To != 0 && row.Position > r.To:
			continue
		case row.Status == string(core.Invalid):
			summary.Invalid++
			continue
		}
		// Positions start again in a log that was made anew, and a replay needs them to grow.
		record := core.Record{Position: max(row.Position, summary.Last+1), Time: row.Time.UnixNano(), Data: []byte(row.Raw)}
		line = replay.AppendRecord(line[:0], record)
		if _, err := w.Write(line); err != nil {
			return summary, err
		}
		summary.note(record)
	}
	return summary, nil
}
