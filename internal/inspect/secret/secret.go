// Package secret finds credentials and personal data in text, and replaces
// them. It reads a text once: a table of byte pairs says where a finding could
// begin, and only there does a rule run. Time is linear in the text's length.
package secret

import (
	"math/bits"
	"slices"
	"strings"
)

// Class is a set of families of findings.
type Class uint8

// The families.
const (
	Credentials Class = 1 << iota // keys, tokens and passwords
	Cards                         // payment card numbers
	Personal                      // e-mail addresses, phone, bank account and identity numbers

	Everything = Credentials | Cards | Personal
)

// Finding is the bytes text[Start:End], and what they are.
type Finding struct {
	Kind       string
	Start, End int
}

// A rule looks at text[at:], where one of its pairs stands. The finding may
// begin before at. A zero Finding means none.
type rule struct {
	class Class
	find  func(text string, at int) Finding
	pairs []pairs
}

// pairs is any byte of firsts followed by any of seconds, or by any at all if that is empty.
type pairs struct{ firsts, seconds string }

var rules = [...]rule{
	{Credentials, findPrivateKey, []pairs{{"-", "B"}}},
	{Credentials, findToken, tokenPairs()},
	{Credentials, findURLPassword, []pairs{{":", "/"}}},
	{Credentials, findAssignment, []pairs{{"=:", ""}}},
	{Credentials, findWideAssignment, wideSignPairs()},
	{Credentials, findInSentence, sentencePairs()},
	{Credentials, findElement, []pairs{{"<", "/"}}},
	{Credentials, findOption, []pairs{{" ", "-"}}},
	{Cards, findCard, []pairs{{"23456", digitChars}}},
	{Personal, findPersonalNumber, []pairs{{digitChars + upperChars + "+(", digitChars}, {"1", "-"}}},
	{Personal, findEmail, []pairs{{"@", ""}}},
}

// wideBit stands among the rules' bits where a full-width letter or digit may.
const wideBit = 1 << len(rules)

// triggers gives, for two adjacent bytes, the bits of the rules to try there.
var triggers = buildTriggers()

func buildTriggers() *[1 << 16]uint16 {
	table := new([1 << 16]uint16)
	mark := func(all []pairs, bit uint16) {
		for _, p := range all {
			for _, first := range []byte(p.firsts) {
				for second := range 256 {
					if p.seconds == "" || strings.IndexByte(p.seconds, byte(second)) >= 0 {
						table[second<<8|int(first)] |= bit
					}
				}
			}
		}
	}
	for i, r := range rules {
		mark(r.pairs, 1<<i)
	}
	mark(widePairs, wideBit)
	return table
}

// Find returns the findings of the given classes, in order and not overlapping.
func Find(text string, classes Class) []Finding {
	wanted := uint16(wideBit)
	for i, r := range rules {
		if r.class&classes != 0 {
			wanted |= 1 << i
		}
	}
	var found []Finding
	for at, done := 0, 0; ; at++ {
		var candidates uint16
		if at, candidates = nextTrigger(text, at, wanted); candidates == 0 {
			return found
		}
		if candidates&wideBit != 0 && alnum[narrow(text, at-1)] {
			return findNarrowed(text, classes)
		}
		for candidates &^= wideBit; candidates != 0; candidates &= candidates - 1 {
			if f := rules[bits.TrailingZeros16(candidates)].find(text, at); f.Start >= done && f.Start < f.End {
				found, done = append(found, f), f.End
				at = max(at, f.End-1)
				break
			}
		}
		// Nothing begins inside a number, but after an escape such as %20.
		if digit[text[at]] && at >= 2 && text[at-1] != '%' && text[at-2] != '%' {
			at = digit.skip(text, at, len(text)) - 1
		}
	}
}

// nextTrigger returns the first place from at where one of the wanted rules may apply, and those that may.
func nextTrigger(text string, at int, wanted uint16) (int, uint16) {
	table, wantedOfFour := triggers, uint64(wanted)*0x0001_0001_0001_0001
	// Most stretches hold none, and four look-ups cost little more than one.
	for ; at+5 <= len(text); at += 4 {
		s := text[at : at+5]
		four := uint64(table[pairAt(s, 0)]) | uint64(table[pairAt(s, 1)])<<16 |
			uint64(table[pairAt(s, 2)])<<32 | uint64(table[pairAt(s, 3)])<<48
		if four &= wantedOfFour; four != 0 {
			first := bits.TrailingZeros64(four) / 16
			return at + first, uint16(four >> (16 * first))
		}
	}
	for ; at+1 < len(text); at++ {
		if candidates := table[pairAt(text, at)] & wanted; candidates != 0 {
			return at, candidates
		}
	}
	return at, 0
}

func pairAt(text string, at int) uint16 { return uint16(text[at]) | uint16(text[at+1])<<8 }

// Kinds returns the distinct kinds among findings, in order of appearance.
func Kinds(findings []Finding) []string {
	var kinds []string
	for _, f := range findings {
		if !slices.Contains(kinds, f.Kind) {
			kinds = append(kinds, f.Kind)
		}
	}
	return kinds
}

// Replace puts "[REDACTED:kind]" in the place of each finding. No rule finds
// anything in that marker.
func Replace(text string, findings []Finding) string {
	if len(findings) == 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	done := 0
	for _, f := range findings {
		out.WriteString(text[done:f.Start])
		out.WriteString(marker(f.Kind))
		done = f.End
	}
	out.WriteString(text[done:])
	return out.String()
}

// Mask replaces the credentials and card numbers in text.
func Mask(text string) string {
	return Replace(text, Find(text, Credentials|Cards))
}

const markerStart = "[REDACTED"

func marker(kind string) string { return markerStart + ":" + kind + "]" }
