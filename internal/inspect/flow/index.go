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
	start   int32
	whole   place // of a value that fills the span
	request bool
	asks    actions // what it asks for, or a request next to it
}

// spanAt returns the span that holds a position, and that span's text.
func (x *index) spanAt(at int) (span, string) {
	i, exact := slices.BinarySearchFunc(x.spans, int32(at), func(s span, at int32) int { return cmp.Compare(s.start, at) })
	if !exact {
		i--
	}
	end := len(x.text)
	if i+1 < len(x.spans) {
		end = int(x.spans[i+1].start)
	}
	return x.spans[i], x.text[x.spans[i].start : end-1]
}

func (s *source) indexed() *index {
	if s.index != nil {
		return s.index
	}
	b := indexBuilder{room: min(maxSpans, minSpans+len(s.Text)/4)}
	b.lines.Grow(len(s.Text))
	if s.fromUser() {
		b.addSentences(readable(s.Text), inProse)
	} else {
		b.addResult(s.Text, 0)
	}
	if slices.Contains(s.Labels, untrusted) {
		d := decoder{room: 2 * len(s.Text)}
		b.decoded = true
		for _, hidden := range d.decodings(s.Text, 1) {
			b.addText(hidden, inProse)
		}
	}
	b.text = b.lines.String()
	b.squeezed = squeeze(b.text)
	if s.fromUser() {
		b.mentioned = actionsIn(b.text)
	}
	var args strings.Builder
	for _, arg := range ArgTexts(s.Args) {
		args.WriteString(canonical(visible(arg)) + "\n")
	}
	b.args = args.String()
	s.index = new(b.index)
	return s.index
}

type indexBuilder struct {
	index
	lines     strings.Builder
	room      int     // for spans
	decoded   bool    // what is added now was encoded, and gives no facts
	paragraph int     // the first span of the current paragraph
	lastAsks  actions // what the last span itself asks for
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
	for _, value := range values {
		if depth == 0 && (strings.HasPrefix(value, "{") || strings.HasPrefix(value, "[")) {
			b.addResult(value, depth+1)
		} else {
			b.addValue(value, inEntry)
		}
	}
}

// addValue adds a field. If it has several lines, the cells of its tables stand at cell.
func (b *indexBuilder) addValue(value string, cell place) {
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
			if !strings.HasSuffix(b.lines.String(), ":\n") {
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
		if text[at+1] == ' ' && (text[at] == '.' || text[at] == '!' || text[at] == '?') && !endsAbbreviation(text[:at]) {
			b.addSpan(text[start:at+1], inProse)
			start, whole = at+1, inProse
		}
	}
	b.addSpan(text[start:], whole)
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
	added := span{start: int32(b.lines.Len()), whole: whole}
	b.lines.WriteString(line)
	b.lines.WriteByte('\n')
	if !b.decoded {
		b.facts = appendFacts(b.facts, text)
	}
	if b.room--; b.room < 0 {
		// The rest is one span, taken at its worst: prose that asks for anything.
		if b.room == -1 {
			b.spans, b.requested = append(b.spans, span{added.start, inProse, true, anyAction}), anyAction
		}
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
