package lane

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/snapshot"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/internal/log/tail"
)

// Memory is an engine, and how far it has come in the log.
type Memory struct {
	engine  *core.Engine
	profile *core.Profile
	cursor  store.Cursor
	// Up to here, it is known that no record was purged before the engine had it.
	verified  uint64
	history   func(from, to uint64) iter.Seq[core.Record]
	precedent func(*core.Record) *core.Precedent
	spoiled   bool // the engine was denied history or a precedent, so nothing more may come of it

	damaged bool // it lacks records that the lane once had
	lacking int  // how many the log lacked in its middle when that was last looked into

	records [recordsAtOnce]core.Record
	chores  []func() // that the record at hand has left
}

// steps judges up to recordsAtOnce messages.
func (m *Memory) steps(messages []tail.Message) iter.Seq2[*core.Record, *core.Effects] {
	return func(yield func(*core.Record, *core.Effects) bool) {
		records := m.records[:len(messages)]
		for i := range messages {
			records[i] = store.Record(&messages[i])
		}
		if m.damaged || m.judgedByOthers() {
			for i := range records {
				records[i].Precedent = m.precedent(&records[i])
			}
		}
		for i, effects := range m.engine.Steps(records) {
			record := &records[i]
			m.cursor.Through, m.cursor.Position, m.cursor.Time = record.Position, record.Position, record.Time
			more := yield(record, effects)
			doAll(m.takeChores())
			if !more {
				return
			}
		}
	}
}

// configure applies a configuration whose own record the lane will not meet first.
func (m *Memory) configure(config core.Record, position uint64) (refusal string) {
	config.Position, config.Time = position, m.cursor.Time
	return m.engine.Step(config).Cause
}

func (r *Runner) slots(ctx context.Context) ([]snapshot.Slot, error) {
	ctx, cancel := context.WithTimeout(ctx, retry.Request)
	defer cancel()
	return snapshot.Slots(ctx, r.Store, r.Name)
}

// recall restores the newest snapshot that is sound, or else makes an empty engine.
func (r *Runner) recall(ctx context.Context, slots []snapshot.Slot, unusable func(snapshot.Slot, error) error) (*Memory, error) {
	m := &Memory{cursor: store.Cursor{Log: r.Store.LogID()}, profile: newProfile()}
	options := core.Options{
		Wide: r.Name == store.WideLane, Partition: r.Partition, Sets: r.Sets, Profile: m.profile,
		History: func(from, to uint64) iter.Seq[core.Record] { return m.history(from, to) },
		Aside:   func(chore func()) { m.chores = append(m.chores, chore) },
	}
	if runtime.GOMAXPROCS(0) > 1 {
		options.Ahead = func(chore func()) { go chore() }
	}
	for _, slot := range slots {
		if slot.Cursor.Log == "" {
			continue
		}
		var err error
		if m.engine, err = r.load(ctx, slot, options); err == nil {
			m.cursor, m.verified = slot.Cursor, slot.Cursor.Through
			return m, nil
		}
		if errors.Is(err, snapshot.ErrDamaged) || errors.Is(err, store.ErrOtherLog) {
			err = unusable(slot, err)
		}
		if err != nil {
			return nil, err
		}
	}
	m.engine = core.New(options)
	return m, nil
}

func (r *Runner) load(ctx context.Context, slot snapshot.Slot, options core.Options) (*core.Engine, error) {
	request, cancel := context.WithTimeout(ctx, retry.Request)
	defer cancel()
	if _, err := r.Store.Bounds(request, slot.Cursor.Log, 0); err != nil {
		return nil, errors.New(err.Error()) // no fault of the snapshot's, so it must not be dropped
	}
	if _, err := r.Store.BoundsAt(request, slot.Cursor); err != nil {
		return nil, err
	}
	state, err := snapshot.Load(ctx, r.Store, slot)
	if err != nil {
		return nil, err
	}
	restored, err := core.Restore(state, options)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", snapshot.ErrDamaged, err)
	}
	return restored, nil
}

// readHistory gives an engine the lane's earlier records, to warm new patterns.
func (r *Runner) readHistory(ctx context.Context, m *Memory, report, fail func(error)) func(from, to uint64) iter.Seq[core.Record] {
	return func(from, to uint64) iter.Seq[core.Record] {
		return func(yield func(core.Record) bool) {
			for record, err := range r.Store.Read(ctx, r.Lane, from, min(to, m.cursor.Through), report) {
				if err != nil {
					m.spoiled = true
					fail(err)
				}
				if err != nil || !yield(record) {
					return
				}
			}
		}
	}
}
