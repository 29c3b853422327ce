package main

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/alecthomas/kong"

	"github.com/cepd/cepd/internal/operator"
	"github.com/cepd/cepd/internal/operator/remote"
	"github.com/cepd/cepd/schemas"
)

type approvalsCommand struct {
	Daemon remote.Flags `embed:""`

	List    approvalsList   `cmd:"" default:"withargs" help:"List them, oldest first."`
	Show    approvalsShow   `cmd:"" help:"Show all of one."`
	Approve approvalsAnswer `cmd:"" help:"Let that one action go ahead, unless a stronger verdict now applies."`
	Refuse  approvalsAnswer `cmd:"" help:"Deny it."`
}

type approvalsList struct{ listFormat }

func (c *approvalsList) Run(ctx context.Context, parent *approvalsCommand) error {
	var answer struct{ Approvals []operator.Approval }
	if err := parent.Daemon.Get(ctx, "/v1/approvals", &answer); err != nil {
		return err
	}
	columns := []string{"id", "asked", "agent", "session", "tool", "what", "pattern", "reason"}
	return printList(c.listFormat, answer.Approvals, "Nothing waits for approval.", columns, func(a operator.Approval) []any {
		e := a.Event
		return []any{a.ID[:12], a.Asked, a.Agent, a.Session, cmp.Or(e.Tool, e.Kind), brief(cmp.Or(e.Text, string(e.Args), string(e.Calls))), a.Pattern, brief(a.Reason)}
	})
}

type approvalsShow struct {
	ID     string `arg:"" help:"Its id, or the first six characters or more."`
	Reveal bool   `env:"-" help:"Show the secrets in it."`
}

func (c *approvalsShow) Run(ctx context.Context, parent *approvalsCommand) error {
	var a operator.Approval
	if err := parent.Daemon.Get(ctx, fmt.Sprintf("/v1/approvals/%s?reveal=%t", url.PathEscape(c.ID), c.Reveal), &a); err != nil {
		return err
	}
	say("Agent %s, session %s, asked at %s UTC.", a.Agent, a.Session, a.Asked.Format(time.DateTime))
	say("%s (%s): %s", a.Pattern, a.Severity, a.Reason)
	if a.Passage != nil {
		say("The passage that asked for it, in %s: %s", a.Passage.Place(), a.Passage.Text)
	}
	if r := a.Review; r != nil && r.State == schemas.ReviewPending {
		say("The reviewer has not answered yet.")
	} else if r != nil {
		say("Review by %s, %s: %s", r.Model, r.State, r.Reason)
	}
	if !a.Expires.IsZero() {
		say("Unanswered, it is denied at %s UTC.", a.Expires.Format(time.DateTime))
	}
	if a.Modified {
		say("A pattern has modified it. This is what would run.")
	}
	if a.Masked {
		say("A secret in it is masked: --reveal shows it.")
	}
	return printJSON(a.Event, "  ")
}

type approvalsAnswer struct {
	ID string `arg:"" help:"Its id, or the first six characters or more."`
	whyFlag
}

func (c *approvalsAnswer) Run(ctx context.Context, parent *approvalsCommand, parsed *kong.Context) error {
	var answer struct{ Verdict schemas.Outcome }
	verb := parsed.Selected().Name
	if err := parent.Daemon.Post(ctx, "/v1/approvals/"+url.PathEscape(c.ID)+"/"+verb, c.body(), &answer); err != nil {
		return err
	}
	v := answer.Verdict
	if verb == "approve" && v.Action.AtLeast(schemas.Deny) {
		say("Judged again, it gets %s from %s, which stands: %s", v.Action, v.Pattern, v.Reason)
		return exitStatus(1)
	}
	say("The agent %s got %s for %s.", v.Agent, v.Action, v.EventID)
	return nil
}
