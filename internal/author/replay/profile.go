package replay

import (
	"cmp"
	"io"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cepd/cepd/internal/text/table"
	"github.com/cepd/cepd/window"
)

// NewProfile returns a profile that times every event.
func NewProfile() *window.Profile {
	began := time.Now()
	return &window.Profile{Now: func() time.Duration { return time.Since(began) }}
}

// PrintProfile writes a row for each pattern that was tried, the dearest first.
func PrintProfile(out io.Writer, profile *window.Profile) error {
	costs := profile.Take()
	var all time.Duration
	for _, cost := range costs {
		all += cost.Time
	}
	rows := table.New(out, table.Text, "pattern", "events", "total_ms", "percent", "us_per_event", "slowest_ms")
	for _, id := range slices.SortedFunc(maps.Keys(costs), func(a, b string) int { return cmp.Or(cmp.Compare(costs[b].Time, costs[a].Time), cmp.Compare(a, b)) }) {
		cost := costs[id]
		total, each := CostCells(*cost)
		_ = rows.Row(id, cost.Events, total, ratio(100*cost.Time, all), each, ratio(cost.Slowest, time.Millisecond)) // Flush reports it
	}
	return rows.Flush()
}

// CostCells returns a cost's milliseconds in all, and its microseconds an event.
func CostCells(cost window.Cost) (total, each float64) {
	return ratio(cost.Time, time.Millisecond), ratio(cost.Time, time.Duration(max(cost.Events, 1))*time.Microsecond)
}

func ratio(a, b time.Duration) float64 { return math.Round(100*float64(a)/float64(max(b, 1))) / 100 }
