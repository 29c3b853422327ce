package archiver

import (
	"context"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/outcome"
	"github.com/cepd/cepd/internal/log/journal"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/internal/log/tail"
	"github.com/cepd/cepd/schemas"
	"github.com/cepd/cepd/sink"
)

// Importer archives events that were judged offline. They did happen, so each row is accepted and each match is in shadow.
// Rows with the same log and position count once, so an import can be repeated.
type Importer struct {
	Archive *sink.Archive
	next    load
}

// Add gathers the rows of one event, and inserts them once there are many.
func (im *Importer) Add(ctx context.Context, log string, record core.Record, effects *core.Effects) error {
	if effects.Status == core.Invalid {
		return nil
	}
	var notes journal.Builder
	notes.Add(record.Position, &core.Effects{Clock: effects.Clock, Status: core.Accepted, Event: effects.Event}, nil)
	entry := notes.Entry(store.Cursor{})
	for note, err := range entry.Notes() {
		if err != nil {
			return err
		}
		var e event.Event
		note.Judged(&e, record.Data)
		e.Check = false
		row := eventRow(log, note, &e, &tail.Message{Data: record.Data}, true)
		im.next.rows.Events, im.next.bytes = append(im.next.rows.Events, row), im.next.bytes+rowBytes(&row)
	}
	for _, match := range effects.Outcomes {
		if match.Type == schemas.TypeMatch {
			match.Mode = schemas.Shadow
			im.next.rows.Outcomes = append(im.next.rows.Outcomes, sink.Outcome{Log: log, Outcome: outcome.Masked(match)})
		}
	}
	if !im.next.full() {
		return nil
	}
	return im.Flush(ctx)
}

// Flush inserts what has been gathered.
func (im *Importer) Flush(ctx context.Context) error {
	defer func() { im.next = load{} }()
	return im.Archive.Insert(ctx, &im.next.rows)
}
