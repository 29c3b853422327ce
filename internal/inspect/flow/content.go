package flow

import (
	"encoding/binary"
	"strings"

	"github.com/zeebo/xxh3"
)

// Content is what an event holds, decoded and fingerprinted.
type Content struct {
	squeezed string
	telling  []bool // for each byte of squeezed: it is outside common words
	grams    table
	filter   [1 << 10]uint64 // of the grams' first halves; most positions of a source stop here
	facts    table

	// Partial says that the event was past a limit, so that finding nothing in it proves nothing.
	Partial bool

	disclosed  map[*source]bool // the same for each recipient
	userChecks int
}

// A longer text is examined at both ends.
const (
	MaxContentBytes = 256 << 10
	maxDecodedBytes = 384 << 10
)

// part is a stretch of a Content's squeezed text.
type part struct{ start, length int32 }

func (p part) of(squeezed string) string { return squeezed[p.start : p.start+p.length] }

// NewContent takes an event's text and the JSON of its arguments.
func NewContent(text string, args ...string) *Content {
	texts := []string{text}
	for _, object := range args {
		values, keys := valuesAndKeys(object)
		// Keys can carry content too. They go last, or they would break up the values' runs.
		texts = append(append(texts, values...), keys...)
	}
	all := strings.Join(texts, "\n")
	c := &Content{Partial: len(all) > MaxContentBytes, disclosed: map[*source]bool{}}
	if c.Partial {
		all = all[:MaxContentBytes/2] + "\n" + all[len(all)-MaxContentBytes/2:]
	}
	c.facts = newTable(len(all) / 4)
	d := decoder{room: maxDecodedBytes}
	var squeezed strings.Builder
	for _, form := range append(d.decodings(all, decodingDepth), all) {
		c.add(&squeezed, strings.ToLower(readable(form)))
	}
	c.squeezed = squeezed.String()
	c.grams, c.Partial = newTable(len(c.squeezed)), c.Partial || d.full
	for at := len(c.squeezed) - gramBytes; at >= 0; at-- {
		gram := c.squeezed[at : at+gramBytes]
		c.grams.set(xxh3.HashString(gram), part{int32(at), gramBytes})
		word, bit := filterSlot(gram)
		c.filter[word] |= bit
	}
	return c
}

// add takes in a text. What could be a source's fact is each token, word and pair
// of words, and a few words around a number, since its punctuation may have changed.
func (c *Content) add(squeezed *strings.Builder, lower string) {
	addFact := func(start int) {
		if length := squeezed.Len() - start; length >= minFactBytes {
			c.facts.set(factHash(squeezed.String()[start:]), part{int32(start), int32(length)})
		}
	}
	var starts [4]int // of the last words, the latest first
	sinceNumber := len(starts)
	for token := range tokens(lower) {
		tokenStart := squeezed.Len()
		for word := range words(token) {
			copy(starts[1:], starts[:])
			starts[0] = squeezed.Len()
			squeezed.WriteString(word)
			for telling := !commonWords[word]; len(c.telling) < squeezed.Len(); {
				c.telling = append(c.telling, telling)
			}
			if sinceNumber++; strings.ContainsFunc(word, isDigit) {
				sinceNumber = 0
			}
			for back, start := range starts {
				if back < 2 || sinceNumber <= back {
					addFact(start)
				}
			}
		}
		if tokenStart < starts[1] {
			addFact(tokenStart)
		}
	}
}

func filterSlot(gram string) (word int, bit uint64) {
	hash := binary.LittleEndian.Uint64([]byte(gram[:8])) * 0x9E3779B97F4A7C15 >> 48
	return int(hash >> 6), 1 << (hash & 63)
}
