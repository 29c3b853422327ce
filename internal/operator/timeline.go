package operator

import (
	"math"
	"time"

	"github.com/cepd/cepd/internal/archive/archiver"
	"github.com/cepd/cepd/internal/log/outputs"
	"github.com/cepd/cepd/internal/operator/timeline"
	"github.com/cepd/cepd/schemas"
	"github.com/cepd/cepd/sink"
)

// archive returns the archive or, while it cannot be read, a sentence that says why.
func (s *Server) archive() (*sink.Archive, string) {
	switch state := s.daemon.Status().Archive; state {
	case archiver.Up:
		return s.daemon.Archive(), ""
	case archiver.Off:
		return nil, "There is no archive: the daemon runs with --clickhouse none."
	case archiver.NotInstalled:
		return nil, "There is no archive: 'cepd clickhouse install' adds one."
	default:
		return nil, "The archive is " + string(state) + "."
	}
}

func (s *Server) timeline(r *request) (any, error) {
	q := timeline.Query{Agent: r.query("agent"), Session: r.query("session"), Limit: r.limit(500), Before: r.number("before", math.MaxInt64, math.MaxInt64)}
	if q.Agent == "" || q.Session == "" {
		r.fail("name an agent and a session")
	}
	if r.err != nil {
		return nil, r.err
	}
	archive, missing := s.archive()
	if archive != nil {
		return timeline.FromArchive(r.ctx, archive, q)
	}
	t, err := timeline.FromLog(r.ctx, s.daemon.Store, q)
	t.Notice = missing + " These are the events in the recent part of the log, with a verdict only where a pattern gave one."
	return t, err
}

// storedPerMatch allows for the commands that lie among the matches.
const storedPerMatch = 10

func (s *Server) matches(r *request) (any, error) {
	limit, following := r.limit(100), r.query("after") != ""
	after := r.number("after", 0, math.MaxInt64)
	var wait time.Duration
	if text := r.query("wait"); text != "" {
		var err error
		if wait, err = time.ParseDuration(text); err != nil || wait < 0 || wait > time.Minute {
			r.fail("wait is a duration of up to a minute, such as 25s")
		}
	}
	if r.err != nil {
		return nil, r.err
	}
	last, err := outputs.Last(r.ctx, s.daemon.Store)
	if err != nil {
		return nil, err
	}
	if !following || after > last {
		after, following = last-min(last, uint64(limit*storedPerMatch)), false
	}
	ctx, cancel := s.untilStopped(r.Context(), wait+requestTimeout)
	defer cancel()
	var matches []schemas.Outcome
	err = outputs.Read(ctx, s.daemon.Store, outputs.Matches, after, wait, func(cursor uint64, match schemas.Outcome) bool {
		matches, after = append(matches, match), cursor
		if following {
			return len(matches) < limit
		}
		return cursor < last
	})
	return object{"matches": matches[max(0, len(matches)-limit):], "cursor": after}, err
}
