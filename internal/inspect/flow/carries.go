package flow

import (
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

// shares reports whether the content holds part of a source, other than the parts excused.
func (c *Content) shares(x *index, excused func(part string) bool) bool {
	if n := len(x.squeezed); n >= minWholeBytes && n < minRunBytes && strings.Contains(c.squeezed, x.squeezed) && !excused(x.squeezed) {
		return true
	}
	var counted []fact
	for _, f := range x.facts {
		if part := c.facts.get(f.hash()); part.length > 0 && !slices.Contains(counted, f) && !excused(part.of(c.squeezed)) {
			if counted = append(counted, f); f&identifier != 0 || len(counted) >= enoughPairs {
				return true
			}
		}
	}
	for at := 0; at+gramBytes <= len(x.squeezed); at += stride {
		gram := x.squeezed[at : at+gramBytes]
		if word, bit := filterSlot(gram); c.filter[word]&bit == 0 {
			continue
		}
		if own := c.grams.get(xxh3.HashString(gram)); own.of(c.squeezed) == gram {
			if run := c.tellingRun(int(own.start), x.squeezed, at); run != "" && !excused(run) {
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
	n := m.needle(recipient)
	excused := func(part string) bool {
		c.userChecks++
		return c.userChecks <= maxUserChecks && slices.ContainsFunc(m.all(), func(s *source) bool {
			return s.fromUser() && s.Form != Approval && strings.Contains(s.indexed().squeezed, part)
		})
	}
	return slices.ContainsFunc(m.all(), func(s *source) bool {
		if !s.is(label) || n.in(s.indexed().text) && !n.in(s.indexed().args) {
			return false
		}
		if _, known := c.disclosed[s]; !known {
			c.disclosed[s] = c.shares(s.indexed(), excused)
		}
		return c.disclosed[s]
	})
}
