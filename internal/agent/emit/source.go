// Package emit sends events to cepd's log, and follows what comes back.
package emit

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/internal/text/lines"
	"github.com/cepd/cepd/schemas"
)

// Input is one event's text, or why some could not be read.
type Input struct {
	Source string
	Line   int
	Data   []byte
	Err    error
}

func (in Input) place() string {
	if in.Line == 0 {
		return in.Source
	}
	return fmt.Sprintf("%s:%d", in.Source, in.Line)
}

// Files yields the events of each file in turn. The name "-" stands for stdin.
func Files(names []string, stdin io.Reader) iter.Seq[Input] {
	return func(yield func(Input) bool) {
		for _, name := range names {
			if !readFile(name, stdin, yield) {
				return
			}
		}
	}
}

func readFile(name string, r io.Reader, yield func(Input) bool) bool {
	if name == "-" {
		name = "stdin"
	} else {
		file, err := os.Open(name)
		if err != nil {
			return yield(Input{Source: name, Err: errors.Unwrap(err)})
		}
		defer func() { _ = file.Close() }()
		r = file
	}
	for line, err := range lines.Read(name, r) {
		in := Input{Source: name, Line: line.Number, Data: line.Data}
		if err != nil {
			in = Input{Err: err} // it names the place itself
		}
		if !yield(in) {
			return false
		}
	}
	return true
}

// Encoded yields the events' text.
func Encoded(source string, events iter.Seq[schemas.Event]) iter.Seq[Input] {
	return func(yield func(Input) bool) {
		for e := range events {
			data, err := eventjson.Marshal(e)
			if !yield(Input{Source: source, Data: data, Err: err}) {
				return
			}
		}
	}
}
