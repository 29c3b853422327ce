package client

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

// rawTool runs a guarded tool on arguments that a pattern chose.
type rawTool func(ctx context.Context, args map[string]any) (any, error)

// Guard wraps a tool. Each call is checked, modified if the verdict says so, and run;
// then its result is checked too, and may be redacted. A call that must not run, or a
// result that must be withheld, gives a *Refusal. A terminate cancels the tool's context.
//
// Patterns see the input's JSON as args (under "input", if it is no object), and the
// output as text: a string or bytes as they are, anything else as JSON. A pattern may
// swap the tool for another that was guarded in the same session.
func Guard[In, Out any](s *Session, name string, tool func(context.Context, In) (Out, error), labels ...string) func(context.Context, In) (Out, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tools[name] = func(ctx context.Context, args map[string]any) (any, error) {
		in, err := fromArgs[In](args, !isObject[In]())
		if err != nil {
			return nil, unusable("arguments", err)
		}
		return tool(ctx, in)
	}

	return func(ctx context.Context, in In) (Out, error) {
		var none Out
		args, wrapped, err := toArgs(in)
		if err != nil {
			return none, localVerdict(schemas.Event{}, fmt.Errorf("the arguments are not JSON: %w", err)).Refusal()
		}
		call := s.guarded(ctx, schemas.Event{Kind: schemas.KindToolCall, Tool: name, CallID: rand.Text(), Args: args, Labels: labels})
		if !call.Allowed() {
			return none, call.Refusal()
		}
		run := func(ctx context.Context) (any, error) { return tool(ctx, in) }
		if call.Event.Tool != name {
			s.mu.Lock()
			other := s.tools[call.Event.Tool]
			s.mu.Unlock()
			if other == nil {
				return none, unusable("tool", fmt.Errorf("%q is not guarded in this session", call.Event.Tool))
			}
			run = func(ctx context.Context) (any, error) { return other(ctx, call.Event.Args) }
		} else if call.Args != nil {
			if in, err = fromArgs[In](call.Event.Args, wrapped); err != nil {
				return none, unusable("arguments", err)
			}
		}

		result, out, failure := s.runTool(ctx, call.Event, run)
		if !result.Allowed() {
			return none, result.Refusal()
		}
		if same, ok := out.(Out); result.Text == nil && (ok || out == nil) {
			return same, failure
		}
		changed, err := fromText[Out](result.Event.Text)
		if err != nil && failure == nil {
			return none, unusable("result", err)
		}
		return changed, failure
	}
}

// runTool runs a call that was allowed, and checks its result.
func (s *Session) runTool(ctx context.Context, call schemas.Event, run func(context.Context) (any, error)) (Verdict, any, error) {
	running, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.ctx, func() { cancel(context.Cause(s.ctx)) })()
	out, failure := run(running)

	result := schemas.Event{Kind: schemas.KindToolResult, Tool: call.Tool, CallID: call.CallID, Labels: call.Labels, Text: toText(out)}
	if failure != nil {
		result.Error = failure.Error()
	}
	// The tool has run, so its result is reported even if the caller has left.
	return s.guarded(context.WithoutCancel(ctx), result), out, failure
}

func (s *Session) guarded(ctx context.Context, e schemas.Event) Verdict {
	v := s.Check(ctx, e)
	if v.Action == schemas.Warn || v.Action == schemas.Modify {
		s.notice(v.Reason)
	}
	return v
}

func unusable(what string, cause error) error {
	return localVerdict(schemas.Event{}, fmt.Errorf("the modified %s cannot be used: %w", what, cause)).Refusal()
}

func isObject[T any]() bool {
	t := reflect.TypeFor[T]()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.Kind() == reflect.Struct || t.Kind() == reflect.Map || t.Kind() == reflect.Interface || t == reflect.TypeFor[json.RawMessage]()
}

func toArgs(in any) (args map[string]any, wrapped bool, err error) {
	data, err := json.Marshal(in)
	if err != nil {
		return nil, false, err
	}
	var value any
	if err := eventjson.Unmarshal(data, &value); err != nil {
		return nil, false, err
	}
	if args, ok := value.(map[string]any); ok || value == nil {
		return args, false, nil
	}
	return map[string]any{"input": value}, true, nil
}

func fromArgs[In any](args map[string]any, wrapped bool) (in In, err error) {
	var value any = args
	if wrapped {
		value = args["input"]
	}
	data, err := json.Marshal(value)
	if err != nil {
		return in, err
	}
	// An argument that a pattern added, such as dry_run, must not be dropped in silence.
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&in)
	return in, err
}

func toText(out any) string {
	switch v := reflect.ValueOf(out); {
	case !v.IsValid():
		return ""
	case v.Kind() == reflect.String:
		return v.String()
	case isBytes(v.Type()):
		return string(v.Bytes())
	}
	if data, err := eventjson.Marshal(out); err == nil {
		return string(data)
	}
	return fmt.Sprintf("%+v", out)
}

func fromText[Out any](text string) (out Out, err error) {
	switch v := reflect.ValueOf(&out).Elem(); {
	case v.Kind() == reflect.String:
		v.SetString(text)
	case isBytes(v.Type()):
		v.SetBytes([]byte(text))
	default:
		err = json.Unmarshal([]byte(text), &out)
		if plain, ok := any(text).(Out); ok && err != nil {
			return plain, nil
		}
	}
	return out, err
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}
