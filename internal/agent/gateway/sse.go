package gateway

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"iter"
	"net/http"
	"strings"

	"github.com/cepd/cepd/internal/text/eventjson"
)

const (
	eventStream = "text/event-stream"
	doneMark    = "[DONE]"
)

// frame is one server-sent event. One with neither data nor done is a comment.
type frame struct {
	name string
	data object
	done bool

	// A stream's reader fills in what the frame means.
	text     string // that it adds to the answer
	at       int    // where in the answer
	endsText bool
	hold     bool // it waits for the verdicts, and so does all after it
	last     bool
	failed   bool  // it is the upstream's error
	call     *call // that it is a part of
}

// event makes a frame that is named after its type.
func event(kind string, data object) *frame {
	data["type"] = kind
	return &frame{name: kind, data: data}
}

func (f *frame) kind() string { return cmp.Or(str(f.data["type"]), f.name) }

// encode writes the frame anew, so that the agent reads only what the gateway read.
func (f *frame) encode() []byte {
	switch {
	case f.done:
		return []byte("data: " + doneMark + "\n\n")
	case f.data == nil:
		return []byte(":\n\n")
	case f.name == "":
		return []byte("data: " + string(encode(f.data)) + "\n\n")
	}
	return []byte("event: " + f.name + "\ndata: " + string(encode(f.data)) + "\n\n")
}

func readFrames(body io.ReadCloser) iter.Seq2[*frame, error] {
	return func(yield func(*frame, error) bool) {
		lines := bufio.NewScanner(http.MaxBytesReader(nil, body, maxBodyBytes))
		lines.Buffer(nil, maxBodyBytes)
		var name string
		var data []byte
		for lines.Scan() {
			line := bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))
			switch field, value, _ := bytes.Cut(line, []byte(":")); {
			case len(line) == 0:
				if !yield(parseFrame(name, data)) {
					return
				}
				name, data = "", nil
			case string(field) == "event":
				name = strings.Join(strings.Fields(string(value)), " ")
			case string(field) == "data":
				data = append(append(data, value...), '\n')
			}
		}
		if err := lines.Err(); err != nil {
			yield(nil, err)
		} else if data != nil {
			yield(parseFrame(name, data))
		}
	}
}

func parseFrame(name string, data []byte) (*frame, error) {
	data = bytes.TrimSpace(data)
	f := &frame{name: name, done: string(data) == doneMark}
	if len(data) > 0 && !f.done && eventjson.Unmarshal(data, &f.data) != nil {
		return nil, errors.New("an event is not a JSON object")
	}
	return f, nil
}
