// Package audit holds the named reports over the archive, and prints queries.
package audit

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/text/duration"
)

// A report's first line is a comment that describes it. $selected stands for a Scope's condition.
//
//go:embed reports/*.sql
var files embed.FS

var reports = func() map[string]string {
	texts := map[string]string{}
	names, _ := fs.Glob(files, "reports/*.sql") // embedded files cannot fail
	for _, name := range names {
		text, _ := files.ReadFile(name)
		texts[strings.TrimSuffix(path.Base(name), ".sql")] = string(text)
	}
	return texts
}()

// Query is SQL with the values of its placeholders.
type Query struct {
	SQL        string
	Parameters map[string]string
}

// Scope narrows a report. Each field that is left zero selects all.
type Scope struct {
	Agent, Session string
	Since          time.Time
	Limit          uint64
	Internal       string // the company's own domains, with commas between them
}

// Reports lists the reports, a line each.
func Reports() string {
	var list strings.Builder
	for _, name := range slices.Sorted(maps.Keys(reports)) {
		comment, _, _ := strings.Cut(reports[name], "\n")
		fmt.Fprintf(&list, "  %-11s %s\n", name, strings.Trim(comment, "- \r"))
	}
	return list.String()
}

// Report returns the query of a named report.
func Report(name string, s Scope) (Query, error) {
	text, ok := reports[name]
	if !ok {
		return Query{}, fmt.Errorf("there is no report %q; there are:\n%s", name, Reports())
	}
	if name == "timeline" && s.Session == "" {
		return Query{}, errors.New("a timeline needs --session; `cepd audit sessions` lists them")
	}
	conditions, parameters := []string{"true"}, map[string]string{}
	if s.Agent != "" {
		conditions, parameters["agent"] = append(conditions, "agent = {agent:String}"), s.Agent
	}
	if s.Session != "" {
		conditions, parameters["session"] = append(conditions, "session = {session:String}"), s.Session
	}
	if !s.Since.IsZero() {
		conditions = append(conditions, "time >= fromUnixTimestamp64Micro({since:Int64})")
		parameters["since"] = strconv.FormatInt(max(0, s.Since.UnixMicro()), 10)
	}
	if strings.Contains(text, "{internal:") {
		parameters["internal"] = strings.ReplaceAll(s.Internal, " ", "")
	}
	text = strings.ReplaceAll(text, "$selected", strings.Join(conditions, " AND "))
	if s.Limit > 0 {
		text, parameters["limit"] = text+"LIMIT {limit:UInt64}", strconv.FormatUint(s.Limit, 10)
	}
	return Query{text, parameters}, nil
}

// ParseSince reads a time back from now, such as 90m or 7d, a date (UTC) or an RFC 3339 time.
func ParseSince(text string, now time.Time) (time.Time, error) {
	if d, err := duration.Parse(text); err == nil {
		return now.Add(-d), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is neither a time back from now (90m, 7d) nor a date (2026-03-01, 2026-03-01T12:00:00Z)", text)
}
