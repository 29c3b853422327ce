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
	if strings.Contains(text, `\`) || strings.Contains(text, "\r") {
		text = escapedBreaks.Replace(text)
	}
	return visible(html.UnescapeString(text))
}

func visible(text string) string {
	if isASCII(text) {
		return text
	}
	const tags = 0xE0000
	return norm.NFKC.String(strings.Map(func(r rune) rune {
		switch {
		case r < utf8.RuneSelf:
		case r == 0xFDFA || r == 0xFDFB || r >= 0x3300 && r <= 0x3357:
			return ' ' // whole words in one sign, which would multiply the text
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
	text = strings.ToLower(strings.TrimSpace(text))
	plain := true
	for i := 0; i < len(text) && plain; i++ {
		plain = text[i] > ' ' && text[i] < utf8.RuneSelf || text[i] == ' ' && text[i+1] != ' '
	}
	if plain {
		return text
	}
	spaced := make([]byte, 0, len(text)+1)
	for field := range strings.FieldsSeq(text) {
		spaced = append(append(spaced, field...), ' ')
	}
	return string(spaced[:len(spaced)-1])
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

// class is a set of characters, with a table for those of ASCII.
type class struct {
	ascii [256]bool
	has   func(rune) bool
}

func newClass(has func(rune) bool) *class {
	c := &class{has: has}
	for r := range rune(utf8.RuneSelf) {
		c.ascii[r] = has(r)
	}
	return c
}

// skip passes the characters from at on that are members, or those that are not.
func (c *class) skip(text string, at int, members bool) int {
	for at < len(text) {
		if b := text[at]; b < utf8.RuneSelf {
			if c.ascii[b] != members {
				break
			}
			at++
		} else if r, size := utf8.DecodeRuneInString(text[at:]); c.has(r) == members {
			at += size
		} else {
			break
		}
	}
	return at
}

func (c *class) runs(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := c.skip(text, 0, false); at < len(text); at = c.skip(text, at, false) {
			start := at
			if at = c.skip(text, at, true); !yield(text[start:at]) {
				return
			}
		}
	}
}

var wordRunes = newClass(isWordRune)

// words yields the runs of letters and digits.
func words(text string) iter.Seq[string] { return wordRunes.runs(text) }

// squeeze keeps only letters and digits, in lower case, so that neither case
// nor spacing nor punctuation hides content.
func squeeze(text string) string {
	if wordRunes.skip(text, 0, true) == len(text) {
		return strings.ToLower(text)
	}
	var squeezed strings.Builder
	squeezed.Grow(len(text))
	for word := range words(text) {
		squeezed.WriteString(word)
	}
	return strings.ToLower(squeezed.String())
}

func countDigits(text string) int {
	n := 0
	for i := range len(text) {
		if isDigit(rune(text[i])) {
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
