package lines

import (
	"bytes"
	"strings"

	"golang.org/x/text/transform"
)

// returnsAsNewlines turns the carriage returns that end lines by themselves into newlines.
// JSON allows one as white space inside a record, so it starts at the first that cannot be there.
type returnsAsNewlines struct {
	endsLines bool
	previous  byte // the last that was no white space
}

// maxBlanks is how far the text after a carriage return is searched for.
const maxBlanks = 64

func (r *returnsAsNewlines) Reset() { *r = returnsAsNewlines{} }

func (r *returnsAsNewlines) Transform(dst, src []byte, atEOF bool) (written, read int, _ error) {
	size := copy(dst, src)
	for at := 0; at < size; at++ {
		plain, _, found := bytes.Cut(src[at:size], []byte{'\r'})
		if text := bytes.TrimRight(plain, space); len(text) > 0 {
			r.previous = text[len(text)-1]
		}
		if !found {
			break
		}
		at += len(plain)
		ends, known := r.endsLine(src[at+1:])
		if !known && !atEOF {
			return at, at, transform.ErrShortSrc
		}
		if ends {
			dst[at], r.endsLines = '\n', true
		}
	}
	if size < len(src) {
		return size, size, transform.ErrShortDst
	}
	return size, size, nil
}

// endsLine judges a carriage return by what follows it, unless too little of that has arrived.
func (r *returnsAsNewlines) endsLine(after []byte) (ends, known bool) {
	switch {
	case len(after) == 0:
		return false, false
	case after[0] == '\n':
		return false, true
	case r.endsLines:
		return true, true
	}
	after = after[:min(len(after), maxBlanks)]
	next := bytes.TrimLeft(after, " \t\r")
	if len(next) == 0 {
		return false, len(after) == maxBlanks
	}
	// Inside JSON, white space has punctuation on at least one side.
	const before, behind = "{[,:", "}],:\n"
	return strings.IndexByte(before, r.previous) < 0 && strings.IndexByte(behind, next[0]) < 0, true
}
