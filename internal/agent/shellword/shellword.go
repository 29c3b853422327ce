// Package shellword writes commands for a POSIX shell.
package shellword

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Join quotes each word so that a shell reads it back unchanged.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		var err error
		if quoted[i], err = syntax.Quote(word, syntax.LangPOSIX); err != nil {
			// The library will not write a control character, though it may stand between single quotes.
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
