package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/cepd/cepd/internal/access/dial"
	"github.com/cepd/cepd/internal/archive/audit"
	"github.com/cepd/cepd/internal/archive/export"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/sink"
)

type exportCommand struct {
	Session string `env:"-" help:"Export this session, from the archive."`
	Agent   string `env:"-" help:"Export this agent's events alone."`
	Source  string `env:"-" enum:",log,archive" default:"" placeholder:"log|archive" help:"Where to read (default: the archive for --session, otherwise the log). The log is not masked."`
	Since   string `placeholder:"WHEN" help:"From this time on: 90m, 7d, 2026-03-01."`
	Until   string `placeholder:"WHEN" help:"Up to this time."`
	From    uint64 `placeholder:"POSITION" help:"From this position of the log on."`
	To      uint64 `placeholder:"POSITION" help:"Up to and including this position."`

	Archive           archiveFlags `embed:""`
	NATS              dial.Flags   `embed:""`
	EncryptionKeyFile string       `type:"path" placeholder:"FILE" help:"The key of an encrypted data folder whose daemon is not running."`
}

func (c *exportCommand) Run(ctx context.Context) error {
	stretch, err := c.stretch()
	if err != nil {
		return err
	}
	write := c.writeLog
	if c.Source == "archive" || c.Source == "" && c.Session != "" && c.Archive.ClickHouse != "none" {
		write = c.writeArchived
	}
	out := bufio.NewWriterSize(os.Stdout, 1<<16)
	summary, err := write(ctx, out, stretch)
	if err := cmp.Or(out.Flush(), err); err != nil {
		return err
	}
	if summary.Purged > 0 {
		fmt.Fprintf(os.Stderr, "warning: positions up to %d have been purged from the log; --source archive reaches further back\n", summary.Purged)
	}
	if summary.Invalid > 0 {
		fmt.Fprintf(os.Stderr, "left out %d invalid events: see the table refused_input\n", summary.Invalid)
	}
	if summary.Events == 0 && c.Session != "" {
		return fmt.Errorf("found no event of session %q", c.Session)
	}
	fmt.Fprintf(os.Stderr, "exported %d events, positions %d to %d\n", summary.Events, summary.First, summary.Last)
	return nil
}

func (c *exportCommand) stretch() (r export.Range, err error) {
	r = export.Range{Filter: sink.Filter{Agent: c.Agent, Session: c.Session}, From: c.From, To: c.To}
	if c.Since != "" {
		if r.Since, err = audit.ParseSince(c.Since, time.Now()); err != nil {
			return r, fmt.Errorf("--since: %w", err)
		}
	}
	if c.Until != "" {
		if r.Until, err = audit.ParseSince(c.Until, time.Now()); err != nil {
			return r, fmt.Errorf("--until: %w", err)
		}
	}
	if c.To != 0 && c.To < c.From || c.Until != "" && r.Until.Before(r.Since) {
		return r, errors.New("the stretch ends before it begins")
	}
	return r, nil
}

func (c *exportCommand) writeArchived(ctx context.Context, out io.Writer, r export.Range) (export.Summary, error) {
	archive, closeArchive, err := c.Archive.open(ctx)
	if err != nil {
		return export.Summary{}, fmt.Errorf("%w; --source log reads the log instead", err)
	}
	defer closeArchive()
	return export.Archived(ctx, out, archive, r)
}

func (c *exportCommand) writeLog(ctx context.Context, out io.Writer, r export.Range) (export.Summary, error) {
	b, err := c.attach()
	if err != nil {
		return export.Summary{}, err
	}
	defer b.Close()
	log, err := store.Attach(ctx, b)
	if err != nil {
		return export.Summary{}, err
	}
	return export.Log(ctx, out, log, r)
}

// attach prefers --nats to the data folder. But CEPD_NATS often names the
// embedded server, whose streams only the folder opens.
func (c *exportCommand) attach() (*bus.Bus, error) {
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	var unreachable error
	if c.NATS.NATS != "" {
		b, err := bus.Attach(bus.Flags{Flags: c.NATS}, c.Archive.Data, log)
		if err == nil && b.Conn.ConnectedServerName() != bus.EmbeddedName {
			return b, nil
		}
		if unreachable = err; err == nil {
			b.Close()
		}
	}
	b, err := bus.Attach(bus.Flags{EncryptionKeyFile: c.EncryptionKeyFile}, c.Archive.Data, log)
	if err == nil && unreachable != nil {
		log.Warn("reading the data folder instead of NATS", "data", c.Archive.Data, "error", unreachable)
	}
	if err != nil {
		return nil, errors.Join(unreachable, err)
	}
	return b, nil
}
