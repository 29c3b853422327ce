package core

import (
	"sync"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/inspect"
)

const (
	// Fewer records are judged before another core would have woken.
	fewestAhead = 8
	// stepsOwn is how many records the step takes itself, while the other core gets ahead.
	stepsOwn = 2
	// batchAhead and largestAhead bound the memory of what is prepared but not yet judged.
	batchAhead   = 512
	largestAhead = 64 << 10
)

// preparer decodes, parses and scans records before their turn. It reads no session, so it may run on another core.
type preparer struct {
	*inspect.Preparation
	busy     sync.Mutex // guards the labeller's cache
	labeller *rule.Labeller
}

// newPreparer returns nil if the rules would gain too little.
func newPreparer(rules *rule.Set) *preparer {
	if preparation := inspect.PreparationFor(rules.Compiler.Usage()); preparation != nil {
		return &preparer{Preparation: preparation, labeller: rule.NewLabeller(rules.Catalogue)}
	}
	return nil
}

// early is a record that either core may come to first.
type early struct {
	taken sync.Once
	ready bool

	arrival
	labelled event.Event
	view     expr.View
}

// stepsBeside steps through the records, while a chore prepares those to come. It reports whether to go on.
func (e *Engine) stepsBeside(records []Record, yield func(int, *Effects) bool) bool {
	p, table, batch := e.policy.preparer, &e.roster.table, make([]early, len(records))
	e.ahead(func() {
		p.busy.Lock()
		defer p.busy.Unlock()
		for i := stepsOwn; i < len(batch); i++ {
			batch[i].taken.Do(func() { p.prepare(&batch[i], &records[i], table) })
		}
	})
	// The caller may reuse the records, so the chore must not come to any later.
	defer func() {
		for i := range batch {
			batch[i].taken.Do(func() {})
		}
	}()
	for i := range batch {
		next := &batch[i]
		next.taken.Do(func() {})
		if !yield(i, e.step(&records[i], &next.arrival, next.ready)) {
			return false
		}
	}
	return true
}

// prepare changes nothing but into, so a panic is left for step to meet again.
func (p *preparer) prepare(into *early, record *Record, table *sessionTable) {
	defer func() { _ = recover() }()
	into.decode(record, table)
	into.ready = true
	if record.Control || into.err != nil || len(record.Data) > largestAhead {
		return
	}
	into.labelled = into.event
	into.labelled.Calls = nil
	p.labeller.Label(&into.labelled)
	into.view.Event = &into.labelled
	p.Prepare(&into.view)
	into.prepared = &into.view
}
