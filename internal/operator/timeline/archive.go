package timeline

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/cepd/cepd/internal/inspect/view"
	"github.com/cepd/cepd/schemas"
	"github.com/cepd/cepd/sink"
)

// Positions start again in a new log, so a session is read from the last one that it was in.
const ofSession = `agent = {agent:String} AND session = {session:String} AND log = (
	SELECT argMax(log, time) FROM stored_events WHERE agent = {agent:String} AND session = {session:String})`

// FromArchive reads the events as they were judged.
func FromArchive(ctx context.Context, archive *sink.Archive, q Query) (Timeline, error) {
	t := Timeline{Source: "archive"}
	parameters := map[string]string{"agent": q.Agent, "session": q.Session, "before": fmt.Sprint(q.Before), "limit": fmt.Sprint(q.Limit + 1)}
	parameters["text"] = q.Text
	if err := t.readEvents(ctx, archive, q, parameters); err != nil {
		return t, err
	}
	from := t.keepLast(q.Limit)
	parameters["from"] = fmt.Sprint(from)
	outcomes, err := ReadOutcomes(ctx, archive, ofSession+` AND position >= {from:UInt64} AND (action != 'allow' OR operator != '')
		ORDER BY position, time, indexOf(['match', 'verdict', 'command'], type), action != 'ask', pattern LIMIT 50000`, parameters)
	if err != nil {
		return t, err
	}
	releases, err := readReleases(ctx, archive, parameters)
	t.join(outcomes, releases, from, q)
	return t, err
}

// readReleases leaves out those of the whole agent from before the session began.
func readReleases(ctx context.Context, archive *sink.Archive, parameters map[string]string) (releases []*Entry, _ error) {
	rows, err := archive.Query(ctx, `SELECT DISTINCT position, time, toBool(session = '') FROM quarantines
		WHERE released AND agent = {agent:String} AND session IN ({session:String}, '')
			AND position > (SELECT min(position) FROM stored_events WHERE `+ofSession+`)
			AND log = (SELECT any(log) FROM stored_events WHERE `+ofSession+`)`, parameters)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for {
		entry := &Entry{Release: new(Release)}
		if more, err := rows.Scan(&entry.Position, &entry.Time, &entry.Release.WholeAgent); !more {
			return releases, err
		}
		releases = append(releases, entry)
	}
}

func (t *Timeline) readEvents(ctx context.Context, archive *sink.Archive, q Query, parameters map[string]string) error {
	rows, err := archive.Query(ctx, `SELECT position, time, id, kind, check, tool, call_id, args, calls, text, error,
			labels, targets, role, user, attrs, status, cause, verdict
		FROM stored_events FINAL WHERE `+ofSession+` AND status IN ('accepted', 'refused', 'invalid') AND position < {before:UInt64}
			AND ({text:String} = '' OR positionCaseInsensitiveUTF8(concatWithSeparator('\n', kind, tool, args, calls, text, error, verdict), {text:String}) > 0)
		ORDER BY position DESC LIMIT {limit:UInt64}`, parameters)
	if err != nil {
		return err
	}
	defer rows.Close()
	for {
		var e view.Event
		var args, calls, user, attrs, status, cause, verdict string
		more, err := rows.Scan(&e.Position, &e.Time, &e.ID, &e.Kind, &e.Check, &e.Tool, &e.CallID, &args, &calls, &e.Text, &e.Error,
			&e.Labels, &e.Targets, &e.Role, &user, &attrs, &status, &cause, &verdict)
		if !more {
			slices.Reverse(t.Entries)
			return err
		}
		e.Args, e.Calls, e.User, e.Attrs = []byte(args), []byte(calls), []byte(user), []byte(attrs)
		t.Entries = append(t.Entries, &Entry{Time: e.Time, Position: e.Position, Event: q.show(e), Status: status, Cause: cause, Verdict: schemas.Action(verdict)})
	}
}

// ReadOutcomes returns the archived outcomes that the rest of a query, from its WHERE on, selects.
func ReadOutcomes(ctx context.Context, archive *sink.Archive, where string, parameters map[string]string) (outcomes []schemas.Outcome, _ error) {
	rows, err := archive.Query(ctx, `SELECT type, id, time, agent, session, user_id, event_id, position, action, pattern, pattern_hash, severity, reason,
			evidence, evidence_positions, passage, call_id, tool, args, text, to, mode, suppressed, error, operator
		FROM stored_outcomes FINAL WHERE `+where, parameters)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for {
		var o schemas.Outcome
		var args, passage string
		more, err := rows.Scan((*string)(&o.Type), &o.ID, &o.Time, &o.Agent, &o.Session, &o.User, &o.EventID, &o.Position, (*string)(&o.Action),
			&o.Pattern, &o.PatternHash, (*string)(&o.Severity), &o.Reason, &o.Evidence, &o.EvidencePositions, &passage, &o.CallID,
			&o.Tool, &args, &o.Text, &o.To, (*string)(&o.Mode), &o.Suppressed, &o.Error, &o.Operator)
		if !more {
			return outcomes, err
		}
		if args != "" {
			o.Args = []byte(args)
		}
		if passage != "" {
			if err := json.Unmarshal([]byte(passage), &o.Passage); err != nil {
				return nil, err
			}
		}
		outcomes = append(outcomes, o)
	}
}
