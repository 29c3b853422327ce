package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

// eventFlags spell one event. They read no variables, so that a stray one cannot turn into an event.
type eventFlags struct {
	Kind   string            `env:"-" placeholder:"KIND" help:"session_start, input, plan, tool_call (the default with --tool), tool_result, output, state, ack or session_end."`
	Check  bool              `env:"-" help:"Wait for a verdict, and print it."`
	ID     string            `env:"-" name:"id" help:"The event's id (default for a check: random)."`
	Tool   string            `env:"-" help:"The tool's name."`
	CallID string            `env:"-" name:"call-id" help:"Ties a result to its call."`
	Args   string            `env:"-" placeholder:"JSON" help:"The call's arguments, as an object."`
	Arg    map[string]string `env:"-" mapsep:"none" placeholder:"NAME=TEXT" help:"One text argument. Repeats."`
	Text   string            `env:"-" help:"The prompt, plan, result or answer."`
	Error  string            `env:"-" placeholder:"TEXT" help:"A tool's failure."`
	Label  []string          `env:"-" aliases:"labels" help:"A label. Repeats, or takes a list with commas."`
	Role   string            `env:"-" help:"The agent's role."`
	User   string            `env:"-" placeholder:"ID" help:"The person that the agent acts for: an id, or a JSON object."`
	Env    string            `env:"-" help:"The environment."`
	Root   string            `env:"-" help:"The job that a parent and its sub-agents share."`
	Tokens int64             `env:"-" help:"Tokens spent since the session's previous event."`
	Cost   float64           `env:"-" help:"Money spent since the session's previous event."`
	Attrs  string            `env:"-" placeholder:"JSON" help:"Other facts for patterns, as an object."`
}

func (f eventFlags) given() bool {
	if len(f.Arg) == 0 && len(f.Label) == 0 {
		f.Arg, f.Label = nil, nil
	}
	return !reflect.ValueOf(f).IsZero()
}

func (f eventFlags) event(agent, session string) (schemas.Event, error) {
	e := schemas.Event{
		ID: f.ID, Agent: agent, Session: session, Kind: schemas.Kind(f.Kind), Check: f.Check,
		Tool: f.Tool, CallID: f.CallID, Text: f.Text, Error: f.Error, Labels: f.Label,
		Role: f.Role, Env: f.Env, Root: f.Root, Usage: schemas.Usage{Tokens: f.Tokens, Cost: f.Cost},
	}
	if f.Tool != "" {
		e.Kind = cmp.Or(e.Kind, schemas.KindToolCall)
	}
	if agent == "" || session == "" || e.Kind == "" {
		return e, errors.New("an event needs --agent, --session, and --kind or --tool")
	}
	if f.Check && f.ID == "" {
		e.ID = rand.Text()
	}
	var argsErr, attrsErr, userErr error
	e.Args, argsErr = object("--args", f.Args)
	e.Attrs, attrsErr = object("--attrs", f.Attrs)
	if strings.HasPrefix(f.User, "{") {
		e.User, userErr = object("--user", f.User)
	} else if f.User != "" {
		e.User = map[string]any{"id": f.User}
	}
	for name, text := range f.Arg {
		e.Args[name] = text
	}
	return e, errors.Join(argsErr, attrsErr, userErr)
}

func object(flag, text string) (map[string]any, error) {
	var value map[string]any
	if text == "" {
		return map[string]any{}, nil
	}
	// A map would hide a key given twice.
	if !jsontext.Value(text).IsValid() || eventjson.Unmarshal([]byte(text), &value) != nil || value == nil {
		return map[string]any{}, fmt.Errorf(`%s must be a JSON object with no key twice, such as '{"to": "a@example.com"}'`, flag)
	}
	return value, nil
}
