package flow

import (
	"strings"
)

// Phrases returns those of phrases that stand in text as whole words, whatever
// the case, and whatever spaces, punctuation or invisible characters lie between the words.
func Phrases(text string, phrases []string) []string {
	if len(phrases) == 0 {
		return nil
	}
	var found []string
	text = spacedWords(text)
	for _, phrase := range phrases {
		if containsWhole(text, spacedWords(phrase)) {
			found = append(found, phrase)
		}
	}
	return found
}

func spacedWords(text string) string {
	spaced := make([]byte, 0, len(text))
	for word := range words(strings.ToLower(visible(text))) {
		spaced = append(append(spaced, ' '), word...)
	}
	return strings.TrimPrefix(string(spaced), " ")
}
