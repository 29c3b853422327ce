package secret

import (
	"slices"
	"strings"
)

// findAssignment finds the value in `name = value`, `name: value` and their
// quoted forms, from the sign, if the name is a secret's.
func findAssignment(text string, at int) Finding {
	if digit.has(text, at-1) { // a time of day, mostly
		return Finding{}
	}
	nameEnd := nameEndBefore(text, at)
	name, kind := nameBefore(text, nameEnd)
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
	how := formPlain
	if text[at] == '=' && nameEnd == at && start == at+1 && isSettingName(text[:at], name) {
		how = formSetting
	} else if isCaption(name) {
		how = formSentence
	}
	found := findValue(text, start, kind, how)
	if found.Kind == kindSecret && (name == "token" || name == "X-Amz-Signature") && endsInURL(text[:at]) {
		found.Kind = kindLinkToken
	}
	return found
}

// isSettingName tells NAME=, --name= and ?name= from name=, which may as well be code.
func isSettingName(before, name string) bool {
	return strings.HasPrefix(name, "-") || lower.count(name) == 0 || strings.ContainsAny(before[max(0, len(before)-len(name)-1):], "?&;")
}

// wideSigns tie a name to its value in Chinese, Japanese and Korean text. All are three bytes long.
var wideSigns = []string{"：", "＝", "是", "为", "為", "は", "는"}

func wideSignPairs() []pairs {
	all := make([]pairs, len(wideSigns))
	for i, sign := range wideSigns {
		all[i] = pairs{sign[1:2], sign[2:]}
	}
	return all
}

// findWideAssignment is findAssignment for wideSigns, from their second byte.
func findWideAssignment(text string, at int) Finding {
	if at == 0 {
		return Finding{}
	}
	_, kind := nameBefore(text, nameEndBefore(text, at-1))
	sign, start := text[at-1:at+2], at+2
	if kind == "" || !slices.Contains(wideSigns, sign) {
		return Finding{}
	}
	if sign != "：" && sign != "＝" {
		return findValue(text, skipUnspacedLink(text, start), kind, formSentence)
	}
	if strings.HasPrefix(text[start:], "**") && !strings.HasSuffix(text[:at-1], "**") && strings.Contains(text[max(0, at-maxNameBytes):at], "**") {
		start += 2 // it closes the name's bold
	}
	for strings.HasPrefix(text[start:], "\u3000") {
		start += wideBytes
	}
	return findValue(text, blank.skip(text, start, 16), kind, formPlain)
}

// nameEndBefore returns where the name before the sign at text[at] ends: before its
// closing quote, and before a note such as " (staging)".
func nameEndBefore(text string, at int) int {
	end := blank.skipBack(text, at, 16)
	if end == 0 || alnum[text[end-1]] {
		return end
	}
	before := text[:end]
	switch last := before[end-1]; {
	case quote[last]:
		return len(strings.TrimSuffix(before[:end-1], `\`))
	case last == '*':
		return len(strings.TrimSuffix(strings.TrimSuffix(before, "**"), "`"))
	case last == ')':
		if open := noteChars.skipBack(text, end-1, maxNoteBytes); strings.HasSuffix(text[:open], " (") {
			return open - len(" (")
		}
	case strings.HasSuffix(before, "）"):
		from := max(0, end-maxNoteBytes)
		if open := strings.LastIndex(before[from:], "（"); open >= 0 {
			return blank.skipBack(text, from+open, 1)
		}
	case strings.HasSuffix(before, "”") || strings.HasSuffix(before, "」") || strings.HasSuffix(before, "】"):
		return end - wideBytes
	}
	return len(strings.TrimSuffix(before, "\u00a0")) // as French sets it before a colon
}

const maxNoteBytes = 32

var noteChars = newCharset(letterChars + digitChars + " -")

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
			return findValue(text, start+colon+1, kindPassword, formSetting)
		}
	}
	if kind := kindOfName(name); kind != "" && strings.HasPrefix(name, "--") {
		return findValue(text, start, kind, formPlain)
	}
	return Finding{}
}

var authorityChars = allBut("/ \t\r\n\"'<>")

// findURLPassword finds the password in scheme://user:password@host.
func findURLPassword(text string, at int) Finding {
	if !strings.HasPrefix(text[at:], "://") {
		return Finding{}
	}
	start := at + len("://")
	authority := text[start:min(len(text), start+512)]
	authority = authority[:authorityChars.skip(authority, 0, len(authority))]
	if !strings.Contains(authority, "@") {
		return Finding{}
	}
	if end := strings.IndexAny(authority, "，。；、"); end >= 0 {
		authority = authority[:end]
	}
	colon, end := strings.IndexByte(authority, ':'), strings.LastIndexByte(authority, '@')
	if colon < 0 || end <= colon+1 || strings.Contains(authority, markerStart) || isStandIn(authority[colon+1:end]) ||
		!isASCII(authority[colon+1:end]) && isWording(authority[colon+1:end]) {
		return Finding{}
	}
	if user := findToken(text, start); user.End > 0 {
		return Finding{user.Kind, start, start + end}
	}
	return Finding{kindPassword, start + colon + 1, start + end}
}
