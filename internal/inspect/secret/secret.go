// Package secret finds credentials and personal data in text, and replaces
// them. It reads a text once: a table of byte pairs says where a finding could
// begin, and only there does a rule run. Time is linear in the text's length.
package secret

import (
	"slices"
	"strings"
)

// Class is a set of families of findings.
type Class uint8

// The families.
const (
	Credentials Class = 1 << iota // keys, tokens and passwords
	Cards                         // payment card numbers
	Personal                      // e-mail addresses, phone, bank account and social security numbers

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

var rules = [8]rule{
	{Credentials, findPrivateKey, []pairs{{"-", "B"}}},
	{Credentials, findToken, tokenPairs()},
	{Credentials, findURLPassword, []pairs{{":", "/"}}},
	{Credentials, findAssignment, []pairs{{"=:", ""}}},
	{Credentials, findOption, []pairs{{" ", "-"}}},
	{Cards, findCard, []pairs{{"23456", digitChars}}},
	{Personal, findPersonalNumber, []pairs{{digitChars + upperChars + "+(", digitChars}, {"1", "-"}}},
	{Personal, findEmail, []pairs{{"@", ""}}},
}

// triggers gives, for two adjacent bytes, the bits of the rules to try there.
var triggers = buildTriggers()

func buildTriggers() *[1 << 16]uint8 {
	table := new([1 << 16]uint8)
	for i, r := range rules {
		for _, p := range r.pairs {
			for _, first := range []byte(p.firsts) {
				for second := range 256 {
					if p.seconds == "" || strings.IndexByte(p.seconds, byte(second)) >= 0 {
						table[int(first)<<8|second] |= 1 << i
					}
				}
			}
		}
	}
	return table
}

// Find returns the findings of the given classes, in order and not overlapping.
func Find(text string, classes Class) []Finding {
	var wanted uint8
	for i, r := range rules {
		if r.class&classes != 0 {
			wanted |= 1 << i
		}
	}
	var found []Finding
	table, done := triggers, 0
	for at := 0; at+1 < len(text); at++ {
		candidates := table[uint16(text[at])<<8|uint16(text[at+1])] & wanted
		for i := 0; candidates != 0; i, candidates = i+1, candidates>>1 {
			if candidates&1 == 0 {
				continue
			}
			if f := rules[i].find(text, at); f.Start >= done && f.Start < f.End {
				found, done = append(found, f), f.End
				at = f.End - 1
				break
			}
		}
	}
	return found
}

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
