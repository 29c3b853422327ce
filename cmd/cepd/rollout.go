package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/author/replay"
	"github.com/cepd/cepd/internal/operator"
	"github.com/cepd/cepd/internal/operator/proposals"
	"github.com/cepd/cepd/internal/operator/remote"
	"github.com/cepd/cepd/window"
)

type patternsCommand struct {
	Daemon remote.Flags `embed:""`

	Since string `default:"24h" placeholder:"WHEN" help:"Count matches from this time on (default: ${default})."`
	listFormat
}

func (c *patternsCommand) Run(ctx context.Context) error {
	var answer operator.Patterns
	if err := c.Daemon.Get(ctx, "/v1/patterns?since="+url.QueryEscape(c.Since), &answer); err != nil {
		return err
	}
	if answer.Notice != "" {
		defer fmt.Fprintln(os.Stderr, safeLines(answer.Notice))
	}
	columns := []string{"id", "stage", "action", "severity", "matches", "in_shadow", "errors", "source", "total_ms", "us_per_event"}
	return printList(c.listFormat, answer.Patterns, "No pattern is in force.", columns, func(p operator.Pattern) []any {
		total, each := replay.CostCells(window.Cost{Events: p.Tried, Time: time.Duration(p.Seconds * float64(time.Second))})
		return []any{p.ID, p.Step().Describe(), string(p.Action), string(p.Severity), p.Matches, p.ShadowMatches, p.Errors, p.Source, total, each}
	})
}

type rolloutCommand struct {
	Daemon remote.Flags `embed:""`

	Target  string `arg:"" help:"A proposal's number, or a pattern's id."`
	Stage   string `arg:"" enum:"shadow,canary,enforced,enforce,disabled" help:"shadow, canary or enforced; for a pattern from the files, also disabled."`
	Percent string `arg:"" optional:"" help:"The share of sessions in a canary, from 1 to 99."`
	whyFlag
}

func (c *rolloutCommand) Run(ctx context.Context) (err error) {
	body := c.body()
	if body["stage"] = c.Stage; c.Stage == "enforce" { // as pattern files spell it
		body["stage"] = proposals.Enforced
	}
	if c.Percent != "" {
		if body["percent"], err = strconv.Atoi(strings.TrimSuffix(c.Percent, "%")); err != nil {
			return errors.New("the percentage is a whole number from 1 to 99")
		}
	}
	return move(ctx, c.Daemon, c.Target, "rollout", body)
}

type rollbackCommand struct {
	Daemon remote.Flags `embed:""`

	Target string `arg:"" help:"A proposal's number, or a pattern's id."`
	whyFlag
}

func (c *rollbackCommand) Run(ctx context.Context) error {
	return move(ctx, c.Daemon, c.Target, "rollback", c.body())
}

// move takes a pattern that comes from a proposal, or that only candidates have, to mean the proposal.
func move(ctx context.Context, daemon remote.Flags, target, verb string, body any) error {
	id, err := strconv.Atoi(target)
	if err != nil {
		if id, err = proposalOf(ctx, daemon, target); err != nil {
			return err
		}
		if id == 0 {
			return movePattern(ctx, daemon, target, verb, body)
		}
	}
	var p proposals.Proposal
	if err = daemon.Post(ctx, fmt.Sprintf("/v1/proposals/%d/%s", id, verb), body, &p); err == nil {
		sayProposal(p)
	}
	return err
}

func proposalOf(ctx context.Context, daemon remote.Flags, pattern string) (int, error) {
	var inForce struct{ Pattern operator.Pattern }
	missing := daemon.Get(ctx, "/v1/patterns/"+url.PathEscape(pattern)+"?since=0s", &inForce)
	if missing == nil {
		return inForce.Pattern.Proposal, nil
	}
	var answer struct{ Proposals []proposals.Proposal }
	if err := daemon.Get(ctx, "/v1/proposals?state=candidate", &answer); err != nil {
		return 0, err
	}
	switch adding := slices.DeleteFunc(answer.Proposals, func(p proposals.Proposal) bool { return !slices.Contains(p.Effect.Adds, pattern) }); len(adding) {
	case 0:
		return 0, nil
	case 1:
		return adding[0].ID, nil
	}
	return 0, fmt.Errorf("several candidates add %s: name one by its number", pattern)
}

func movePattern(ctx context.Context, daemon remote.Flags, id, verb string, body any) error {
	var answer struct{ Pattern *operator.Pattern }
	if err := daemon.Post(ctx, "/v1/patterns/"+url.PathEscape(id)+"/"+verb, body, &answer); err != nil {
		return err
	}
	if answer.Pattern == nil {
		say("The files no longer have %s.", id)
	} else {
		say("The pattern %s is now: %s.", id, answer.Pattern.Step().Describe())
	}
	return nil
}
