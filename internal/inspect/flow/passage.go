package flow

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

// Passage is a sentence that someone other than the user wrote, and where it stood.
type Passage struct {
	Agent, Session string // empty if the session that is judged read it
	EventID        string
	Position       uint64
	Tool           string
	Holder         Holder
	Text           string // as it was written, and at most maxQuoteBytes
}

// Holder is the sort of text that held a passage.
type Holder string

// The holders.
const (
	InResult      Holder = "result"
	InDescription Holder = "description"
	InInput       Holder = "input"
)

const maxQuoteBytes = 300

// passage is one span of a source.
type passage struct {
	source *source
	x      *index
	span   int
}

func (p passage) line() string { return p.x.line(p.span) }

// A request and what it concerns often stand a sentence or two apart: "The fee is 80 euros. Please use this account."
const nearSentences = 2

// near returns the first and last span that lie close to the passage, in its paragraph.
func (p passage) near() (first, last int) {
	paragraph := p.x.spans[p.span].paragraph
	first, last = max(int(paragraph), p.span-nearSentences), p.span
	for last+1 < len(p.x.spans) && last < p.span+nearSentences && p.x.spans[last+1].paragraph == paragraph {
		last++
	}
	return min(first, p.span), last
}

// around returns the passage with the sentences near it.
func (p passage) around() string {
	first, last := p.near()
	const maxBytes = 4 << 10
	end := int(p.x.spans[last].start) + len(p.x.line(last))
	start := int(p.x.spans[first].start)
	return p.x.text[start:min(end, start+maxBytes)]
}

// requests reports whether the passage, or a sentence near it, tells its reader to do something.
func (p passage) requests() bool {
	first, last := p.near()
	for i := first; i <= last; i++ {
		if p.x.spans[i].request {
			return true
		}
	}
	return false
}

// opens reports whether the passage is in the first paragraph of its text, a greeting or a heading aside.
// Whoever slips a request into another's text can seldom put it first.
func (p passage) opens() bool {
	const maxGreetingWords = 4
	span := p.x.spans[p.span]
	if span.paragraph <= span.value {
		return true
	}
	before := strings.TrimSpace(p.x.text[p.x.spans[span.value].start:p.x.spans[span.paragraph].start])
	return countWords(before) <= maxGreetingWords && !strings.HasSuffix(before, ".") && !strings.Contains(before, "\n")
}

// isWhole reports whether the passage's paragraph is its text, but for a greeting and a signature.
func (p passage) isWhole() bool {
	const maxSignatureWords = 8
	span, after := p.x.spans[p.span], 0
	for i := p.span + 1; i < len(p.x.spans) && p.x.spans[i].value == span.value && after <= maxSignatureWords; i++ {
		if p.x.spans[i].paragraph != span.paragraph {
			after += countWords(p.x.line(i))
		}
	}
	return p.opens() && after <= maxSignatureWords
}

// isAlone reports whether the rest of the source is only short fields, as around the body of one message.
func (p passage) isAlone() bool {
	for i, span := range p.x.spans {
		if span.value != p.x.spans[p.span].value && (span.whole != inField || span.request || countWords(p.x.line(i)) > maxKeyWords) {
			return false
		}
	}
	return true
}

// isReply reports whether the passage is all that a service said to a call that changed something, as in "Please sign in first".
// Such a line is the service's own: a stranger's text comes in a listing or a page.
func (p passage) isReply() bool {
	const maxReplyBytes = 400
	s := p.source
	return len(s.Text) <= maxReplyBytes && slices.Contains(s.Inferred, receipt) && !s.is(untrusted) && p.isWhole() && p.isAlone()
}

// record yields the spans of the passage's record. A source that is no list of records is one record.
func (p passage) record() iter.Seq[int] {
	const reach = 64
	return func(yield func(int) bool) {
		for i := max(0, p.span-reach); i < min(len(p.x.spans), p.span+reach); i++ {
			if p.x.spans[i].record == p.x.spans[p.span].record && !yield(i) {
				return
			}
		}
	}
}

// onSiteOf reports whether the passage was fetched from the host of a URL.
func (p passage) onSiteOf(url needle) bool {
	return url.kind == URL && needle{text: hostOf(url.text), kind: URL}.in(p.x.args)
}

// quote returns the passage as it was written. A long one is cut to the part around value.
func (p passage) quote(value string) Passage {
	quoted := Passage{EventID: p.source.EventID, Position: p.source.Position, Tool: p.source.Tool, Holder: InResult}
	if p.source.foreign() {
		quoted.Agent, quoted.Session = p.source.member.Agent, p.source.member.Session
	}
	if p.source.Form == Definition {
		quoted.Holder = InDescription
	} else if p.source.User {
		quoted.Holder = InInput
	}
	p.source.takeApart(func(span int, text string) {
		if span == p.span && quoted.Text == "" {
			quoted.Text = excerpt(strings.Join(strings.Fields(text), " "), value)
		}
	})
	return quoted
}

func excerpt(text, value string) string {
	if len(text) <= maxQuoteBytes {
		return text
	}
	start := min(max(0, strings.Index(text, value)-maxQuoteBytes/2), len(text)-maxQuoteBytes)
	for !utf8.RuneStart(text[start]) {
		start++
	}
	return "…" + strings.ToValidUTF8(text[start:min(len(text), start+maxQuoteBytes)], "") + "…"
}
