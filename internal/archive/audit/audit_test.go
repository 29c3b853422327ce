package audit

import (
	"cmp"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/testkit/chtest"
	"github.com/cepd/cepd/internal/text/table"
	"github.com/cepd/cepd/schemas"
	"github.com/cepd/cepd/sink"
)

const quoted = `it's \N' OR 1=1 --`

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func sampleRows() *sink.Batch {
	at := func(second uint64) time.Time { return noon.Add(time.Duration(second) * time.Second) }
	b := &sink.Batch{
		Events: []sink.Event{
			{Kind: "input", ID: "e1", Text: strings.Repeat("long ", 50), User: `{"id":"u1"}`, Tokens: 10, Cost: 0.1},
			{Kind: "tool_call", ID: "e2", Tool: "mail", Args: `{"to":"x"}`, Check: true, Status: "refused", Verdict: "ask", User: `{"id":"u1"}`, Cost: 0.2},
			{Status: "invalid", Cause: "bad JSON", Raw: "{"},
			{Kind: "tool_call", Session: "other", Tool: "mail", Labels: []string{"external"}, Recipients: []string{"x@b.test", "y@corp.test"}, Check: true, Verdict: "allow"},
			{Kind: "tool_call", Session: "other", Tool: "crm", User: `{"id":"u2"}`, Tokens: 5},
		},
		Quarantines: []sink.Quarantine{{Time: at(9), Agent: "a", Session: quoted}},
	}
	for i := range b.Events {
		e := &b.Events[i]
		e.Position, e.Agent = uint64(i+1), "a"
		e.Time, e.Session, e.Status = at(e.Position), cmp.Or(e.Session, quoted), cmp.Or(e.Status, "accepted")
	}
	for _, o := range []schemas.Outcome{
		{ID: "1", Type: "match", Time: at(2), Action: "ask", Pattern: "p", Mode: "enforce", Reason: "why"},
		{ID: "2", Type: "verdict", Time: at(2), Action: "ask", Pattern: "p", Reason: "why"},
		{ID: "3", Type: "verdict", Time: at(8), Action: "allow", Operator: "op", Reason: "fine"},
		{ID: "4", Type: "command", Time: at(9), Action: "terminate", Pattern: "q", Reason: "stop"},
	} {
		o.Agent, o.Session, o.EventID, o.Position = "a", quoted, "e2", 2
		b.Outcomes = append(b.Outcomes, sink.Outcome{Outcome: o})
	}
	reviewed := core.Case{Agent: "a", Session: "other", EventID: "e4", Position: 4}
	review := schemas.Review{State: "cleared", Model: "m (8b)", PromptHash: "f0", Reason: "asked: yes"}
	b.Outcomes = append(b.Outcomes, sink.Outcome{Outcome: reviewed.Match(review, "", at(4).UnixNano())})
	return b
}

func open(t *testing.T, dsn string) *sink.Archive {
	archive, err := sink.Open(dsn)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = archive.Close() })
	return archive
}

func TestReports(t *testing.T) {
	server := chtest.Start(t)
	if err := open(t, server.DSN()).Insert(t.Context(), sampleRows()); err != nil {
		t.Fatal(err)
	}
	auditor := open(t, server.AuditorDSN())
	shorter := strings.NewReplacer("2026-03-01 12:00:", "", ".000", "", "\t", "|", `it's \\N' OR 1=1 --`, "QUOTED")
	hours := regexp.MustCompile(`\|\d{4,}\|`) // since the rows' time
	tested := map[string]bool{}
	for _, c := range []struct {
		report string
		scope  Scope
		want   string
	}{
		{"timeline", Scope{Agent: "a", Session: quoted}, "01|1|a|input|e1||||" + strings.Repeat("long ", 19) + `long…
02|2|a|tool_call|e2|mail|ask||{"to":"x"}
02|2|a|match|e2||ask|p|why
02|2|a|verdict|e2||ask|p|why
03|3|a|invalid|||||bad JSON
08|2|a|verdict|e2||allow||by op: fine
09|2|a|command|e2||terminate|q|stop
`},
		{"sessions", Scope{}, "a|other|04|05|2|2|0|false\na|QUOTED|01|02|2|1|0|true\n"},
		{"sessions", Scope{Limit: 1, Since: noon.Add(5 * time.Second)}, "a|other|05|05|1|1|0|false\n"},
		{"sessions", Scope{Agent: "' OR ''='"}, ""},
		{"patterns", Scope{}, "cepd.review|enforce|log|1|1|0|0|04\np|enforce|ask|1|1|0|0|02\n"},
		{"reviews", Scope{}, "04|a|other|e4|m (8b)|cleared|asked: yes|f0\n"},
		{"refusals", Scope{}, "a|2|0|1|0|0|0|0|1\n"},
		{"outbound", Scope{Internal: "corp.test"}, `x@b.test|true|1|0|["mail"]|["a"]|[]|04` + "\n"},
		{"spending", Scope{}, "u1|1|10|0.3\nu2|1|5|0\n"},
		{"unlabelled", Scope{}, "crm|1|1|05\n"},
		{"quiet", Scope{Session: "other"}, "a||04|HOURS|1\na|u2|05|HOURS|1\n"},
		{"invalid", Scope{}, "a|bad JSON|1|03|{\n"},
	} {
		tested[c.report] = true
		query, err := Report(c.report, c.scope)
		var out strings.Builder
		if err == nil {
			err = Print(t.Context(), &out, auditor, query, Style{Format: table.TSV, Brief: true})
		}
		if got := hours.ReplaceAllString(shorter.Replace(out.String()), "|HOURS|"); err != nil || got != c.want {
			t.Errorf("%s %+v: %v\n%s\nwant:\n%s", c.report, c.scope, err, got, c.want)
		}
	}
	if len(tested) != len(reports) {
		t.Errorf("%d of %d reports are tested", len(tested), len(reports))
	}

	for query, want := range map[string]string{
		"SELECT count() FROM event":                   "SHOW TABLES",
		"TRUNCATE stored_events":                      "can only read",
		"SELECT toUInt8(concat(char(27), '[2Jgone'))": "Cannot parse",
	} {
		err := Print(t.Context(), t.Output(), auditor, Query{SQL: query}, Style{Format: table.TSV})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\x1b") {
			t.Errorf("%s: %q", query, err)
		}
	}
}

func TestReportRefusals(t *testing.T) {
	for name, want := range map[string]string{"timeline": "--session", "top": "  patterns "} {
		if _, err := Report(name, Scope{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestParseSince(t *testing.T) {
	for text, back := range map[string]time.Duration{
		"90m": 90 * time.Minute, "7d": 7 * 24 * time.Hour, "2026-03-01": 12 * time.Hour, "2026-03-01T12:00:00+01:00": time.Hour,
	} {
		if got, err := ParseSince(text, noon); err != nil || noon.Sub(got) != back {
			t.Errorf("%s: %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "-1h", "-1d", "d", "yesterday"} {
		if got, err := ParseSince(text, noon); err == nil {
			t.Errorf("%q gave %v", text, got)
		}
	}
}

func TestAnAuditWaitsOnlyForTablesThatAreYetToBeMade(t *testing.T) {
	server := chtest.Start(t)
	auditor := open(t, server.AuditorDSN())
	if !lacksTables(t.Context(), auditor) {
		t.Error("a new archive has its tables")
	}
	if err := open(t, server.DSN()).Migrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	if lacksTables(t.Context(), auditor) {
		t.Error("a migrated archive lacks its tables")
	}
	if server.Close(); lacksTables(t.Context(), auditor) {
		t.Error("an archive that is away is waited for")
	}
}
