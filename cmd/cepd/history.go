package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/cepd/cepd/internal/operator"
	"github.com/cepd/cepd/internal/operator/proposals"
	"github.com/cepd/cepd/internal/operator/remote"
)

type historyCommand struct {
	Daemon remote.Flags `embed:""`

	Pattern string   `arg:"" help:"A pattern's id."`
	Diff    []string `env:"-" placeholder:"FROM,TO" xor:"act" help:"Show how two versions differ."`
	Restore string   `env:"-" placeholder:"VERSION" xor:"act" help:"Have this version judge."`
	whyFlag
	listFormat
}

func (c *historyCommand) Run(ctx context.Context) error {
	path := "/v1/patterns/" + url.PathEscape(c.Pattern)
	switch {
	case c.Restore != "":
		body := c.body()
		body["version"] = c.Restore
		return movePattern(ctx, c.Daemon, c.Pattern, "restore", body)
	case len(c.Diff) == 2:
		var answer operator.Diff
		if err := c.Daemon.Get(ctx, path+"/diff?"+url.Values{"from": c.Diff[:1], "to": c.Diff[1:]}.Encode(), &answer); err != nil {
			return err
		}
		_, err := fmt.Println(safeLines(answer.Diff))
		return err
	case len(c.Diff) > 0:
		return errors.New("--diff takes two versions, such as files,proposal:3")
	}
	var history operator.History
	if err := c.Daemon.Get(ctx, path+"/versions", &history); err != nil {
		return err
	}
	return printList(c.listFormat, history.Versions, "It has none.", []string{"version", "state", "matches", "author", "origin"}, func(v *operator.Version) []any {
		var matches any = ""
		if v.Matches != nil {
			matches = *v.Matches
		}
		return []any{v.Version, proposals.Step{Stage: v.State, Percent: v.Percent}.Describe(), matches, v.Author, v.Origin}
	})
}
