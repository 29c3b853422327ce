package flow

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// encoding is a way to write bytes as text.
type encoding struct {
	alphabet func(rune) bool
	group    int // characters that decode together
	decode   func(run string) []byte
}

// The decoders return what they read before any fault, which is all that is wanted of them.
var encodings = []encoding{
	{func(r rune) bool { return isASCIIWord(r) || r == '+' || r == '/' || r == '-' || r == '_' }, 4, func(run string) []byte {
		decoded, _ := base64.RawStdEncoding.DecodeString(standardAlphabet.Replace(run))
		return decoded
	}},
	{func(r rune) bool { return unicode.Is(unicode.ASCII_Hex_Digit, r) }, 2, func(run string) []byte {
		decoded, _ := hex.DecodeString(run)
		return decoded
	}},
	{func(r rune) bool { return isASCIIWord(r) && (!isDigit(r) || r >= '2' && r <= '7') }, 8, func(run string) []byte {
		decoded, _ := unpaddedBase32.DecodeString(strings.ToUpper(run))
		return decoded
	}},
}

var (
	standardAlphabet = strings.NewReplacer("-", "+", "_", "/")
	unpaddedBase32   = base32.StdEncoding.WithPadding(base32.NoPadding)
	spacedHex        = regexp.MustCompile(`(?:(?:\\x|0x)?[0-9a-fA-F]{2}(?:, |[ :,.-])|\\x[0-9a-fA-F]{2}){6,}(?:0x)?(?:[0-9a-fA-F]{2})?`)
	hexSpacing       = strings.NewReplacer(`\x`, "", "0x", "", " ", "", ":", "", ",", "", ".", "", "-", "")
)

const (
	minEncodedChars = 8
	minDecodedBytes = 6
)

func isASCIIWord(r rune) bool { return r < utf8.RuneSelf && isWordRune(r) }

// decodings returns the texts that text holds in URL encoding, hex, base64 or
// base32, nested up to depth. Together they are at most four times its length a level.
func decodings(text string, depth int) []string {
	var found []string
	if unescaped := percentDecoded(text); unescaped != text {
		found = append(found, unescaped)
	}
	var hidden strings.Builder
	for _, e := range encodings {
		// Whatever precedes the encoded part of a run shifts its groups.
		for shift := range e.group {
			for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return !e.alphabet(r) }) {
				if len(run)-shift >= minEncodedChars && hidden.Len() < 2*len(text) {
					writeLegible(&hidden, e.decode(run[shift:]))
				}
			}
		}
	}
	if hasSpacedHex(text) {
		for _, run := range spacedHex.FindAllString(text, -1) {
			writeLegible(&hidden, encodings[1].decode(hexSpacing.Replace(run)))
		}
	}
	if hidden.Len() > 0 {
		found = append(found, hidden.String())
	}
	if depth > 1 {
		for _, inner := range found[:len(found):len(found)] {
			found = append(found, decodings(inner, depth-1)...)
		}
	}
	return found
}

// hasSpacedHex spares most texts the regular expression: encoded text has a digit in nearly every pair.
func hasSpacedHex(text string) bool {
	digits, last := 0, 0
	for i := range len(text) {
		if isDigit(rune(text[i])) {
			if i-last > 4 {
				digits = 0
			}
			if digits, last = digits+1, i; digits >= minDecodedBytes {
				return true
			}
		}
	}
	return false
}

// percentDecoded decodes the valid escapes, where net/url would refuse the whole text for one bad one.
func percentDecoded(text string) string {
	parts := strings.Split(text, "%")
	for i, part := range parts[1:] {
		if decoded, err := hex.DecodeString(part[:min(2, len(part))]); err == nil && len(decoded) == 1 {
			parts[i+1] = string(decoded) + part[2:]
		} else {
			parts[i+1] = "%" + part
		}
	}
	return strings.Join(parts, "")
}

// writeLegible keeps the stretches of decoded bytes that are text.
func writeLegible(out *strings.Builder, decoded []byte) {
	illegible := func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) }
	for stretch := range strings.FieldsFuncSeq(string(decoded), illegible) {
		if len(stretch) >= minDecodedBytes {
			out.WriteString(stretch + "\n")
		}
	}
}
