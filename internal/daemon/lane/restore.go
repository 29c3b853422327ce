package lane

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/cepd/cepd/internal/daemon/journal"
	"github.com/cepd/cepd/internal/daemon/outcome"
	"github.com/cepd/cepd/internal/daemon/retry"
	"github.com/cepd/cepd/internal/daemon/snapshot"
	"github.com/cepd/cepd/internal/daemon/store"
	"github.com/cepd/cepd/internal/engine"
	"github.com/cepd/cepd/schemas"
)

// GapPattern is the pattern id of the match that reports a gap in the log.
const GapPattern = "cepd.log-gap"

// restore finds the state to go on from, and fences the previous owner.
func (l *run) restore(ctx context.Context) (*journal.Writer, error) {
	l.cursor = store.Cursor{Log: l.Store.LogID()}
	l.timers.alarm = time.NewTimer(maxTickPause)
	l.snapshots.began = time.Now()
	if err := l.loadSnapshot(ctx); err != nil {
		return nil, err
	}

	request, cancel := context.WithTimeout(ctx, 2*retry.Request)
	defer cancel()
	sequence, sent, err := journal.Last(request, l.Store, l.Name)
	if err != nil {
		return nil, err
	}
	holds, err := l.Store.Holds(request, sent)
	if err != nil {
		return nil, err
	}
	state, err := l.Store.Bounds(request, l.cursor.Log, l.cursor.Through)
	if err != nil {
		return nil, err
	}
	if l.sent, l.opening = l.cursor, state.LastSeq; holds && sent.Through > l.cursor.Through {
		l.sent = sent
	}
	l.output.init(l.Store.JS.Conn(), l.sent.Through)

	start := max(state.FirstSeq, 1) - 1
	missing := start > l.cursor.Through
	var config engine.Record
	if missing || l.cursor.Through == 0 {
		if config, err = l.Store.ConfigAt(request, start); err != nil {
			return nil, err
		}
	}
	writer := journal.NewWriter(l.Store, l.Name, sequence, l.sent, l.problems.reporter("journal"))
	if err := writer.Write(ctx, l.sent, nil); err != nil {
		return nil, err
	}

	switch {
	case missing:
		l.bridge(start, config)
	case l.cursor.Through == 0:
		l.configure(config, 0)
	}
	if sequence != 0 && !holds {
		l.reportGap(fmt.Sprintf("lane %s had judged up to position %d, but %v", l.Name, sent.Through, store.ErrOtherLog))
	}
	l.through.Store(l.cursor.Through)
	return writer, nil
}

// loadSnapshot restores the newest snapshot that is sound, or else makes an empty engine.
func (l *run) loadSnapshot(ctx context.Context) error {
	options := engine.Options{Wide: l.Name == store.WideLane, History: func(from, to uint64) iter.Seq[engine.Record] {
		return l.history(ctx, from, to)
	}}
	request, cancel := context.WithTimeout(ctx, retry.Request)
	defer cancel()
	slots, err := snapshot.Slots(request, l.Store, l.Name)
	if err != nil {
		return err
	}
	for i, slot := range slots {
		if slot.Cursor.Log == "" {
			continue
		}
		if l.engine, err = l.load(ctx, slot, options); err == nil {
			l.cursor, l.snapshots.newest = slot.Cursor, slot.Cursor.Through
			if i == 0 {
				l.snapshots.older = slots[1].Cursor.Through
			}
			l.Log.Info("restored a snapshot", "lane", l.Name, "position", slot.Cursor.Through, "bytes", slot.Bytes)
			return nil
		}
		if !errors.Is(err, snapshot.ErrDamaged) && !errors.Is(err, store.ErrOtherLog) {
			return err
		}
		l.Log.Error("cannot use a snapshot, so going back to the one before", "lane", l.Name, "position", slot.Cursor.Through, "error", err)
		l.Metrics.Snapshots.WithLabelValues("damaged").Inc()
		// Left in place, it would pass for the newer one, and the sound one be replaced next.
		request, cancel := context.WithTimeout(ctx, retry.Request)
		err = snapshot.Drop(request, l.Store, slot.Name)
		cancel()
		if err != nil {
			return err
		}
	}
	l.engine = engine.New(options)
	return nil
}

func (l *run) load(ctx context.Context, slot snapshot.Slot, options engine.Options) (*engine.Engine, error) {
	request, cancel := context.WithTimeout(ctx, retry.Request)
	defer cancel()
	if _, err := l.Store.Bounds(request, slot.Cursor.Log, 0); err != nil {
		return nil, errors.New(err.Error()) // no fault of the snapshot's, so it must not be dropped
	}
	if holds, err := l.Store.Holds(request, slot.Cursor); err != nil {
		return nil, err
	} else if !holds {
		return nil, store.ErrOtherLog
	}
	state, err := snapshot.Load(ctx, l.Store, slot)
	if err != nil {
		return nil, err
	}
	restored, err := engine.Restore(state, options)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", snapshot.ErrDamaged, err)
	}
	return restored, nil
}

// history gives the engine the lane's earlier records, to warm new patterns.
func (l *run) history(ctx context.Context, from, to uint64) iter.Seq[engine.Record] {
	return func(yield func(engine.Record) bool) {
		for record, err := range l.Store.Read(ctx, l.Lane, from, min(to, l.cursor.Through), l.problems.reporter("warming")) {
			if err != nil {
				l.output.spoiled = true
				l.fail(err)
			}
			if err != nil || !yield(record) {
				return
			}
		}
	}
}

// configure applies a configuration whose own record the lane will not meet first.
func (l *run) configure(config engine.Record, position uint64) {
	config.Position, config.Time = position, l.cursor.Time
	if effects := l.engine.Step(config); effects.Cause != "" {
		l.Log.Error("the engine refused the configuration", "lane", l.Name, "cause", effects.Cause)
	}
}

// bridge goes on behind records that have gone from the log unjudged.
func (l *run) bridge(through uint64, config engine.Record) {
	description := fmt.Sprintf("lane %s cannot read positions %d to %d, which have gone from the log", l.Name, l.cursor.Through+1, through)
	l.configure(config, through)
	l.cursor.Through = through
	l.reportGap(description)
	l.beginSnapshot()
}

// reportGap uses every way there is to be heard: the guard has forgotten something.
func (l *run) reportGap(description string) {
	description += ": windows, budgets and quarantines may lack what those records held"
	l.Log.Error("GAP IN THE LOG: " + description)
	l.Metrics.Gaps.Inc()
	l.Gap(description)
	now := time.Now().UTC()
	match := schemas.Outcome{
		Type: schemas.TypeMatch, ID: fmt.Sprintf("gap-%s-%d", l.Name, now.UnixNano()), Time: now, Position: l.cursor.Through,
		Action: schemas.Log, Pattern: GapPattern, Severity: schemas.Critical, Reason: description, Error: description,
	}
	data := outcome.Encode(&match, l.output.maxBytes)
	l.output.keep(&match, data)
	l.output.notes.Add(l.cursor.Through, &engine.Effects{Clock: now.UnixNano()}, [][]byte{data})
}
