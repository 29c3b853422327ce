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
// say hourly; several daemons may. A table TTL could not do this, as a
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
	ctx = clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{"mutations_sync": 1}))
	for _, table := range []string{eventTable.name, outcomeTable.name} {
		if err := a.expireTable(ctx, table, now, r); err != nil {
			return fmt.Errorf("expire rows of %s: %w", table, err)
		}
	}
	return nil
}

func (a *Archive) expireTable(ctx context.Context, table string, now time.Time, r Retention) error {
	var days []struct {
		Date string `ch:"date"`
		Age  int64  `ch:"age"`
	}
	err := a.conn.Select(ctx, &days, `SELECT toString(day) AS date, toInt64(toDate(?) - day) AS age
		FROM (SELECT DISTINCT toDate(time) AS day FROM `+table+`) WHERE age > ?`,
		now.UTC().Format(time.DateOnly), r.Days)
	if err != nil {
		return err
	}
	for _, day := range days {
		var kept, all uint64
		if r.QuarantineDays == 0 || day.Age <= int64(r.QuarantineDays) {
			count := "SELECT countIf(" + held + "), count() FROM " + table + " WHERE toDate(time) = toDate(?)"
			if err := a.conn.QueryRow(ctx, count, day.Date, day.Date).Scan(&kept, &all); err != nil {
				return err
			}
		}
		switch {
		case kept == 0:
			err = a.conn.Exec(ctx, "ALTER TABLE "+table+" DROP PARTITION ?", day.Date)
		case kept < all:
			err = a.conn.Exec(ctx, "ALTER TABLE "+table+" DELETE IN PARTITION ? WHERE NOT "+held, day.Date, day.Date)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
