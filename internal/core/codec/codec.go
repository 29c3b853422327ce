// Package codec is the compact binary form of remembered events and snapshots.
// Reading copies nothing: strings point into the input.
package codec

import (
	"encoding/binary"
	"errors"
	"math"
)

// Writer appends values to Bytes.
type Writer struct{ Bytes []byte }

func (w *Writer) Uint(v uint64)   { w.Bytes = binary.AppendUvarint(w.Bytes, v) }
func (w *Writer) Int(v int64)     { w.Uint(uint64(v<<1) ^ uint64(v>>63)) }
func (w *Writer) Len(n int)       { w.Uint(uint64(n)) }
func (w *Writer) Hash(v uint64)   { w.Bytes = binary.LittleEndian.AppendUint64(w.Bytes, v) }
func (w *Writer) Float(v float64) { w.Hash(math.Float64bits(v)) }

func (w *Writer) Bool(v bool) {
	if v {
		w.Uint(1)
	} else {
		w.Uint(0)
	}
}

func (w *Writer) String(s string) {
	w.Len(len(s))
	w.Bytes = append(w.Bytes, s...)
}

func (w *Writer) Strings(list []string) {
	w.Len(len(list))
	for _, s := range list {
		w.String(s)
	}
}

// ErrDamaged is what a Reader reports of input that no Writer made.
var ErrDamaged = errors.New("the data is cut short or damaged")

// Reader reads what a Writer wrote. After a failure it gives zero values, and Err is set.
type Reader struct {
	Rest string
	Err  error
}

// Fail stops the reading.
func (r *Reader) Fail(err error) {
	if r.Err == nil {
		r.Err = err
	}
	r.Rest = ""
}

func (r *Reader) Uint() uint64 {
	var v uint64
	for i := 0; i < len(r.Rest) && i < binary.MaxVarintLen64; i++ {
		b := r.Rest[i]
		v |= uint64(b&0x7f) << (7 * i)
		if b < 0x80 {
			r.Rest = r.Rest[i+1:]
			return v
		}
	}
	r.Fail(ErrDamaged)
	return 0
}

func (r *Reader) Int() int64 {
	v := r.Uint()
	return int64(v>>1) ^ -int64(v&1)
}

// Len reads a count of items that follow, each at least a byte long.
func (r *Reader) Len() int {
	n := r.Uint()
	if n > uint64(len(r.Rest)) {
		r.Fail(ErrDamaged)
		return 0
	}
	return int(n)
}

func (r *Reader) Hash() uint64 {
	if len(r.Rest) < 8 {
		r.Fail(ErrDamaged)
		return 0
	}
	v := binary.LittleEndian.Uint64([]byte(r.Rest[:8]))
	r.Rest = r.Rest[8:]
	return v
}

func (r *Reader) Float() float64 { return math.Float64frombits(r.Hash()) }
func (r *Reader) Bool() bool     { return r.Uint() != 0 }

func (r *Reader) String() string {
	n := r.Len()
	s := r.Rest[:n]
	r.Rest = r.Rest[n:]
	return s
}

// Strings appends the list to dst.
func (r *Reader) Strings(dst []string) []string {
	for range r.Len() {
		dst = append(dst, r.String())
	}
	return dst
}
