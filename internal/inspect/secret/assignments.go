package secret

import "strings"

const maxValueBytes = 4096

// bare is what an unquoted value may hold.
var bare = func() *charset {
	var set charset
	for c := '!'; c <= 0xff; c++ {
		set[c] = !strings.ContainsRune("\"'`\\,;&|<>()[]{}", c)
	}
	return &set
}()

// findAssignment finds the value in `name = value`, `name: value` and their
// quoted forms, from the sign, if the name is a secret's.
func findAssignment(text string, at int) Finding {
	nameEnd := blank.skipBack(text, at, 16)
	if quote.has(text, nameEnd-1) {
		nameEnd--
		if nameEnd > 0 && text[nameEnd-1] == '\\' {
			nameEnd--
		}
	} else if strings.HasSuffix(text[:nameEnd], "**") {
		nameEnd -= 2
	}
	if nameEnd < 3 || !lastPairs[text[nameEnd-2]&31][text[nameEnd-1]&31] {
		return Finding{}
	}
	name := text[urlSafe.skipBack(text, nameEnd, maxNameBytes):nameEnd]
	kind := kindOfName(name)
	if kind == "" || name == "pass" && text[at] == ':' && letter.has(text, nameEnd-len(" pass")-1) { // "First pass: ..."
		return Finding{}
	}
	start := at + 1
	switch sign := text[at:min(len(text), at+3)]; {
	case sign[:2] == "==" || sign[:2] == "::":
		return Finding{}
	case sign[:2] == ":=" || sign[:2] == "=>":
		start++
	case sign == ":**":
		start += 2
	}
	start = blank.skip(text, start, 16)
	// NAME=value and --name=value are settings; name=value may as well be code.
	setting := text[at] == '=' && nameEnd == at && start == at+1 &&
		(name[0] == '-' || upper.count(name) == letter.count(name) || strings.ContainsAny(text[max(0, at-len(name)-1):at], "?&;"))
	found := findValue(text, start, kind, setting)
	if found.Kind == kindSecret && (name == "token" || name == "X-Amz-Signature") && endsInURL(text[:at]) {
		found.Kind = kindLinkToken
	}
	return found
}

func endsInURL(text string) bool {
	text = text[max(0, len(text)-maxValueBytes):]
	return strings.Contains(text[strings.LastIndexAny(text, " \t\n\"'")+1:], "://")
}

// findOption finds the value in ` --password value` and curl's ` -u name:password`.
func findOption(text string, at int) Finding {
	nameEnd := urlSafe.skip(text, at+1, maxNameBytes)
	name, start := text[at+1:nameEnd], blank.skip(text, nameEnd, 16)
	if start == nameEnd || start == len(text) || text[start] == '-' {
		return Finding{}
	}
	if (name == "-u" || name == "--user") && strings.Contains(text[max(0, at-256):at], "curl") {
		if quote.has(text, start) {
			start++
		}
		if colon := strings.IndexByte(text[start:bare.skip(text, start, 256)], ':'); colon >= 0 {
			return findValue(text, start+colon+1, kindPassword, true)
		}
	}
	if kind := kindOfName(name); kind != "" && strings.HasPrefix(name, "--") {
		return findValue(text, start, kind, false)
	}
	return Finding{}
}

// findValue judges the value at start, which follows a name of the given kind.
// In a setting, even a plain word is taken as the secret.
func findValue(text string, start int, kind string, setting bool) Finding {
	start, end, quoted := delimitValue(text, start)
	if kind == kindAuthorization {
		start, end, setting = skipScheme(text, start, end, quoted)
	}
	value := text[start:end]
	if len(value) < 4 || isStandIn(value) || strings.HasPrefix(value, "http") && strings.Contains(value, "://") || !quoted && isCode(text, start, end) {
		return Finding{}
	}
	var secret bool
	switch {
	case kind == kindCookie:
		secret = strings.IndexByte(value, '=') > 0 && len(value) >= 12
		for !quoted && secret && strings.HasPrefix(text[end:], "; ") && bare.has(text, end+2) {
			end = bare.skip(text, end+2, maxValueBytes)
		}
	case kind == kindPassword && quoted:
		secret = strings.Count(value, " ") < 4 && !strings.Contains(strings.ToLower(value), "password") || looksRandom(value) || digit.has(value, len(value)-1)
	case kind == kindPassword:
		secret = setting || len(value) >= 6 && (letter.count(value)+strings.Count(value, "_") < len(strings.TrimRight(value, ".:")) ||
			endsLine(text, end) && strings.HasSuffix(text[:start], ": ") && letter.count(value) == len(value) && upper.count(value) == 0)
	default:
		secret = !strings.Contains(value, " ") && !isPath(value) &&
			(len(value) >= 8 && (setting || looksRandom(value)) || quoted && len(value) >= 12 && digit.count(value) > 0 || len(value) >= 20 && letter.count(value) == len(value))
	}
	if !secret {
		return Finding{}
	}
	if inner := findToken(text, start); inner.End >= end {
		return inner
	}
	return Finding{kind, start, end}
}

// delimitValue returns the bounds of the value at start, inside its quotes if it has any.
func delimitValue(text string, start int) (from, to int, quoted bool) {
	opening := start
	if strings.HasPrefix(text[start:], `\"`) {
		start++
	}
	if !quote.has(text, start) {
		return opening, bare.skip(text, opening, maxValueBytes), false
	}
	closing := text[opening : start+1]
	start++
	for end := start; end < min(len(text), start+maxValueBytes) && text[end] != '\n'; end++ {
		if strings.HasPrefix(text[end:], closing) {
			return start, end, true
		}
		if text[end] == '\\' {
			end++
		}
	}
	return start, bare.skip(text, start, maxValueBytes), false
}

// skipScheme narrows an Authorization header's value to what follows its scheme.
func skipScheme(text string, start, end int, quoted bool) (from, to int, found bool) {
	word := letter.skip(text, start, 16)
	switch strings.ToLower(text[start:word]) {
	case "bearer", "basic", "token", "bot", "apikey":
		if from = blank.skip(text, word, 16); from > word {
			if !quoted {
				end = bare.skip(text, from, maxValueBytes)
			}
			return from, max(from, end), true
		}
	}
	return start, end, false
}

// isCode reports whether an unquoted value is an expression: a call, an index,
// a dotted name, or a variable that is itself named like a secret.
func isCode(text string, start, end int) bool {
	value := strings.TrimRight(text[start:end], ".:")
	if dotted.count(value) < len(value) || digit.has(value, 0) {
		return false
	}
	if end < len(text) && (text[end] == '(' || text[end] == '[') {
		return true
	}
	return !looksRandom(value) && (strings.Contains(value, ".") || kindOfName(value) != "" && strings.Contains(value, "_"))
}

func isPath(value string) bool {
	return strings.HasPrefix(value, "~/") || strings.HasPrefix(value, "./") ||
		value[0] == '/' && (strings.Contains(value, ".") || !looksRandom(value))
}

func endsLine(text string, at int) bool {
	return at == len(text) || text[at] == '\n' || text[at] == '\r'
}

// findURLPassword finds the password in scheme://user:password@host.
func findURLPassword(text string, at int) Finding {
	if !strings.HasPrefix(text[at:], "://") {
		return Finding{}
	}
	start := at + len("://")
	authority := text[start:min(len(text), start+512)]
	if end := strings.IndexAny(authority, "/ \t\r\n\"'<>"); end >= 0 {
		authority = authority[:end]
	}
	colon, end := strings.IndexByte(authority, ':'), strings.LastIndexByte(authority, '@')
	if colon < 0 || end <= colon+1 || strings.Contains(authority, markerStart) || isStandIn(authority[colon+1:end]) {
		return Finding{}
	}
	if user := findToken(text, start); user.End > 0 {
		return Finding{user.Kind, start, start + end}
	}
	return Finding{kindPassword, start + colon + 1, start + end}
}
