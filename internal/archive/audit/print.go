package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/cepd/cepd/internal/text/table"
	"github.com/cepd/cepd/sink"
)

// Style says how to print a result.
type Style struct {
	Format table.Format
	Header *bool // nil leaves it to the format
	Brief  bool  // cut long texts, and times to milliseconds
}

const briefCharacters = 100

// Print runs a query and writes its rows as they arrive.
func Print(ctx context.Context, out io.Writer, archive *sink.Archive, q Query, style Style) error {
	rows, err := archive.Query(ctx, q.SQL, q.Parameters)
	if err != nil {
		return explain(err)
	}
	defer rows.Close()
	w := table.New(out, style.Format, rows.Columns()...)
	if style.Header != nil {
		w.Header = *style.Header
	}
	for values, err := range rows.All() {
		if err != nil {
			return errors.Join(explain(err), w.Flush())
		}
		if style.Brief {
			shorten(values)
		}
		if err := w.Row(values...); err != nil {
			return err
		}
	}
	return w.Flush()
}

func shorten(values []any) {
	for i, value := range values {
		switch value := value.(type) {
		case time.Time:
			values[i] = value.UTC().Format("2006-01-02 15:04:05.000")
		case string:
			if len(value) > briefCharacters {
				values[i] = table.Clip(value, briefCharacters)
			}
		}
	}
}

// ClickHouse's error codes.
const (
	unknownTable    = 60
	unknownDatabase = 81
	readOnly        = 164
	accessDenied    = 497
)

// explain words an error for a terminal: ClickHouse's messages may quote archived text.
func explain(err error) error {
	e, ok := errors.AsType[*clickhouse.Exception](err)
	if !ok {
		return fmt.Errorf("query ClickHouse: %w", err)
	}
	message := table.Safe(strings.Join(strings.Fields(e.Message), " "))
	switch e.Code {
	case unknownTable, unknownDatabase:
		message += " (`cepd serve` creates the tables, and SHOW TABLES lists them)"
	case readOnly, accessDenied:
		message = "an audit can only read the archive: " + message
	}
	return errors.New(message)
}
