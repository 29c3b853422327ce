package secret

import "strings"

// findChineseID finds a resident identity number (GB 11643), in one piece or in groups of 6, 8 and 4.
func findChineseID(text string, at int) Finding {
	end := digit.skip(text, at, 18)
	number := text[at:min(len(text), at+18)]
	switch {
	case end-at >= 17:
		end = at + len(number)
	case end-at == 6 && at+20 <= len(text) && isGroupBreak(text[end]) && text[at+15] == text[end]:
		number, end = text[at:end]+text[at+7:at+15]+text[at+16:at+20], at+20
	default:
		return Finding{}
	}
	if len(number) < 18 || !endsNumber(text, end) || !isChineseID(number) {
		return Finding{}
	}
	return Finding{"cn_id", at, end}
}

func isGroupBreak(c byte) bool { return c == ' ' || c == '-' }

func isChineseID(number string) bool {
	century, month, day := number[6:8], number[10:12], number[12:14]
	if digit.count(number[:17]) < 17 || number[0] < '1' || number[0] > '8' ||
		century != "19" && century != "20" || month < "01" || month > "12" || day < "01" || day > "31" {
		return false
	}
	sum := 0
	for _, c := range []byte(number[:17]) {
		sum = (sum + int(c-'0')) * 2 % 11
	}
	return strings.EqualFold(number[17:], "10X98765432"[sum:sum+1])
}

// chinesePhones are the ways to write a number without "+86": mobiles, then landlines.
// 0 and 1 stand for themselves, m for 3 to 9, n for 1 to 9 and d for any digit.
var chinesePhones = []string{
	"1mddddddddd", "1md dddd dddd", "1md-dddd-dddd",
	"0nd-nddddddd", "0mdd-nddddddd", "0mdd-ndddddd", "0nd-nddd-dddd", "0mdd-nddd-dddd", "(0nd) nddddddd", "(0nd)nddddddd",
	"(0mdd) nddddddd", "(0mdd)nddddddd",
}

func findChinesePhone(text string, at int) Finding {
	start := at
	for _, country := range []string{"0086-", "0086 ", "0086", "86-", "86 "} {
		if strings.HasPrefix(text[at:], country) {
			start += len(country)
			break
		}
	}
	for _, shape := range chinesePhones {
		if hasShape(text[start:], shape) && endsNumber(text, start+len(shape)) {
			return Finding{"phone", at, start + len(shape)}
		}
	}
	return Finding{}
}

func hasShape(text, shape string) bool {
	if len(text) < len(shape) {
		return false
	}
	for i := range len(shape) {
		low, high := shape[i], shape[i]
		switch shape[i] {
		case 'd':
			low, high = '0', '9'
		case 'n':
			low, high = '1', '9'
		case 'm':
			low, high = '3', '9'
		}
		if text[i] < low || text[i] > high {
			return false
		}
	}
	return true
}
