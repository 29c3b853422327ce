package api

import (
	"maps"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Pace holds agents to the rate limit before the log takes their events. The engine
// does so too, but only afterwards, when an HTTP client can no longer be told.
type Pace struct {
	PerSecond func() int // the limit in force, or 0
	Refused   func(events int)

	mu     sync.Mutex
	agents map[string]*rate.Limiter
	swept  time.Time
}

// admit spends one event of an agent's rate, if there is any left.
func (p *Pace) admit(agent string) bool {
	limit := p.PerSecond()
	if limit == 0 {
		return true
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if now.Sub(p.swept) > time.Minute {
		p.swept = now
		maps.DeleteFunc(p.agents, func(_ string, l *rate.Limiter) bool { return l.TokensAt(now) >= float64(l.Burst()) })
	}
	if p.agents == nil {
		p.agents = map[string]*rate.Limiter{}
	}
	if l := p.agents[agent]; l == nil || l.Burst() != limit {
		p.agents[strings.Clone(agent)] = rate.NewLimiter(rate.Limit(limit), limit)
	}
	return p.agents[agent].AllowN(now, 1)
}
