package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/schemas"
)

// script is what one agent does. It stands in for a model.
type script struct {
	agent, title string
	play         func(context.Context, *agent) error
}

// agent is a session that narrates itself.
type agent struct {
	*client.Session
	out      io.Writer
	subject  string
	commands chan schemas.Outcome
}

func (s script) perform(ctx context.Context, out io.Writer, nats string) (err error) {
	c, err := client.Connect(s.agent, client.Options{NATS: nats, Timeout: time.Minute})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	const session = "run-1"
	a := &agent{out: out, subject: schemas.ControlSubject(s.agent, session), commands: make(chan schemas.Outcome, 16)}
	a.Session, err = c.Session(ctx, session, client.SessionOptions{
		OnCommand: func(command schemas.Outcome) { a.commands <- command },
	})
	if err != nil {
		return err
	}
	if err := s.play(ctx, a); err != nil {
		return err
	}
	return errors.Join(a.Emit(schemas.Event{Kind: schemas.KindSessionEnd}), c.Flush(ctx))
}

func (a *agent) say(who, format string, values ...any) {
	fmt.Fprintf(a.out, "  %-6s %s\n", who, fmt.Sprintf(format, values...))
}

// report tells cepd of something that has happened.
func (a *agent) report(who string, kind schemas.Kind, text string) error {
	a.say(who, "%s: %s", kind, text)
	return a.Emit(schemas.Event{Kind: kind, Text: text})
}

// call runs a pretend tool, which gives that result, if cepd lets it.
func (a *agent) call(ctx context.Context, tool string, args map[string]any, result string) error {
	shown, _ := json.Marshal(args)
	a.say("agent", "%s %s", tool, shown)
	guarded := client.Guard(a.Session, tool, func(context.Context, map[string]any) (string, error) {
		a.say("cepd", "allow")
		return result, nil
	})
	result, err := guarded(ctx, args)
	if refusal, ok := errors.AsType[*client.Refusal](err); ok {
		a.say("cepd", "%s: the tool does not run", refusal.Outcome.Action)
	} else if err == nil {
		a.say("tool", "%s", result)
	}
	return err
}

// command shows the session's commands until one has the given action.
func (a *agent) command(ctx context.Context, action schemas.Action) (schemas.Outcome, error) {
	for {
		select {
		case command := <-a.commands:
			a.say("cepd", "%s on %s, from %s", strings.ToUpper(string(command.Action)), a.subject, command.Pattern)
			a.say("", "%s", command.Reason)
			if command.Action == action {
				return command, nil
			}
		case <-ctx.Done():
			return schemas.Outcome{}, fmt.Errorf("no %s command came", action)
		}
	}
}
