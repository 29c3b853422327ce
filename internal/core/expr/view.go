package expr

import (
	"math/bits"

	"github.com/google/cel-go/common/types/ref"

	"github.com/cepd/cepd/internal/core/event"
)

// View is an event with what has been derived from it so far.
type View struct {
	Event *event.Event
	Flow  any // what was seen before this event, for the library's own functions
	// Ahead, if set, is a view without a frame, whose derivations hold for this event too.
	Ahead *View

	frame  *Frame
	stamp  uint64    // tells the frame's memo which event a result belongs to
	fields []ref.Val // the computed fields, by slot
	dirty  bool
	value  structValue[View]

	derived  []derivation // one of each type that Derive was asked for
	deriving derivation   // the one being computed
	adopted  places       // of Ahead's
}

// derivation notes what a value took, so that it counts the same whether or not it was computed ahead.
type derivation struct {
	value any
	work  int
	needs places
}

// places has a bit for each of a view's derivations.
type places uint64

// Derive computes the view's one value of type T, the first time that it is asked for.
func Derive[T any](v *View, compute func(*View) T) T {
	if value, at := find[T](v.derived); at >= 0 {
		v.deriving.needs |= 1 << at
		return value
	}
	v.dirty = true
	if v.Ahead != nil {
		if value, at := find[T](v.Ahead.derived); at >= 0 {
			v.adopt(at)
			return value
		}
	}
	outer := v.deriving
	v.deriving = derivation{}
	value := compute(v)
	v.deriving.value = value
	outer.needs |= 1 << len(v.derived)
	v.derived, v.deriving = append(v.derived, v.deriving), outer
	return value
}

func find[T any](derived []derivation) (value T, at int) {
	for at := range derived {
		if value, is := derived[at].value.(T); is {
			return value, at
		}
	}
	return value, -1
}

func (v *View) adopt(at int) {
	if v.adopted&(1<<at) != 0 {
		return
	}
	v.adopted |= 1 << at
	done := v.Ahead.derived[at]
	for needs := done.needs; needs != 0; needs &= needs - 1 {
		v.adopt(bits.TrailingZeros64(uint64(needs)))
	}
	v.derived = append(v.derived, done)
	v.Spend(done.work)
}

// Spend counts work that is done for the event once, whichever clause asks first. So no clause's limit counts it.
func (v *View) Spend(work int) {
	if v.deriving.work += work; v.frame != nil {
		v.frame.Spend(work)
	}
}

func (v *View) asValue(l *Library) ref.Val {
	v.value = structValue[View]{l.event, v}
	return &v.value
}
