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
type fact struct {
	hash   uint64
	weight uint8
}

// A call carries a source if it shares one identifier with it, or three pairs.
const (
	pairWeight       = 1
	identifierWeight = 3
	enoughWeight     = 3

	minFactBytes = 6
)

// tokens yields what stands between spaces and brackets, without the punctuation at its ends.
func tokens(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		separates := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("<>\"'`|()[]{};=&?", r) }
		for token := range strings.FieldsFuncSeq(text, separates) {
			if token = strings.TrimFunc(token, func(r rune) bool { return !isWordRune(r) }); token != "" && !yield(token) {
				return
			}
		}
	}
}

func appendFacts(facts []fact, text string) []fact {
	previous := ""
	for token := range tokens(text) {
		first, _ := utf8.DecodeRuneInString(token)
		if unicode.IsLower(first) && !strings.ContainsAny(token, "@0123456789") || dateShape.MatchString(token) {
			previous = ""
			continue
		}
		squeezed := squeeze(token)
		if isIdentifier(token, squeezed) {
			facts = append(facts, fact{xxh3.HashString(squeezed), identifierWeight})
		}
		if commonWords[squeezed] || calendarWords[squeezed] {
			squeezed = ""
		}
		if previous != "" && squeezed != "" && len(previous)+len(squeezed) >= minFactBytes {
			facts = append(facts, fact{xxh3.HashString(previous + squeezed), pairWeight})
		}
		previous = squeezed
	}
	// An account or phone number written in groups is no single token.
	if len(text) < 64 && countDigits(text) >= 9 && kindOf(canonical(text)) == Account {
		facts = append(facts, fact{xxh3.HashString(squeeze(text)), identifierWeight})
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
		return emailShape.MatchString(token)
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
