package code

import "strings"

type tokenKind uint8

const (
	symbol  tokenKind = iota // one byte of punctuation, or a line's end
	name                     // a name with its dots, such as os.path.join or .unlink
	literal                  // the text between quotes
)

type token struct {
	kind tokenKind
	text string
}

func (t token) is(text string) bool { return t.kind != literal && t.text == text }

// tokenize splits source in any language with C-like or Python-like quotes and comments.
func tokenize(source string) []token {
	tokens := make([]token, 0, len(source)/6)
	for i := 0; i < len(source); {
		c, rest := source[i], source[i:]
		size := 1
		switch {
		case c == ' ' || c == '\t' || c == '\r':
		case c == '\\':
			size = 2
		case startsComment(source, i, tokens):
			if size = strings.IndexByte(rest, '\n'); size < 0 {
				size = len(rest)
			}
		case c == '"' || c == '\'' || c == '`':
			var text string
			if text, size = quoted(rest); size > 1 {
				tokens = append(tokens, token{literal, text})
			}
		case isNameByte(c):
			for size < len(rest) && isNameByte(rest[size]) {
				size++
			}
			isStringPrefix := size <= 2 && size < len(rest) && (rest[size] == '"' || rest[size] == '\'') && strings.Trim(rest[:size], "rbfuRBFU") == ""
			if !isStringPrefix {
				tokens = append(tokens, token{name, rest[:size]})
			}
		default:
			tokens = append(tokens, token{symbol, rest[:1]})
		}
		i += size
	}
	return tokens
}

// startsComment takes "//" only where no division can stand, and "#" only after a space.
func startsComment(source string, i int, before []token) bool {
	if source[i] == '#' {
		return i == 0 || source[i-1] <= ' '
	}
	if !strings.HasPrefix(source[i:], "//") {
		return false
	}
	return len(before) == 0 || before[len(before)-1].kind == symbol && strings.Contains("\n;{},", before[len(before)-1].text)
}

// quoted reads the string that starts text. A quote that is never closed has size 1.
func quoted(text string) (content string, size int) {
	quote := text[:1]
	if triple := text[:min(3, len(text))]; triple == `"""` || triple == "'''" {
		quote = triple
	}
	spansLines := len(quote) == 3 || quote == "`"
	for i := len(quote); i < len(text) && (spansLines || text[i] != '\n'); i++ {
		if text[i] == '\\' {
			i++
		} else if text[i] == quote[0] && strings.HasPrefix(text[i:], quote) {
			return text[len(quote):i], i + len(quote)
		}
	}
	return "", 1
}

func isNameByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '.' || c == '$' || c > '~'
}
