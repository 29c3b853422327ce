package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/cepd/cepd/internal/agent/hook"
	"github.com/cepd/cepd/internal/archive/archiver"
	"github.com/cepd/cepd/internal/archive/localch"
	"github.com/cepd/cepd/internal/author/hostlog"
	"github.com/cepd/cepd/internal/author/scan"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/text/table"
	"github.com/cepd/cepd/patterns"
)

type scanCommand struct {
	Places   []string `arg:"" optional:"" name:"path" help:"Logs, or folders of them. Default: those of Claude Code, Codex and Gemini CLI."`
	Patterns []string `sep:"none" placeholder:"SRC" help:"A file, a folder, builtin or builtin:PROFILE; repeat it for more. Default: builtin."`
	Days     uint16   `placeholder:"N" help:"Only the logs that have changed in so many days."`
	Format   string   `enum:"text,html,json" default:"text" help:"text, html for one page, or json for a finding a line."`

	Import  bool         `env:"-" help:"Also put the sessions in the archive, with their matches in shadow."`
	Archive archiveFlags `embed:"" group:"With --import"`
}

func (c *scanCommand) Run(ctx context.Context) error {
	set, err := patterns.Load(orBuiltin(c.Patterns)...)
	if err != nil {
		return err
	}
	if len(c.Places) == 0 {
		c.Places = scan.Folders()
	}
	var importer archiver.Importer
	if c.Import {
		archive, closeArchive, err := c.Archive.openWith(ctx, localch.Writable)
		if err != nil {
			return err
		}
		defer closeArchive()
		importer.Archive = archive
	}
	var report scan.Report
	s := scan.Scan{
		Patterns: set, User: hook.Person(),
		Warn: func(message string) { fmt.Fprintln(os.Stderr, "warning:", table.Safe(message)) },
		Each: func(job scan.Job, record core.Record, effects *core.Effects) error {
			if report.Add(job, effects); c.Import {
				return importer.Add(ctx, "scan-"+hostlog.Digest(job.Host, job.Session), record, effects)
			}
			return ctx.Err()
		},
	}
	if c.Days > 0 {
		s.Since = time.Now().AddDate(0, 0, -int(c.Days))
	}
	if err := s.Run(c.Places); err != nil {
		return err
	}
	if report.Sessions == 0 {
		return errors.New("found no session log of Claude Code, Codex or Gemini CLI: name a folder that holds some, or raise --days")
	}
	if c.Import {
		if err := importer.Flush(ctx); err != nil {
			return err
		}
	}
	return c.print(&report)
}

func (c *scanCommand) print(report *scan.Report) error {
	report.Sort()
	if c.Format == "html" {
		return report.WriteHTML(os.Stdout)
	}
	for _, f := range report.Findings {
		if c.Format == "json" {
			if err := printJSON(f, ""); err != nil {
				return err
			}
			continue
		}
		say("%s  %s  %s", f.Time.Local().Format("2006-01-02 15:04"), f.Host, cmp.Or(f.Folder, f.Session))
		say("  %s: %s", cmp.Or(f.Tool, f.Kind), f.What)
		say("  %s (%s): %s", string(f.Action), f.Pattern, f.Reason)
		say("")
	}
	if c.Format == "text" {
		say("%s", report.Summary())
	}
	return nil
}
