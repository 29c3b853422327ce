package event

import (
	"iter"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Object is the text of a valid JSON object, or empty for an absent one.
type Object string

// Value is the text of a valid JSON value, or empty for an absent one.
type Value string

// ParseValue returns the text without the space around it if that is JSON as an event may hold it, or else nothing.
func ParseValue(text string) Value {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	s := scanner{text: text}
	if s.value(0); s.err != nil || s.at < len(text) {
		return ""
	}
	return Value(text)
}

// Members yields the object's members in their written order, nulls included.
func (o Object) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if o == "" {
			return
		}
		s := scanner{text: string(o)}
		for more := s.open('}'); more; more = s.more('}') {
			if !yield(s.key(), s.skip()) {
				return
			}
		}
	}
}

// Get returns a member's value. A null one is absent.
func (o Object) Get(key string) Value {
	for name, value := range o.Members() {
		if name == key && value != "null" {
			return value
		}
	}
	return ""
}

// Empty reports whether the object has no member but nulls.
func (o Object) Empty() bool {
	for _, value := range o.Members() {
		if value != "null" {
			return false
		}
	}
	return true
}

// With returns the object with one member replaced or added or, for null, removed.
func (o Object) With(key string, replacement Value) Object {
	text, found := []byte{'{'}, false
	for name, value := range o.Members() {
		if name == key {
			value, found = replacement, true
		}
		if name != key || value != "null" {
			text = AppendMember(text, name, value)
		}
	}
	if !found && replacement != "null" {
		text = AppendMember(text, key, replacement)
	}
	return Object(append(text, '}'))
}

// AppendMember adds a member to the text of an object that is still open.
func AppendMember(text []byte, key string, value Value) []byte {
	if text[len(text)-1] != '{' {
		text = append(text, ',')
	}
	return append(append(AppendQuoted(text, key), ':'), value...)
}

// AppendQuoted appends text as a JSON string, replacing broken UTF-8.
func AppendQuoted(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // its only error reports that replacement
	return dst
}

// Items yields the items of an array.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v == "" {
			return
		}
		s := scanner{text: string(v)}
		for more := s.open(']'); more; more = s.more(']') {
			if !yield(s.skip()) {
				return
			}
		}
	}
}

// Type returns '"', '{', '[', 't', 'f', 'n', '0' for a number, or 0 if absent.
func (v Value) Type() byte {
	switch {
	case v == "":
		return 0
	case v[0] == '-' || v[0]-'0' < 10:
		return '0'
	}
	return v[0]
}

// Text returns the content of a string, or else the value as it is written.
func (v Value) Text() string {
	if v.Type() != '"' {
		return string(v)
	}
	if !strings.Contains(string(v), `\`) {
		return string(v[1 : len(v)-1])
	}
	s := scanner{text: string(v)}
	return s.string()
}

// Number returns a number's value: 3.0 is whole, as 3 is.
func (v Value) Number() (whole int64, fraction float64, isWhole bool) {
	if whole, ok := v.smallWhole(); ok {
		return whole, float64(whole), true
	}
	if !strings.ContainsAny(string(v), ".eE") {
		if whole, err := strconv.ParseInt(string(v), 10, 64); err == nil {
			return whole, float64(whole), true
		}
	}
	fraction, _ = strconv.ParseFloat(string(v), 64) // out of range gives an infinity
	if fraction == math.Trunc(fraction) && math.Abs(fraction) < 1<<63 {
		return int64(fraction), fraction, true
	}
	return 0, fraction, false
}

// smallWhole reads the commonest numbers: digits alone, too few to overflow.
func (v Value) smallWhole() (whole int64, ok bool) {
	for i := range len(v) {
		if v[i]-'0' >= 10 {
			return 0, false
		}
		whole = whole*10 + int64(v[i]-'0')
	}
	return whole, len(v) <= 18
}

// Hash is the same for equal values, however they are spelt.
func (v Value) Hash() uint64 {
	s := scanner{text: string(v)}
	return s.value(0)
}

// skip passes over a value that is known to be valid, and returns it.
func (s *scanner) skip() Value {
	c := s.peek()
	start, depth := s.at, 0
	if c == '"' {
		s.at = min(stringEnd(s.text, start+1)+1, len(s.text))
		return Value(s.text[start:s.at])
	}
	for ; s.at < len(s.text); s.at++ {
		switch s.text[s.at] {
		case '"':
			s.at = stringEnd(s.text, s.at+1)
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth < 0 {
				return Value(s.text[start:s.at])
			}
		case ',', ' ', '\n', '\t', '\r':
			if depth == 0 {
				return Value(s.text[start:s.at])
			}
		}
	}
	s.at = len(s.text)
	return Value(s.text[start:])
}

// stringEnd returns the index of the quote that closes a string, from an index
// inside it but not inside an escape; or the text's length.
func stringEnd(text string, i int) int {
	for from := i; ; i++ {
		next := strings.IndexByte(text[i:], '"')
		if next < 0 {
			return len(text)
		}
		i += next
		slashes := 0
		for i-slashes > from && text[i-slashes-1] == '\\' {
			slashes++
		}
		if slashes%2 == 0 {
			return i
		}
	}
}

// unescape decodes the escape that text starts with; size is 0 if it is none.
func unescape(text string) (r rune, size int) {
	if len(text) < 2 || text[0] != '\\' {
		return 0, 0
	}
	if i := strings.IndexByte(`n"\t/rbf`, text[1]); i >= 0 {
		return rune("\n\"\\\t/\r\b\f"[i]), 2
	}
	first, ok := codeUnit(text)
	if !ok {
		return 0, 0
	}
	if !utf16.IsSurrogate(first) {
		return first, 6
	}
	second, _ := codeUnit(text[6:])
	if pair := utf16.DecodeRune(first, second); pair != utf8.RuneError {
		return pair, 12
	}
	return utf8.RuneError, 6
}

func codeUnit(text string) (rune, bool) {
	if len(text) < 6 || text[:2] != `\u` {
		return 0, false
	}
	unit, err := strconv.ParseUint(text[2:6], 16, 16)
	return rune(unit), err == nil
}
