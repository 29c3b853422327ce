package sink

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// Retention says how long rows are kept after the end of the day (UTC) on which
// they arrived. Zero keeps them for ever. Quarantines and the ledger never expire.
type Retention struct {
	Days int
	// QuarantineDays applies, where it is longer, to all rows of a session that was ever quarantined.
	QuarantineDays int
}

// DefaultRetention returns 90 days, and 400 for quarantined sessions.
func DefaultRetention() Retention { return Retention{Days: 90, QuarantineDays: 400} }

// held selects the rows of quarantined sessions on one day. A quarantine of a
// whole agent holds that agent's rows up to the day of its release.
const held = `((agent, session) IN (SELECT agent, session FROM quarantines WHERE session != '')
	OR agent IN (SELECT agent FROM quarantines WHERE session = '' GROUP BY agent
		HAVING NOT argMax(released, (time, position)) OR toDate(max(time)) >= toDate(?)))`

// Expire deletes what has outlived the retention at now. Call it now and then,
// say hourly; several daemons may. A day that fails holds up no other. A table TTL could not do this, as a
// quarantine prolongs rows that were written before it.
func (a *Archive) Expire(ctx context.Context, now time.Time, r Retention) error {
	if r.Days < 0 || r.QuarantineDays < 0 {
		return errors.New("the retention must not be negative")
	}
	if r.Days == 0 {
		return nil
	}
	if err := a.Migrate(ctx); err != nil {
		return err
	}
	ctx = clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{
		"mutations_sync":             1,
		"max_partition_size_to_drop": 0, // a busy day passes the server's default of 50 GB
	}))
	var failures []error
	for _, table := range []string{eventTable.name, outcomeTable.name} {
		if err := a.expireTable(ctx, table, now, r); err != nil {
			failures = append(failures, fmt.Errorf("expire rows of %s: %w", table, err))
		}
	}
	return errors.Join(failures...)
}

func (a *Archive) expireTable(ctx context.Context, table string, now time.Time, r Retention) error {
	var days []struct {
		Date string `ch:"date"`
		Age  int64  `ch:"age"`
	}
	err := a.conn.Select(ctx, &days, `SELECT toString(day) AS date, toInt64(toDate(?) - day) AS age
		FROM (SELECT DISTINCT toDate(time) AS day FROM `+table+`) WHERE age > ? ORDER BY day`,
		now.UTC().Format(time.DateOnly), r.Days)
	if err != nil {
		return err
	}
	var failures []error
	for _, day := range days {
		keepHeld := r.QuarantineDays == 0 || day.Age <= int64(r.QuarantineDays)
		if err := a.expireDay(ctx, table, day.Date, keepHeld); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", day.Date, err))
		}
	}
	return errors.Join(failures...)
}

func (a *Archive) expireDay(ctx context.Context, table, date string, keepHeld bool) error {
	var kept, all uint64
	if keepHeld {
		count := "SELECT countIf(" + held + "), count() FROM " + table + " WHERE toDate(time) = toDate(?)"
		if err := a.conn.QueryRow(ctx, count, date, date).Scan(&kept, &all); err != nil {
			return err
		}
	}
	switch {
	case kept == 0:
		return a.conn.Exec(ctx, "ALTER TABLE "+table+" DROP PARTITION ?", date)
	case kept < all:
		return a.conn.Exec(ctx, "ALTER TABLE "+table+" DELETE IN PARTITION ? WHERE NOT "+held, date, date)
	}
	return nil
}
