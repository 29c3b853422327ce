package timeline

import (
	"context"
	"slices"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/inspect/view"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/log/outputs"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/schemas"
)

// recent is how far back FromLog reads each stream.
const recent = 100_000

// FromLog reads the events as they were sent. A check's first verdict is not stored,
// so it is known only where a match gave it.
func FromLog(ctx context.Context, s *store.Store, q Query) (Timeline, error) {
	t := Timeline{Source: "log"}
	if err := t.readLog(ctx, s, q); err != nil {
		return t, err
	}
	from := t.keepLast(q.Limit)
	last, err := outputs.Last(ctx, s)
	if err != nil {
		return t, err
	}
	var outcomes []schemas.Outcome
	subjects := slices.Concat(outputs.Matches, outputs.ToSession(schemas.TypeVerdict, q.Agent, q.Session), outputs.ToSession(schemas.TypeCommand, q.Agent, q.Session))
	err = outputs.Read(ctx, s, subjects, last-min(last, recent), 0, func(cursor uint64, o schemas.Outcome) bool {
		if o.Agent == q.Agent && o.Session == q.Session {
			outcomes = append(outcomes, o)
		}
		return cursor < last
	})
	t.join(outcomes, from, q.Before)
	for _, entry := range t.Entries {
		if entry.Event != nil && entry.Event.Check && entry.Verdict == "" {
			entry.Verdict = strongest(entry.Outcomes)
		}
	}
	return t, err
}

func (t *Timeline) readLog(ctx context.Context, s *store.Store, q Query) error {
	bounds, err := s.Bounds(ctx, s.LogID(), 0)
	if err != nil {
		return err
	}
	through := min(bounds.LastSeq, max(q.Before, 1)-1)
	bucket := store.Lane{Filters: []string{bus.BucketFilter(core.Bucket(s.Key, s.Buckets, q.Agent, q.Session))}}
	for record, err := range s.Read(ctx, bucket, through-min(through, recent), through, func(error) {}) {
		if err != nil {
			return err
		}
		var e event.Event
		if record.Control || record.Agent != q.Agent || e.Decode(record.Data) != nil || e.Agent != q.Agent || e.Session != q.Session {
			continue
		}
		e.Position, e.Time = record.Position, record.Time
		shown := view.Of(&e).Brief()
		t.Entries = append(t.Entries[max(0, len(t.Entries)-q.Limit):], &Entry{Time: shown.Time, Position: e.Position, Event: shown})
	}
	return nil
}

func strongest(outcomes []schemas.Outcome) (action schemas.Action) {
	for _, o := range outcomes {
		if o.Type == schemas.TypeMatch && o.Mode == schemas.Enforce && o.Action.AtLeast(schemas.Warn) && o.Action.AtLeast(action) {
			action = o.Action
		}
	}
	return action
}
