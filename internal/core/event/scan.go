package event

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/cepd/cepd/schemas"
)

// scanner checks JSON in one pass, and hashes each value so that spelling (key
// order, white space, escapes, 3 or 3.0) makes no difference. No library does
// both without copying; a fuzz test holds it to jsontext.
type scanner struct {
	text       string
	at         int
	broken     bool  // the syntax is wrong, and reading has stopped
	brokenUTF8 bool  // a string needs mending
	err        error // the first fault; after a wrong type or a duplicate key, reading goes on
}

func (s *scanner) refuse(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf(format, args...)
	}
}

func (s *scanner) expected(what string) {
	if s.broken {
		return
	}
	if s.at >= len(s.text) {
		s.stop(fmt.Errorf("not valid JSON: it ends where %s should follow", what))
		return
	}
	found, _ := utf8.DecodeRuneInString(s.text[s.at:])
	s.stop(fmt.Errorf("not valid JSON: %q at byte %d, where %s should be", found, s.at+1, what))
}

func (s *scanner) stop(err error) {
	s.err, s.broken, s.at = err, true, len(s.text)
}

// peek skips white space and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

// open enters the object or array at the cursor, and reports whether it has a first item.
func (s *scanner) open(closer byte) bool {
	s.at++
	if s.peek() == closer {
		s.at++
		return false
	}
	return true
}

// more reports whether another item follows.
func (s *scanner) more(closer byte) bool {
	if s.at < len(s.text) && s.text[s.at] == ',' {
		s.at++
		return true
	}
	return s.moreAfterSpace(closer)
}

func (s *scanner) moreAfterSpace(closer byte) bool {
	switch s.peek() {
	case ',':
		s.at++
		return true
	case closer:
		s.at++
	default:
		s.expected(fmt.Sprintf("',' or %q", closer))
	}
	return false
}

func (s *scanner) key() string {
	// Most keys are short, and have no space around them.
	if rest := s.text[s.at:]; len(rest) > 10 && rest[0] == '"' {
		n := bits.TrailingZeros64(unusual(binary.LittleEndian.Uint64(bytesOf(rest)[1:]))) / 8
		if rest[n+1] == '"' && rest[n+2] == ':' {
			s.at += n + 3
			return rest[1 : n+1]
		}
	}
	if s.peek() != '"' {
		s.expected("a quoted key")
		return ""
	}
	key := s.string()
	if s.peek() != ':' {
		s.expected("':'")
		return ""
	}
	s.at++
	return key
}

func (s *scanner) digits() {
	text, end := s.text, s.at
	for end < len(text) && text[end]-'0' < 10 {
		end++
	}
	if end == s.at {
		s.expected("a digit")
		return
	}
	s.at = end
}

func (s *scanner) accept(a, b byte) bool {
	if s.at < len(s.text) && (s.text[s.at] == a || s.text[s.at] == b) {
		s.at++
		return true
	}
	return false
}

func (s *scanner) number() Value {
	start := s.at
	s.accept('-', '-')
	if !s.accept('0', '0') {
		s.digits()
	}
	if s.accept('.', '.') {
		s.digits()
	}
	if s.accept('e', 'E') {
		s.accept('+', '-')
		s.digits()
	}
	if s.broken {
		return "0"
	}
	return Value(s.text[start:s.at])
}

func (s *scanner) literal(word string) {
	if len(s.text)-s.at >= len(word) && s.text[s.at:s.at+len(word)] == word {
		s.at += len(word)
	} else {
		s.expected("a value")
	}
}

// The hashes of the values that have no content. A null member counts as absent.
const (
	hashNull = iota
	hashFalse
	hashTrue
	hashObject
	hashArray
	hashInt
	hashFloat
)

// Mix combines two hashes, in order.
func Mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0x9e3779b97f4a7c15, b^0xc2b2ae3d27d4eb4f)
	return high ^ low
}

// value checks the value at the cursor and returns its hash.
func (s *scanner) value(depth int) uint64 {
	switch c := s.peek(); {
	case c == '"':
		return xxh3.HashString(s.string())
	case (c == '{' || c == '[') && depth >= schemas.MaxEventDepth:
		s.stop(fmt.Errorf("nested deeper than the limit of %d levels", schemas.MaxEventDepth))
	case c == '{':
		return s.object(depth + 1)
	case c == '[':
		hash := uint64(hashArray)
		for more := s.open(']'); more; more = s.more(']') {
			hash = Mix(hash, s.value(depth+1))
		}
		return hash
	case c == '-' || c-'0' < 10:
		whole, fraction, isWhole := s.number().Number()
		if isWhole {
			return Mix(hashInt, uint64(whole))
		}
		return Mix(hashFloat, math.Float64bits(fraction))
	case c == 't':
		s.literal("true")
		return hashTrue
	case c == 'f':
		s.literal("false")
		return hashFalse
	default:
		s.literal("null")
	}
	return hashNull
}

func (s *scanner) object(depth int) uint64 {
	var keys keySet
	hash := uint64(hashObject)
	for more := s.open('}'); more; more = s.more('}') {
		key := s.key()
		keyHash := s.distinct(&keys, key)
		if value := s.value(depth); value != hashNull {
			hash += Mix(keyHash, value)
		}
	}
	return hash
}

// keySet holds the hashes of an object's keys; few objects need the map.
type keySet struct {
	count int
	first [12]uint64
	rest  map[uint64]bool
}

// distinct refuses a repeated key, since a guard and a tool might read different copies.
func (s *scanner) distinct(keys *keySet, key string) uint64 {
	hash := xxh3.HashString(key)
	if slices.Contains(keys.first[:keys.count], hash) || keys.rest != nil && keys.rest[hash] {
		s.refuse("the key %.64q appears twice", key)
	}
	switch {
	case keys.count < len(keys.first):
		keys.first[keys.count] = hash
		keys.count++
	case keys.rest == nil:
		keys.rest = map[uint64]bool{hash: true}
	default:
		keys.rest[hash] = true
	}
	return hash
}
