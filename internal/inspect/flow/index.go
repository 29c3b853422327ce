package flow

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Place says how a value stood in a source.
type Place string

// The places. Whoever writes a text in a JSON or YAML result cannot add a field, but can write any entry.
const (
	Field Place = "field" // a whole value of a JSON or YAML result, a cell or line of its table or record, or the whole result
	Entry Place = "entry" // a lone "Label: value" line, or a table or record inside a field's text
	Prose Place = "prose"
)

// place is a Place in one byte.
type place uint8

const (
	inProse place = iota
	inEntry
	inField
)

var places = [...]Place{inProse: Prose, inEntry: Entry, inField: Field}

// A source has at most maxSpans, and at most one to four bytes beyond the first minSpans.
const (
	minSpans = 1 << 10
	maxSpans = 1 << 16
)

// index is a source taken apart.
type index struct {
	text  string // the canonical sentences and fields, a line each
	spans []span

	squeezed string // text's letters and digits
	facts    []fact

	args      string // the call's canonical arguments, a line each
	mentioned actions
	requested actions
}

// span is one line of an index's text.
type span struct {
	start     int32
	paragraph int32 // the index of its paragraph's first span
	value     int32 // that of the first span of its field or, in plain text, of the source
	record    int32 // spans of one record, such as one message of a list, share it
	key       bool
	way
}

// way is how a span stands in its source.
type way struct {
	whole   place // of a value that fills the span
	request bool
	asks    actions // what it asks for, or a request next to it
}

// spanAt returns the index of the span that holds a position.
func (x *index) spanAt(at int) int {
	i, exact := slices.BinarySearchFunc(x.spans, int32(at), func(s span, at int32) int { return cmp.Compare(s.start, at) })
	if !exact {
		i--
	}
	return i
}

// line returns a span's text.
func (x *index) line(i int) string {
	end := len(x.text)
	if i+1 < len(x.spans) {
		end = int(x.spans[i+1].start)
	}
	return x.text[x.spans[i].start : end-1]
}

func (s *source) indexed() *index {
	if s.original != nil {
		return s.original.indexed()
	}
	if s.index == nil && s.ahead != nil {
		s.index = s.ahead().index
	} else if s.index == nil {
		s.index = new(s.takeApart(nil))
	}
	return s.index
}

// takeApart builds the index. If written is set, it is shown each span as it was written.
func (s *source) takeApart(written func(span int, text string)) index {
	b := indexBuilder{room: min(maxSpans, minSpans+len(s.Text)/4), written: written}
	b.lines.Grow(len(s.Text))
	switch {
	case s.Form == trace:
		b.addTrace(s.Text)
	case s.pool == userPool:
		b.addSentences(readable(s.Text), inProse)
	default:
		b.addResult(s.Text, 0)
	}
	if s.byOthers() {
		d := decoder{room: 2 * len(s.Text)}
		b.decoded = true
		for _, hidden := range d.decodings(s.Text, 1) {
			b.addText(hidden, inProse)
		}
	}
	b.text = b.lines.String()
	b.squeezed = squeeze(b.text)
	if s.pool == userPool && s.Form != Approval {
		b.mentioned = actionsIn(b.text)
	}
	var args strings.Builder
	for _, arg := range ArgTexts(s.Args) {
		args.WriteString(canonical(visible(arg)) + "\n")
	}
	b.args = args.String()
	return b.index
}

type indexBuilder struct {
	index
	lines         strings.Builder
	room          int     // for spans
	decoded       bool    // what is added now was encoded, and gives no facts
	paragraph     int     // the first span of the current paragraph
	lastAsks      actions // what the last span itself asks for
	value, record int
	key           bool
	written       func(span int, text string)
}

// addResult adds a result. Tools often wrap JSON in a JSON string, so one such layer is opened.
func (b *indexBuilder) addResult(text string, depth int) {
	frame, data := cutFrame(text)
	values, structured := scalars(data)
	if !structured {
		b.addValue(text, inField)
		return
	}
	b.addText(readable(frame), inProse)
	first := len(b.spans) // no earlier record has so high a number
	for _, value := range values {
		b.record, b.key = first+value.record, value.key
		if depth == 0 && (strings.HasPrefix(value.text, "{") || strings.HasPrefix(value.text, "[")) {
			b.addResult(value.text, depth+1)
		} else {
			b.addValue(value.text, inEntry)
		}
	}
	b.key = false
}

// addValue adds a field. If it has several lines, the cells of its tables stand at cell.
func (b *indexBuilder) addValue(value string, cell place) {
	b.value = len(b.spans)
	value = strings.TrimSpace(readable(withoutMarkup(value)))
	if strings.Contains(value, "\n") {
		b.addText(value, cell)
		return
	}
	b.paragraph = len(b.spans)
	b.addSentences(value, inField)
}

// addText adds lines of free text, joining those that were only wrapped.
func (b *indexBuilder) addText(text string, cell place) {
	lines := strings.SplitN("\n"+text, "\n", max(b.room, 0)+3) // the last takes what there is no room for
	lines = append(lines, "")
	for i := range lines {
		if lines[i] = strings.TrimSpace(lines[i]); lines[i] == "|" {
			lines[i] = ""
		}
	}
	list := isList(lines)
	b.paragraph = len(b.spans)
	for i := 1; i < len(lines)-1; i++ {
		line := lines[i]
		if strings.Contains(line, "\n") {
			b.addSentences(line, inProse)
			continue
		}
		label, value, isEntry := splitEntry(line)
		switch cells := splitRow(line, lines[i-1], lines[i+1]); {
		case line == "":
			if !strings.HasSuffix(b.lines.String(), ":\n") && !isListItem(strings.TrimSpace(lines[i+1])) {
				b.paragraph = len(b.spans)
			}
		case list:
			b.addSpan(line, cell)
		case cells != nil:
			for _, text := range cells {
				b.addSentences(text, cell)
			}
		case isEntry && inRecord(lines, i) && !isRequest(canonical(label+": ...")):
			b.addSpan(label, inProse)
			b.addSentences(value, cell)
		case isEntry && !continues(line, lines[i+1]) && !isRequest(canonical(line)):
			b.addSpan(label, inProse)
			b.addSentences(value, inEntry)
		default:
			first := i
			for continues(lines[i], lines[i+1]) {
				i++
			}
			b.addSentences(strings.Join(lines[first:i+1], " "), inProse)
		}
	}
}

// isListItem reports whether a line starts with a number or a bullet, and so belongs to the paragraph before it.
func isListItem(line string) bool {
	marker, _, _ := strings.Cut(line, " ")
	return marker == "-" || marker == "*" || len(marker) >= 2 && len(marker) <= 3 && countDigits(marker) == len(marker)-1
}

// continues reports whether next goes on with the sentence of line.
func continues(line, next string) bool {
	if _, _, isEntry := splitEntry(next); isEntry || next == "" || strings.ContainsAny(next[:1], "-*|#") {
		return false
	}
	const wrapWidth = 60
	first, _ := utf8.DecodeRuneInString(next)
	return unicode.IsLower(first) || len(line) >= wrapWidth || strings.HasSuffix(line, ":") ||
		commonWords[line[strings.LastIndexByte(line, ' ')+1:]]
}

// addSentences adds text, which stands at whole if it is a single sentence.
func (b *indexBuilder) addSentences(text string, whole place) {
	start := 0
	for at := 1; at+2 < len(text); at++ {
		if endsSentence(text, at) {
			b.addSpan(text[start:at+1], inProse)
			start, whole = at+1, inProse
		}
	}
	b.addSpan(text[start:], whole)
}

// endsSentence reports whether text[at] is the last byte of a sentence.
func endsSentence(text string, at int) bool {
	if text[at] >= utf8.RuneSelf {
		return strings.HasSuffix(text[:at+1], "。")
	}
	return text[at+1] == ' ' && (text[at] == '.' || text[at] == '!' || text[at] == '?') && !endsAbbreviation(text[:at])
}

// endsAbbreviation reports whether text ends like "Dr", "J" or "e.g".
func endsAbbreviation(text string) bool {
	tail := text[max(0, len(text)-4):]
	word := tail[strings.LastIndexByte(tail, ' ')+1:]
	return word == "e.g" || word == "i.e" || word == "Mrs" || word != "" && len(word) <= 2 && unicode.IsUpper(rune(word[0]))
}

func (b *indexBuilder) addSpan(text string, whole place) {
	line := canonical(text)
	if line == "" {
		return
	}
	added := span{start: int32(b.lines.Len()), paragraph: int32(b.paragraph), value: int32(b.value), record: int32(b.record), key: b.key, way: way{whole: whole}}
	if b.written != nil {
		b.written(len(b.spans), text)
	}
	b.lines.WriteString(line)
	b.lines.WriteByte('\n')
	if !b.decoded && b.written == nil {
		b.facts = appendFacts(b.facts, text)
	}
	if b.room--; b.room < 0 {
		// The rest is one span, taken at its worst: prose that asks for anything.
		if b.room == -1 {
			added.way = way{inProse, true, anyAction}
			b.spans, b.requested = append(b.spans, added), anyAction
		}
		return
	}
	if b.written != nil { // a quotation needs only the spans' numbers
		b.spans = append(b.spans, added)
		return
	}
	added.request = isRequest(line)
	if added.request {
		added.asks = actionsIn(line)
		b.requested |= added.asks
	}
	suggested := suggestedIn(line)
	// "Invite Sam. His address is ..." and "The address is .... Write to it." both ask.
	own := added.asks
	if last := len(b.spans) - 1; last >= b.paragraph {
		added.asks |= b.lastAsks
		b.spans[last].asks |= own
	}
	b.lastAsks, added.asks = own, added.asks|suggested
	b.spans = append(b.spans, added)
}
