package ledger

import (
	"fmt"
	"slices"
)

// Verification is what checking a ledger found.
type Verification struct {
	OK       bool     `json:"ok"`
	Entries  int      `json:"entries"`
	Head     string   `json:"head"`
	Archived int      `json:"archived"` // entries that the archive's copy confirms
	Problems []string `json:"problems"`
	Notes    []string `json:"notes"`
}

const maxProblems = 20

// Verify checks the chain. A chain that was cut short or wholly rewritten is sound in
// itself, so it also looks for a head noted earlier, unless that is empty.
func Verify(entries []Entry, head string) Verification {
	v := Verification{OK: true, Entries: len(entries), Head: Head(entries)}
	var previous Entry
	for _, e := range entries {
		switch {
		case e.Version > Version:
			v.fail("entry %d has format version %d; this cepd reads version %d", e.Number, e.Version, Version)
		case !e.Intact():
			v.fail("entry %d was altered or lost: it does not fit its hash", e.Number)
		case e.Number != previous.Number+1:
			v.fail("entry %d stands where entry %d should", e.Number, previous.Number+1)
		case e.PreviousHash != previous.Hash:
			v.fail("entry %d was not written after the entry that now stands before it", e.Number)
		}
		previous = e
	}
	if head != "" && !slices.ContainsFunc(entries, func(e Entry) bool { return e.Hash == head }) {
		v.fail("no entry has the hash %s: the ledger was cut short or rewritten since", head)
	}
	return v
}

func (v *Verification) fail(format string, args ...any) {
	if v.OK = false; len(v.Problems) < maxProblems {
		v.Problems = append(v.Problems, fmt.Sprintf(format, args...))
	}
}
