package lane

import (
	"context"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/log/journal"
	"github.com/cepd/cepd/internal/log/outputs"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/store"
)

// After a crash and an upgrade, this code replays records that other code has
// judged, and might judge them otherwise. So the engine is told what went out:
// by the journal as far as that reaches, and behind it by the stored outcomes.
// The same holds for a replay that lacks some of its records: see mending.

// judgedByOthers reports whether another release recorded the configuration in force.
func (m *Memory) judgedByOthers() bool { return m.engine.Config().JudgedBy() != core.Semantics }

// journalled reads precedents from a lane's journal, once one is needed.
type journalled struct {
	lookup *journal.Lookup
	warned bool
}

func (j *journalled) precedent(ctx context.Context, r *Runner, record *core.Record, report func(error)) (_ *core.Precedent, err error) {
	if j.lookup == nil {
		r.Log.Info("taking the outcomes of replayed records from the journal", "lane", r.Name, "from", record.Position)
		if j.lookup, err = journal.OpenLookup(ctx, r.Store, r.Name, record.Position-1, report); err != nil {
			return nil, err
		}
	}
	precedent, err := j.lookup.Precedent(record)
	if precedent == nil && err == nil && !j.warned {
		j.warned = true
		r.Log.Warn("the journal no longer says what some replayed records led to, so their new judgement holds",
			"lane", r.Name, "from", record.Position)
	}
	return precedent, err
}

func (j *journalled) close() {
	if j.lookup != nil {
		j.lookup.Close()
		j.lookup = nil
	}
}

// precedent finds what went out for a record that was in the log when the run began.
func (l *run) precedent(ctx context.Context, record *core.Record) (*core.Precedent, error) {
	report := l.problems.reporter("reading what was sent")
	if record.Position <= l.sent.Through {
		return l.journalled.precedent(ctx, l.Runner, record, report)
	}
	if record.Position > l.opening || !l.judgedByOthers() {
		return nil, nil
	}
	if l.unjournalled == nil {
		err := retry.Do(ctx, report, func() (err error) {
			l.unjournalled, err = outputs.ReadSent(ctx, l.Store, l.Lane, l.sent, l.opening, record.Time)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return l.unjournalled.Take(record), nil
}

// mayBeAnswered reports whether another release may have given a check a verdict
// that nothing has recorded. A second could contradict it, so none is sent
// unless the agent asks again.
func (l *run) mayBeAnswered(check core.Record) bool {
	return check.Precedent != nil && l.judgedByOthers()
}

// consult has a lane's engine told of precedents. The wide lane sends nothing itself, so it has none.
func (r *Runner) consult(m *Memory, find func(*core.Record) (*core.Precedent, error), fail func(error)) {
	m.precedent = func(record *core.Record) *core.Precedent {
		if r.Name == store.WideLane || m.spoiled {
			return nil
		}
		precedent, err := find(record)
		if err != nil {
			m.spoiled = true
			fail(err)
		}
		return precedent
	}
}
