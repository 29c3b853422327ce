package sink

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"iter"
	"math/big"
	"reflect"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// Rows is a query's result, read as it arrives. Close it.
type Rows struct {
	rows   driver.Rows
	cancel context.CancelFunc
}

// Query runs SQL in ClickHouse's read-only mode, whoever the DSN's user is.
// The server binds the parameters to placeholders such as {name:String}.
func (a *Archive) Query(ctx context.Context, text string, parameters map[string]string) (*Rows, error) {
	// A user who is read-only already may not change the setting.
	var readOnly bool
	if err := a.conn.QueryRow(ctx, "SELECT toBool(getSetting('readonly') > 0)").Scan(&readOnly); err != nil {
		return nil, err
	}
	if !readOnly {
		ctx = clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{"readonly": 2}))
	}
	return a.query(ctx, text, parameters)
}

func (a *Archive) query(ctx context.Context, text string, parameters map[string]string) (*Rows, error) {
	ctx, cancel := context.WithCancel(withParameters(ctx, parameters))
	rows, err := a.conn.Query(ctx, text)
	if err != nil {
		cancel()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a lost connection
			err = errors.New("the statement gives no rows")
		}
		return nil, err
	}
	return &Rows{rows, cancel}, nil
}

// Columns names the result's columns.
func (r *Rows) Columns() []string { return r.rows.Columns() }

// All yields each row's values, and last those of WITH TOTALS. NULL is nil, and a
// date without a time is text. An error ends the sequence.
func (r *Rows) All() iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) {
		types := r.rows.ColumnTypes()
		for r.rows.Next() {
			if values, err := scan(types, r.rows.Scan); !yield(values, err) || err != nil {
				return
			}
		}
		if err := r.rows.Err(); err != nil {
			yield(nil, err)
		} else if totals, err := scan(types, r.rows.Totals); !errors.Is(err, sql.ErrNoRows) {
			yield(totals, err)
		}
	}
}

// Close stops the query if it is still running.
func (r *Rows) Close() {
	r.cancel()
	_ = r.rows.Close() // All has reported any error but the cancellation
}

func scan(types []driver.ColumnType, read func(...any) error) ([]any, error) {
	values := make([]any, len(types))
	for i, t := range types {
		if t.ScanType() == nil { // the type of a bare NULL
			values[i] = new(any)
		} else {
			values[i] = reflect.New(t.ScanType()).Interface()
		}
	}
	if err := read(values...); err != nil {
		return nil, err
	}
	for i, t := range types {
		values[i] = plain(values[i])
		if day, ok := values[i].(time.Time); ok && !strings.Contains(t.DatabaseTypeName(), "Time") {
			values[i] = day.Format(time.DateOnly)
		}
	}
	return values, nil
}

// plain follows pointers and unwraps a Variant or Dynamic.
func plain(value any) any {
	switch value := value.(type) {
	case *big.Int:
		return value
	case clickhouse.Variant:
		return value.Any()
	}
	switch v := reflect.ValueOf(value); {
	case v.Kind() != reflect.Pointer:
		return value
	case v.IsNil():
		return nil
	default:
		return plain(v.Elem().Interface())
	}
}

// The server reads a parameter as it reads a TSV field.
var parameterEscaper = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`, "\x00", `\0`)

func withParameters(ctx context.Context, values map[string]string) context.Context {
	parameters := clickhouse.Parameters{}
	for name, value := range values {
		parameters[name] = parameterEscaper.Replace(value)
	}
	return clickhouse.Context(ctx, clickhouse.WithParameters(parameters))
}
