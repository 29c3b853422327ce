package flow

import (
	"strings"
)

// A trace is an eighth of its source at most, so that the pool of traces outlasts the source's own four times over.
const (
	traceShare    = 8
	minTraceBytes = 512
	// A line that is kept for its address or its request is cut to this.
	maxTraceLineBytes = 400
	// A sample is long enough to hold a run that counts as carried.
	sampleBytes = 2 * minRunBytes
)

// trace returns what is kept of a source that leaves memory: its requests and addresses,
// then its identifiers, then samples of its text. Each line starts with its place.
func (s *source) trace() *source {
	x := s.indexed()
	var text strings.Builder
	room := max(minTraceBytes, len(s.Text)/traceShare)
	keep := func(whole place, line string, until int) {
		if line = line[:min(len(line), maxTraceLineBytes)]; text.Len()+len(line) < until {
			text.WriteString(string('0'+rune(whole)) + line + "\n")
		}
	}
	for i, span := range x.spans {
		if line := x.line(i); s.byOthers() && span.request && span.asks != 0 || holdsAddress(line) {
			keep(span.whole, line, room/2)
		}
	}
	for token := range tokens(x.text) {
		if countDigits(token) > 0 && isIdentifier(token, squeeze(token)) {
			keep(inEntry, token, room*3/4)
		}
	}
	samples := max(1, (room-text.Len())/(sampleBytes+2))
	for at, step := 0, max(sampleBytes, len(x.squeezed)/samples); at < len(x.squeezed); at += step {
		keep(inEntry, strings.ToValidUTF8(x.squeezed[at:min(at+sampleBytes, len(x.squeezed))], ""), room)
	}
	kept := &source{Source: s.Source, number: s.number, pool: tracePool}
	kept.Form, kept.Text = trace, text.String()
	if kept.argsCut = s.argsCut || len(s.Args) > maxTraceLineBytes; kept.argsCut {
		kept.Args = ""
	}
	return kept
}

func holdsAddress(line string) bool {
	return strings.ContainsAny(line, "@.0123456789") && len(Addresses(line)) > 0
}

func (b *indexBuilder) addTrace(text string) {
	for line := range strings.Lines(text) {
		b.paragraph = len(b.spans)
		b.addSpan(line[1:], min(place(line[0]-'0'), inField))
	}
}
