package table

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Safe returns text as one line that a terminal shows and does not act on:
// control and direction characters become escapes such as \n and \x1b.
func Safe(text string) string { return escapeRunes(text, actsOnTerminal, goEscape) }

// Clip shortens text to at most that many characters, the last being an ellipsis.
func Clip(text string, characters int) string {
	seen, cut := 0, 0
	for i := range text {
		if seen++; seen == characters {
			cut = i
		} else if seen > characters {
			return text[:cut] + "…"
		}
	}
	return text
}

func actsOnTerminal(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func goEscape(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") }

// escapeRunes replaces the chosen characters. A broken byte is seen as U+FFFD, and written so.
func escapeRunes(text string, chosen func(rune) bool, escape func(rune) string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, chosen) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if chosen(r) {
			escaped.WriteString(escape(r))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
