// Package view shows events to operators.
package view

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/inspect/secret"
)

// MaxTextBytes is where Brief cuts a text.
const MaxTextBytes = 16 << 10

// Event is an event as it was judged.
type Event struct {
	Position uint64    `json:"position"`
	Time     time.Time `json:"time"`
	ID       string    `json:"id"`
	Kind     string    `json:"kind"`
	Check    bool      `json:"check"`

	Tool    string          `json:"tool,omitempty"`
	CallID  string          `json:"call_id,omitempty"`
	Args    json.RawMessage `json:"args,omitempty"`
	Calls   json.RawMessage `json:"calls,omitempty"`
	Text    string          `json:"text,omitempty"`
	Cut     bool            `json:"cut,omitempty"`
	Error   string          `json:"error,omitempty"`
	Labels  []string        `json:"labels,omitempty"`
	Targets []string        `json:"targets,omitempty"`
	Role    string          `json:"role,omitempty"`
	User    json.RawMessage `json:"user,omitempty"`
	Attrs   json.RawMessage `json:"attrs,omitempty"`
}

// Of shows all of an event, secrets too.
func Of(e *event.Event) Event {
	shown := Event{
		Position: e.Position, Time: time.Unix(0, e.Time).UTC(), ID: e.Name(), Kind: e.Kind.String(), Check: e.Check,
		Tool: e.Tool, CallID: e.CallID, Args: []byte(e.Args), Text: e.Text, Error: e.Error,
		Labels: slices.Clone(e.Labels), Targets: e.Targets(), Role: e.Role, User: []byte(e.User), Attrs: []byte(e.Attrs),
	}
	if e.Labels == nil {
		shown.Labels = slices.Clone(e.OwnLabels)
	}
	type call struct {
		Tool string          `json:"tool"`
		Args json.RawMessage `json:"args,omitempty"`
	}
	var calls []call
	for _, c := range e.Calls {
		calls = append(calls, call{c.Tool, []byte(c.Args)})
	}
	if calls != nil {
		shown.Calls, _ = json.Marshal(calls) // the arguments were parsed already
	}
	return shown
}

// Mask hides the event's secrets, and reports whether it had any.
func (e *Event) Mask() (masked bool) {
	texts := []*string{&e.Text, &e.Error}
	for i := range e.Targets {
		texts = append(texts, &e.Targets[i])
	}
	for _, text := range texts {
		before := *text
		*text = secret.Mask(before)
		masked = masked || *text != before
	}
	for _, object := range []*json.RawMessage{&e.Args, &e.Calls, &e.User, &e.Attrs} {
		if after := secret.MaskJSON(string(*object)); after != string(*object) {
			*object, masked = []byte(after), true
		}
	}
	return masked
}

// Brief returns the event masked, with a long text cut.
func (e Event) Brief() *Event {
	if e.Mask(); len(e.Text) > MaxTextBytes {
		e.Text, e.Cut = strings.ToValidUTF8(e.Text[:MaxTextBytes], ""), true
	}
	return &e
}
