package sink

import (
	"context"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// The server reads a parameter as it reads a TSV field.
var parameterEscaper = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`, "\x00", `\0`)

func withParameters(ctx context.Context, values map[string]string) context.Context {
	parameters := clickhouse.Parameters{}
	for name, value := range values {
		parameters[name] = parameterEscaper.Replace(value)
	}
	return clickhouse.Context(ctx, clickhouse.WithParameters(parameters))
}
