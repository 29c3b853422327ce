package sink

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// Insert writes a batch, and returns nil once all of it is on ClickHouse's disk.
// After an error some rows may be there: send them again, batched in any way,
// but do not overwrite them, as an insert whose context ended may still read them.
// Each call costs a part per table, so gather rows for a good fraction of a second.
func (a *Archive) Insert(ctx context.Context, b *Batch) error {
	// Not every step of the driver heeds the context when the server hangs.
	done := make(chan error, 1)
	go func(b Batch) { done <- a.insert(ctx, b) }(*b)
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return fmt.Errorf("insert into the archive: %w", ctx.Err())
	}
}

// InsertVersions writes patterns' versions. They too may repeat.
func (a *Archive) InsertVersions(ctx context.Context, versions []PatternVersion) error {
	if err := a.Migrate(ctx); err != nil {
		return err
	}
	return versionTable.insert(ctx, a.conn, versions)
}

func (a *Archive) insert(ctx context.Context, b Batch) error {
	if err := a.Migrate(ctx); err != nil {
		return err
	}
	ctx = clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{
		"async_insert":                    0,
		"max_partitions_per_insert_block": 0, // catching up may span any number of days
	}))
	// Events go last, so whoever sees an event also sees what it led to.
	for _, insert := range []func() error{
		func() error { return quarantineTable.insert(ctx, a.conn, b.Quarantines) },
		func() error { return ledgerTable.insert(ctx, a.conn, b.Ledger) },
		func() error { return outcomeTable.insert(ctx, a.conn, b.Outcomes) },
		func() error { return eventTable.insert(ctx, a.conn, b.Events) },
	} {
		if err := insert(); err != nil {
			a.migrated.Store(false) // ClickHouse may come back empty
			return err
		}
	}
	return nil
}

// Small blocks reuse the driver's buffers. The server joins them into one part.
const blockRows = 1024

type table[Row any] struct {
	name    string
	columns []column[Row]
}

// A column is appended whole, as a typed slice: row by row, the driver boxes every value.
type column[Row any] struct {
	name   string
	values func([]Row) any
}

func col[Row, Value any](name string, get func(*Row) Value) column[Row] {
	return column[Row]{name, func(rows []Row) any {
		values := make([]Value, len(rows))
		for i := range rows {
			values[i] = get(&rows[i])
		}
		return values
	}}
}

func (t table[Row]) insert(ctx context.Context, conn driver.Conn, rows []Row) (err error) {
	if len(rows) == 0 {
		return nil
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("insert into %s: %w", t.name, err)
		}
	}()
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = c.name
	}
	batch, err := conn.PrepareBatch(ctx, "INSERT INTO "+t.name+" ("+strings.Join(names, ", ")+")")
	if err != nil {
		return err
	}
	defer func() { _ = batch.Close() }()
	for block := range slices.Chunk(rows, blockRows) {
		for i, c := range t.columns {
			if err := batch.Column(i).Append(c.values(block)); err != nil {
				return err
			}
		}
		if err := batch.Flush(); err != nil {
			return err
		}
	}
	return batch.Send()
}

// DateTime64(9) holds no more than these years.
var (
	firstTime = time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC)
	lastTime  = time.Date(2262, 1, 1, 0, 0, 0, 0, time.UTC)
)

// nullable gives NULL for a time that is absent or out of range, so that an agent's claim never fails a batch.
func nullable(t *time.Time) *time.Time {
	if t.Before(firstTime) || t.After(lastTime) {
		return nil
	}
	return t
}
