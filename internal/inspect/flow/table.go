package flow

import (
	"math/bits"
	"math/rand/v2"
)

// spread places hashes in a table. It is random so that no text can crowd one place; no answer depends on it.
var spread = rand.Uint64() | 1

// table maps hashes to parts of a text. It fills several times faster than a map.
type table struct {
	slots []slot
	used  int
}

type slot struct {
	hash uint64
	part part
}

func newTable(entries int) table {
	return table{slots: make([]slot, 1<<bits.Len(uint(entries+entries/2+8)))}
}

func (t *table) find(hash uint64) *slot {
	mask := uint64(len(t.slots) - 1)
	at := hash * spread >> bits.LeadingZeros64(mask)
	for t.slots[at].part.length != 0 && t.slots[at].hash != hash {
		at = (at + 1) & mask
	}
	return &t.slots[at]
}

// get gives a part of length 0 for an unknown hash.
func (t *table) get(hash uint64) part { return t.find(hash).part }

func (t *table) set(hash uint64, p part) {
	s := t.find(hash)
	if s.part.length == 0 {
		t.used++
	}
	if *s = (slot{hash, p}); t.used > len(t.slots)/4*3 {
		old := t.slots
		t.slots = make([]slot, 2*len(old))
		for _, kept := range old {
			if kept.part.length != 0 {
				*t.find(kept.hash) = kept
			}
		}
	}
}
