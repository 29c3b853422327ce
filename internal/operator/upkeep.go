package operator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cepd/cepd/internal/archive/archiver"
	"github.com/cepd/cepd/internal/daemon"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/operator/ledger"
	"github.com/cepd/cepd/internal/operator/proposals"
	"github.com/cepd/cepd/patterns"
)

const upkeepEvery = time.Second

// layers gives the daemon what runs on top of the files.
func (s *Server) layers(ctx context.Context, files []patterns.Source) ([]patterns.Source, error) {
	state, err := s.desk.State(ctx)
	if err != nil || state.Idle() {
		return nil, err
	}
	layers, err := state.Compose(files, s.daemon.Validate)
	if err != nil {
		return nil, retry.Final(err)
	}
	// An edit must not switch off what an operator put in force. An agent's proposal cannot hold one up.
	if inForce := s.inForce.Load(); inForce != nil && !proposals.SameSources(proposals.Files(inForce.Patterns.Sources()), files) {
		for _, source := range inForce.Patterns.Sources() {
			id := proposals.Of(source.Name)
			if p, err := state.Proposal(id); err == nil && layers.Suspended[id] != "" && !p.Unattended {
				return nil, retry.Final(fmt.Errorf("proposal %d would no longer load (%s): roll it back, then send SIGHUP", id, layers.Suspended[id]))
			}
		}
	}
	s.noteSuspended(layers.Suspended)
	return layers.Sources, nil
}

func (s *Server) noteSuspended(suspended map[int]string) {
	var problems []error
	for _, id := range slices.Sorted(maps.Keys(suspended)) {
		problems = append(problems, fmt.Errorf("proposal %d is suspended, as it no longer loads: %s", id, suspended[id]))
	}
	s.suspended.Store(&suspended)
	s.daemon.Board.Report("proposals", errors.Join(problems...))
}

// followLedger keeps watch on the chain, and finishes a change whose daemon died between entering it and putting it in force.
func (s *Server) followLedger(ctx context.Context) {
	type moment struct{ revision, position uint64 }
	var seen, settled moment
	var verified string
	for ok := true; ok; ok = retry.Sleep(ctx, upkeepEvery) {
		entries, err := s.ledger.Read(ctx)
		if err == nil && ledger.Head(entries) != verified {
			if v := ledger.Verify(entries, ""); !v.OK {
				s.daemon.Board.Report("the ledger's chain", errors.New(v.Problems[0]))
			}
			verified = ledger.Head(entries)
		}
		if inForce := s.inForce.Load(); err == nil && inForce != nil {
			state := s.desk.StateOf(entries)
			now := moment{state.Revision, inForce.Position}
			// A change that is a round old is no longer on its way.
			if now == seen && now != settled {
				if err = s.reconcile(ctx, state, inForce); err == nil {
					settled = now
				}
			}
			seen = now
		}
		if ctx.Err() == nil {
			s.daemon.Board.Report("following the ledger", err)
		}
	}
}

func (s *Server) reconcile(ctx context.Context, state *proposals.State, inForce *daemon.InForce) (err error) {
	sources := inForce.Patterns.Sources()
	files := proposals.Files(sources)
	var layers proposals.Layers
	if !state.Idle() {
		if layers, err = state.Compose(files, s.daemon.Validate); err != nil {
			return err
		}
	}
	s.noteSuspended(layers.Suspended)
	var idle []error
	for _, p := range state.Proposals {
		for _, note := range p.EditsBeneath(inForce.Patterns) {
			idle = append(idle, errors.New(note))
		}
	}
	s.daemon.Board.Report("the pattern files", errors.Join(idle...))
	if !proposals.SameSources(sources[len(files):], layers.Sources) {
		_, err = s.daemon.Reconfigure(ctx, daemon.Change{Reason: "the ledger was ahead of the patterns in force"})
	}
	return err
}

// apply returns once the ledger's state is in force in every partition.
func (s *Server) apply(ctx context.Context, who, why string) error {
	position, err := s.daemon.Reconfigure(ctx, daemon.Change{Operator: who, Reason: why})
	if err == nil {
		err = s.daemon.AwaitJudged(ctx, "", "", position)
	}
	if err == nil {
		err = s.awaitInForce(ctx, position)
	}
	if err != nil {
		return fmt.Errorf("the change is in the ledger, but not yet in force: %w", err)
	}
	return nil
}

// awaitInForce returns once this daemon has heard of the configuration at a position.
func (s *Server) awaitInForce(ctx context.Context, position uint64) error {
	for ok := true; ok; ok = retry.Sleep(ctx, 10*time.Millisecond) {
		if inForce := s.inForce.Load(); inForce != nil && inForce.Position >= position {
			return nil
		}
	}
	return ctx.Err()
}

// onLatest has a change decided on the patterns that judge: a lane can hear of an edit before the API does.
func (s *Server) onLatest(h handler) handler {
	return func(r *request) (any, error) {
		latest, _, err := s.daemon.Store.LatestConfig(r.ctx)
		if err == nil {
			err = s.awaitInForce(r.ctx, latest.Position)
		}
		if err != nil {
			return nil, fmt.Errorf("this daemon has not read the patterns in force: %w", err)
		}
		return h(r)
	}
}

func (s *Server) copyLedger(ctx context.Context) {
	var copier ledger.Copier
	for retry.Sleep(ctx, upkeepEvery) {
		if s.daemon.Status().Archive != archiver.Up {
			continue
		}
		entries, err := s.ledger.Read(ctx)
		if err == nil {
			insert, cancel := context.WithTimeout(ctx, time.Minute)
			err = copier.Copy(insert, s.daemon.Archive(), entries)
			cancel()
		}
		if ctx.Err() == nil {
			s.daemon.Board.Report("archiving the ledger", err)
		}
	}
}
