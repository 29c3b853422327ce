package core

import (
	"encoding/json"
	"slices"

	"github.com/cepd/cepd/internal/core/codec"
	"github.com/cepd/cepd/internal/core/state"
	"github.com/cepd/cepd/schemas"
)

// warm gives the patterns that are new what they would remember had they run in
// shadow since Config.WarmFrom. A second engine reads that past, and its effects are dropped.
func (e *Engine) warm(before map[uint64]bool, order uint64) {
	rules, fresh := *e.rules, map[uint64]bool{}
	rules.Patterns = slices.Clone(rules.Patterns)
	for i, p := range rules.Patterns {
		if e.partIDs[p.StateID] && !before[p.StateID] && p.When == nil {
			shadow := *p
			shadow.Mode = schemas.Shadow
			rules.Patterns[i], fresh[p.StateID] = &shadow, true
		}
	}
	if len(fresh) == 0 {
		return
	}
	past := New(Options{Wide: e.options.Wide})
	past.use(e.config, &rules)
	past.merger.horizon = order
	for record := range e.options.History(e.config.WarmFrom, e.position) {
		if record.Position < e.position && !IsConfigure(record) {
			record.Time = min(record.Time, e.clock)
			past.Step(record)
		}
	}
	if e.options.Wide {
		// The record at hand may have brought the last of that past. Neither step meets a configuration, so neither fails.
		_ = past.takeFromLane(Control{Type: forward, Lane: e.merger.arrived})
		_ = past.mergeThrough(order)
	}
	past.advance(e.clock)
	e.adopt(past, fresh)
	e.order = max(e.order, past.order)
}

// IsConfigure reports whether a record switches the configuration.
func IsConfigure(record Record) bool {
	var control struct{ Type ControlType }
	return record.Control && json.Unmarshal(record.Data, &control) == nil && control.Type == Configure
}

func (e *Engine) adopt(past *Engine, ids map[uint64]bool) {
	decoder := e.newDecoder("")
	for _, theirs := range past.space.Keys() {
		var encoder state.Encoder
		if encoder.Parts(theirs, ids); len(encoder.Bytes) == 1 {
			continue // only the mark that ends the parts
		}
		var ours *state.Key
		if theirs.Owner == nil {
			ours = e.space.Shared(theirs.Name, e.space.Account(theirs.Account.Agent))
		} else if s := e.findSession(theirs.Account.Agent, theirs.Name); s != nil {
			ours = &s.Key
		} else {
			continue
		}
		decoder.Reader = codec.Reader{Rest: string(encoder.Bytes)}
		decoder.Parts(ours)
	}
}
