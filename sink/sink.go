// Package sink is the archive in ClickHouse: its tables, inserts, retention and
// audit queries. It is handed finished rows, and masks nothing itself.
//
// Rows go into ReplacingMergeTree tables named stored_*, and are read through
// views that collapse repeats, so a plain query counts each row once.
package sink

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync/atomic"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

const defaultDatabase = "cepd"

// Archive is a pool of connections to one archive. It is safe for concurrent use.
type Archive struct {
	options  clickhouse.Options
	conn     driver.Conn
	migrated atomic.Bool
}

// Open prepares the archive at a DSN such as clickhouse://user:password@host:9000/cepd.
// It does not connect, so it succeeds while ClickHouse is away.
func Open(dsn string) (*Archive, error) {
	options, err := clickhouse.ParseDSN(dsn)
	if err != nil {
		// A URL error quotes the whole DSN, password included.
		if _, ok := errors.AsType[*url.Error](err); ok {
			err = errors.New("not a URL")
		}
		return nil, fmt.Errorf("the ClickHouse DSN must look like clickhouse://user:password@host:9000/cepd: %w", err)
	}
	if options.Auth.Database == "" {
		options.Auth.Database = defaultDatabase
	}
	conn, err := clickhouse.Open(options)
	if err != nil {
		return nil, fmt.Errorf("open ClickHouse: %w", err)
	}
	return &Archive{options: *options, conn: conn}, nil
}

// Ping checks that ClickHouse answers. Before the first Migrate, the database may be missing.
func (a *Archive) Ping(ctx context.Context) error { return a.conn.Ping(ctx) }

// Close closes the connections.
func (a *Archive) Close() error { return a.conn.Close() }
