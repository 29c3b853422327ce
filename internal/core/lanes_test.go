package core

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cepd/cepd/schemas"
)

const perUser = `
id: spend
by: user
within: 1h
window: {when: event.usage.cost > 0, sum: event.usage.cost, having: sum >= 10}
then: {action: terminate}
`

func split(c *Config) { c.Partitions, c.Buckets, c.PartitionKey = 3, 12, BySession }

func TestAWidePatternActsThroughTheSessionsLaneOnce(t *testing.T) {
	c := newCluster(t, perUser)
	for _, session := range []string{"one", "two"} {
		c.send(`"session":"` + session + `","user":{"id":"u"},"usage":{"cost":5}`)
	}
	c.settle()
	if got := summary(c.outcomes); got != "match terminate spend, command terminate spend" || len(c.outcomes[0].Evidence) != 2 {
		t.Fatalf("got %s: %+v", got, c.outcomes)
	}
	c.send(`"session":"two","check":true`)
	c.settle()
	c.send(`"session":"one","check":true`)
	c.settle()
	if got := summary(c.outcomes[2:]); got != "verdict terminate spend, verdict allow" {
		t.Errorf("got %s", got)
	}
}

// These are keyed by user, and depend on the order and the time of events in different sessions.
const acrossSessions = `
id: handoff
by: user
within: 4s
sequence: [{when: 'event.tool == "a"'}, {not: 'event.tool == "c"'}, {when: 'event.tool == "b"'}]
then: {action: log}
---
id: unanswered
by: user
within: 3s
sequence: [{when: 'event.tool == "a"'}, {not: 'event.tool == "b"'}]
then: {action: log}
---
id: burst
by: user
within: 5s
window: {when: 'event.tool == "%s"', having: count > 2}
then: {action: log}
`

func TestPartitionsThatLagAndCrashGiveTheMatchesOfOneEngine(t *testing.T) {
	describe := func(outcomes []schemas.Outcome) (lines []string) {
		for _, o := range outcomes {
			lines = append(lines, fmt.Sprint(o.Position, " ", o.Pattern, " ", o.ID, " ", o.Time, o.EvidencePositions))
		}
		slices.Sort(lines)
		return lines
	}
	matched := map[string]bool{}
	for seed := range uint64(*seeds / 4) {
		r := rand.New(rand.NewPCG(seed, 4))
		c := newCluster(t, fmt.Sprintf(acrossSessions, "c"))
		pace := []int{1, 1, 1, 1}
		for i := range 200 {
			c.now = c.now.Add(time.Duration(r.IntN(600)) * time.Millisecond)
			c.send(fmt.Sprintf(`"session":"s%d","tool":%q,"user":{"id":"u%d"}`, r.IntN(12), pick(r, "a", "b", "c", "d"), r.IntN(2)))
			switch lane := r.IntN(len(c.lanes)); r.IntN(30) {
			case 0, 1:
				pace[lane] = pick(r, 0, 0, 1, 50)
			case 2, 3:
				c.lanes[lane].snapshot = c.lanes[lane].engine.Snapshot()
			case 4:
				c.crash(lane)
			case 5, 6, 7:
				c.barrier()
			}
			// The other patterns have had these tools forwarded, so the changed one can be warmed.
			if i%70 == 69 {
				c.load(fmt.Sprintf(acrossSessions, pick(r, "a", "b")), 2)
			}
			for lane, records := range pace {
				c.run(lane, records)
			}
		}
		c.now = c.now.Add(time.Minute)
		c.settle()
		if diff := cmp.Diff(describe(c.unsplit()), describe(c.outcomes)); diff != "" {
			t.Fatalf("seed %d:\n%s", seed, diff)
		}
		for _, o := range c.outcomes {
			matched[o.Pattern] = true
		}
	}
	if len(matched) != 3 {
		t.Errorf("only these matched: %v", matched)
	}
}

func TestTheWideLaneSaysWhenItCannotWaitForAPartition(t *testing.T) {
	c := newCluster(t, perUser)
	wide := len(c.lanes) - 1
	c.lanes[wide].engine.lane.backlog().maxBytes = 2000
	for range 30 {
		c.send(`"user":{"id":"u"},"usage":{"cost":0.01}`)
	}
	c.run(c.log[1].lane, len(c.log))
	c.run(wide, len(c.log))
	if got := summary(c.outcomes); got != limitReached || !strings.Contains(c.outcomes[0].Error, "go on without it") {
		t.Errorf("got %s: %+v", got, c.outcomes)
	}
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
