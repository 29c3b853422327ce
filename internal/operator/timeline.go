package operator

import (
	"context"
	"errors"
	"math"
	"strings"

	"github.com/cepd/cepd/internal/archive/archiver"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/operator/timeline"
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
	q.Text, q.Whole = r.query("q"), r.flag("whole")
	if q.Agent == "" || q.Session == "" {
		r.fail("name an agent and a session")
	}
	if r.err != nil {
		return nil, r.err
	}
	archive, missing := s.archive()
	if archive != nil {
		t, err := timeline.FromArchive(r.ctx, archive, q)
		return t, errors.Join(err, s.attributeReleases(r.ctx, q, t))
	}
	t, err := timeline.FromLog(r.ctx, s.daemon.Store, q)
	t.Notice = missing + " These are the events in the recent part of the log, with a verdict only where a pattern gave one."
	return t, err
}

// attributeReleases finds who ordered each release: the last to enter one before it was carried out.
func (s *Server) attributeReleases(ctx context.Context, q timeline.Query, t timeline.Timeline) error {
	entries, err := s.ledger.Read(ctx)
	for _, entry := range t.Entries {
		release := entry.Release
		if release == nil || release.Operator != "" {
			continue
		}
		subject := subjectOf(q.Agent, q.Session, release.WholeAgent)
		for _, e := range entries {
			if e.Subject == subject && e.Action == string(core.Release) && !e.Time.After(entry.Time) {
				release.Operator, release.Reason = strings.TrimPrefix(e.Who, "operator:"), e.Why
			}
		}
	}
	return err
}
