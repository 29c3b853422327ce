package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/cepd/cepd/internal/archive/audit"
	"github.com/cepd/cepd/internal/archive/localch"
	"github.com/cepd/cepd/internal/text/table"
	"github.com/cepd/cepd/sink"
)

// archiveFlags name the archive that a subcommand reads.
type archiveFlags struct {
	Data       string `default:"./cepd-data" placeholder:"DIR" help:"The daemon's data folder, if its ClickHouse is local. The daemon need not run."`
	ClickHouse string `name:"clickhouse" placeholder:"DSN" help:"A ClickHouse server, as clickhouse://user:password@host:9000/cepd."`
}

// open returns the archive, and a function that closes it.
func (f archiveFlags) open(ctx context.Context) (*sink.Archive, func(), error) {
	return f.openWith(ctx, localch.Audit)
}

// openWith reaches a local archive in the given way.
func (f archiveFlags) openWith(ctx context.Context, reach func(context.Context, string) (string, func(), error)) (*sink.Archive, func(), error) {
	dsn, release := f.ClickHouse, func() {}
	switch dsn {
	case "none":
		return nil, nil, errors.New("--clickhouse (or CEPD_CLICKHOUSE) is none, so there is no archive to read")
	case "", "local":
		var err error
		if dsn, release, err = reach(ctx, f.Data); err != nil {
			return nil, nil, err
		}
	}
	archive, err := sink.Open(dsn)
	if err != nil {
		release()
		return nil, nil, err
	}
	audit.AwaitTables(ctx, archive)
	return archive, func() { _ = archive.Close(); release() }, nil
}

type auditCommand struct {
	Archive archiveFlags `embed:""`

	Report string            `arg:"" optional:"" help:"A named report."`
	SQL    string            `name:"sql" placeholder:"QUERY" help:"A query in ClickHouse's SQL."`
	Param  map[string]string `mapsep:"none" placeholder:"NAME=VALUE" help:"The value of {NAME:Type} in --sql."`

	// CEPD_AGENT and CEPD_SESSION name a guarded agent; left in a shell, they must not hide rows.
	Agent    string `env:"-" help:"Report on this agent alone."`
	Session  string `env:"-" help:"Report on this session alone."`
	Since    string `placeholder:"WHEN" help:"Report from this time on: 90m, 7d, 2026-03-01."`
	Internal string `placeholder:"DOMAIN,..." help:"Your own domains, which the report outbound leaves out."`
	Limit    uint64 `placeholder:"ROWS" help:"Print no more rows of a report than this."`

	Format table.Format `default:"table" enum:"table,json,tsv,csv" help:"table, json (an object a line), tsv or csv."`
	Header *bool        `negatable:"" help:"Print the columns' names first. The default is to, except in tsv."`
}

func (*auditCommand) Help() string { return "Reports:\n\n" + audit.Reports() }

func (c *auditCommand) Run(ctx context.Context) error {
	query, err := c.query()
	if err != nil {
		return err
	}
	archive, closeArchive, err := c.Archive.open(ctx)
	if err != nil {
		return err
	}
	defer closeArchive()
	style := audit.Style{Format: c.Format, Header: c.Header, Brief: c.Report != "" && c.Format == table.Text}
	return audit.Print(ctx, os.Stdout, archive, query, style)
}

func (c *auditCommand) query() (audit.Query, error) {
	scope := audit.Scope{Agent: c.Agent, Session: c.Session, Limit: c.Limit, Internal: c.Internal}
	if c.Since != "" {
		var err error
		if scope.Since, err = audit.ParseSince(c.Since, time.Now()); err != nil {
			return audit.Query{}, fmt.Errorf("--since: %w", err)
		}
	}
	switch {
	case (c.SQL == "") == (c.Report == ""):
		return audit.Query{}, errors.New("give either --sql QUERY or the name of a report:\n" + audit.Reports())
	case c.Report != "" && len(c.Param) > 0:
		return audit.Query{}, errors.New("--param goes with --sql; a report takes --agent, --session, --since and --limit")
	case c.Report != "":
		return audit.Report(c.Report, scope)
	case scope != audit.Scope{Internal: c.Internal}:
		return audit.Query{}, errors.New("--agent, --session, --since and --limit narrow a report; with --sql, write the condition in the query")
	}
	return audit.Query{SQL: c.SQL, Parameters: c.Param}, nil
}
