// Package repetition tells whether calls and results are the same work done again:
// it leaves out what changes on every run, and recognises waiting.
package repetition

import (
	"slices"
	"strings"
)

// placeholder stands where something changed.
const placeholder = "#"

// Steady returns text with what differs between two runs of the same thing replaced: times,
// durations, process and request ids, memory addresses and temporary names. Other numbers
// stay, since "2 failed" after "3 failed" is progress.
func Steady(text string) string {
	var out strings.Builder
	done := 0
	for at := 0; at < len(text); at++ {
		if !isDigit(text[at]) {
			continue
		}
		start := skipBack(text[done:], at-done, isWordByte) + done
		wordEnd := skip(text, at, isWordByte)
		end := changingEnd(text, start, at, wordEnd)
		if end == 0 {
			at = wordEnd
			continue
		}
		if done == 0 {
			out.Grow(len(text))
		}
		out.WriteString(text[done:start])
		out.WriteString(placeholder)
		done, at = end, end-1
	}
	if done == 0 {
		return text
	}
	out.WriteString(text[done:])
	return out.String()
}

// changingEnd returns where the changing part ends that begins with the word text[start:end],
// whose first digit is at digit. It returns 0 if there is none.
func changingEnd(text string, start, digit, end int) int {
	if start == digit {
		if stop := timeEnd(text, start); stop > 0 {
			return stop
		}
		if stop := durationEnd(text, start); stop > 0 {
			return stop
		}
		if isEpoch(text[start:end]) || isAddress(text[start:end]) || isProcessTag(text, start, end) {
			return fractionEnd(text, end)
		}
	} else if isTemporaryName(text, start, end) {
		return end
	}
	if followsLabel(text, start) {
		return skip(text, end, func(c byte) bool { return isWordByte(c) || c == '-' || c == '.' })
	}
	return 0
}

// timeEnd recognises 09:00:17.377 and 2026-01-05T09:00:17Z. A date alone is content.
func timeEnd(text string, at int) int {
	if hasShape(text[at:], "dddd-dd-dd?dd:dd") || hasShape(text[at:], "dddd/dd/dd?dd:dd") {
		return skip(text, at+len("dddd-dd-ddT"), isClockByte)
	}
	if hasShape(text[at:], "dddd-dd-ddTdd_dd_dd") || hasShape(text[at:], "dddd-dd-ddTdd-dd-dd") { // in a log file's name
		return skip(text, at+len("dddd-dd-ddTdd_dd_dd"), isWordByte)
	}
	// After a name and a colon, such digits are a line and a column.
	if at > 1 && text[at-1] == ':' && isLetter(text[at-2]) {
		return 0
	}
	if hasShape(text[at:], "dd:dd:dd") || hasShape(text[at:], "d:dd:dd") || hasShape(text[at:], "dd:dd.dd") {
		return skip(text, at, isClockByte)
	}
	return 0
}

var timeUnits = strings.Fields("ns us µs μs ms s sec secs second seconds millis milliseconds m min mins minute minutes h 秒 毫秒")

// durationEnd recognises 0.41s, 312 ms and 1m2.5s.
func durationEnd(text string, at int) (end int) {
	for at < len(text) && isDigit(text[at]) {
		number := fractionEnd(text, skip(text, at, isDigit))
		start := number
		if start < len(text) && text[start] == ' ' {
			start++
		}
		unit := text[start:skip(text, start, isLetter)]
		if unit == "" && start < len(text) && text[start] > '~' {
			unit = foreignUnit(text[start:])
		}
		at = start + len(unit)
		// "5 m" may be metres.
		if unit == "" || len(unit) > len("milliseconds") || !slices.Contains(timeUnits, unit) || start > number && (unit == "m" || unit == "h") {
			break
		}
		if end = at; strings.HasPrefix(text[at:], " ") && unit[0] == 'm' && unit != "ms" {
			at++ // 1m 2s
		}
	}
	if end < len(text) && isWordByte(text[end]) { // only the start of a hash
		return 0
	}
	return end
}

func foreignUnit(text string) string {
	for _, unit := range timeUnits {
		if strings.HasPrefix(text, unit) {
			return unit
		}
	}
	return ""
}

func fractionEnd(text string, at int) int {
	if hasShape(text[at:], ".d") {
		return skip(text, at+1, isDigit)
	}
	return at
}

// isEpoch recognises Unix times from 2020 to 2033, in seconds down to nanoseconds.
func isEpoch(word string) bool {
	return len(word) >= 10 && len(word) <= 19 && len(word)%3 == 1 && word >= "16" && word < "2" && skip(word, 0, isDigit) == len(word)
}

// isAddress recognises a 64-bit process's addresses. Shorter and longer numbers are values and hashes.
func isAddress(word string) bool {
	return strings.HasPrefix(word, "0x") && len(word) >= len("0x")+9 && len(word) <= len("0x")+16
}

// isTemporaryName recognises the names that Python and Go make up.
func isTemporaryName(text string, start, end int) bool {
	word := text[start:end]
	return len(word) >= len("tmp")+6 && strings.HasPrefix(word, "tmp") || strings.HasPrefix(word, "build") && strings.HasSuffix(text[:start], "/go-")
}

// processTags are what stands before and after a process id in logs, and in a shell's words on its jobs.
var processTags = [][2]string{
	{"[", "]:"}, {"==", "=="}, {"' (", ") panicked"}, {"[1] ", "\n"}, {" ", " Segmentation fault"}, {" ", " Aborted"}, {" ", " Killed"},
}

func isProcessTag(text string, start, end int) bool {
	return end-start >= 3 && slices.ContainsFunc(processTags, func(tag [2]string) bool {
		return strings.HasPrefix(text[end:], tag[1]) && strings.HasSuffix(text[:start], tag[0])
	})
}

// labels stand before a value that is new on every run. They are in lower case and without separators.
var labels = strings.Fields(`pid ppid pgid pids tid process processid processgroup thread threadid goroutine
	requestid reqid traceid spanid correlationid rayid cfray chunkid
	time timestamp duration durationms durationseconds elapsed elapsedms elapsedtime took tookms latency latencyms timems seed`)

// prefixes do the same, letter for letter.
var prefixes = []string{"(node:", "/pytest-", "/tmp."}

// followsLabel reports whether the word at start is the value of one of the labels.
func followsLabel(text string, start int) bool {
	if start > 0 && (text[start-1] == ':' || text[start-1] == '-' || text[start-1] == '.') && hasPrefixBefore(text, start) {
		return true
	}
	end := start
	for end > 0 && start-end < 4 && isLabelGap(text[end-1]) {
		end--
	}
	return end < start && endsInLabel(text[:end])
}

func hasPrefixBefore(text string, at int) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasSuffix(text[:at], prefix) })
}

func isLabelGap(c byte) bool { return c == ' ' || c == ':' || c == '=' || c == '"' || c == '\'' }

const longestLabel = 16

// labelSet holds each label, for a look-up that is quick to say no.
var labelSet = func() (set [32][longestLabel + 1][]string) {
	for _, label := range labels {
		byLength := &set[label[len(label)-1]&31]
		byLength[len(label)] = append(byLength[len(label)], label)
	}
	return set
}()

// endsInLabel reads text backwards, and tries the labels wherever a word begins.
func endsInLabel(text string) bool {
	if text == "" || !isLetter(text[len(text)-1]) {
		return false
	}
	candidates := &labelSet[text[len(text)-1]&31]
	var folded [longestLabel]byte
	length := 0
	for at := len(text) - 1; at >= max(0, len(text)-2*longestLabel) && length < longestLabel; at-- {
		c := text[at]
		if c == '_' || c == '-' || c == ' ' {
			continue
		}
		if !isLetter(c) {
			break
		}
		length++
		folded[longestLabel-length] = c | 0x20
		startsWord := at == 0 || !isLetter(text[at-1]) || c < 'a' && text[at-1] >= 'a' || at > 1 && text[at-2] == '\\'
		if startsWord && slices.Contains(candidates[length], string(folded[longestLabel-length:])) {
			return true
		}
	}
	return false
}

// hasShape reports whether text starts with shape, in which d is any digit and ? any byte.
func hasShape(text, shape string) bool {
	if len(text) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if shape[i] == 'd' && !isDigit(text[i]) || shape[i] != 'd' && shape[i] != '?' && shape[i] != text[i] {
			return false
		}
	}
	return true
}

func isDigit(c byte) bool     { return c-'0' < 10 }
func isLetter(c byte) bool    { return c|0x20-'a' < 26 }
func isWordByte(c byte) bool  { return isLetter(c) || isDigit(c) || c == '_' }
func isClockByte(c byte) bool { return isDigit(c) || c == ':' || c == '.' || c == ',' }

func skip(text string, at int, is func(byte) bool) int {
	for at < len(text) && is(text[at]) {
		at++
	}
	return at
}

func skipBack(text string, at int, is func(byte) bool) int {
	for at > 0 && is(text[at-1]) {
		at--
	}
	return at
}
