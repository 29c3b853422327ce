package engine

import (
	"strings"
	"testing"

	"github.com/cepd/cepd/schemas"
)

const perUser = `
id: spend
by: user
within: 1h
window: {when: event.usage.cost > 0, sum: event.usage.cost, having: sum >= 10}
then: {action: terminate}
`

func split(c *Config) { c.Split, c.Buckets, c.PartitionKey = true, 16, BySession }

func TestAWidePatternActsThroughTheSessionsLaneOnce(t *testing.T) {
	local := start(t, perUser, split)
	wide := &harness{TB: t, now: epoch, engine: New(Options{Wide: true})}
	wide.load(perUser, split)
	var acted []schemas.Outcome
	for _, session := range []string{"one", "two"} {
		forwards := JoinForwards(local.send(`"session":"`+session+`","user":{"id":"u"},"usage":{"cost":5}`, "").Appends)
		for range 2 { // as after a crash, everything is sent again
			for _, back := range wide.expect(wide.record(Record{Control: true, Data: forwards}), "").Appends {
				for range 2 {
					acted = append(acted, local.record(Record{Control: true, Data: back.Data}).Outcomes...)
				}
			}
		}
	}
	if got := summary(acted); got != "match terminate spend, command terminate spend" || len(acted[0].Evidence) != 2 {
		t.Fatalf("got %s: %+v", got, acted)
	}
	local.send(`"session":"two","check":true`, "verdict terminate spend")
	local.send(`"session":"one","check":true`, "verdict allow")
}

func TestAWidePatternThatNeedsAVerdictIsRefused(t *testing.T) {
	denies := strings.Replace(perUser, "terminate", "deny", 1)
	if err := configOf(t, denies, split).Validate(); err == nil || !strings.Contains(err.Error(), "make its action warn, redirect or terminate") {
		t.Errorf("got %v", err)
	}
	byAgent := configOf(t, strings.Replace(denies, "by: user", "by: agent", 1), split, func(c *Config) { c.PartitionKey = ByAgent })
	for _, config := range []Config{configOf(t, denies), byAgent} {
		if err := config.Validate(); err != nil {
			t.Error(err)
		}
	}
}
