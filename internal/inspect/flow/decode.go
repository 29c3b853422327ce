package flow

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"strings"
	"unicode/utf8"
)

// encoding is a way to write bytes as text.
type encoding struct {
	alphabet *[256]byte // each character's standard form, or 0
	group    int        // characters that decode together
	decode   func(out, run []byte) ([]byte, error)
}

const (
	digits   = "0123456789"
	capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	smalls   = "abcdefghijklmnopqrstuvwxyz"

	minEncodedChars = 8
	minDecodedBytes = 6
)

var (
	hexAlphabet = alphabet(digits+"abcdefABCDEF", "", "")

	// The decoders return what they read before any fault, which is all that is wanted of them.
	encodings = []encoding{
		{alphabet(capitals+smalls+digits+"+/", "-_", "+/"), 4, base64.RawStdEncoding.AppendDecode},
		{hexAlphabet, 2, hex.AppendDecode},
		{alphabet(capitals+"234567", smalls, capitals), 8, base32.StdEncoding.WithPadding(base32.NoPadding).AppendDecode},
	}
)

func alphabet(standard, variants, standFor string) *[256]byte {
	var table [256]byte
	for i, c := range []byte(standard + variants) {
		table[c] = (standard + standFor)[i]
	}
	return &table
}

// decoder finds the texts that a text holds in URL encoding, hex, base64 or base32.
type decoder struct {
	room int  // for what it finds
	full bool // it has left something out

	hidden, run, decoded []byte
}

// decodings looks depth levels deep.
func (d *decoder) decodings(text string, depth int) []string {
	var found []string
	if unescaped := percentDecoded(text); len(unescaped) < len(text) && d.take(len(unescaped)) {
		found = append(found, unescaped)
	}
	d.hidden = d.hidden[:0]
	for _, e := range encodings {
		d.addRuns(text, e)
	}
	d.addSpacedHex(text)
	if len(d.hidden) > 0 {
		found = append(found, string(d.hidden))
	}
	if depth > 1 {
		for _, inner := range found[:len(found):len(found)] {
			found = append(found, d.decodings(inner, depth-1)...)
		}
	}
	return found
}

func (d *decoder) take(bytes int) bool {
	d.room -= bytes
	d.full = d.room < 0
	return !d.full
}

func (d *decoder) addRuns(text string, e encoding) {
	for at := 0; at < len(text) && !d.full; at++ {
		start := at
		for at < len(text) && e.alphabet[text[at]] != 0 {
			at++
		}
		if at-start < minEncodedChars {
			continue
		}
		d.run = append(d.run[:0], text[start:at]...)
		for i, c := range d.run {
			d.run[i] = e.alphabet[c]
		}
		// Whatever precedes the encoded part of a run shifts its groups.
		for shift := 0; shift < e.group && len(d.run)-shift >= minEncodedChars && !d.full; shift++ {
			d.decoded, _ = e.decode(d.decoded[:0], d.run[shift:])
			d.addLegible(d.decoded)
		}
	}
}

// addSpacedHex reads "4b 69 6d", "0x4b, 0x69", "4b:69" and "\x4b\x69".
func (d *decoder) addSpacedHex(text string) {
	for at := 0; at < len(text) && !d.full; at++ {
		d.decoded = d.decoded[:0]
		for rest := text[at:]; ; at = len(text) - len(rest) {
			rest = strings.TrimPrefix(strings.TrimPrefix(rest, `\x`), "0x")
			value, ok := hexByte(rest)
			if !ok {
				break
			}
			d.decoded, rest = append(d.decoded, value), rest[2:]
			if strings.HasPrefix(rest, ", ") {
				rest = rest[2:]
			} else if rest != "" && strings.IndexByte(" :,.-", rest[0]) >= 0 {
				rest = rest[1:]
			} else if !strings.HasPrefix(rest, `\x`) {
				break
			}
		}
		if len(d.decoded) >= minDecodedBytes {
			d.addLegible(d.decoded)
		}
	}
}

// hexByte reads the two hex digits that start text.
func hexByte(text string) (byte, bool) {
	if len(text) < 2 || hexAlphabet[text[0]] == 0 || hexAlphabet[text[1]] == 0 {
		return 0, false
	}
	value := func(c byte) byte { return c&0xf + 9*(c>>6) }
	return value(text[0])<<4 | value(text[1]), true
}

// percentDecoded decodes the valid escapes, where net/url would refuse the whole text for one bad one.
func percentDecoded(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	out := make([]byte, 0, len(text))
	for at := 0; at < len(text); at++ {
		c := text[at]
		if c == '%' {
			if value, ok := hexByte(text[at+1:]); ok {
				c, at = value, at+2
			}
		}
		out = append(out, c)
	}
	return string(out)
}

// addLegible keeps the stretches of decoded bytes that are text.
func (d *decoder) addLegible(decoded []byte) {
	for at := 0; at < len(decoded); at++ {
		start := at
		for at < len(decoded) {
			if c := decoded[at]; c >= ' ' && c <= '~' || c >= '\t' && c <= '\r' {
				at++
			} else if c < 0xC2 {
				break
			} else if r, size := utf8.DecodeRune(decoded[at:]); r >= 0xA0 && r != utf8.RuneError {
				at += size
			} else {
				break
			}
		}
		if length := at - start; length >= minDecodedBytes {
			d.hidden = append(append(d.hidden, decoded[start:start+min(length, max(d.room, 0))]...), '\n')
			if !d.take(length + 1) {
				return
			}
		}
	}
}
