package event

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
	"unsafe"
)

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

func bytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// unusual marks, in eight bytes, the first that is a quote, a backslash, a control character or beyond ASCII.
func unusual(word uint64) uint64 {
	// Flipping one bit puts the quote just above the control characters, and the space above it.
	return (((word ^ ones*2) - ones*'!') | ((word ^ ones*'\\') - ones) | word) & highs
}

// plainRun returns the index of the first quote, backslash or control character from i on.
func (s *scanner) plainRun(i int) int {
	data, wideFrom := bytesOf(s.text), -1
	for {
		for rest := data[i:]; len(rest) >= 16; rest, i = rest[16:], i+16 {
			first, second := unusual(binary.LittleEndian.Uint64(rest)), unusual(binary.LittleEndian.Uint64(rest[8:]))
			if first|second != 0 {
				if i += bits.TrailingZeros64(first) / 8; first == 0 {
					i += bits.TrailingZeros64(second) / 8
				}
				break
			}
		}
		from := i
		for i < len(data) && data[i] >= utf8.RuneSelf {
			i++
		}
		switch {
		case i > from && wideFrom < 0:
			wideFrom = from
		case i > from:
		case i < len(data) && data[i] != '"' && data[i] != '\\' && data[i] >= ' ':
			i++ // within the last sixteen bytes
		default:
			s.brokenUTF8 = s.brokenUTF8 || wideFrom >= 0 && !utf8.Valid(data[wideFrom:i])
			return i
		}
	}
}

// string reads the string at the cursor. Without escapes it is a slice of the text.
func (s *scanner) string() string {
	start := s.at + 1
	if rest := s.text[start:]; len(rest) >= 16 {
		n := bits.TrailingZeros64(unusual(binary.LittleEndian.Uint64(bytesOf(rest)))) / 8
		if n == 8 {
			n += bits.TrailingZeros64(unusual(binary.LittleEndian.Uint64(bytesOf(rest)[8:]))) / 8
		}
		if n < len(rest) && rest[n] == '"' {
			s.at = start + n + 1
			return rest[:n]
		}
	}
	end := s.plainRun(start)
	if end < len(s.text) && s.text[end] == '"' {
		s.at = end + 1
		return s.text[start:end]
	}
	return s.escapedString(start, end)
}

func (s *scanner) escapedString(start, end int) string {
	decoded := append(make([]byte, 0, stringEnd(s.text, end)-start), s.text[start:end]...)
	for s.at = end; s.at < len(s.text) && s.text[s.at] == '\\'; s.at = end {
		r, size := unescape(s.text[s.at:])
		if size == 0 {
			s.expected("a valid escape")
			return ""
		}
		start = s.at + size
		end = s.plainRun(start)
		decoded = append(utf8.AppendRune(decoded, r), s.text[start:end]...)
	}
	if s.at >= len(s.text) || s.text[s.at] != '"' {
		s.expected("the closing quote or an escape")
		return ""
	}
	s.at++
	return unsafe.String(unsafe.SliceData(decoded), len(decoded))
}
