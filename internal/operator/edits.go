package operator

import (
	"context"
	"encoding/json"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/daemon"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/operator/edits"
	"github.com/cepd/cepd/internal/operator/ledger"
	"github.com/cepd/cepd/patterns"
)

// enterEdits enters in the ledger what changed in the files or the flags. It goes by the
// log's configurations, so it misses neither an edit made while no daemon ran nor
// one whose daemon died before entering it.
func (s *Server) enterEdits(ctx context.Context) {
	var entered *daemon.InForce
	for {
		select {
		case <-s.configured:
		case <-ctx.Done():
			return
		}
		_ = retry.Do(ctx, s.daemon.Board.Reporter("entering edits in the ledger"), func() error {
			pending, err := s.configsSince(ctx, entered)
			for _, c := range pending {
				if err = s.enter(ctx, c, entered); err != nil {
					break
				}
				entered = &c
			}
			return err
		})
	}
}

// configsSince ends with the configuration in force. Of those before it, it skips the ones that a rollout made.
func (s *Server) configsSince(ctx context.Context, entered *daemon.InForce) (configs []daemon.InForce, _ error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	entries, err := s.ledger.Read(ctx)
	if err != nil {
		return nil, err
	}
	latest, after := s.inForce.Load(), edits.LastPosition(entries)
	if entered != nil {
		after = entered.Position
	}
	for record, err := range s.daemon.Store.Configs(ctx, after) {
		if err != nil {
			return nil, err
		}
		if record.Position >= latest.Position {
			break
		}
		if c, ok := readConfig(record, true); ok {
			configs = append(configs, c)
		}
	}
	return append(configs, *latest), nil
}

func readConfig(record core.Record, skipRollout bool) (daemon.InForce, bool) {
	var control core.Control
	if json.Unmarshal(record.Data, &control) != nil || control.Config == nil || skipRollout && control.Operator != "" {
		return daemon.InForce{}, false
	}
	// Not Config.Set: an old set would push the one in force out of its cache.
	set, err := patterns.Unbundle(control.Config.Patterns)
	return daemon.InForce{Position: record.Position, Time: time.Unix(0, record.Time), Reason: control.Reason, Config: *control.Config, Patterns: set}, err == nil
}

func (s *Server) enter(ctx context.Context, c daemon.InForce, previous *daemon.InForce) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	before := func() *patterns.Set {
		if previous != nil {
			return previous.Patterns
		}
		record, err := s.daemon.Store.ConfigAt(ctx, c.Position-1)
		if err != nil || record.Position >= c.Position {
			return nil // the entry then has the files' hashes, and no diff
		}
		earlier, _ := readConfig(record, false)
		return earlier.Patterns
	}
	at := edits.Place{Position: c.Position, Time: c.Time.UTC()}
	err := s.ledger.Append(ctx, func(entries []ledger.Entry) (*ledger.Entry, error) {
		return edits.OfFiles(entries, at, c.Reason, before, c.Patterns), nil
	})
	if err != nil {
		return err
	}
	return s.ledger.Append(ctx, func(entries []ledger.Entry) (*ledger.Entry, error) {
		return edits.OfSettings(entries, at, c.Reason, c.Config), nil
	})
}
