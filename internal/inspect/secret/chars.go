package secret

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// charset is a set of bytes.
type charset [256]bool

func newCharset(members string) *charset {
	var set charset
	for _, c := range []byte(members) {
		set[c] = true
	}
	return &set
}

func allBut(members string) *charset {
	set := newCharset(members)
	for c := range set {
		set[c] = !set[c]
	}
	return set
}

const (
	digitChars  = "0123456789"
	upperChars  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lowerChars  = "abcdefghijklmnopqrstuvwxyz"
	letterChars = upperChars + lowerChars
)

var (
	digit     = newCharset(digitChars)
	upper     = newCharset(upperChars)
	lower     = newCharset(lowerChars)
	letter    = newCharset(letterChars)
	alnum     = newCharset(letterChars + digitChars)
	upperNum  = newCharset(upperChars + digitChars)
	hexDigit  = newCharset(digitChars + "abcdefABCDEF")
	urlSafe   = newCharset(letterChars + digitChars + "_-")
	dotted    = newCharset(letterChars + digitChars + "_-.")
	anyBase64 = newCharset(letterChars + digitChars + "_-.+/=~")
	blank     = newCharset(" \t")
	quote     = newCharset("\"'`")
)

// has reports whether text[at] exists and is in the set.
func (set *charset) has(text string, at int) bool {
	return at >= 0 && at < len(text) && set[text[at]]
}

// skip returns the end of the run of members from at, at most limit long.
func (set *charset) skip(text string, at, limit int) int {
	for stop := min(len(text), at+limit); at < stop && set[text[at]]; {
		at++
	}
	return at
}

// skipBack returns the start of the run of members before at, at most limit long.
func (set *charset) skipBack(text string, at, limit int) int {
	for stop := max(0, at-limit); at > stop && set[text[at-1]]; {
		at--
	}
	return at
}

func (set *charset) count(text string) int {
	n := 0
	for i := range len(text) {
		if set[text[i]] {
			n++
		}
	}
	return n
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

func startsWithLetter(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsLetter(first)
}

// startsWord reports whether a word begins at text[at]. The tail of an escape
// such as \n or %20 is no part of a word.
func startsWord(text string, at int) bool {
	return !alnum.has(text, at-1) ||
		at >= 2 && text[at-2] == '\\' && strings.IndexByte("nrt", text[at-1]) >= 0 ||
		at >= 3 && text[at-3] == '%' && hexDigit[text[at-2]] && hexDigit[text[at-1]]
}

// looksRandom tells generated text from words joined by dashes or underscores:
// it changes often between lower case, upper case and digits.
func looksRandom(text string) bool {
	changes := 0
	for i := 1; i < len(text); i++ {
		a, b := text[i-1], text[i]
		if alnum[a] && alnum[b] && (digit[a] != digit[b] || !upper[a] && upper[b]) {
			changes++
		}
	}
	digits := digit.count(text)
	return digits > 0 && (changes >= 2 || digits >= 6) || changes*4 >= len(text)
}
