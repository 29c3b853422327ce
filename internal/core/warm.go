package core

import (
	"encoding/json"
	"slices"

	"github.com/cepd/cepd/correct"
	"github.com/cepd/cepd/internal/core/codec"
	"github.com/cepd/cepd/internal/core/state"
	"github.com/cepd/cepd/schemas"
)

// warm gives the patterns that are new what they would remember had they run in
// shadow since Config.WarmFrom. A second engine reads that past, and its effects are dropped.
func (l *loader) warm(before map[uint64]bool, at turn) {
	rules, fresh := *l.policy.rules, map[uint64]bool{}
	rules.Patterns = slices.Clone(rules.Patterns)
	for i, p := range rules.Patterns {
		if l.policy.partIDs[p.StateID] && !before[p.StateID] && p.Shape.Remembers() {
			shadow := *p
			shadow.Mode = schemas.Shadow
			rules.Patterns[i], fresh[p.StateID] = &shadow, true
		}
	}
	if len(fresh) == 0 {
		return
	}
	past := New(Options{Wide: l.wide})
	past.loader.use(l.policy.config, &rules)
	past.lane.rehearse(at, func() {
		for record := range l.history(l.policy.config.WarmFrom, l.clock.position) {
			if record.Position < l.clock.position && !IsConfigure(record) {
				record.Time = min(record.Time, l.clock.now)
				past.Step(record)
			}
		}
	})
	past.lane.advance(l.clock.now)
	l.adopt(past, fresh)
	l.clock.order = max(l.clock.order, past.clock.order)
}

// IsConfigure reports whether a record switches the configuration.
func IsConfigure(record Record) bool {
	var control struct{ Type ControlType }
	return record.Control && json.Unmarshal(record.Data, &control) == nil && control.Type == Configure
}

func (l *loader) adopt(past *Engine, ids map[uint64]bool) {
	decoder := l.newDecoder("")
	for _, theirs := range past.roster.space.Keys() {
		var encoder state.Encoder
		encoder.Parts(theirs, ids)
		if len(encoder.Bytes) == 1 {
			continue // only the mark that ends the parts
		}
		var ours *state.Key
		if theirs.Owner == nil {
			ours = l.roster.space.Shared(theirs.Name, l.roster.space.Account(theirs.Account.Agent))
		} else if s := l.roster.find(theirs.Account.Agent, theirs.Name); s != nil {
			ours = &s.Key
		} else {
			continue
		}
		decoder.Reader = codec.Reader{Rest: string(encoder.Bytes)}
		decoder.Parts(ours)
	}
}

func (l *loader) newDecoder(data string) *state.Decoder {
	readers := map[uint64]func(*state.Decoder) state.Part{}
	for id := range l.policy.partIDs {
		readers[id] = correct.ReadCooldown
	}
	l.matcher.Readers(readers)
	return &state.Decoder{Reader: codec.Reader{Rest: data}, Space: l.roster.space, Readers: readers}
}
