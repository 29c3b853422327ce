package rule

import (
	"math/bits"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
)

// Index finds the patterns that an event may concern. Each engine has its own.
type Index struct {
	byKind  [][]uint64 // a set of patterns for each kind
	byField [expr.IndexFields]map[string][]posting
	marked  []uint64
}

type posting struct {
	pattern int
	kinds   event.Kind
}

// NewIndex indexes patterns by their triggers.
func NewIndex(patterns []*Pattern) *Index {
	words := (len(patterns) + 63) / 64
	x := &Index{marked: make([]uint64, words)}
	for range event.KindNames {
		x.byKind = append(x.byKind, make([]uint64, words))
	}
	for i, pattern := range patterns {
		for _, trigger := range pattern.Triggers {
			x.add(i, trigger)
		}
	}
	return x
}

func (x *Index) add(pattern int, trigger expr.Trigger) {
	if trigger.Field == expr.NoField {
		for kind, set := range x.byKind {
			if trigger.Kinds&(1<<kind) != 0 {
				set[pattern/64] |= 1 << (pattern % 64)
			}
		}
		return
	}
	if x.byField[trigger.Field] == nil {
		x.byField[trigger.Field] = map[string][]posting{}
	}
	postings := x.byField[trigger.Field]
	postings[trigger.Value] = append(postings[trigger.Value], posting{pattern, trigger.Kinds})
}

// Append adds to dst the places of the patterns that e may concern, in order.
func (x *Index) Append(dst []int, e *event.Event) []int {
	copy(x.marked, x.byKind[e.Kind.Index()])
	x.mark(expr.ToolField, e.Tool, e.Kind)
	x.mark(expr.AgentField, e.Agent, e.Kind)
	x.mark(expr.RoleField, e.Role, e.Kind)
	x.mark(expr.EnvField, e.Env, e.Kind)
	for _, label := range e.Labels {
		x.mark(expr.LabelField, label, e.Kind)
	}
	for i, word := range x.marked {
		for ; word != 0; word &= word - 1 {
			dst = append(dst, i*64+bits.TrailingZeros64(word))
		}
	}
	return dst
}

func (x *Index) mark(field expr.IndexField, value string, kind event.Kind) {
	if x.byField[field] == nil {
		return
	}
	for _, p := range x.byField[field][value] {
		if p.kinds&kind != 0 {
			x.marked[p.pattern/64] |= 1 << (p.pattern % 64)
		}
	}
}
