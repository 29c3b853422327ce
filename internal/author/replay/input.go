package replay

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/cepd/cepd/internal/author/offline"
	"github.com/cepd/cepd/internal/author/transcript"
	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/internal/text/lines"
)

// File is an open file of events, ticks, exported records or chat transcripts.
type File struct {
	Name string
	io.Reader
}

// Entry is a record and where it was read. Its Time is 0 if the line gave none.
type Entry struct {
	offline.Input
	File string
	Line int
	// Caveat, if set, is a warning for whoever replays it.
	Caveat string
}

// Exported reports whether the entry is from an exported log, whose position it keeps.
func (e Entry) Exported() bool { return e.Placed }

// Place is file:line.
func (e Entry) Place() string { return fmt.Sprintf("%s:%d", e.File, e.Line) }

// Entries yields what the files hold, in order. It goes on after an error where it can.
func Entries(files []File) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		var p parser
		for _, file := range files {
			for line, err := range lines.Read(file.Name, file) {
				entry := Entry{File: file.Name, Line: line.Number}
				var inputs []offline.Input
				if err == nil {
					p.transcripts.Array = line.Array
					if inputs, err = p.parse(file.Name, line.Data); err != nil {
						err = fmt.Errorf("%s: %w", entry.Place(), err)
					}
				}
				if err != nil && !yield(entry, err) {
					return
				}
				for _, entry.Input = range inputs {
					entry.Caveat = p.caveat(entry)
					if !yield(entry, nil) {
						return
					}
				}
			}
		}
	}
}

type parser struct {
	transcripts transcript.Reader
	semantics   int // of the last exported configuration
}

func (p *parser) parse(file string, line []byte) ([]offline.Input, error) {
	asEvent := offline.Event(line)
	if asEvent.Invalid == nil || asEvent.Decoded.Kind != 0 {
		return []offline.Input{asEvent}, nil
	}
	var typed struct{ Type string }
	_ = json.Unmarshal(line, &typed) // what has no type is left to the engine, which says what is wrong
	switch {
	case typed.Type == "record":
		record, err := parseExported(line)
		if err != nil {
			return nil, err
		}
		return []offline.Input{{Record: record, Placed: true}}, nil
	case typed.Type == "tick" && asEvent.Time == 0:
		return nil, errors.New(`a tick needs a "time" in RFC 3339, or Unix seconds or milliseconds`)
	case typed.Type == "tick":
		return []offline.Input{offline.Tick().At(asEvent.Time)}, nil
	}
	events, isTranscript, err := p.transcripts.Events(file, line)
	if !isTranscript {
		return []offline.Input{asEvent}, nil
	}
	var inputs []offline.Input
	for _, e := range events {
		data, failure := eventjson.Marshal(e)
		inputs = append(inputs, offline.Event(data).At(e.Time.UnixNano()))
		err = cmp.Or(err, failure)
	}
	return inputs, err
}

// sortedByTime reads everything first. A line without a time stays behind the one before it.
func sortedByTime(entries iter.Seq2[Entry, error]) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		var all []Entry
		for entry, err := range entries {
			if err != nil {
				if !yield(entry, err) {
					return
				}
				continue
			}
			if entry.Time == 0 && len(all) > 0 {
				entry.Time = all[len(all)-1].Time
			}
			all = append(all, entry)
		}
		slices.SortStableFunc(all, func(a, b Entry) int { return cmp.Compare(a.Time, b.Time) })
		for _, entry := range all {
			if !yield(entry, nil) {
				return
			}
		}
	}
}
