package replay

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/cepd/cepd/internal/author/transcript"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/event"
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
	core.Record
	File     string
	Line     int
	Exported bool // it has the position that it had in the log
}

// Place is file:line.
func (e Entry) Place() string { return fmt.Sprintf("%s:%d", e.File, e.Line) }

// Entries yields what the files hold, in order. It goes on after an error where it can.
func Entries(files []File) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		var p parser
		for _, file := range files {
			for line, err := range lines.Read(file.Name, file) {
				entry := Entry{File: file.Name, Line: line.Number}
				var records []core.Record
				if err == nil {
					p.transcripts.Array = line.Array
					if records, entry.Exported, err = p.parse(file.Name, line.Data); err != nil {
						err = fmt.Errorf("%s: %w", entry.Place(), err)
					}
				}
				if err != nil && !yield(entry, err) {
					return
				}
				for _, entry.Record = range records {
					if !yield(entry, nil) {
						return
					}
				}
			}
		}
	}
}

type parser struct {
	event       event.Event
	transcripts transcript.Reader
}

var tick = core.Control{Type: core.Tick}.Encode()

func (p *parser) parse(file string, line []byte) (_ []core.Record, isExported bool, _ error) {
	err := p.event.Decode(line)
	asEvent := []core.Record{{Time: p.event.ClaimedTime, Data: line}}
	if err == nil || p.event.Kind != 0 {
		return asEvent, false, nil
	}
	var typed struct{ Type string }
	_ = json.Unmarshal(line, &typed) // what has no type is left to the engine, which says what is wrong
	switch {
	case typed.Type == "record":
		record, err := parseExported(line)
		if err != nil {
			return nil, true, err
		}
		return []core.Record{record}, true, nil
	case typed.Type == "tick" && p.event.ClaimedTime == 0:
		return nil, false, errors.New(`a tick needs a "time" in RFC 3339, or Unix seconds or milliseconds`)
	case typed.Type == "tick":
		return []core.Record{{Time: p.event.ClaimedTime, Control: true, Data: tick}}, false, nil
	}
	events, isTranscript, err := p.transcripts.Events(file, line)
	if !isTranscript {
		return asEvent, false, nil
	}
	var records []core.Record
	for _, e := range events {
		data, failure := eventjson.Marshal(e)
		records, err = append(records, core.Record{Time: e.Time.UnixNano(), Data: data}), cmp.Or(err, failure)
	}
	return records, false, err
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
