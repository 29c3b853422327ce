// Package similar measures how alike two texts are, in any script.
package similar

import (
	"math/bits"
	"math/rand/v2" //nolint:depguard // it only spreads a hash table, and no result depends on it
	"slices"
	"sync"
	"unicode"
	"unicode/utf8"
)

const (
	runeBits = 21
	runMask  = 1<<(3*runeBits) - 1
	counted  = 1 << 63
)

// spread places runs in the table. It is random so that no text can crowd one
// place; the result does not depend on it.
var spread = rand.Uint64() | 1

var scratch = sync.Pool{New: func() any { return new(comparison) }}

type comparison struct{ runs, table []uint64 }

// Jaccard returns the share of the texts' runs of three characters that both have,
// lower-cased and with white space folded. A shorter text is a run by itself.
func Jaccard(a, b string) float64 {
	if a == b {
		return 1
	}
	c := scratch.Get().(*comparison)
	defer scratch.Put(c)
	c.runs = appendRuns(c.runs[:0], a)
	fromB := len(c.runs)
	c.runs = appendRuns(c.runs, b)

	width := bits.Len(uint(2 * len(c.runs)))
	c.table = slices.Grow(c.table[:0], 1<<width)[:1<<width]
	clear(c.table)
	shared, all := 0, 0
	for i, run := range c.runs {
		at := run * spread >> (64 - width)
		for c.table[at] != 0 && c.table[at]&runMask != run {
			at = (at + 1) & (1<<width - 1)
		}
		switch {
		case c.table[at] == 0 && i < fromB:
			c.table[at], all = run, all+1
		case c.table[at] == 0:
			c.table[at], all = run|counted, all+1 // so that a second one is not taken for shared
		case c.table[at] == run && i >= fromB:
			c.table[at], shared = run|counted, shared+1
		}
	}
	return float64(shared) / float64(all)
}

func appendRuns(runs []uint64, text string) []uint64 {
	run, length, spaced := uint64(1), 0, false
	for _, r := range text {
		switch {
		case r > ' ' && r < utf8.RuneSelf:
			if r >= 'A' && r <= 'Z' {
				r += 'a' - 'A'
			}
		case unicode.IsSpace(r):
			spaced = length > 0
			continue
		default:
			r = unicode.ToLower(r)
		}
		if spaced {
			if run, length, spaced = (run<<runeBits|(' '+1))&runMask, length+1, false; length >= 3 {
				runs = append(runs, run)
			}
		}
		if run, length = (run<<runeBits|uint64(r+1))&runMask, length+1; length >= 3 {
			runs = append(runs, run)
		}
	}
	if length < 3 {
		return append(runs, run)
	}
	return runs
}
