package ledger

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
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
		v.fail("no entry has the hash %s: if that is the head that you noted, the ledger was cut short or rewritten since", head)
	}
	return v
}

func (v *Verification) fail(format string, args ...any) {
	if v.OK = false; len(v.Problems) < maxProblems {
		v.Problems = append(v.Problems, fmt.Sprintf(format, args...))
	}
}

var hashForm = regexp.MustCompile(`^[0-9a-f]{64}$`)

// ReadHead reads a head as a person gives it, and tells a slip of theirs from a hash that the ledger lacks.
func ReadHead(entries []Entry, text string) (string, error) {
	const mostSlips = 16 // two hashes differ in about 55 places
	head := strings.ToLower(strings.TrimSpace(text))
	if head == "" || slices.ContainsFunc(entries, func(e Entry) bool { return e.Hash == head }) {
		return head, nil
	}
	if !hashForm.MatchString(head) {
		return "", fmt.Errorf("the head seems mistyped: it must be 64 hexadecimal digits, and has %d characters", utf8.RuneCountInString(head))
	}
	for _, e := range entries {
		if levenshtein.ComputeDistance(e.Hash, head) <= mostSlips {
			return "", fmt.Errorf("the head seems mistyped: it is nearly the hash of entry %d", e.Number)
		}
	}
	return head, nil
}
