package archiver

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/outcome"
	"github.com/cepd/cepd/internal/log/journal"
	"github.com/cepd/cepd/internal/log/outputs"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/schemas"
)

// GapPattern is the pattern id of the match that reports what the archive will never have.
const GapPattern = "cepd.archive-gap"

// What became of a stretch that the journal or the log lacked, as the metric names it.
const (
	rebuilt = "rebuilt"
	partial = "partial"
	lost    = "lost"
)

// reportGap uses every way there is to be heard. One alert a minute stands for all of a lane's.
func (a *Archiver) reportGap(ctx context.Context, result, description string) {
	description = "lane " + a.Lane.Name + ": " + description
	a.Metrics.ArchiveGaps.WithLabelValues(result).Inc()
	a.Log.Error("GAP IN THE ARCHIVE: " + description)
	a.Board.Report("gap in the archive", errors.New(description))
	now := time.Now().UTC()
	match := schemas.Outcome{
		Type: schemas.TypeMatch, ID: fmt.Sprintf("archive-gap-%s-%s-%d", a.Lane.Name, result, now.Unix()/60), Time: now,
		Action: schemas.Log, Pattern: GapPattern, Severity: schemas.Critical, Reason: description, Error: description,
	}
	_ = retry.Requests(ctx, a.report(", alerting"), func(ctx context.Context) error { // until it is stored, or the archiver stops
		return outputs.Publish(ctx, a.Store, &match)
	})
}

// rebuild archives the records behind one position, and through another, that the journal has no notes on.
//
// An engine of its own judges them again. If it can start where the lane did, it
// comes to the same notes. Otherwise it only completes the events, and the stored
// outcomes say the rest as far as they can.
func (j *joiner) rebuild(ctx context.Context, after, through uint64) error {
	if j.Lane.Name == store.WideLane {
		return nil // its matches are archived by the sessions' lanes
	}
	first, exact, err := j.replayable(ctx, through)
	if err != nil {
		return err
	}
	if first > after+1 {
		j.reportGap(ctx, lost, fmt.Sprintf("positions %d to %d left the journal and the log before they were archived", after+1, min(first-1, through)))
		after = first - 1
	}
	if after >= through {
		return nil
	}
	if exact {
		err = j.judgeAgain(ctx, 0, after, through, nil)
	} else {
		err = j.completeFromOutputs(ctx, after, through)
	}
	switch {
	case err != nil:
		return err
	case exact:
		j.Metrics.ArchiveGaps.WithLabelValues(rebuilt).Inc()
		j.Log.Warn("the journal lacked some records, so their rows were rebuilt from the log", "lane", j.Lane.Name, "from", after+1, "through", through)
	default:
		j.reportGap(ctx, partial, fmt.Sprintf("the journal lacks positions %d to %d: their events were rebuilt from the log, without most verdicts", after+1, through))
	}
	return nil
}

// replayable returns the log's first position, and whether judging it up to another repeats what the lane did.
func (j *joiner) replayable(ctx context.Context, through uint64) (first uint64, exact bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, 10*retry.Request)
	defer cancel()
	state, err := j.Store.Bounds(ctx, j.log, 0)
	if err != nil {
		return 0, false, err
	}
	exact = state.FirstSeq <= 1 && state.NumDeleted == 0
	for record, err := range j.Store.Configs(ctx, 0) {
		if err != nil {
			return 0, false, err
		}
		if config, err := store.DecodeConfig(record); record.Position <= through && (err != nil || config.JudgedBy() != core.Semantics) {
			exact = false
		}
	}
	return state.FirstSeq, exact, nil
}

// judgeAgain starts an engine behind start, and archives its notes behind after.
// With amend, it enforces nothing, and amend corrects each record's effects.
func (j *joiner) judgeAgain(ctx context.Context, start, after, through uint64, amend func(core.Record, *core.Effects)) error {
	var failure error
	read := func(from, through uint64) iter.Seq[core.Record] {
		return func(yield func(core.Record) bool) {
			for record, err := range j.Store.Read(ctx, j.Lane, from, through, j.report(", rebuilding")) {
				if err != nil {
					failure = err
				}
				if err != nil || !yield(record) {
					return
				}
			}
		}
	}
	engine := core.New(core.Options{Partition: j.Lane.Partition, History: func(from, to uint64) iter.Seq[core.Record] { return read(from, to-1) }})
	step := func(record core.Record) *core.Effects {
		if amend != nil && record.Control {
			record.Data = observing(record)
		}
		return engine.Step(record)
	}
	request, cancel := context.WithTimeout(ctx, 10*retry.Request)
	config, err := j.Store.ConfigAt(request, start)
	cancel()
	if err != nil {
		return err
	}
	config.Position, config.Time = start, 0
	step(config)

	var notes journal.Builder
	for record := range read(start+1, through) {
		effects := step(record)
		if failure != nil {
			break
		}
		if record.Position <= after {
			continue
		}
		if amend != nil {
			amend(record, effects)
		}
		notes.Add(record.Position, effects, j.encode(effects.Outcomes))
		entry := notes.Entry(store.Cursor{Log: j.log, Through: record.Position})
		if _, err := j.addNotes(ctx, &entry); err != nil {
			return err
		}
	}
	return failure
}

func (j *joiner) encode(outcomes []schemas.Outcome) (encoded [][]byte) {
	for i := range outcomes {
		encoded = append(encoded, outcome.Encode(&outcomes[i], int(j.Store.JS.Conn().MaxPayload())))
	}
	return encoded
}

// observing returns a control record's data, with every pattern in shadow if it is a configuration.
func observing(record core.Record) []byte {
	config, err := store.DecodeConfig(record)
	if err != nil {
		return record.Data
	}
	config.Observe, config.WarmFrom = true, 0
	return core.Control{Type: core.Configure, Config: &config}.Encode()
}

// completeFromOutputs gives each record the outcomes that were stored for it. A check's
// first verdict is not among those, so it has one only if a match shows it.
func (j *joiner) completeFromOutputs(ctx context.Context, after, through uint64) error {
	var sent *outputs.Sent
	var failure error
	err := j.judgeAgain(ctx, after, after, through, func(record core.Record, effects *core.Effects) {
		if sent == nil && failure == nil {
			sent, failure = outputs.ReadSent(ctx, j.Store, j.Lane, store.Cursor{Through: after, Time: record.Time - 1}, through, record.Time)
		}
		effects.Outcomes, effects.Verdict = nil, ""
		if failure != nil {
			return
		}
		stored := sent.Take(&record)
		effects.Outcomes = stored.Outcomes
		for _, q := range stored.Quarantines {
			if !slices.Contains(effects.Quarantines, q) {
				effects.Quarantines = append(effects.Quarantines, q)
			}
		}
		if effects.Event != nil && effects.Event.Check && effects.Status == core.Accepted {
			showVerdict(record.Position, effects)
		}
	})
	if err != nil {
		return err
	}
	return failure
}

// showVerdict gives a check the action of its strongest enforced match, if that refuses it.
func showVerdict(position uint64, effects *core.Effects) {
	for _, o := range effects.Outcomes {
		if o.Position == position && o.Mode == schemas.Enforce && o.Action.AtLeast(schemas.Ask) && o.Action.AtLeast(effects.Verdict) {
			effects.Status, effects.Verdict = core.Refused, o.Action
		}
	}
}
