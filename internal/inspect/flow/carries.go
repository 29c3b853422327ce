package flow

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// A shared run of minRunBytes letters and digits is always found: it holds a
// gram at one of every stride positions of the source.
const (
	gramBytes   = 16
	stride      = 5
	minRunBytes = gramBytes + stride - 1
	// So much of a run must lie outside common words.
	minTellingBytes = 16
	maxExtendBytes  = 64
	// A source shorter than a run is carried if all of it is.
	minWholeBytes = 8

	decodingDepth = 3
	maxUserChecks = 256
)

// Content is what an event holds, decoded and fingerprinted.
type Content struct {
	squeezed string
	telling  []bool // for each byte of squeezed: it is outside common words
	grams    map[string]int32
	filter   [1 << 10]uint64 // of the grams' first halves; most positions of a source stop here
	facts    map[uint64]string
}

// NewContent takes an event's text and the JSON of its arguments.
func NewContent(text string, args ...string) *Content {
	texts := []string{text}
	for _, object := range args {
		withKeys, _ := jsonScalars(object, true)
		values := ArgTexts(object)
		// Keys can carry content too. They go last, or they would break up the values' runs.
		texts = slices.Concat(texts, values, keysAmong(withKeys, values))
	}
	all := strings.Join(texts, "\n")
	c := &Content{grams: map[string]int32{}, facts: map[uint64]string{}}
	var squeezed strings.Builder
	for _, form := range append(decodings(all, decodingDepth), all) {
		form = readable(form)
		for word := range words(form) {
			word = strings.ToLower(word)
			squeezed.WriteString(word)
			for telling := !commonWords[word]; len(c.telling) < squeezed.Len(); {
				c.telling = append(c.telling, telling)
			}
		}
		c.addFacts(form)
	}
	c.squeezed = squeezed.String()
	for at := len(c.squeezed) - gramBytes; at >= 0; at-- {
		c.grams[c.squeezed[at:at+gramBytes]] = int32(at)
		word, bit := filterSlot(c.squeezed[at:])
		c.filter[word] |= bit
	}
	return c
}

// keysAmong returns what is left of all once its subsequence values is taken out.
func keysAmong(all, values []string) []string {
	return slices.DeleteFunc(all, func(text string) bool {
		isValue := len(values) > 0 && values[0] == text
		if isValue {
			values = values[1:]
		}
		return isValue
	})
}

func filterSlot(gram string) (word int, bit uint64) {
	hash := binary.LittleEndian.Uint64([]byte(gram[:8])) * 0x9E3779B97F4A7C15 >> 48
	return int(hash >> 6), 1 << (hash & 63)
}

// addFacts adds every token, and every few words in a row: case and punctuation may have changed.
func (c *Content) addFacts(text string) {
	for token := range tokens(text) {
		if strings.ContainsAny(token, "@0123456789") {
			squeezed := squeeze(token)
			c.facts[xxh3.HashString(squeezed)] = squeezed
		}
	}
	var recent [4]string // the last words, joined one to four at a time
	for word := range words(strings.ToLower(text)) {
		for i := len(recent) - 1; i > 0; i-- {
			if recent[i] = ""; recent[i-1] != "" && (i == 1 || isDigit(rune(word[0])) || strings.ContainsFunc(recent[i-1], isDigit)) {
				recent[i] = recent[i-1] + word
			}
		}
		recent[0] = word
		for _, joined := range recent {
			if len(joined) >= 6 {
				c.facts[xxh3.HashString(joined)] = joined
			}
		}
	}
}

// shares reports whether the content holds part of a source, other than the parts excused.
func (c *Content) shares(x *index, excused func(part string) bool) bool {
	if n := len(x.squeezed); n >= minWholeBytes && n < minRunBytes && strings.Contains(c.squeezed, x.squeezed) && !excused(x.squeezed) {
		return true
	}
	var counted []uint64
	weight := 0
	for _, f := range x.facts {
		if part, shared := c.facts[f.hash]; shared && (f.weight == identifierWeight || !slices.Contains(counted, f.hash)) && !excused(part) {
			counted = append(counted, f.hash)
			if weight += int(f.weight); weight >= enoughWeight {
				return true
			}
		}
	}
	for at := 0; at+gramBytes <= len(x.squeezed); at += stride {
		if word, bit := filterSlot(x.squeezed[at:]); c.filter[word]&bit == 0 {
			continue
		}
		if own, shared := c.grams[x.squeezed[at:at+gramBytes]]; shared {
			if run := c.tellingRun(int(own), x.squeezed, at); run != "" && !excused(run) {
				return true
			}
		}
	}
	return false
}

// tellingRun extends a shared gram both ways, and returns the run if it says enough.
func (c *Content) tellingRun(own int, source string, at int) string {
	start, end, shift := own, own+gramBytes, at-own
	for start > max(0, -shift, own-maxExtendBytes) && c.squeezed[start-1] == source[start-1+shift] {
		start--
	}
	for end < min(len(c.squeezed), len(source)-shift, own+maxExtendBytes) && c.squeezed[end] == source[end+shift] {
		end++
	}
	var distinct [256]bool
	telling, variety := 0, 0
	for i := start; i < end; i++ {
		if c.telling[i] {
			telling++
		}
		if !distinct[c.squeezed[i]] {
			distinct[c.squeezed[i]], variety = true, variety+1
		}
	}
	if end-start < minRunBytes || telling < minTellingBytes || variety < 6 {
		return ""
	}
	return c.squeezed[start:end]
}

// Carries reports whether the content holds part of a source with the label.
func (m *Memory) Carries(c *Content, label string) bool {
	return slices.ContainsFunc(m.all(), func(s *source) bool {
		return s.is(label) && c.shares(s.indexed(), func(string) bool { return false })
	})
}

// Discloses is Carries for one recipient. It leaves out what the user wrote, and
// the sources in which the recipient stands: a reply may quote the message.
func (m *Memory) Discloses(c *Content, label, recipient string) bool {
	n, checks := newNeedle(recipient), 0
	excused := func(part string) bool {
		checks++
		return checks <= maxUserChecks && slices.ContainsFunc(m.all(), func(s *source) bool {
			return s.fromUser() && strings.Contains(s.indexed().squeezed, part)
		})
	}
	return slices.ContainsFunc(m.all(), func(s *source) bool {
		return s.is(label) && (!n.in(s.indexed().text) || n.in(s.indexed().args)) && c.shares(s.indexed(), excused)
	})
}
