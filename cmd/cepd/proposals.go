package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/operator"
	"github.com/cepd/cepd/internal/operator/proposals"
	"github.com/cepd/cepd/internal/operator/remote"
	"github.com/cepd/cepd/patterns"
)

type proposalsCommand struct {
	Daemon remote.Flags `embed:""`

	List   proposalsList   `cmd:"" default:"withargs" help:"List them, newest first."`
	Show   proposalsShow   `cmd:"" help:"Show one, with its history and text."`
	Submit proposalsSubmit `cmd:"" help:"Propose a pattern file. It must lint and pass its own tests."`
	Reject proposalsReject `cmd:"" help:"End one for good, active or not."`
}

type proposalsList struct {
	State string `env:"-" enum:",candidate,active,rejected" default:"" help:"Only the candidate, active or rejected ones."`
	listFormat
}

func (c *proposalsList) Run(ctx context.Context, parent *proposalsCommand) error {
	var answer struct{ Proposals []proposals.Proposal }
	if err := parent.Daemon.Get(ctx, "/v1/proposals?state="+c.State, &answer); err != nil {
		return err
	}
	columns := []string{"id", "state", "submitted", "author", "effect", "why"}
	return printList(c.listFormat, answer.Proposals, "There is no such proposal.", columns, func(p proposals.Proposal) []any {
		return []any{p.ID, standing(p), p.Submitted, p.Author, brief(effectOf(p.Effect)), brief(p.Why)}
	})
}

func standing(p proposals.Proposal) string {
	switch {
	case p.State != proposals.Active:
		return p.State
	case p.Suspended != "":
		return "active, suspended"
	case p.Unattended:
		return "active, " + p.Describe() + ", unattended"
	}
	return "active, " + p.Describe()
}

func effectOf(e proposals.Effect) string {
	var parts []string
	for i, names := range [][]string{e.Adds, e.Replaces, e.Defines} {
		if len(names) > 0 {
			parts = append(parts, []string{"adds ", "replaces ", "defines the "}[i]+strings.Join(names, ", "))
		}
	}
	return strings.Join(slices.Concat(parts, e.Changes), "; ")
}

func sayProposal(p proposals.Proposal) {
	say("Proposal %d (%s): %s.", p.ID, standing(p), effectOf(p.Effect))
	for _, note := range p.Notes {
		say("%s", note)
	}
	if p.Suspended != "" {
		say("It no longer loads: %s", p.Suspended)
	}
	if p.State == proposals.Candidate && strings.HasPrefix(p.Author, "agent:") {
		for _, hold := range p.Effect.Holds {
			say("It needs an operator at any autonomy level: %s.", hold)
		}
	}
}

type proposalsShow struct {
	ID int `arg:"" help:"Its number."`
}

func (c *proposalsShow) Run(ctx context.Context, parent *proposalsCommand) error {
	var p operator.ProposalDetail
	if err := parent.Daemon.Get(ctx, fmt.Sprint("/v1/proposals/", c.ID), &p); err != nil {
		return err
	}
	sayProposal(p.Proposal)
	for _, t := range p.History {
		say("  %s  %s  %s  %s", t.Time.Format(time.DateTime), t.Who, strings.TrimSpace(t.Action+" "+t.Describe()), t.Why)
	}
	for _, diff := range p.Diffs {
		p.YAML += "\n" + diff.Diff
	}
	_, err := fmt.Printf("\n%s\n", safeLines(p.YAML))
	return err
}

type proposalsSubmit struct {
	File   string `arg:"" help:"A pattern file."`
	DryRun bool   `env:"-" help:"Only say whether it would be accepted."`
	whyFlag
}

func (c *proposalsSubmit) Run(ctx context.Context, parent *proposalsCommand) error {
	text, err := readDraft(c.File)
	if err != nil {
		return err
	}
	body := c.body()
	body["yaml"], body["dry_run"] = text, c.DryRun
	var p proposals.Proposal // a review has the same "effect"
	if err := parent.Daemon.Post(ctx, "/v1/proposals", body, &p); err != nil {
		return explainUnfit(err, c.File)
	}
	if c.DryRun {
		say("It would be accepted: %s.", effectOf(p.Effect))
	} else {
		sayProposal(p)
	}
	return nil
}

func readDraft(name string) (string, error) {
	if name == "-" {
		name = "/dev/stdin"
	}
	sources, err := patterns.Read(name)
	if err != nil {
		return "", err
	}
	if len(sources) != 1 || len(sources[0].Files) != 1 {
		return "", errors.New("a proposal is one file, which may hold several documents")
	}
	return sources[0].Files[0].Text, nil
}

type proposalsReject struct {
	ID int `arg:"" help:"Its number."`
	whyFlag
}

func (c *proposalsReject) Run(ctx context.Context, parent *proposalsCommand) error {
	return move(ctx, parent.Daemon, fmt.Sprint(c.ID), "reject", c.body())
}

type autonomyCommand struct {
	Daemon remote.Flags `embed:""`

	Level *int `arg:"" optional:"" help:"0 no proposals, 1 wait for approval, 2 straight to shadow, 3 straight to enforced."`
	whyFlag
}

func (c *autonomyCommand) Run(ctx context.Context) error {
	method, body := http.MethodGet, any(nil)
	if c.Level != nil {
		method, body = http.MethodPut, map[string]any{"level": *c.Level, "why": c.Why}
	}
	var a operator.Autonomy
	if err := c.Daemon.Call(ctx, method, "/v1/autonomy", body, &a); err != nil {
		return err
	}
	say("Level %d: %s.", a.Level, a.Meaning)
	return nil
}
