// Package expr compiles and evaluates the CEL in patterns. A condition becomes a
// tree of clauses: common ones run as plain Go, the rest on cel-go's values, and a
// clause that several patterns share is evaluated once an event.
package expr

import (
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"

	"github.com/cepd/cepd/internal/core/event"
)

// Aggregates are what a window's having and then can read.
type Aggregates struct {
	Count, Distinct int64
	Sum, Min, Max   float64
}

// Frame holds the variables of an evaluation. Each engine has its own.
type Frame struct {
	Event      *View
	Steps      []*View   // the event of each named step, by the step's index
	Runs       [][]*View // all the events of each, where events(step) is read
	Aggregates Aggregates

	library  *Library
	scope    *Scope
	macros   map[string]*Value
	varied   map[string]*varied
	variants map[variantKey]ref.Val
	memo     []memoEntry
	stamps   uint64
	exec     *interpreter.ExecutionFrame

	locals, spareLocals []ref.Val // of the running direct, and for those that it calls

	clauseLimit        int // MaxClauseWork, but for tests
	large              largeValues
	used               usage
	work, patternStart int64
}

type memoEntry struct {
	stamp uint64
	value ref.Val
}

// NewFrame returns a frame for the expressions that c has compiled.
func (c *Compiler) NewFrame() *Frame {
	f := &Frame{clauseLimit: MaxClauseWork, library: c.library, macros: c.macros, varied: c.varied, memo: make([]memoEntry, c.memoSlots)}
	f.exec = &interpreter.ExecutionFrame{Activation: (*activation)(f)}
	return f
}

// Open makes v show e, forgetting what it derived before. Call it again whenever e changes.
func (f *Frame) Open(v *View, e *event.Event, memory any) *View {
	if v.dirty {
		clear(v.fields)
		clear(v.derived)
		v.derived = v.derived[:0]
	}
	f.stamps++
	v.Ahead, v.adopted = nil, 0
	v.Event, v.Flow, v.frame, v.stamp, v.dirty = e, memory, f, f.stamps, false
	return v
}

// Unpack returns a new view of a packed event.
func (f *Frame) Unpack(packed string) *View {
	both := new(struct {
		view  View
		event event.Event
	})
	both.event.Unpack(packed)
	return f.Open(&both.view, &both.event, nil)
}

// frameVariable lets the work meter find its frame; no pattern can spell it.
const frameVariable = "@frame"

type activation Frame

func (a *activation) Parent() interpreter.Activation { return nil }

func (a *activation) ResolveName(name string) (any, bool) {
	f := (*Frame)(a)
	switch name {
	case "event":
		return f.Event.asValue(f.library), true
	case "session":
		return f.library.session.Value(f.Event), true
	case frameVariable:
		return f, true
	}
	if step := f.scope.step(name); step >= 0 {
		return f.library.event.Value(f.Steps[step]), true
	}
	if f.scope.aggregate(name) {
		return f.Aggregates.named(name), true
	}
	if macro := f.macros[name]; macro != nil {
		return macro.eval(f), true
	}
	if varied := f.varied[name]; varied != nil {
		return f.variant(varied), true
	}
	if step := f.scope.run(name); step >= 0 {
		events := make([]ref.Val, len(f.Runs[step]))
		for i, view := range f.Runs[step] {
			events[i] = f.library.event.Value(view)
		}
		f.Spend(itemBytes * len(events))
		return types.NewRefValList(types.DefaultTypeAdapter, events), true
	}
	return nil, false
}

func (a *Aggregates) named(name string) ref.Val {
	switch name {
	case "count":
		return types.Int(a.Count)
	case "distinct":
		return types.Int(a.Distinct)
	case "sum":
		return types.Double(a.Sum)
	case "min":
		return types.Double(a.Min)
	}
	return types.Double(a.Max)
}
