package lane

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/outcome"
	"github.com/cepd/cepd/internal/log/journal"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/snapshot"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/schemas"
)

// GapPattern is the pattern id of the match that reports a gap in the log.
const GapPattern = "cepd.log-gap"

// restore finds the state to go on from, and fences the previous owner.
func (l *run) restore(ctx context.Context, followed *Memory) (*journal.Writer, error) {
	l.timers.alarm = time.NewTimer(maxTickPause)
	l.snapshots.began = time.Now()
	if err := l.remember(ctx, followed); err != nil {
		return nil, err
	}
	l.history = l.readHistory(ctx, l.Memory, l.problems.reporter("warming"), l.fail)
	l.consult(l.Memory, func(record *core.Record) (*core.Precedent, error) { return l.precedent(ctx, record) }, l.fail)

	request, cancel := context.WithTimeout(ctx, 2*retry.Request)
	defer cancel()
	sequence, sent, err := journal.Last(request, l.Store, l.Name)
	if err != nil {
		return nil, err
	}
	_, err = l.Store.BoundsAt(request, sent)
	holds := err == nil
	if !holds && !errors.Is(err, store.ErrOtherLog) {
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
	var config core.Record
	if missing || l.cursor.Through == 0 {
		if config, err = l.Store.ConfigAt(request, start); err != nil {
			return nil, err
		}
	}
	writer := journal.NewWriter(l.Store, l.Name, sequence, l.sent, l.problems.reporter("journal"))
	if err := writer.Write(ctx, l.sent, nil); err != nil {
		return nil, err
	}

	l.whole = l.cursor.Through
	shortened := sequence != 0 && !holds
	if missing || shortened {
		if err := l.beginMending(ctx, start); err != nil {
			return nil, err
		}
	}
	switch {
	case missing:
		l.bridge(start, config)
	case l.cursor.Through == 0:
		l.configureLoudly(config, 0)
	}
	if shortened {
		l.reportGap(fmt.Sprintf("lane %s had judged up to position %d, but %v", l.Name, sent.Through, store.ErrOtherLog))
	}
	l.through.Store(l.cursor.Through)
	return writer, nil
}

// remember goes on from what this daemon followed as the standby, or else from a snapshot.
func (l *run) remember(ctx context.Context, followed *Memory) error {
	slots, err := l.slots(ctx)
	if err != nil {
		return err
	}
	l.snapshots.newest, l.snapshots.older = slots[0].Cursor.Through, slots[1].Cursor.Through
	if followed != nil && followed.cursor.Through >= l.snapshots.older {
		switch err := l.verify(ctx, followed); {
		case err == nil:
			l.Memory = followed
			l.Log.Info("going on from standby", "lane", l.Name, "position", l.cursor.Through)
			return nil
		case !errors.Is(err, errStale):
			return err
		}
	}
	l.Memory, err = l.recall(ctx, slots, func(slot snapshot.Slot, cause error) error {
		l.Log.Error("cannot use a snapshot, so going back to the one before", "lane", l.Name, "position", slot.Cursor.Through, "error", cause)
		l.Metrics.Snapshots.WithLabelValues("damaged").Inc()
		l.snapshots.newest, l.snapshots.older = l.snapshots.older, 0
		// Left in place, it would pass for the newer one, and the sound one be replaced next.
		request, cancel := context.WithTimeout(ctx, retry.Request)
		defer cancel()
		return snapshot.Drop(request, l.Store, slot.Name)
	})
	if err == nil && l.cursor.Through > 0 {
		l.Log.Info("restored a snapshot", "lane", l.Name, "position", l.cursor.Through)
	}
	return err
}

func (l *run) configureLoudly(config core.Record, position uint64) {
	if refusal := l.configure(config, position); refusal != "" {
		l.Log.Error("the engine refused the configuration", "lane", l.Name, "cause", refusal)
	}
}

// bridge goes on behind records that have gone from the log unjudged.
func (l *run) bridge(through uint64, config core.Record) {
	description := fmt.Sprintf("lane %s cannot read positions %d to %d, which have gone from the log", l.Name, l.cursor.Through+1, through)
	// A purge by hand may have left only an older configuration than the engine has, or none.
	if config.Position > l.cursor.Through {
		l.configureLoudly(config, through)
	}
	l.cursor.Through, l.bridged = through, through
	l.reportGap(description)
	l.beginSnapshot()
}

// reportGap uses every way there is to be heard: the guard has forgotten something.
func (l *run) reportGap(description string) {
	description += ": windows and budgets may lack what those records held, and so may quarantines that the journal has not kept"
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
	l.output.notes.Add(l.cursor.Through, &core.Effects{Clock: now.UnixNano()}, [][]byte{data})
}
