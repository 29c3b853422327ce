package operator_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/author/backtest"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/chtest"
	"github.com/cepd/cepd/schemas"
)

// differences runs a backtest, and lists how the answers changed, with an example's session.
func (c client) differences(args ...string) string {
	c.t.Helper()
	var report backtest.Report
	must(c.t, json.Unmarshal([]byte(c.run(0, append([]string{"backtest", "--format", "json"}, args...)...)), &report))
	var found []string
	for _, d := range report.Differences {
		found = append(found, fmt.Sprintf("%d %s by %s in %s", d.Count, d.After, d.Pattern, d.Examples[0].Session))
	}
	return strings.Join(found, ", ")
}

func TestABacktestKeepsApprovalsAndLimits(t *testing.T) {
	t.Parallel()
	dsn := chtest.Start(t).DSN()
	limit := []string{"--max-events-per-key", "2"}
	c := start(t, cepdtest.Options{Patterns: guard, ClickHouse: dsn, Args: limit})

	c.call(200, "POST /v1/approvals/"+c.want(schemas.Ask, "approved", "pay").ID+"/approve", object{})
	c.call(200, "POST /v1/approvals/"+c.want(schemas.Ask, "without-id", "pay", "id", nil).ID+"/approve", object{})
	c.want(schemas.Ask, "unanswered", "pay")
	for _, session := range []string{"approved", "without-id", "unanswered"} {
		c.want(schemas.Allow, session, "ship")
	}
	for range 4 {
		c.want(schemas.Allow, "busy", "read")
	}
	c.want(schemas.Allow, "busy", "send")
	cepdtest.Eventually(t, "all is archived", func() bool {
		return strings.Contains(c.run(0, "audit", "--clickhouse", dsn, "--sql", "SELECT tool FROM events"), "send")
	})
	withoutDaemon := []string{"--baseline", c.PatternsFile, "--clickhouse", dsn}

	t.Run("an approved call was made", func(t *testing.T) {
		candidate := []string{"--patterns", cepdtest.WriteFile(t, "candidate.yaml", guard+`---
id: ship-after-pay
within: 1h
sequence: [{when: is_call && event.tool == "pay"}, {when: is_call && event.tool == "ship"}]
then: {action: deny}`)}
		for _, way := range [][]string{nil, withoutDaemon} {
			if got := c.differences(append(candidate, way...)...); got != "2 deny by ship-after-pay in approved" {
				t.Errorf("%v: got %q", way, got)
			}
		}
	})

	t.Run("a window holds no more than the limit", func(t *testing.T) {
		candidate := []string{"--patterns", cepdtest.WriteFile(t, "candidate.yaml", guard+`---
id: many-reads
within: 1h
window: {when: is_call && event.tool == "read", having: count > 3}
then: {action: deny}`)}
		if got := c.differences(append(candidate, withoutDaemon...)...); got != "1 deny by many-reads in busy" {
			t.Errorf("within the default limits: got %q", got)
		}
		for _, way := range [][]string{nil, append(limit, withoutDaemon...)} {
			if got := c.differences(append(candidate, way...)...); got != "" {
				t.Errorf("%v: got %q, though the window remembers two events", way, got)
			}
		}
	})
}
