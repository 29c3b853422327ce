// Package eventjson writes events within the size limit, and turns a tool's
// arguments and results into an event's fields. It serves the agent's side.
package eventjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/cepd/cepd/schemas"
)

// ErrTooLarge says that an event is over the size limit.
var ErrTooLarge = fmt.Errorf("the event is over the limit of %d bytes", schemas.MaxEventBytes)

// Marshal is json.Marshal without the escapes for HTML, which would inflate a web page sixfold.
func Marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), nil
}

// Unmarshal is json.Unmarshal that keeps every digit of a number.
func Unmarshal(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		return errors.New("there is more text after the JSON value")
	}
	return nil
}

// Encode returns the event's JSON. If that is over the limit, it cuts the event in
// place: first its text, noting the full size, and then the longest of its other texts.
// A check other than a result is never cut, as the act would not be the one that was judged.
func Encode(e *schemas.Event) ([]byte, error) {
	data, err := Marshal(e)
	if err != nil || len(data) <= schemas.MaxEventBytes {
		return data, err
	}
	if e.Check && e.Kind != schemas.KindToolResult {
		return nil, ErrTooLarge
	}
	if err := makeRoomForText(e); err != nil {
		return nil, err
	}
	text := e.Text
	if data, err = Marshal(e); err != nil || len(data) <= schemas.MaxEventBytes {
		return data, err
	}
	e.Text, e.Size = "", max(e.Size, int64(len(text)))
	if data, err = Marshal(e); err != nil {
		return nil, err
	}
	e.Text = cutEscaped(text, schemas.MaxEventBytes-len(data)-len(`,"text":""`))
	return Marshal(e)
}

// makeRoomForText shortens all but the text until it takes at most half of the limit.
func makeRoomForText(e *schemas.Event) error {
	rest := *e
	rest.Text = ""
	for longest := schemas.MaxEventBytes / 4; longest >= 16; longest /= 4 {
		data, err := Marshal(rest)
		if err != nil {
			return err
		}
		if len(data) <= schemas.MaxEventBytes/2 {
			rest.Text = e.Text
			*e = rest
			return nil
		}
		// Decoding gives a copy of plain maps and lists, so the caller's stay whole.
		rest = schemas.Event{}
		if err := Unmarshal(data, &rest); err != nil {
			return err
		}
		rest.Error = cut(rest.Error, longest)
		shorten(rest.Args, longest)
		shorten(rest.Attrs, longest)
		for _, call := range rest.Calls {
			shorten(call.Args, longest)
		}
	}
	return ErrTooLarge
}

func shorten(value any, longest int) any {
	switch v := value.(type) {
	case string:
		return cut(v, longest)
	case []any:
		v = v[:min(len(v), longest)]
		for i := range v {
			v[i] = shorten(v[i], longest)
		}
		return v
	case map[string]any:
		for key := range v {
			v[key] = shorten(v[key], longest)
		}
	}
	return value
}

func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

// cutEscaped returns the longest start of text whose JSON form surely fits in limit bytes.
func cutEscaped(text string, limit int) string {
	for i, r := range text {
		switch r {
		case '"', '\\', '\n', '\r', '\t':
			limit -= 2
		case utf8.RuneError, '\u2028', '\u2029':
			limit -= len(`\ufffd`)
		default:
			if limit -= utf8.RuneLen(r); r < ' ' {
				limit -= len(`u0000`)
			}
		}
		if limit < 0 {
			return text[:i]
		}
	}
	return text
}

// Args reads a call's arguments. What is not a JSON object goes under the name "input".
func Args(value any) map[string]any {
	switch v := value.(type) {
	case nil:
		return nil
	case map[string]any:
		return v
	case string:
		var args map[string]any
		if v == "" || Unmarshal([]byte(v), &args) == nil {
			return args
		}
	}
	return map[string]any{"input": value}
}
