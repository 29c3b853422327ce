package timeline

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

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
	releases, err := t.readLog(ctx, s, q)
	if err != nil {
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
	t.join(outcomes, releases, from, q)
	for _, entry := range t.Entries {
		if entry.Event != nil && entry.Event.Check && entry.Verdict == "" {
			entry.Verdict = strongest(entry.Outcomes)
		}
	}
	return t, err
}

func (t *Timeline) readLog(ctx context.Context, s *store.Store, q Query) (releases []*Entry, _ error) {
	bounds, err := s.Bounds(ctx, s.LogID(), 0)
	if err != nil {
		return nil, err
	}
	through := min(bounds.LastSeq, max(q.Before, 1)-1)
	bucket := store.Lane{Filters: []string{bus.BucketFilter(core.Bucket(s.Key, s.Buckets, q.Agent, q.Session)), bus.GlobalControl}}
	for record, err := range s.Read(ctx, bucket, through-min(through, recent), through, func(error) {}) {
		if err != nil {
			return nil, err
		}
		if release := q.releaseIn(record); release != nil && len(t.Entries) > 0 {
			releases = append(releases, release)
		}
		var e event.Event
		if record.Control || record.Agent != q.Agent || e.Decode(record.Data) != nil || e.Agent != q.Agent || e.Session != q.Session {
			continue
		}
		e.Position, e.Time = record.Position, record.Time
		if shown := view.Of(&e); q.finds(shown) {
			t.Entries = append(t.Entries[max(0, len(t.Entries)-q.Limit):], &Entry{Time: shown.Time, Position: e.Position, Event: q.show(shown)})
		}
	}
	return releases, nil
}

// finds searches what is shown, so that a search cannot spell out a masked secret.
func (q Query) finds(e view.Event) bool {
	if q.Text == "" {
		return true
	}
	e.Mask()
	text := strings.Join([]string{e.Kind, e.Tool, string(e.Args), string(e.Calls), e.Text, e.Error}, "\n")
	return strings.Contains(strings.ToLower(text), strings.ToLower(q.Text))
}

func (q Query) releaseIn(record core.Record) *Entry {
	var c core.Control
	if !record.Control || json.Unmarshal(record.Data, &c) != nil || c.Type != core.Release || c.Agent != q.Agent || c.Session != "" && c.Session != q.Session {
		return nil
	}
	return &Entry{Time: time.Unix(0, record.Time).UTC(), Position: record.Position, Release: &Release{c.Session == "", c.Operator, c.Reason}}
}

func strongest(outcomes []schemas.Outcome) (action schemas.Action) {
	for _, o := range outcomes {
		if o.Type == schemas.TypeMatch && o.Mode == schemas.Enforce && o.Action.AtLeast(schemas.Warn) && o.Action.AtLeast(action) {
			action = o.Action
		}
	}
	return action
}
