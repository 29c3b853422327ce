// Package lines splits a file of JSON records as people save it: one a line,
// indented, or in an array; gzipped or not. It does not check the records.
package lines

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the longest record. A longer one is reported, and not held in memory.
const MaxBytes = 32 << 20

const space = " \t\r\n"

// Line is one record, without the white space around it.
type Line struct {
	Number int    // of the line that it starts on
	Data   []byte // the caller's to keep
	Array  int    // which of the input's arrays it is in, from 1; 0 outside one
}

// Read yields each record as soon as it is complete. An error starts with the name
// and the line. After a record that is too long it goes on; any other error is the last.
func Read(name string, r io.Reader) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		text, err := decode(r)
		if err != nil {
			yield(Line{}, fmt.Errorf("%s: %w", name, err))
			return
		}
		s := splitter{in: bufio.NewReaderSize(text, 64<<10), line: 1}
		for {
			line, err := s.next()
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				line.Data, err = nil, fmt.Errorf("%s:%d: %w", name, line.Number, err)
			}
			if !yield(line, err) || err != nil && !errors.Is(err, errTooLong) {
				return
			}
		}
	}
}

func decode(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	if r = buffered; startsWith(buffered, "\x1f\x8b") {
		var err error
		if r, err = gzip.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	text := transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	return transform.NewReader(text, new(returnsAsNewlines)), nil
}

func startsWith(r *bufio.Reader, prefix string) bool {
	start, _ := r.Peek(len(prefix))
	return string(start) == prefix
}

var (
	errTooLong    = fmt.Errorf("the record is longer than the limit of %d bytes", MaxBytes)
	errUnfinished = errors.New("the input ends inside a JSON array")
)

type splitter struct {
	in      *bufio.Reader
	line    int
	inArray bool
	arrays  int // opened so far
	record  []byte
}

func (s *splitter) next() (Line, error) {
	if err := s.skipToRecord(); err != nil {
		if errors.Is(err, io.EOF) && s.inArray {
			err = errUnfinished
		}
		return Line{Number: s.line}, err
	}
	line := Line{Number: s.line}
	s.record = s.record[:0]
	var err error
	if s.inArray {
		line.Array, err = s.arrays, s.readElement()
	} else {
		err = s.readLines()
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return line, err
	case len(s.record) > MaxBytes:
		return line, errTooLong
	}
	line.Data = bytes.Clone(bytes.TrimRight(s.record, space))
	return line, nil
}

// skipToRecord passes white space, an array's punctuation, and the byte order
// marks that joining files leaves behind.
func (s *splitter) skipToRecord() error {
	for {
		r, _, err := s.in.ReadRune()
		if err != nil {
			return err
		}
		switch {
		case r == '\n':
			s.line++
		case r == ' ' || r == '\t' || r == '\r' || r == '\uFEFF' || r == ',' && s.inArray:
		case r == ']' && s.inArray:
			s.inArray = false
		default:
			_ = s.in.UnreadRune()
			if r != '[' || s.inArray || !s.opensArray() {
				return nil
			}
			s.inArray = true
			s.arrays++
			_, _ = s.in.Discard(1)
		}
	}
}

// opensArray tells an array of records from a bad line such as "[info] started".
func (s *splitter) opensArray() bool {
	for n := 2; ; n++ {
		ahead, err := s.in.Peek(n)
		if err != nil {
			return false
		}
		if last := ahead[n-1]; !bytes.ContainsAny(ahead[n-1:], space) {
			return last == '{' || last == ']'
		}
	}
}

// readLines reads one line or, after a lone "{", the indented lines up to a "}" at the margin.
func (s *splitter) readLines() error {
	if err := s.readLine(); err != nil || string(bytes.TrimRight(s.record, space)) != "{" {
		return err
	}
	for {
		ahead, err := s.in.Peek(1)
		if err != nil || ahead[0] == '{' {
			return err // a new record: this one was cut short
		}
		last := ahead[0] == '}'
		if err := s.readLine(); err != nil || last {
			return err
		}
	}
}

func (s *splitter) readLine() error {
	for {
		part, err := s.in.ReadSlice('\n')
		if len(s.record) <= MaxBytes {
			s.record = append(s.record, part...)
		}
		if err == nil {
			s.line++
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// readElement reads to the comma or bracket that ends an array's element.
func (s *splitter) readElement() error {
	for depth, quoted, escaped := 0, false, false; ; {
		c, err := s.in.ReadByte()
		if err != nil {
			return err
		}
		switch {
		case c == '\n':
			s.line++
			quoted, escaped = false, false // no string spans lines
		case escaped:
			escaped = false
		case quoted:
			quoted, escaped = c != '"', c == '\\'
		case c == '"':
			quoted = true
		case depth <= 0 && (c == ',' || c == ']'):
			return s.in.UnreadByte()
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
		if len(s.record) <= MaxBytes {
			s.record = append(s.record, c)
		}
		if depth == 0 && c == '}' && !quoted {
			return nil
		}
	}
}
