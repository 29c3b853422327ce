package flow

import (
	"html"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

var escapedBreaks = strings.NewReplacer(`\r\n`, "\n", `\n`, "\n", `\t`, "\t", `\"`, `"`, `\/`, "/", "\r\n", "\n", "\r", "\n")

// readable returns text as a model reads it: escapes resolved, look-alike forms
// folded, invisible characters dropped, and Unicode tag characters spelt out.
func readable(text string) string {
	return visible(html.UnescapeString(escapedBreaks.Replace(text)))
}

func visible(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return text
	}
	const tags = 0xE0000
	return norm.NFKC.String(strings.Map(func(r rune) rune {
		switch {
		case r >= tags+' ' && r <= tags+'~':
			return r - tags
		case unicode.Is(unicode.Cf, r):
			return -1
		case r == '’':
			return '\''
		}
		return r
	}, text))
}

// canonical is the form in which values are compared: lower case, with single spaces.
func canonical(text string) string {
	return strings.Join(strings.Fields(strings.ToLower(text)), " ")
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

// words yields the runs of letters and digits.
func words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool { return !isWordRune(r) })
}

// squeeze keeps only letters and digits, in lower case, so that neither case
// nor spacing nor punctuation hides content.
func squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if !isWordRune(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}

func countDigits(text string) int {
	n := 0
	for _, r := range text {
		if isDigit(r) {
			n++
		}
	}
	return n
}

func setOf(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// commonWords make up greetings and connecting phrases, which any two texts share.
var commonWords = setOf(`a about after all also am an and any anything are as at attached be been before best but by can could
	dear did do does else feel find following for forward free from further get had has have he hello help her here hesitate hi him
	his hope how i if in information is it its just kind know let like look looking may me message more much my need no not of on
	or our out please question questions reach regards see she should sincerely so some soon than thank thanks that the their
	them then there these they this time to up us very want was we well were what when where which who will with would you your`)
