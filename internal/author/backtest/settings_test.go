package backtest

import (
	"math"
	"testing"

	"github.com/cepd/cepd/internal/core"
)

func TestOneEngineGetsTheRoomOfAllPartitions(t *testing.T) {
	limits := core.Limits{EventsPerKey: 1, KeysPerAgent: 2, AgentBytes: 3, TotalBytes: math.MaxInt64, EventsPerSecond: 5}
	const mostBytes = math.MaxInt64 / 4 * 4
	for key, want := range map[core.PartitionKey]core.Limits{
		core.BySession: {EventsPerKey: 1, KeysPerAgent: 8, AgentBytes: 12, TotalBytes: mostBytes, EventsPerSecond: 20},
		core.ByAgent:   {EventsPerKey: 1, KeysPerAgent: 2, AgentBytes: 3, TotalBytes: mostBytes, EventsPerSecond: 5},
	} {
		got := enforcing(core.Config{Limits: limits, Partitions: 4, PartitionKey: key, Observe: true})
		if got.Limits != want || got.Observe {
			t.Errorf("by %s: got %+v", key, got)
		}
	}
}
