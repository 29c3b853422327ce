package operator

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/core/state"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/snapshot"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/internal/operator/ledger"
	"github.com/cepd/cepd/internal/operator/refusal"
	"github.com/cepd/cepd/sink"
)

const (
	actionErase  = "erase"
	eraseTimeout = time.Hour
	// A stream may store what a record led to this much later.
	storingSlack = time.Minute
)

// Erasure says what was erased of a user, and what still holds their data.
type Erasure struct {
	Erased  sink.Holding `json:"erased"`
	Time    time.Time    `json:"time"`
	Holders []Holder     `json:"holders"`
	Done    bool         `json:"done"`
}

// Holder is a place that has had the data.
type Holder struct {
	Name  string    `json:"name"`
	Holds bool      `json:"holds"`
	Until time.Time `json:"until,omitzero"` // when it is expected to let go
}

// userSubject keeps the erased id out of the ledger, which is kept for good.
func userSubject(user string) string { return fmt.Sprintf("user:%x", sha256.Sum256([]byte(user))) }

func (s *Server) erase(r *request) (any, error) {
	var body struct {
		User string `json:"user"`
		Why  why    `json:"why"`
	}
	if r.decode(&body) == nil && body.User == "" {
		r.fail(`name a "user" by its id`)
	}
	archive, missing := s.archive()
	if r.err != nil {
		return nil, r.err
	} else if archive == nil {
		return nil, refusal.New(refusal.Conflict, "erasing needs the archive. %s", missing)
	}
	if err := s.awaitArchived(r.ctx); err != nil {
		return nil, err
	}
	ctx, cancel := s.untilStopped(context.WithoutCancel(r.ctx), eraseTimeout)
	defer cancel()
	holding, err := archive.Holding(ctx, body.User)
	if err != nil {
		return nil, err
	} else if holding.Events+holding.Outcomes == 0 {
		return nil, refusal.New(refusal.NotFound, "the archive has nothing of the user %q", body.User)
	}
	if err := s.ledger.Add(ctx, ledger.New(r.who(), actionErase, userSubject(body.User), string(body.Why), holding)); err != nil {
		return nil, err
	}
	if err := archive.Erase(ctx, body.User); err != nil {
		return nil, err
	}
	return s.erasure(ctx, body.User)
}

// awaitArchived keeps rows that are on their way from arriving after the erasure.
func (s *Server) awaitArchived(ctx context.Context) error {
	log := s.daemon.Store
	bounds, err := log.Bounds(ctx, log.LogID(), 0)
	if err != nil {
		return err
	}
	for _, lane := range log.Lanes()[:log.Partitions] {
		for {
			progress, err := log.Archived(ctx, lane.Name)
			if err == nil && progress.Through >= bounds.LastSeq {
				break
			}
			if waiting, failure := log.HasAfter(ctx, lane, progress.Through); err == nil && failure == nil && !waiting {
				break
			}
			if !retry.Sleep(ctx, 100*time.Millisecond) {
				return errors.New("nothing was erased, since the archive is behind the log: try again once it has caught up")
			}
		}
	}
	return nil
}

func (s *Server) showErasure(r *request) (any, error) { return s.erasure(r.ctx, r.query("user")) }

func (s *Server) erasure(ctx context.Context, user string) (e Erasure, _ error) {
	entries, err := s.ledger.Read(ctx)
	if err != nil {
		return e, err
	}
	for _, entry := range entries {
		if entry.Action == actionErase && entry.Subject == userSubject(user) && entry.Decode(&e.Erased) == nil {
			e.Time = entry.Time
		}
	}
	if e.Time.IsZero() {
		return e, refusal.New(refusal.NotFound, "the user %q has not been erased", user)
	}
	if e.Holders, err = s.holders(ctx, user, e.Erased.Last.Add(storingSlack)); err != nil {
		return e, err
	}
	e.Done = !slices.ContainsFunc(e.Holders, func(h Holder) bool { return h.Holds })
	return e, nil
}

// holders looks at each place for anything that was stored up to the user's last row.
func (s *Server) holders(ctx context.Context, user string, last time.Time) ([]Holder, error) {
	archive, missing := s.archive()
	if archive == nil {
		return nil, errors.New(missing)
	}
	left, err := archive.Holding(ctx, user)
	if err != nil {
		return nil, err
	}
	holders := []Holder{{Name: "archive", Holds: left.Events+left.Outcomes > 0}}
	log, retention := s.daemon.Store, s.daemon.Flags.LogRetention
	for _, kept := range []struct {
		name   string
		stream jetstream.Stream
	}{{"log", log.Log}, {"journal", log.Journal}, {"outcomes", log.Outputs}} {
		info, err := store.LeaderInfo(ctx, kept.stream)
		if err != nil {
			return nil, err
		}
		holds := info.State.Msgs > 0 && !info.State.FirstTime.After(last)
		holders = append(holders, Holder{kept.name, holds, last.Add(cmp.Or(info.Config.MaxAge, retention+retention/10))})
	}
	snapshots := Holder{Name: "snapshots", Until: last.Add(s.longestMemory())}
	for _, lane := range log.Lanes() {
		slots, err := snapshot.Slots(ctx, log, lane.Name)
		if err != nil {
			return nil, err
		}
		for _, slot := range slots {
			snapshots.Holds = snapshots.Holds || slot.Cursor.Log != "" && slot.Cursor.Time < snapshots.Until.UnixNano()
		}
	}
	snapshots.Holds = snapshots.Holds || time.Now().Before(snapshots.Until) // the engine's memory goes into the next
	return append(holders, snapshots), nil
}

// longestMemory is how long after a session's last event the engine may remember anything of it.
func (s *Server) longestMemory() time.Duration {
	settings := s.daemon.Settings()
	longest := max(settings.Limits.SessionIdle, settings.ApprovalTimeout)
	for _, p := range s.daemon.Patterns().Rules().Patterns {
		if p.Within != rule.WithinSession {
			longest = max(longest, p.Within)
		}
	}
	return longest + time.Duration(state.SweepEvery)
}
