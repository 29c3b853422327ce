package gateway

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

// request is an agent's request. What does not change goes on byte for byte, so
// that the upstream's prompt cache still fits.
type request struct {
	raw      []byte
	fields   map[string]jsontext.Value
	changed  bool // a field has
	messages []*message

	model    string
	streamed bool
	previous string // the Responses API's previous_response_id
	thread   string // and its conversation

	hideUsage bool // the gateway asked for it, and the agent did not
}

// message is one entry of the history.
type message struct {
	raw     jsontext.Value // nil once the value has changed
	value   object
	apart   bool // it stands for the system prompt, which has a field of its own
	removed bool
}

func readRequest(w http.ResponseWriter, r *http.Request, api api) (*request, error) {
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return nil, failf(http.StatusUnsupportedMediaType, "a request cannot be compressed")
	}
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, failf(http.StatusRequestEntityTooLarge, "the request is over %d MiB", maxBodyBytes>>20)
	} else if err != nil {
		return nil, failf(http.StatusBadRequest, "the request could not be read: %w", err)
	}
	q := &request{raw: bytes.TrimPrefix(data, []byte("\ufeff"))}
	if err := json.Unmarshal(q.raw, &q.fields, jsontext.AllowInvalidUTF8(true)); err != nil || q.fields == nil {
		return nil, failf(http.StatusBadRequest, "the request must be a JSON object without repeated names: %w", cmp.Or(err, errors.New("it is null")))
	}
	q.model, q.streamed = str(q.field("model")), q.field("stream") == true
	q.previous = str(q.field("previous_response_id"))
	q.thread = cmp.Or(str(q.field("conversation")), str(obj(q.field("conversation"))["id"]))
	if q.field("background") == true {
		return nil, failf(http.StatusBadRequest, "the tool calls of a background response cannot be checked")
	}
	if n := string(q.fields["n"]); n != "" && n != "1" && n != "null" {
		return nil, failf(http.StatusBadRequest, "n must be 1, as a session has one answer at a time")
	}
	return q, q.readHistory(api)
}

func (q *request) readHistory(api api) error {
	system, history := api.fields()
	if prompt := q.field(system); prompt != nil {
		q.messages = append(q.messages, &message{value: object{"role": "system", "content": prompt}, apart: true})
	}
	raw := q.fields[history]
	switch kind := raw.Kind(); {
	case history == "input" && kind == '"':
		raw = encode([]any{object{"role": "user", "content": q.field(history)}})
	case history == "input" && (raw == nil || kind == 'n'):
		return nil
	}
	var items []jsontext.Value
	if raw.Kind() != '[' || json.Unmarshal(raw, &items, jsontext.AllowInvalidUTF8(true)) != nil {
		return failf(http.StatusBadRequest, "%s must be a list", history)
	}
	for i, item := range items {
		m := &message{raw: item}
		if eventjson.Unmarshal(item, &m.value) != nil || m.value == nil {
			return failf(http.StatusBadRequest, "%s[%d] must be an object", history, i)
		}
		q.messages = append(q.messages, m)
	}
	return nil
}

func (q *request) field(name string) (value any) {
	if raw := q.fields[name]; raw != nil {
		_ = eventjson.Unmarshal(raw, &value) // it is valid JSON
	}
	return value
}

// set changes a field, and nil removes it.
func (q *request) set(name string, value any) {
	if q.fields[name], q.changed = encode(value), true; value == nil {
		delete(q.fields, name)
	}
}

// encode returns the body to send on.
func (q *request) encode(t *turn) string {
	t.api.prepare(t)
	if slices.ContainsFunc(q.messages, func(m *message) bool { return !m.apart && (m.raw == nil || m.removed) }) {
		var items [][]byte
		for _, m := range q.messages {
			if m.apart || m.removed {
				continue
			}
			if m.raw == nil {
				m.raw = encode(m.value)
			}
			items = append(items, m.raw)
		}
		_, history := t.api.fields()
		q.fields[history], q.changed = slices.Concat([]byte("["), bytes.Join(items, []byte(",")), []byte("]")), true
	}
	if !q.changed {
		return string(q.raw)
	}
	data, _ := json.Marshal(q.fields, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true)) // each was valid
	return string(data)
}

// definitions reads a request's tools, in the form of any of the APIs.
func definitions(tools any) (found []schemas.ToolDefinition) {
	for _, tool := range list(tools) {
		detail := (&call{node: obj(tool)}).detail()
		if inner := detail["tools"]; inner != nil { // a namespace
			found = append(found, definitions(inner)...)
		} else if name := str(detail["name"]); name != "" {
			schema := obj(detail["parameters"])
			if schema == nil {
				schema = obj(detail["input_schema"])
			}
			found = append(found, schemas.ToolDefinition{Name: name, Description: str(detail["description"]), InputSchema: schema})
		}
	}
	return found
}
