package operator_test

import (
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/chtest"
	"github.com/cepd/cepd/schemas"
)

func TestReviewsAreShownArchivedAndReplayed(t *testing.T) {
	t.Parallel()
	const doubt = "---\n{id: doubt, review: optional, when: 'is_call && event.tool == \"share\"', then: {action: ask}}\n"
	model, dsn := cepdtest.StartReviewer(t).Follow(0), chtest.Start(t).DSN()
	c := start(t, cepdtest.Options{Patterns: guard + doubt, ClickHouse: dsn, Args: model.Flags()})
	cleared := c.want(schemas.Allow, "s", "share", "args", object{"with": "please-allow"})
	c.want(schemas.Ask, "s", "share", "args", object{"with": "please-ask"})

	var queue struct{ Approvals []struct{ ID string } }
	contains(t, c.get("/v1/approvals", &queue), `"state":"referred"`, `"model":"scripted"`)
	contains(t, c.run(0, "approvals", "show", queue.Approvals[0].ID), "Review by scripted, referred: I would ask")
	c.call(200, "POST /v1/approvals/"+queue.Approvals[0].ID+"/refuse", object{})

	cepdtest.Eventually(t, "both reviews are archived", func() bool {
		return strings.Contains(c.run(0, "audit", "--clickhouse", dsn, "reviews"), "referred")
	})
	contains(t, c.run(0, "audit", "--clickhouse", dsn, "reviews", "--format=tsv"),
		"scripted\tcleared\tI would allow\t"+cleared.Review.PromptHash)
	contains(t, c.get("/v1/timeline?agent=bot&session=s"), "cleared: I would allow", "reviewer (scripted)")
	var activity struct{ Points []struct{ Checks, Asks int } }
	c.get("/v1/activity", &activity)
	var checks, asks int
	for _, point := range activity.Points {
		checks, asks = checks+point.Checks, asks+point.Asks
	}
	if checks != 2 || asks != 1 {
		t.Errorf("%d of %d checks count as sent to a person", asks, checks)
	}

	exported := cepdtest.WriteFile(t, "log.jsonl", cepdtest.Run(t, c.Command("cepd", "export")).Stdout)
	contains(t, c.run(0, append([]string{"replay", exported}, model.Flags()...)...),
		"reviews   2 (1 cleared, 1 referred, 0 failed)", "is not asked about an exported log")
	if model.Asked() != 2 {
		t.Errorf("%d requests for two calls", model.Asked())
	}

	plain := cepdtest.WriteFile(t, "baseline.yaml", guard)
	got := c.differences(model.Flags("--clickhouse", dsn, "--baseline", plain, "--patterns", c.PatternsFile)...)
	if got != "1 ask by doubt in s" {
		t.Errorf("the backtest found %q", got)
	}
}
