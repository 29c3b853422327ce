package secret

import (
	"regexp"
	"strings"
)

var (
	socialSecurity = regexp.MustCompile(`^(\d{3})[- ](\d{2})[- ](\d{4})`)
	// International with a plus sign, or North American with its punctuation.
	phone = regexp.MustCompile(`^(?:\+[1-9](?:[ .-]?\(?\d\)?){7,14}|(?:1-)?(?:\([2-9]\d\d\) ?|[2-9]\d\d[.-])\d{3}[.-]\d{4})`)

	mailbox  = newCharset(letterChars + digitChars + "._%+-")
	hostname = newCharset(letterChars + digitChars + ".-")
	numeric  = newCharset(digitChars + "+()-. ")
)

func findPersonalNumber(text string, at int) Finding {
	if upper[text[at]] {
		return findIBAN(text, at-1)
	}
	if !startsWord(text, at) || continuesNumber(text, at-1, -1) {
		return Finding{}
	}
	run := text[at:numeric.skip(text, at, 32)]
	if digit.count(run) < 8 {
		return Finding{}
	}
	if id := findChineseID(text, at); id.End > 0 {
		return id
	}
	if number := findChinesePhone(text, at); number.End > 0 {
		return number
	}
	if !mayBeWestern(run) {
		return Finding{}
	}
	if m := socialSecurity.FindStringSubmatch(run); m != nil && run[3] == run[6] && endsNumber(text, at+len(m[0])) &&
		m[1] != "000" && m[1] != "666" && m[1] < "900" && m[2] != "00" && m[3] != "0000" {
		return Finding{"ssn", at, at + len(m[0])}
	}
	if number := phone.FindString(run); number != "" && endsNumber(text, at+len(number)) &&
		(number[0] != '+' || strings.Count(number, ".") != 1) {
		return Finding{"phone", at, at + len(number)}
	}
	return Finding{}
}

// mayBeWestern spares the regular expressions the dates and long numbers that fill logs.
func mayBeWestern(run string) bool {
	return run[0] == '+' || run[0] == '(' || run[1] == '-' || digit.skip(run, 0, 4) == 3
}

// findIBAN finds an account number, in one piece or in groups of four, by its checksum.
func findIBAN(text string, at int) Finding {
	const shortest, longest = 15, 34
	if !upper.has(text, at) || !startsWord(text, at) || !digit.has(text, at+3) {
		return Finding{}
	}
	compact := ""
	for start := at; len(compact) < longest; {
		end := upperNum.skip(text, start, longest)
		compact += text[start:end]
		if len(compact) >= shortest && len(compact) <= longest && !alnum.has(text, end) && passesMod97(compact) {
			return Finding{"iban", at, end}
		}
		if end-start != 4 || !strings.HasPrefix(text[end:], " ") || !upperNum.has(text, end+1) {
			break
		}
		start = end + 1
	}
	return Finding{}
}

func passesMod97(iban string) bool {
	remainder := 0
	for _, c := range []byte(iban[4:] + iban[:4]) {
		if digit[c] {
			remainder = (remainder*10 + int(c-'0')) % 97
		} else {
			remainder = (remainder*100 + int(c-'A') + 10) % 97
		}
	}
	return remainder == 1
}

func findEmail(text string, at int) Finding {
	start := mailbox.skipBack(text, at, 64)
	domain := strings.TrimRight(text[at+1:hostname.skip(text, at+1, 255)], ".-")
	dot := strings.LastIndexByte(domain, '.')
	if top := domain[dot+1:]; start == at || dot < 1 || len(top) < 2 || letter.count(top) < len(top) {
		return Finding{}
	}
	return Finding{"email", start, at + 1 + len(domain)}
}
