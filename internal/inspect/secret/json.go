package secret

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// MaskJSON is Mask for the text of a JSON value, which stays valid and keeps
// its order and spacing. It also masks whatever is kept under a secret's name:
// {"password": "x"}, {"name": "API_KEY", "value": "x"}, ["--token", "x"].
func MaskJSON(text string) string {
	var (
		out       []byte
		done      int
		kind      string   // of the secret that the next value is, if it is one
		named     string   // the kind that the object's "name" or "key" member announced
		key       string   // the current member's name
		enclosing []string // for each open array its kind; for each open object, "{"
	)
	replace := func(start, end int, value string) {
		out = append(out, text[done:start]...)
		out, _ = jsontext.AppendQuote(out, value) // the only error is broken UTF-8, which it replaces
		done = end
	}
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '{':
			enclosing, kind, named = append(enclosing, "{"), "", ""
		case c == '[':
			enclosing = append(enclosing, kind)
		case (c == '}' || c == ']') && len(enclosing) > 0:
			enclosing, kind, named = enclosing[:len(enclosing)-1], "", ""
			if n := len(enclosing); n > 0 && enclosing[n-1] != "{" {
				kind = enclosing[n-1]
			}
		case c == '"':
			value, end := readString(text, at)
			isKey := strings.HasPrefix(text[pemSpace.skip(text, end, len(text)):], ":")
			if masked := Mask(value); masked != value && (isKey || kind == "") {
				replace(at, end, masked)
			} else if !isKey && kind != "" && value != "" && !strings.HasPrefix(value, markerStart) {
				replace(at, end, marker(kind))
			}
			at = end - 1
			switch n := len(enclosing); {
			case isKey:
				if key, kind = value, kindOfName(value); strings.EqualFold(key, "value") {
					kind = named
				}
			case n > 0 && enclosing[n-1] != "{":
				if kind = enclosing[n-1]; kind == "" && strings.HasPrefix(value, "--") {
					kind = kindOfName(value)
				}
			case strings.EqualFold(key, "name") || strings.EqualFold(key, "key"):
				named = kindOfName(value)
			}
		case digit[c] || c == '-':
			end := numberChars.skip(text, at, len(text))
			if kind == kindPassword || kind != "" && end-at >= 6 {
				replace(at, end, marker(kind))
			} else if card := findCard(text, at); card.End == end {
				replace(at, end, marker(card.Kind))
			}
			at = end - 1
		}
	}
	if out == nil {
		return text
	}
	return string(append(out, text[done:]...))
}

var numberChars = newCharset(digitChars + "+-.eE")

// readString returns the JSON string that opens at text[at], and where it ends.
func readString(text string, at int) (value string, end int) {
	escaped := false
	for end = at + 1; end < len(text) && text[end] != '"'; end++ {
		if text[end] == '\\' {
			escaped = true
			end++
		}
	}
	if end >= len(text) {
		return text[at+1:], len(text)
	}
	if !escaped {
		return text[at+1 : end], end + 1
	}
	unquoted, _ := jsontext.AppendUnquote(nil, text[at:end+1]) // a broken escape is replaced
	return string(unquoted), end + 1
}
