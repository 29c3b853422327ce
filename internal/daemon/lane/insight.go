package lane

import (
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/schemas"
)

// Reading the clock for every pattern would slow each event by several percent.
const timedOneIn = 32

func newProfile() *core.Profile {
	began := time.Now()
	return &core.Profile{Now: func() time.Duration { return time.Since(began) }, OneIn: timedOneIn}
}

// countCosts moves the patterns' costs to the metrics.
func (l *run) countCosts() {
	for id, cost := range l.profile.Take() {
		l.Metrics.PatternEvents.WithLabelValues(id).Add(float64(cost.Events))
		l.Metrics.PatternSeconds.WithLabelValues(id).Add(cost.Time.Seconds())
	}
}

func (l *run) watchTargets(effects *core.Effects) {
	if set := l.engine.Patterns(); set != nil {
		for _, report := range l.targets.See(set.Rules().Catalogue, effects.Event) {
			l.Log.Warn(report)
			l.Metrics.UnseenTargets.Inc()
		}
	}
}

// countCheck counts as the archive's view of checks does.
func (l *run) countCheck(verdict *schemas.Outcome, isFirst bool) {
	if isFirst {
		l.Metrics.Checks.WithLabelValues("all").Inc()
	}
	if verdict.Action.AtLeast(schemas.Deny) {
		l.Metrics.Checks.WithLabelValues("refused").Inc()
	} else if verdict.Action == schemas.Ask && !verdict.UnderReview() {
		l.Metrics.Checks.WithLabelValues("asked").Inc()
	}
}
