package flow

import (
	"encoding/binary"
	"errors"
	"fmt"
)

const (
	// Version 2 gave each source its form, its inferred labels and its event.
	formatVersion = 2

	userFlag    = 1 << 0
	argsCutFlag = 1 << 1
)

// AppendBinary appends the memory's stored form. Equal memories give equal bytes.
func (m *Memory) AppendBinary(out []byte) ([]byte, error) {
	if m == nil {
		m = &Memory{}
	}
	out = binary.AppendUvarint(append(out, formatVersion), m.observed)
	out = appendTexts(out, m.forgotten...)
	out = binary.AppendUvarint(out, uint64(len(m.sources)))
	for _, s := range m.sources {
		var flags byte
		if s.User {
			flags |= userFlag
		}
		if s.argsCut {
			flags |= argsCutFlag
		}
		out = binary.AppendUvarint(append(out, flags), s.number)
		out = appendTexts(out, s.Labels...)
		out = appendText(appendText(appendText(out, s.Tool), s.Args), s.Text)
		out = appendTexts(append(out, byte(s.Form)), s.Inferred...)
		out = binary.AppendUvarint(appendText(out, s.EventID), s.Position)
	}
	return out, nil
}

func appendTexts(out []byte, texts ...string) []byte {
	out = binary.AppendUvarint(out, uint64(len(texts)))
	for _, text := range texts {
		out = appendText(out, text)
	}
	return out
}

func appendText(out []byte, text string) []byte {
	return append(binary.AppendUvarint(out, uint64(len(text))), text...)
}

// UnmarshalBinary replaces the memory with a stored one. After an error it is unchanged.
func (m *Memory) UnmarshalBinary(data []byte) error {
	r := reader{rest: data}
	version := r.number()
	if (version == 0 || version > formatVersion) && !r.failed {
		return fmt.Errorf("data-flow memory has format %d, and this release reads formats 1 to %d", version, formatVersion)
	}
	read := Memory{observed: r.number(), forgotten: r.texts()}
	for n := r.length(); n > 0 && !r.failed; n-- {
		flags := r.number()
		s := &source{number: r.number(), argsCut: flags&argsCutFlag != 0}
		s.Source = Source{User: flags&userFlag != 0, Labels: r.texts(), Tool: r.text(), Args: r.text(), Text: r.text()}
		if version > 1 {
			s.Form, s.Inferred, s.EventID, s.Position = Form(r.number()), r.texts(), r.text(), r.number()
		}
		s.pool = poolOf(s.Source)
		read.used[s.pool] += s.size()
		read.sources = append(read.sources, s)
	}
	if r.failed || len(r.rest) > 0 {
		return errors.New("data-flow memory is damaged: its length does not fit its content")
	}
	*m = read
	return nil
}

// reader gives zero values once it has failed.
type reader struct {
	rest   []byte
	failed bool
}

func (r *reader) number() uint64 {
	value, n := binary.Uvarint(r.rest)
	if n <= 0 {
		r.rest, r.failed = nil, true
		return 0
	}
	r.rest = r.rest[n:]
	return value
}

// length reads a count of things that take at least a byte each.
func (r *reader) length() int {
	n := r.number()
	if n > uint64(len(r.rest)) {
		r.rest, r.failed = nil, true
		return 0
	}
	return int(n)
}

func (r *reader) text() string {
	n := r.length()
	text := string(r.rest[:n])
	r.rest = r.rest[n:]
	return text
}

func (r *reader) texts() []string {
	var texts []string
	for n := r.length(); n > 0 && !r.failed; n-- {
		texts = append(texts, r.text())
	}
	return texts
}
