package table

import (
	"fmt"
	"unicode"
	"unicode/utf16"
)

// SafeJSON returns JSON with the same meaning, in which no character acts on a terminal or is invisible.
func SafeJSON(text string) string {
	hidden := func(r rune) bool { return r >= 0x7f && (actsOnTerminal(r) || unicode.Is(unicode.Cf, r)) }
	return escapeRunes(text, hidden, func(r rune) (escaped string) {
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped += fmt.Sprintf(`\u%04x`, unit)
		}
		return escaped
	})
}
