package window

import (
	"cmp"
	"math"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/core/state"
)

// windowState keeps its aggregates up to date, so that no event costs more for a
// longer history. An entry's key is its distinct value, and its extra its addend.
type windowState struct {
	list
	sum    total
	spread *spread // nil where only count and sum are asked for
}

type spread struct {
	min, max extremes
	distinct map[uint64]int
}

var noSpread spread

type windowShape struct{ *rule.Window }

func (w windowShape) fit(frame *expr.Frame) (f fit) {
	if w.Judge == nil {
		f.test(frame, selected|judged, w.When)
		return f
	}
	f.test(frame, selected, w.When)
	f.test(frame, judged, w.Judge)
	return f
}

func (w windowShape) match(m *Matcher, j *Judgement, o *observation) error {
	var failure error
	if o.fits&selected != 0 {
		failure = o.measure(m.frame, w.Window)
		if failure != nil {
			o.fits &^= selected
		}
	}
	st := partOf[windowState](m, j, o)
	if st == nil {
		st = &emptyWindow
	}
	st.expire(windowStart(j, o.pattern))
	if o.fits&judged == 0 || failure != nil {
		return failure
	}
	o.aggregates = st.aggregates(o)
	m.frame.Aggregates = o.aggregates
	holds, err := w.Having.Clauses.Hold(m.frame)
	if holds {
		j.hit(o, st.entries).Aggregates = m.frame.Aggregates
	}
	return err
}

var emptyWindow windowState

func (o *observation) measure(f *expr.Frame, w *rule.Window) (err error) {
	if w.Sum != nil {
		o.sum, err = w.Sum.Number(f)
	}
	if w.Min != nil && err == nil {
		o.min, err = w.Min.Number(f)
	}
	if w.Max != nil && err == nil {
		o.max, err = w.Max.Number(f)
	}
	if w.Distinct != nil && err == nil {
		o.hash, err = w.Distinct.Hash(f)
	}
	return err
}

// aggregates includes the observed event if it is selected, without storing it.
func (st *windowState) aggregates(o *observation) expr.Aggregates {
	s := cmp.Or(st.spread, &noSpread)
	a := expr.Aggregates{Count: int64(len(st.entries)), Distinct: int64(len(s.distinct)), Sum: st.sum.value()}
	least, greatest := -s.min.greatest(), s.max.greatest()
	if o.fits&selected != 0 {
		a.Count, a.Sum = a.Count+1, st.sum.plus(o.sum).value()
		least, greatest = min(least, o.min), max(greatest, o.max)
		if o.hash != 0 && s.distinct[o.hash] == 0 {
			a.Distinct++
		}
	}
	if !math.IsInf(least, 0) {
		a.Min = least
	}
	if !math.IsInf(greatest, 0) {
		a.Max = greatest
	}
	return a
}

func (w windowShape) remember(m *Matcher, j *Judgement, o *observation) {
	if o.fits&selected == 0 {
		return
	}
	st := keep[windowState](m, j, o, o.pattern.Within)
	if victim := m.victim(&st.list, j, o); victim >= 0 {
		st.forget(victim)
	}
	e := m.entry(j, event.Use{})
	e.key, e.extra = o.hash, math.Float64bits(o.sum)
	st.push(e)
	st.count(e.key)
	st.sum = st.sum.plus(o.sum)
	if w.Min != nil {
		st.withSpread().min.add(j.Order, -o.min)
	}
	if w.Max != nil {
		st.withSpread().max.add(j.Order, o.max)
	}
}

// consume empties the window, since all its events were the match's.
func (windowShape) consume(part state.Part, _ []uint64) {
	if st, exists := part.(*windowState); exists {
		st.Release()
		*st = windowState{}
	}
}

func (st *windowState) count(key uint64) {
	if key == 0 {
		return
	}
	if st.withSpread().distinct == nil {
		st.spread.distinct = map[uint64]int{}
	}
	st.spread.distinct[key]++
}

func (st *windowState) withSpread() *spread {
	if st.spread == nil {
		st.spread = new(spread)
	}
	return st.spread
}

func (s *spread) forget(key uint64, remaining []entry) {
	if s.distinct[key] > 1 {
		s.distinct[key]--
	} else {
		delete(s.distinct, key)
	}
	first := uint64(math.MaxUint64)
	if len(remaining) > 0 {
		first = remaining[0].order
	}
	s.min.expire(first)
	s.max.expire(first)
}

func (st *windowState) expire(start int64) {
	for st.startsBefore(start) {
		st.forget(0)
	}
}

func (st *windowState) forget(i int) {
	e := st.remove(i)
	if st.spread != nil {
		st.spread.forget(e.key, st.entries)
	}

	// Taking out an addend that dwarfs the rest would leave mostly rounding error.
	const dwarfs = 1 << 20
	addend := math.Float64frombits(e.extra)
	st.sum = st.sum.plus(-addend)
	if !(math.Abs(addend) <= dwarfs*math.Abs(st.sum.sum+st.sum.lost)) {
		st.sum = total{}
		for _, e := range st.entries {
			st.sum = st.sum.plus(math.Float64frombits(e.extra))
		}
	}
}

// total is a sum that carries what rounding loses, so that it does not drift as a window slides.
type total struct{ sum, lost float64 }

func (t total) plus(addend float64) total {
	sum := t.sum + addend
	if math.Abs(t.sum) >= math.Abs(addend) {
		return total{sum, t.lost + (t.sum - sum + addend)}
	}
	return total{sum, t.lost + (addend - sum + t.sum)}
}

func (t total) value() float64 {
	if math.IsInf(t.sum, 0) {
		return t.sum
	}
	return t.sum + t.lost
}

// extremes are the values that no later one reaches, so the first is the greatest.
type extremes []extreme

type extreme struct {
	order uint64
	value float64
}

func (x *extremes) add(order uint64, value float64) {
	for len(*x) > 0 && (*x)[len(*x)-1].value <= value {
		*x = (*x)[:len(*x)-1]
	}
	*x = append(*x, extreme{order, value})
}

func (x *extremes) expire(first uint64) {
	for len(*x) > 0 && (*x)[0].order < first {
		*x = (*x)[1:]
	}
}

func (x *extremes) greatest() float64 {
	if len(*x) == 0 {
		return math.Inf(-1)
	}
	return (*x)[0].value
}

func (st *windowState) Encode(w *state.Encoder) {
	st.list.Encode(w)
	w.Float(st.sum.sum)
	w.Float(st.sum.lost)
	s := cmp.Or(st.spread, &noSpread)
	for _, x := range []extremes{s.min, s.max} {
		w.Len(len(x))
		for _, e := range x {
			w.Uint(e.order)
			w.Float(e.value)
		}
	}
}

func (windowShape) decode(_ *Matcher, r *state.Decoder, _ uint64) state.Part {
	st := new(windowState)
	st.decode(r)
	st.sum = total{r.Float(), r.Float()}
	for range r.Len() {
		st.withSpread().min.add(r.Uint(), r.Float())
	}
	for range r.Len() {
		st.withSpread().max.add(r.Uint(), r.Float())
	}
	for _, e := range st.entries {
		st.count(e.key)
	}
	return st
}
