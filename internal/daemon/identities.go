package daemon

import (
	"context"
	"maps"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/log/retry"
)

// readIdentities takes what the agents' tokens fix. If they cannot be read, the last that could stay.
func (d *Daemon) readIdentities() (changed bool, _ error) {
	fixed, err := d.Gate.Store.FixedAgents()
	if err != nil {
		return false, err
	}
	identities := map[string]core.Identity{}
	for agent, identity := range fixed {
		identities[agent] = core.Identity(identity)
	}
	before := d.configs.identities.Swap(&identities)
	return before != nil && !maps.Equal(*before, identities), nil
}

// watchIdentities puts them in the log when they change, so that a replay gives each event the same identity.
func (d *Daemon) watchIdentities(ctx context.Context) {
	for pending := false; retry.Sleep(ctx, pollEvery); {
		changed, err := d.readIdentities()
		if pending = pending || changed; pending && err == nil {
			_, err = d.amend(ctx, Change{Reason: "the agents' tokens changed"}, func(config *core.Config) {
				config.Identities = *d.configs.identities.Load()
			})
			pending = err != nil
		}
		if ctx.Err() == nil {
			d.Board.Report("the identities in tokens", err)
		}
	}
}
