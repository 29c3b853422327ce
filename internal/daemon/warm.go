package daemon

import (
	"context"
	"time"

	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

// warmFrom returns the position from which the patterns that are new in a set
// should read the log, or 0 if none has anything to remember.
func (d *Daemon) warmFrom(ctx context.Context, before, set *patterns.Set) (uint64, error) {
	if d.Flags.WarmRecords == 0 {
		return 0, nil
	}
	running := map[uint64]bool{}
	for _, p := range before.Rules().Patterns {
		running[p.StateID] = p.Mode != schemas.Disabled
	}
	var longest time.Duration
	for _, p := range set.Rules().Patterns {
		if p.Shape.Remembers() && p.Mode != schemas.Disabled && !running[p.StateID] {
			longest = max(longest, p.Within)
		}
	}
	if longest == 0 {
		return 0, nil
	}
	from, err := d.Store.SequenceAt(ctx, d.Store.Log, time.Now().Add(-min(longest, time.Since(time.Unix(1, 0)))))
	if err != nil {
		return 0, err
	}
	bounds, err := d.Store.Bounds(ctx, d.Store.LogID(), 0)
	if wanted := bounds.LastSeq + 1 - from; err == nil && wanted > d.Flags.WarmRecords {
		d.Log.Info("new patterns read only part of their window's past: see --warm-records", "records", d.Flags.WarmRecords, "of", wanted)
		from += wanted - d.Flags.WarmRecords
	}
	return from, err
}
