package secret

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxValueBytes = 4096
	// maxJudgedBytes is longer than any name or placeholder. An unquoted value past it is
	// taken unread, since a run of names would otherwise be read once for each of them.
	maxJudgedBytes = 128
)

// form is how a value is tied to its name, and so how sure a secret is to follow.
type form uint8

const (
	formPlain    form = iota // name: value, which may as well be code or a form's label
	formSetting              // NAME=value: even a plain word is the secret
	formSentence             // the password is value: it must look generated
)

// value is text[start:end], inside its quotes if it has any.
type value struct {
	start, end int
	quoted     bool
}

// findValue judges the value at start, which follows a name of the given kind.
func findValue(text string, start int, kind string, how form) Finding {
	return judgeValue(text, delimitValue(text, start), kind, how)
}

func judgeValue(text string, v value, kind string, how form) Finding {
	if kind == kindAuthorization {
		v, how = skipScheme(text, v)
	}
	content := text[v.start:v.end]
	if len(content) < 4 || isLink(content) {
		return Finding{}
	}
	if len(content) > maxJudgedBytes && !v.quoted && kind != kindCookie && !isPath(content) {
		return narrowToToken(text, Finding{kind, v.start, v.end})
	}
	if isStandIn(content) || !v.quoted && isCode(text, v, kind, how) || how == formSentence && !looksChosen(content) {
		return Finding{}
	}
	var secret bool
	switch kind {
	case kindCookie:
		secret = strings.IndexByte(content, '=') > 0 && len(content) >= 12
		for !v.quoted && secret && strings.HasPrefix(text[v.end:], "; ") && bare.has(text, v.end+2) {
			v.end = skipBare(text, v.end+2)
		}
	case kindPassword:
		secret = isPassword(text, v, how)
	default:
		secret = isKey(content, v.quoted, how)
	}
	if !secret {
		return Finding{}
	}
	return narrowToToken(text, Finding{kind, v.start, v.end})
}

// narrowToToken gives a finding its issuer's kind, if it has one.
func narrowToToken(text string, found Finding) Finding {
	if token := findToken(text, found.Start); token.End >= found.End {
		return token
	}
	return found
}

func isPassword(text string, v value, how form) bool {
	content := text[v.start:v.end]
	switch {
	case isWording(content) || isValidationRule(content):
		return false
	case v.quoted: // "mypassword" is what examples write
		return digit.count(content) > 0 || !strings.Contains(strings.ToLower(content), "password")
	case digit.count(content) == 0 && startsWithLetter(text[v.end:]): // MySQL的密码
		return false
	case how == formSetting:
		return true
	case len(content) < 6:
		return false
	case strings.ContainsFunc(content, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' }):
		return true
	case strings.HasSuffix(text[:v.start], "："):
		return letter.count(content) == len(content) && !blank.has(text, v.end)
	}
	return endsLine(text, v.end) && strings.HasSuffix(text[:v.start], ": ") && lower.count(content) == len(content)
}

func isKey(content string, quoted bool, how form) bool {
	if !isASCII(content) || strings.Contains(content, " ") || isPath(content) || isValidationRule(content) ||
		strings.Count(content, ".") > 2 && letter.count(content) == 0 { // an address or an object identifier
		return false
	}
	return len(content) >= 8 && (how == formSetting || looksRandom(content)) ||
		quoted && len(content) >= 12 && digit.count(content) > 0 ||
		len(content) >= 20 && letter.count(content) == len(content) && !isNoun(content)
}

// isNoun recognises a long German compound.
func isNoun(word string) bool {
	return upper[word[0]] && upper.count(word) == 1 && vowel.count(word)*10 >= len(word)*3
}

// looksChosen tells a password or key from the word, date or file name that a sentence may hold in its place.
func looksChosen(content string) bool {
	digits := digit.count(content)
	if len(content) < 6 || digits == 0 || strings.Contains(content, " ") || isPath(content) {
		return false
	}
	return digits == len(content) || letter.count(content) > 0
}

// bare is the ASCII that an unquoted value may hold.
var bare = func() *charset {
	var set charset
	for c := '!'; c <= '~'; c++ {
		set[c] = !strings.ContainsRune("\"'`\\,;&|<>()[]{}", c)
	}
	return &set
}()

// firstUnspaced is where the scripts begin that put no space between a value and the next word.
const firstUnspaced = 0x800

// skipBare returns where the unquoted value at start ends.
func skipBare(text string, start int) int {
	end, limit := start, min(len(text), start+maxValueBytes)
	for end < limit {
		end = bare.skip(text, end, limit-end)
		r, size := utf8.DecodeRuneInString(text[end:])
		if r < utf8.RuneSelf || r >= firstUnspaced || unicode.IsSpace(r) || r == '«' || r == '»' || r == '،' {
			break
		}
		end += size
	}
	return end
}

// pairedQuotes are the quotes other than ASCII's, and Markdown's bold.
var pairedQuotes = [][2]string{{"“", "”"}, {"‘", "’"}, {"「", "」"}, {"『", "』"}, {"«", "»"}, {"„", "“"}, {"＂", "＂"}, {"**", "**"}}

// quotesAt returns the quote that opens at text[at], and the one that would close it.
func quotesAt(text string, at int) (opening, closing string) {
	rest := text[at:]
	if strings.HasPrefix(rest, `\"`) {
		return `\"`, `\"`
	}
	if quote.has(rest, 0) {
		return rest[:1], rest[:1]
	}
	for _, pair := range pairedQuotes {
		if strings.HasPrefix(rest, pair[0]) {
			return pair[0], pair[1]
		}
	}
	return "", ""
}

func delimitValue(text string, start int) value {
	if strings.HasPrefix(text[start:], "**`") {
		start += 2
	}
	opening, closing := quotesAt(text, start)
	if opening == "" {
		return bareValue(text, start)
	}
	start += len(opening)
	limit := start + maxValueBytes
	if opening != closing { // the next label's quote would not end the search
		limit = start + maxJudgedBytes
	}
	for end := start; end < min(len(text), limit) && text[end] != '\n'; end++ {
		if strings.HasPrefix(text[end:], closing) {
			return value{start, end, true}
		}
		if text[end] == '\\' {
			end++
		}
	}
	return bareValue(text, start)
}

// bareValue leaves the sentence its full stop, and the end of its bold.
func bareValue(text string, start int) value {
	content := text[start:skipBare(text, start)]
	if !strings.HasSuffix(content, "***") {
		content = strings.TrimSuffix(content, "**")
	}
	if !strings.HasSuffix(content, "..") {
		content = strings.TrimRight(content, ".:")
	}
	return value{start, start + len(content), false}
}

// skipScheme narrows an Authorization header's value to what follows its scheme.
func skipScheme(text string, v value) (value, form) {
	word := letter.skip(text, v.start, 16)
	switch strings.ToLower(text[v.start:word]) {
	case "bearer", "basic", "token", "bot", "apikey":
		from := blank.skip(text, word, 16)
		if from > word && v.quoted {
			return value{from, max(from, v.end), true}, formSetting
		} else if from > word {
			return bareValue(text, from), formSetting
		}
	}
	return v, formPlain
}

func isLink(content string) bool {
	return strings.HasPrefix(content, "http") && strings.Contains(content, "://")
}

func isPath(content string) bool {
	return strings.HasPrefix(content, "~/") || strings.HasPrefix(content, "./") ||
		content[0] == '/' && (strings.Contains(content, ".") || !looksRandom(content))
}

func endsLine(text string, at int) bool {
	return at == len(text) || text[at] == '\n' || text[at] == '\r'
}
