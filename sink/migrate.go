package sink

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// A migration's number is its place among these files. Several daemons may run
// one at once, and one may stop halfway, so every statement must be safe to
// repeat. Migrations only add, so that an older daemon can go on writing.
//
//go:embed migrations/*.sql
var migrations embed.FS

const unknownDatabase = 81 // ClickHouse's error code

// Migrate creates the database and brings its tables up to date. Insert and
// Expire call it themselves.
func (a *Archive) Migrate(ctx context.Context) error {
	if a.migrated.Load() {
		return nil
	}
	applied, err := a.appliedMigration(ctx)
	if e, ok := errors.AsType[*clickhouse.Exception](err); ok && e.Code == unknownDatabase {
		if err = a.createDatabase(ctx); err == nil {
			applied, err = a.appliedMigration(ctx)
		}
	}
	if err != nil {
		return fmt.Errorf("prepare the archive: %w", err)
	}
	names, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	for i := int(applied); i < len(names); i++ {
		if err := a.apply(ctx, i+1, names[i]); err != nil {
			return fmt.Errorf("apply %s: %w", names[i], err)
		}
	}
	a.migrated.Store(true)
	return nil
}

func (a *Archive) appliedMigration(ctx context.Context) (number uint32, err error) {
	err = a.conn.Exec(ctx, `CREATE TABLE IF NOT EXISTS migrations (number UInt32, applied DateTime('UTC'))
		ENGINE = ReplacingMergeTree ORDER BY number`)
	if err != nil {
		return 0, err
	}
	err = a.conn.QueryRow(ctx, "SELECT max(number) FROM migrations").Scan(&number)
	return number, err
}

func (a *Archive) createDatabase(ctx context.Context) error {
	options := a.options
	options.Auth.Database = ""
	conn, err := clickhouse.Open(&options)
	if err != nil {
		return err
	}
	ctx = withParameters(ctx, map[string]string{"name": a.options.Auth.Database})
	return errors.Join(conn.Exec(ctx, "CREATE DATABASE IF NOT EXISTS {name:Identifier}"), conn.Close())
}

func (a *Archive) apply(ctx context.Context, number int, name string) error {
	text, err := migrations.ReadFile(name)
	if err != nil {
		return err
	}
	for statement := range strings.SplitSeq(strings.ReplaceAll(string(text), "\r", ""), ";\n") {
		if strings.TrimSpace(statement) == "" {
			continue
		}
		if err := a.conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return a.conn.Exec(ctx, "INSERT INTO migrations SELECT ?, now()", number)
}
