package hosts

import (
	"strings"
	"unicode"
)

// MaxFound is the most URLs that Find returns.
const MaxFound = 1000

// Find gives the distinct URLs of a text in order: what starts with "scheme://" or "www.",
// without the punctuation and Markdown around it.
func Find(text string) []string {
	if !strings.Contains(text, "://") && !strings.Contains(text, "www.") {
		return nil
	}
	var found []string
	seen := map[string]bool{}
	for i := 0; i < len(text) && len(found) < MaxFound; i++ {
		var start, body int
		switch {
		case text[i] == ':' && strings.HasPrefix(text[i:], "://"):
			start, body = schemeStart(text, i), i+len("://")
			if start == i {
				continue
			}
		case text[i] == 'w' && strings.HasPrefix(text[i:], "www.") && (i == 0 || !continuesName(text[i-1])):
			start, body = i, i+len("www.")
		default:
			continue
		}
		end := body + urlLength(text[body:])
		if link := text[start:end]; end > body && !seen[link] {
			seen[link] = true
			found = append(found, link)
		}
		i = end - 1
	}
	return found
}

func continuesName(c byte) bool { return isSchemeByte(c) || c == '@' }

func schemeStart(text string, colon int) int {
	start := colon
	for start > 0 && (isLetter(text[start-1]) || isDigit(text[start-1]) || text[start-1] == '+') {
		start--
	}
	for start < colon && !isLetter(text[start]) {
		start++
	}
	return start
}

// urlLength stops at a space, a quote, or a bracket that the URL did not open.
func urlLength(text string) int {
	open := 0
	end := strings.IndexFunc(text, func(r rune) bool {
		switch r {
		case '(', '[', '{':
			open++
		case ')', ']', '}':
			open--
		}
		return open < 0 || unicode.IsSpace(r) || strings.ContainsRune("<>\"'`|", r)
	})
	if end < 0 {
		end = len(text)
	}
	return len(strings.TrimRight(text[:end], `.,;:!?*\`))
}
