package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/operator/remote"
)

type sessionsCommand struct {
	Daemon remote.Flags `embed:""`

	List      sessionsList  `cmd:"" default:"withargs" help:"List them: the quarantined first, then the most recent."`
	Terminate sessionsOrder `cmd:"" help:"Stop a session or a whole agent, and put it in quarantine."`
	Release   sessionsOrder `cmd:"" help:"End a quarantine. A session's windows are cleared."`
}

type sessionsList struct {
	Agent       string `env:"-" help:"Only this agent's."`
	Quarantined bool   `env:"-" help:"Only those in quarantine."`
	Search      string `env:"-" placeholder:"TEXT" help:"Only those with this in the agent's name, their own or their role."`
	Limit       int    `default:"100" help:"The most to list."`
	listFormat
}

func (c *sessionsList) Run(ctx context.Context, parent *sessionsCommand) error {
	var answer struct {
		Sessions []core.SessionInfo
		More     bool
	}
	path := fmt.Sprintf("/v1/sessions?agent=%s&q=%s&quarantined=%t&limit=%d", url.QueryEscape(c.Agent), url.QueryEscape(c.Search), c.Quarantined, c.Limit)
	if err := parent.Daemon.Get(ctx, path, &answer); err != nil {
		return err
	}
	if answer.More {
		defer fmt.Fprintln(os.Stderr, "There are more: see --limit, --agent and --search.")
	}
	columns := []string{"agent", "session", "last_seen", "calls", "tokens", "cost", "quarantine"}
	return printList(c.listFormat, answer.Sessions, "There is no such session.", columns, func(s core.SessionInfo) []any {
		var held string
		if s.Quarantined {
			held = strings.TrimSpace(s.Pattern+" "+s.Operator) + ": " + s.Reason
		}
		if s.Session == "" {
			s.Session = "(whole agent)"
		}
		return []any{s.Agent, s.Session, s.LastSeen, s.Calls, s.Tokens, math.Round(s.Cost*1e9) / 1e9, brief(held)}
	})
}

type sessionsOrder struct {
	Agent      string `arg:"" help:"The agent."`
	Session    string `arg:"" optional:"" help:"Its session."`
	WholeAgent bool   `env:"-" help:"All of the agent, future sessions too."`
	Unseen     bool   `env:"-" help:"Terminate it although the engine has not seen it."`
	whyFlag
}

func (c *sessionsOrder) Run(ctx context.Context, parent *sessionsCommand, parsed *kong.Context) error {
	if (c.Session == "") != c.WholeAgent {
		return errors.New("name either a session or --whole-agent")
	}
	verb, body := parsed.Selected().Name, c.body()
	body["agent"], body["session"], body["whole_agent"] = c.Agent, c.Session, c.WholeAgent
	body["unseen"] = c.Unseen
	if err := parent.Daemon.Post(ctx, "/v1/sessions/"+verb, body, new(any)); err != nil {
		return err
	}
	if c.WholeAgent {
		say("The agent %s is %sd.", c.Agent, verb)
	} else {
		say("The session %s of %s is %sd.", c.Session, c.Agent, verb)
	}
	return nil
}
