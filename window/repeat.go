package window

import (
	"strings"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/core/similar"
	"github.com/cepd/cepd/internal/core/state"
)

// repeatState holds the run. An entry's key is the hash of its value, and bit p-1
// of its extra says that it resembles the one p before.
type repeatState struct {
	run      list
	texts    list // of the last period's events, where they are compared by similarity
	progress uint64
}

var emptyRepeat repeatState

type repeatShape struct{ *rule.Repeat }

func (r repeatShape) fit(frame *expr.Frame) (f fit) {
	f.test(frame, selected, r.When)
	f.test(frame, resets, r.Reset)
	if r.Progress != nil && (!isFedBack(frame) || r.Progress.SeesMatches) {
		f.bits |= seenOnly
	}
	return f
}

func (r repeatShape) match(m *Matcher, j *Judgement, o *observation) error {
	st := partOf[repeatState](m, j, o)
	if st == nil {
		st = &emptyRepeat
	}
	st.run.expire(windowStart(j, o.pattern))
	st.texts.expire(windowStart(j, o.pattern))
	failure := o.noteProgress(m.frame, r.Progress, st)
	o.clearsRun = o.fits&resets != 0
	if o.fits&selected == 0 {
		return failure
	}
	var err error
	if r.Similarity < 1 {
		o.text, err = r.Of.Text(m.frame)
	} else {
		o.hash, err = r.Of.Hash(m.frame)
	}
	if err != nil {
		o.fits &^= selected
		return err
	}
	if o.clearsRun {
		return failure
	}
	run := st.run.entries
	o.runLength = len(run)
	for p := min(r.Period, len(run)); p > 0; p-- {
		if st.resembles(m.frame, o, r.Repeat, p) {
			o.resembles |= 1 << (p - 1)
		}
	}
	for p := 1; p <= r.Period && r.Times*p-1 <= len(run); p++ {
		earlier, bit := run[len(run)-(r.Times*p-1):], uint64(1)<<(p-1)
		resembles := o.resembles
		for i := p; i < len(earlier) && resembles&bit != 0; i++ {
			resembles &= earlier[i].extra
		}
		if resembles&bit != 0 {
			j.hit(o, earlier)
			break
		}
	}
	return failure
}

func (o *observation) noteProgress(f *expr.Frame, progress *expr.Value, st *repeatState) error {
	if o.fits&seenOnly == 0 {
		return nil
	}
	value, err := progress.Eval(f)
	if err != nil || expr.IsNull(value) {
		return err
	}
	o.progress = expr.Hash(value)
	if o.progress != st.progress {
		o.fits |= resets
	}
	return nil
}

func (st *repeatState) resembles(f *expr.Frame, o *observation, r *rule.Repeat, back int) bool {
	if r.Similarity < 1 {
		earlier := st.texts.entries[len(st.texts.entries)-back].packed
		f.Spend(expr.ScanWork * (len(o.text) + len(earlier)))
		return similar.Jaccard(o.text, earlier) >= r.Similarity
	}
	return o.hash == st.run.entries[len(st.run.entries)-back].key
}

func (r repeatShape) remember(m *Matcher, j *Judgement, o *observation) {
	var st *repeatState
	switch {
	case o.progress != 0:
		// The last progress must outlive the window, or the same value would look new.
		st = keep[repeatState](m, j, o, max(o.pattern.Within, m.idle))
		st.progress = o.progress
	case o.fits&selected != 0:
		st = keep[repeatState](m, j, o, o.pattern.Within)
	case o.clearsRun:
		st = partOf[repeatState](m, j, o)
	}
	if st != nil && o.clearsRun {
		st.Release()
	}
	if o.fits&selected == 0 {
		return
	}
	e := m.entry(j, event.Use{})
	e.key, e.extra = o.hash, o.resembles
	st.run.trim(r.Times*r.Period - 2)
	st.run.push(e)
	if r.Similarity < 1 {
		e.packed = strings.Clone(o.text)
		st.texts.trim(r.Period - 1)
		st.texts.push(e)
	}
}

func (repeatShape) consume(part state.Part, _ []uint64) {
	if part != nil {
		part.Release()
	}
}

func (st *repeatState) Release() {
	st.run.Release()
	st.texts.Release()
}

func (st *repeatState) Fetch(deep bool) uint64 { return st.run.Fetch(deep) }

func (st *repeatState) Encode(w *state.Encoder) {
	st.run.Encode(w)
	st.texts.Encode(w)
	w.Uint(st.progress)
}

func (repeatShape) decode(_ *Matcher, r *state.Decoder, _ uint64) state.Part {
	st := new(repeatState)
	st.run.decode(r)
	st.texts.decode(r)
	st.progress = r.Uint()
	return st
}
