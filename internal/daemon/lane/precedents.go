package lane

import (
	"context"
	"slices"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/log/journal"
	"github.com/cepd/cepd/internal/log/outputs"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/schemas"
)

// After a crash and an upgrade, this code replays records that other code has
// judged, and might judge them otherwise. So the engine is told what went out:
// by the journal as far as that reaches, and behind it by the stored outcomes.

// clockSkew is how far the clocks of two streams' leaders may differ.
const clockSkew = 5 * time.Second

// judgedByOthers reports whether another release recorded the configuration in force.
func (m *Memory) judgedByOthers() bool { return m.engine.Config().JudgedBy() != core.Semantics }

// journalled reads precedents from a lane's journal, once one is needed.
type journalled struct {
	lookup *journal.Lookup
	warned bool
}

func (j *journalled) precedent(ctx context.Context, r *Runner, record *core.Record, report func(error)) (_ *core.Precedent, err error) {
	if j.lookup == nil {
		r.Log.Info("replaying records that another release judged: what it sent stands", "lane", r.Name, "from", record.Position)
		if j.lookup, err = journal.OpenLookup(ctx, r.Store, r.Name, record.Position-1, report); err != nil {
			return nil, err
		}
	}
	precedent, err := j.lookup.Precedent(record)
	if precedent == nil && err == nil && !j.warned {
		j.warned = true
		r.Log.Warn("the journal no longer says what another release made of some records, so this one's judgement holds",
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

// unjournalled is what an earlier owner stored just before it died.
type unjournalled struct {
	stored  map[string]bool   // by id; nil until they are read
	waiting []schemas.Outcome // for their records, oldest first
	clock   int64
}

// precedent finds what went out for a record that was in the log when the run began.
func (l *run) precedent(ctx context.Context, record *core.Record) (*core.Precedent, error) {
	report := l.problems.reporter("reading what was sent")
	if record.Position <= l.sent.Through {
		return l.journalled.precedent(ctx, l.Runner, record, report)
	}
	if record.Position > l.opening {
		return nil, nil
	}
	if l.unjournalled.stored == nil {
		if err := retry.Do(ctx, report, func() error { return l.readUnjournalled(ctx, record.Time) }); err != nil {
			return nil, err
		}
	}
	return l.unjournalled.take(record), nil
}

func (l *run) readUnjournalled(ctx context.Context, since int64) error {
	request, cancel := context.WithTimeout(ctx, 10*retry.Request)
	from, err := l.Store.SequenceAt(request, l.Store.Outputs, time.Unix(0, since).Add(-clockSkew))
	cancel()
	if err != nil {
		return err
	}
	found := unjournalled{stored: map[string]bool{}, clock: l.sent.Time}
	err = outputs.Read(ctx, l.Store, nil, from-1, 0, func(_ uint64, o schemas.Outcome) bool {
		if l.Store.SessionLane(o.Agent, o.Session).Name != l.Name {
			return true
		}
		found.stored[o.ID] = true
		if o.Position > l.sent.Through || o.Time.UnixNano() > l.sent.Time {
			found.waiting = append(found.waiting, o)
		}
		return true
	})
	if err == nil {
		slices.SortStableFunc(found.waiting, func(a, b schemas.Outcome) int { return a.Time.Compare(b.Time) })
		l.unjournalled = found
	}
	return err
}

// take goes by time, since the outcome of a timer or an approval has the position of an earlier event.
func (u *unjournalled) take(record *core.Record) *core.Precedent {
	u.clock = max(u.clock, record.Time)
	p := &core.Precedent{Partial: true}
	for ; len(u.waiting) > 0; u.waiting = u.waiting[1:] {
		o := u.waiting[0]
		if o.Position > record.Position || o.Time.UnixNano() > u.clock {
			break
		}
		p.Outcomes = append(p.Outcomes, o)
		if o.Mode == schemas.Enforce && o.Action == schemas.Terminate {
			p.Quarantines = append(p.Quarantines, core.Quarantine{Agent: o.Agent, Session: o.Session})
		}
	}
	return p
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
