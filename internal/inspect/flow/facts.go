package flow

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"
)

// fact is the fingerprint of something short that survives rewording: an
// identifier, or two names or numbers side by side.
type fact uint64

const identifier fact = 1 // the bit that tells it from a pair

const (
	enoughPairs  = 3 // a call carries a source if it shares so many pairs with it, or one identifier
	minFactBytes = 6
)

func factHash(squeezed string) uint64 { return fact(xxh3.HashString(squeezed)).hash() }

func (f fact) hash() uint64 { return uint64(f &^ identifier) }

var tokenRunes = newClass(func(r rune) bool { return !unicode.IsSpace(r) && !strings.ContainsRune("<>\"'`|()[]{};=&?", r) })

// tokens yields what stands between spaces and brackets, without the punctuation at its ends.
func tokens(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := wordRunes.skip(text, 0, false); at < len(text); at = wordRunes.skip(text, at, false) {
			start := at
			at = tokenRunes.skip(text, at, true)
			token := text[start:at]
			if !wordRunes.ascii[token[len(token)-1]] {
				token = strings.TrimRightFunc(token, func(r rune) bool { return !isWordRune(r) })
			}
			if !yield(token) {
				return
			}
		}
	}
}

func appendFacts(facts []fact, text string) []fact {
	previous := ""
	for token := range tokens(text) {
		first, _ := utf8.DecodeRuneInString(token)
		if unicode.IsLower(first) && countDigits(token) == 0 && !strings.Contains(token, "@") || isDate(token) {
			previous = ""
			continue
		}
		squeezed := squeeze(token)
		if isIdentifier(token, squeezed) {
			facts = append(facts, fact(factHash(squeezed))|identifier)
		}
		if commonWords[squeezed] || calendarWords[squeezed] {
			squeezed = ""
		}
		if previous != "" && squeezed != "" && len(previous)+len(squeezed) >= minFactBytes {
			facts = append(facts, fact(factHash(previous+squeezed)))
		}
		previous = squeezed
	}
	// An account or phone number written in groups is no single token.
	if len(text) < 64 && countDigits(text) >= 9 && kindOf(canonical(text)) == Account {
		facts = append(facts, fact(factHash(squeeze(text)))|identifier)
	}
	return facts
}

var calendarWords = setOf(`january february march april may june july august september october november december
	monday tuesday wednesday thursday friday saturday sunday am pm`)

// isIdentifier recognises an e-mail address, a code, or a number too particular to be shared by chance.
func isIdentifier(token, squeezed string) bool {
	digits := countDigits(squeezed)
	switch {
	case strings.Contains(token, "@"):
		return isEmail(token)
	case digits == len(squeezed):
		return len(strings.Trim(squeezed, "0")) >= 5 && digits >= 6 && !strings.Contains(token, ":")
	case strings.Contains(token, "://"):
		return false
	}
	changes := 0
	for i := 1; i < len(squeezed); i++ {
		if isDigit(rune(squeezed[i])) != isDigit(rune(squeezed[i-1])) {
			changes++
		}
	}
	return len(squeezed) >= minFactBytes && (digits >= 6 || changes >= 3)
}
