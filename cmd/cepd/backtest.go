package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/cepd/cepd/internal/archive/audit"
	"github.com/cepd/cepd/internal/author/backtest"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/daemon"
	"github.com/cepd/cepd/internal/operator"
	"github.com/cepd/cepd/internal/operator/remote"
	"github.com/cepd/cepd/patterns"
)

type backtestCommand struct {
	File     string   `arg:"" optional:"" help:"A pattern file, to try enforced on top of the set in force."`
	Proposal int      `env:"-" placeholder:"N" help:"Or a proposal, likewise."`
	Patterns []string `env:"-" placeholder:"SRC" help:"Or a whole set, in place of the daemon's --patterns. It repeats."`

	Since    string `default:"7d" placeholder:"WHEN" help:"From this time on: 90m, 7d, 2026-03-01 (default: ${default})."`
	Until    string `default:"0s" placeholder:"WHEN" help:"Up to this time (default: now)."`
	Agent    string `env:"-" help:"Only this agent's events."`
	Examples int    `default:"3" help:"Examples of each difference."`
	Format   string `default:"text" enum:"text,json" help:"text or json."`

	Daemon   remote.Flags  `embed:""`
	Baseline []string      `group:"Without a daemon" placeholder:"SRC" help:"Compare --patterns with this set, reading the archive directly. It repeats."`
	Archive  archiveFlags  `group:"Without a daemon" embed:""`
	Limits   daemon.Limits `group:"Without a daemon" embed:""`
	Reviewer reviewerFlags `group:"Without a daemon" embed:""`
}

func (c *backtestCommand) Run(ctx context.Context) error {
	run := c.askDaemon
	if len(c.Baseline) > 0 {
		run = c.readArchive
	}
	report, err := run(ctx)
	if err != nil {
		return explainUnfit(err, c.File)
	}
	if c.Format == "json" {
		return printJSON(report, "")
	}
	return report.Print(os.Stdout)
}

func (c *backtestCommand) askDaemon(ctx context.Context) (report backtest.Report, err error) {
	request := operator.Backtest{Since: c.Since, Until: c.Until, Agent: c.Agent, Examples: c.Examples, Proposal: c.Proposal}
	if c.File == "" && c.Proposal == 0 && len(c.Patterns) == 0 {
		return report, errors.New("name a candidate: a file, --proposal N, or --patterns SRC")
	}
	if c.Reviewer.Reviewer != "" {
		return report, errors.New("--reviewer needs --baseline: a daemon's backtest uses the reviews in its archive, and asks for none")
	}
	if c.Daemon.Token == "" {
		return report, errors.New("give an operator's token (cepd creds operator NAME) to compare with the set in force, or name a set with --baseline")
	}
	if c.File != "" {
		if request.YAML, err = readDraft(c.File); err != nil {
			return report, err
		}
	}
	if len(c.Patterns) > 0 {
		set, err := patterns.Load(c.Patterns...)
		if err != nil {
			return report, err
		}
		request.Sources = set.Sources()
	}
	err = c.Daemon.Post(ctx, "/v1/backtests", request, &report)
	return report, err
}

func (c *backtestCommand) readArchive(ctx context.Context) (report backtest.Report, _ error) {
	if len(c.Patterns) == 0 || c.File != "" || c.Proposal != 0 {
		return report, errors.New("with --baseline, name the whole candidate set with --patterns")
	}
	since, badSince := audit.ParseSince(c.Since, time.Now())
	until, badUntil := audit.ParseSince(c.Until, time.Now())
	baseline, badBaseline := patterns.Load(c.Baseline...)
	candidate, badCandidate := patterns.Load(c.Patterns...)
	reviewer, badReviewer := c.Reviewer.open(ctx)
	if err := cmp.Or(badSince, badUntil, badBaseline, badCandidate, badReviewer, c.Limits.Check()); err != nil {
		return report, err
	}
	archive, closeArchive, err := c.Archive.open(ctx)
	if err != nil {
		return report, err
	}
	defer closeArchive()
	options := backtest.Options{Settings: core.DefaultConfig(), Since: since, Until: until, Agent: c.Agent, Examples: c.Examples}
	options.Settings.Limits, options.Reviewer = c.Limits.OrDefault(), reviewer
	return backtest.Run(ctx, archive, baseline.Rules(), candidate.Rules(), options)
}
