package operator_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/author/backtest"
	"github.com/cepd/cepd/internal/operator"
	"github.com/cepd/cepd/internal/operator/timeline"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/chtest"
	"github.com/cepd/cepd/schemas"
	"github.com/cepd/cepd/sink"
)

const oddSession = "it's\t\\odd"

func TestWithTheArchive(t *testing.T) {
	t.Parallel()
	dsn := chtest.Start(t).DSN()
	c := start(t, cepdtest.Options{Patterns: guard, ClickHouse: dsn})
	c.call(200, "POST /v1/approvals/"+c.want(schemas.Ask, oddSession, "pay").ID+"/approve", object{"why": "fine, é"})
	c.check(oddSession, "leak", "args", object{"key": awsKey})
	c.want(schemas.Deny, oddSession, "pay")
	c.run(0, "sessions", "terminate", "bot", oddSession)
	for _, tool := range []string{"read", "send", "list", "wipe"} {
		c.check("s", tool, "args", object{"note": "\x1b[2J"})
	}
	wantActivity(c, "archive", operator.Point{Events: 7, Checks: 7, Asks: 1, Refusals: 2})
	c.await("the matches are archived", "/v1/patterns/wipe", `"matches":1`)
	sql := func(query string) string {
		return c.run(0, "audit", "--clickhouse", dsn, "--format", "tsv", "--sql", query)
	}

	t.Run("timeline", func(t *testing.T) {
		const path = "/v1/timeline?agent=bot&session=it%27s%09%5Codd"
		var all, last timeline.Timeline
		c.get(path, &all)
		var got []string
		for _, e := range all.Entries {
			got = append(got, fmt.Sprint(e.Verdict, " ", len(e.Outcomes), e.EvidenceFor))
		}
		if want := "allow 3 [pay], allow 0 [pay-after-leak], deny 3 [pay pay-after-leak],  1 []"; strings.Join(got, ", ") != want {
			t.Fatalf("got %q", got)
		}
		if c.get(fmt.Sprint(path, "&limit=1&before=", all.Entries[2].Position), &last); !last.More || len(last.Entries) != 1 || len(last.Entries[0].EvidenceFor) != 1 {
			t.Errorf("the page: %+v", last)
		}
		contains(t, sql("SELECT operator FROM verdicts WHERE action = 'allow' AND operator != ''"), "alice")
	})

	t.Run("backtest", func(t *testing.T) {
		candidate := strings.Replace(guard, `"wipe"`, `"never" && has(event.args.key)`, 1) + "---\n" + strings.ReplaceAll(readThenSend, "deny", "terminate")
		file := cepdtest.WriteFile(t, "candidate.yaml", candidate)
		for _, way := range [][]string{nil, {"--baseline", c.PatternsFile, "--clickhouse", dsn}} {
			var report backtest.Report
			must(t, json.Unmarshal([]byte(c.run(0, append([]string{"backtest", "--since", "7d", "--patterns", file, "--format", "json"}, way...)...)), &report))
			var got []string
			for _, d := range report.Differences {
				got = append(got, fmt.Sprint(d.Change, " ", d.Examples[0].Event.Tool))
			}
			want := "{read-then-send allow terminate false} send, {read-then-send allow terminate true} list, {read-then-send deny terminate true} wipe"
			if strings.Join(got, ", ") != want || report.Events != 7 || report.Stricter != 3 || fmt.Sprint(report.Masking) != "{1 1 [wipe]}" {
				t.Errorf("%v: %q in %+v", way, got, report)
			}
		}
		c.call(201, "POST /v1/proposals", object{"yaml": "override: wipe\nmode: disabled"})
		looser := c.run(0, "backtest", "--proposal", "1")
		contains(t, looser, "0 stricter, 1 looser", "deny -> allow by wipe")
		lacks(t, looser, "\x1b")
		contains(t, c.run(0, "backtest", cepdtest.WriteFile(t, "d.yaml", denying("leak"))), "allow -> deny by leak", "(masked session)")
		contains(t, c.run(0, "backtest", "--patterns", c.PatternsFile), "answered every event the same")
		contains(t, c.run(0, "backtest", "--proposal", "1", "--agent", "nobody"), "holds no events")
	})

	t.Run("ledger", func(t *testing.T) {
		entries := c.ledger("")
		c.await("the ledger is archived", "/v1/ledger/verify", fmt.Sprintf(`"archived":%d,"problems":[]`, len(entries)))
		page, err := os.ReadFile(filepath.Join(cepdtest.Root(), "docs/ledger.md"))
		must(t, err)
		query := string(regexp.MustCompile("(?s)```sql\n(.*?)```").FindSubmatch(page)[1])
		if broken := sql(query); broken != "" {
			t.Errorf("the documented query finds: %s", broken)
		}

		archive, err := sink.Open(dsn)
		must(t, err)
		defer archive.Close()
		id := strings.TrimSpace(sql("SELECT any(log) FROM ledger"))
		must(t, archive.Insert(t.Context(), &sink.Batch{Ledger: []sink.LedgerEntry{{Log: id, Number: 2, Time: entries[0].Time, Who: "nobody", Hash: "0"}}}))
		contains(t, sql(query), "2")
		contains(t, c.run(1, "ledger", "verify"), "copy of entry 2 was altered")
	})
}
