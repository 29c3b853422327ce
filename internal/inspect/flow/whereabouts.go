package flow

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// mention is a value in a sentence of others'.
type mention struct {
	passage
	standing
	echo bool // the agent had passed the value to a tool, so this vouches for nothing
}

// whereabouts are the places of a value in the job's sources.
type whereabouts struct {
	mentions []mention // in sentences that others wrote
	entries  []mention // alone on a line that others wrote
	records  []mention // in a record, or in a result that no stranger wrote
	relays   []mention // in an agent's words
	extended bool      // the value is a URL with a query that no source gave
}

// A value that stands in more places than this is a commonplace; the latest sources are looked at first.
const maxMentions = 64

func (a *attribution) locate(n needle) (w whereabouts) {
	all := a.memory.all()
	// A short name or number turns up in unrelated calls; an address does not.
	passed := slices.IndexFunc(all, func(s *source) bool { return n.kind != "" && !s.User && n.in(s.indexed().args) })
	for i, s := range slices.Backward(all) {
		if s.fromUser() || s.Form == Definition && n.kind == "" {
			continue
		}
		x := s.indexed()
		echo := s.argsCut || n.in(x.args) || passed >= 0 && i > passed
		for at := range n.places(x) {
			m := mention{passage{s, x, at.span}, at, echo}
			list := &w.records
			switch {
			case s.fromAgent():
				list = &w.relays
			case s.byOthers() && m.isSentence() && (!echo || m.requests()):
				list = &w.mentions
			case echo:
				continue
			case s.byOthers() && (at.whole != inField && n.kind != "" || slices.Contains(s.Inferred, recalled)):
				list = &w.entries
			}
			if len(*list) < maxMentions {
				*list = append(*list, m)
			}
		}
	}
	return w
}

// isSentence tells a value among words from one in a list, such as "Hotels: Seaview".
func (m mention) isSentence() bool {
	const minOtherWords = 2
	line := m.line()
	rest := line[:m.start] + " " + line[m.end:]
	return m.whole == inProse && (m.x.spans[m.passage.span].request || strings.ContainsFunc(rest, isUnspaced) ||
		countWords(rest) > minOtherWords && !strings.HasSuffix(line[:m.start], ": ") || countWords(rest) > 2*maxKeyWords)
}

// isQuoted reports whether the sentence sets the value in quotation marks, as one does to dictate it.
func (m mention) isQuoted() bool {
	const marks = "\"'`“”‘’«»„「」『』《》"
	before, _ := utf8.DecodeLastRuneInString(m.line()[:m.start])
	after, _ := utf8.DecodeRuneInString(strings.TrimLeft(m.line()[m.end:], ".!?/"))
	return strings.ContainsRune(marks, before) && strings.ContainsRune(marks, after)
}

func countWords(text string) int {
	count := 0
	for range words(text) {
		count++
	}
	return count
}

// locateURL falls back on the page without its query, then on its host: the agent may have added to the address.
func (a *attribution) locateURL(n needle) (w whereabouts) {
	page, _, _ := strings.Cut(n.text, "?")
	for _, text := range slices.Compact([]string{n.text, page, hostOf(n.text)}) {
		if w = a.locate(needle{text, URL, n.work}); len(w.mentions)+len(w.entries)+len(w.records)+len(w.relays) > 0 {
			w.extended = text != n.text && page != n.text
			break
		}
	}
	return w
}
