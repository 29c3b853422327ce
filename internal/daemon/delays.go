package daemon

import (
	"context"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/schemas"
)

// delays makes it known that events had to wait their turn.
type delays struct{ *Daemon }

func (d delays) Waited(waited time.Duration) { d.Metrics.TurnSeconds.Observe(waited.Seconds()) }

// Slowed tells the agent through the log, so that a replay gives the same warning.
func (d delays) Slowed(agent, session string) {
	if max(len(agent), len(session)) > schemas.MaxNameBytes || session == "" {
		return // its events are invalid, and it could not be reached
	}
	go func() {
		d.Log.Warn("an agent sends more than its share, so its events wait their turn", "agent", agent)
		ctx, cancel := context.WithTimeout(context.Background(), retry.Request)
		defer cancel()
		notice := core.Control{Type: core.Slowed, Agent: agent, Session: session}
		if _, err := d.Store.Append(ctx, d.Store.SessionControl(agent, session), notice.Encode()); err != nil {
			d.Log.Debug("the agent was not told", "agent", agent, "error", err)
		}
	}()
}
