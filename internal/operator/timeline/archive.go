package timeline

import (
	"context"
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
	if err := t.readEvents(ctx, archive, parameters); err != nil {
		return t, err
	}
	from := t.keepLast(q.Limit)
	parameters["from"] = fmt.Sprint(from)
	outcomes, err := readOutcomes(ctx, archive, parameters)
	t.join(outcomes, from, q.Before)
	return t, err
}

func (t *Timeline) readEvents(ctx context.Context, archive *sink.Archive, parameters map[string]string) error {
	rows, err := archive.Query(ctx, `SELECT position, time, id, kind, check, tool, call_id, args, calls, text, error,
			labels, targets, role, user, attrs, status, cause, verdict
		FROM stored_events FINAL WHERE `+ofSession+` AND status IN ('accepted', 'refused', 'invalid') AND position < {before:UInt64}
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
		t.Entries = append(t.Entries, &Entry{Time: e.Time, Position: e.Position, Event: e.Brief(), Status: status, Cause: cause, Verdict: schemas.Action(verdict)})
	}
}

func readOutcomes(ctx context.Context, archive *sink.Archive, parameters map[string]string) (outcomes []schemas.Outcome, _ error) {
	rows, err := archive.Query(ctx, `SELECT type, id, time, event_id, position, action, pattern, severity, reason, evidence,
			evidence_positions, call_id, tool, args, text, to, mode, suppressed, error, operator
		FROM stored_outcomes FINAL WHERE `+ofSession+` AND position >= {from:UInt64} AND (action != 'allow' OR operator != '')
		ORDER BY position, time, indexOf(['match', 'verdict', 'command'], type), action != 'ask', pattern LIMIT 50000`, parameters)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for {
		o := schemas.Outcome{Agent: parameters["agent"], Session: parameters["session"]}
		var args string
		more, err := rows.Scan((*string)(&o.Type), &o.ID, &o.Time, &o.EventID, &o.Position, (*string)(&o.Action), &o.Pattern,
			(*string)(&o.Severity), &o.Reason, &o.Evidence, &o.EvidencePositions, &o.CallID, &o.Tool, &args, &o.Text, &o.To,
			(*string)(&o.Mode), &o.Suppressed, &o.Error, &o.Operator)
		if !more {
			return outcomes, err
		}
		if args != "" {
			o.Args = []byte(args)
		}
		outcomes = append(outcomes, o)
	}
}
