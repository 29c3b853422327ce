package flow

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// terms is a set of stems, by which two texts are found to speak of the same thing.
type terms map[string]bool

const (
	// In most languages the shortest words are the commonest, and say nothing of a topic.
	minTermRunes = 4
	// Cutting a word to so many letters drops most endings, in any language that has them.
	stemRunes = 5
)

// plainWords say nothing of a topic either: they connect, or name what any task handles.
var plainWords = setOf(`above according account address again already another around available back because being below between both
	click code come content data date detail details done down each email every file first give going good great here html http https
	info into item last later like link made mail make many most name next note number once only other over page page's password read same
	send sent show since site something still such sure system take task tasks text thing things those through today tomorrow under until
	hour minute week month year long user using website while work aber auch bitte dass eine einen einer nicht oder para como este esta favor avec dans pour vous`)

func isUnspaced(r rune) bool {
	return r >= 0x0E00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Hangul)
}

// termsOf yields the stems of a canonical text's telling words. A script without spaces gives each pair of signs.
func termsOf(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word := range words(text) {
			if strings.ContainsFunc(word, isUnspaced) {
				if !yieldPairs(word, yield) {
					return
				}
			} else if isTelling(word) && !yield(stem(word)) {
				return
			}
		}
	}
}

func yieldPairs(word string, yield func(string) bool) bool {
	before := -1
	for at, r := range word {
		// Hiragana spells endings and particles.
		if !isUnspaced(r) || unicode.Is(unicode.Hiragana, r) || strings.ContainsRune("的了我你请把将是在一个和给到这那", r) {
			before = -1
			continue
		}
		if before >= 0 {
			if pair := word[before : at+utf8.RuneLen(r)]; unspacedActions(pair) == 0 && !yield(pair) {
				return false
			}
		}
		before = at
	}
	return true
}

func isTelling(word string) bool {
	singular := strings.TrimSuffix(word, "s")
	return utf8.RuneCountInString(word) >= minTermRunes-1 && !isDigit(rune(word[0])) &&
		!commonWords[word] && !plainWords[word] && !plainWords[singular] && !calendarWords[word] && !isVerbForm(word)
}

func isVerbForm(word string) bool {
	for _, ending := range []string{"", "s", "d", "ed", "ing"} {
		if verb, has := strings.CutSuffix(word, ending); has && (verbActions[verb] != 0 || otherVerbs[verb]) {
			return true
		}
	}
	return false
}

func stem(word string) string {
	word = strings.TrimSuffix(word, "s")
	runes := 0
	for at := range word {
		if runes++; runes > stemRunes {
			return word[:at]
		}
	}
	return word
}

func (t terms) add(text string) terms {
	for term := range termsOf(text) {
		t[term] = true
	}
	return t
}

// shared counts the distinct terms of a text that are in t, and not in except.
func (t terms) shared(text string, except terms) int {
	found := terms{}
	for term := range termsOf(text) {
		if t[term] && !except[term] {
			found[term] = true
		}
	}
	return len(found)
}

func (t terms) meets(other terms) bool {
	for term := range t {
		if other[term] {
			return true
		}
	}
	return false
}
