package secret

import (
	"slices"
	"strings"
)

// issuers are the card networks' ranges of leading digits, with the lengths they issue.
var issuers = []struct {
	low, high string
	lengths   []int
}{
	{"4", "4", []int{13, 16, 19}},       // Visa
	{"51", "55", []int{16}},             // Mastercard
	{"2221", "2720", []int{16}},         // Mastercard
	{"34", "34", []int{15}},             // American Express
	{"37", "37", []int{15}},             // American Express
	{"6011", "6011", []int{16, 19}},     // Discover
	{"644", "659", []int{16, 19}},       // Discover
	{"3528", "3589", []int{16, 19}},     // JCB
	{"300", "305", []int{14, 16}},       // Diners Club
	{"36", "36", []int{14, 16}},         // Diners Club
	{"38", "39", []int{14, 16}},         // Diners Club
	{"62", "62", []int{16, 17, 18, 19}}, // UnionPay
	{"2200", "2204", []int{16}},         // Mir
	{"6759", "6763", []int{16, 18, 19}}, // Maestro
}

// cardSeparators may stand between a card's groups of digits, the same one throughout.
var cardSeparators = []string{" ", "-", ".", "\u00a0", "\u202f", "\u2009", "\u2011", "\u2013"}

// findCard finds a card number, in one piece or in groups as cards print it.
func findCard(text string, at int) Finding {
	if !startsWord(text, at) || continuesNumber(text, at-1, -1) {
		return Finding{}
	}
	end := digit.skip(text, at, 20)
	if end-at != 4 {
		if end-at < 13 || !endsNumber(text, end) || !isCard([]byte(text[at:end])) {
			return Finding{}
		}
		return Finding{"card", at, end}
	}
	which := slices.IndexFunc(cardSeparators, func(s string) bool { return strings.HasPrefix(text[end:], s) })
	if which < 0 {
		return Finding{}
	}
	separator := cardSeparators[which]
	digits := append(make([]byte, 0, 32), text[at:end]...)
	for len(digits) < 19 && strings.HasPrefix(text[end:], separator) {
		start := end + len(separator)
		end = digit.skip(text, start, 7)
		digits = append(digits, text[start:end]...)
		if end > start && endsNumber(text, end) && isCard(digits) {
			return Finding{"card", at, end}
		}
		if end-start != 4 && end-start != 6 {
			break
		}
	}
	return Finding{}
}

func endsNumber(text string, at int) bool {
	return !alnum.has(text, at) && !continuesNumber(text, at, 1)
}

// continuesNumber reports whether text[at] is a point or dash with a digit
// beyond it, as in a fraction or a longer identifier.
func continuesNumber(text string, at, direction int) bool {
	return digit.has(text, at+direction) && (text[at] == '.' || text[at] == '-')
}

func isCard(digits []byte) bool {
	for _, issuer := range issuers {
		if slices.Contains(issuer.lengths, len(digits)) {
			if lead := string(digits[:len(issuer.low)]); issuer.low <= lead && lead <= issuer.high {
				return passesLuhn(digits)
			}
		}
	}
	return false
}

func passesLuhn(digits []byte) bool {
	sum := 0
	for i, c := range digits {
		n := int(c - '0')
		if (len(digits)-i)%2 == 0 {
			n = n*2/10 + n*2%10
		}
		sum += n
	}
	return sum%10 == 0
}
