package audit

import (
	"context"
	"errors"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/cepd/cepd/sink"
)

// AwaitTables gives a daemon that has only just started a few seconds to make its
// tables. Any other trouble is left for the query itself to report.
func AwaitTables(ctx context.Context, archive *sink.Archive) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	for ctx.Err() == nil && lacksTables(ctx, archive) {
		time.Sleep(100 * time.Millisecond)
	}
}

func lacksTables(ctx context.Context, archive *sink.Archive) bool {
	rows, err := archive.Query(ctx, "SELECT number FROM migrations LIMIT 1", nil)
	if err != nil {
		e, ok := errors.AsType[*clickhouse.Exception](err)
		return ok && (e.Code == unknownTable || e.Code == unknownDatabase)
	}
	defer rows.Close()
	for _, err := range rows.All() {
		if err == nil {
			return false
		}
	}
	return true
}
