package backtest

import (
	"math"

	"github.com/cepd/cepd/internal/core"
)

// enforcing returns the settings under which one engine enforces what a daemon's partitions would.
func enforcing(config core.Config) core.Config {
	config.Observe = false
	// Each partition has the limits to itself, so one engine gets their sum.
	partitions, limits := max(config.Partitions, 1), &config.Limits
	limits.TotalBytes = times(limits.TotalBytes, partitions)
	if config.PartitionKey != core.ByAgent {
		limits.AgentBytes = times(limits.AgentBytes, partitions)
		limits.KeysPerAgent = times(limits.KeysPerAgent, partitions)
		limits.EventsPerSecond = times(limits.EventsPerSecond, partitions)
	}
	return config
}

// times multiplies, and stops short of overflow.
func times[T int | int64](limit T, factor int) T {
	return min(limit, T(math.MaxInt/factor)) * T(factor)
}
