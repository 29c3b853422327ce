// Package suggest finds what a misspelt word was meant to be.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

const longestWord = 128

// Hint returns `; did you mean "x"?` if a candidate is a near miss, or else nothing.
func Hint(word string, candidates []string) string {
	if len(word) > longestWord {
		return ""
	}
	best, allowed := "", 1+len(word)/4
	for _, candidate := range candidates {
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); distance <= allowed && candidate != word {
			best, allowed = candidate, distance-1
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// OrList returns a Hint or, failing that, all the candidates.
func OrList(word string, candidates []string) string {
	if hint := Hint(word, candidates); hint != "" || len(candidates) == 0 {
		return hint
	}
	return "; use one of " + strings.Join(candidates, ", ")
}
