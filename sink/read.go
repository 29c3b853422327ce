package sink

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"time"
)

// Filter selects records. Each field that is left zero selects all.
type Filter struct {
	Agent   string
	Session string
	Since   time.Time // inclusive
	Until   time.Time // exclusive
}

// Record is an event as its agent sent it, with its place in the log.
type Record struct {
	Log      string
	Position uint64
	Time     time.Time
	Agent    string
	Session  string
	Status   string // as in Event
	Raw      string
}

// Records reads back what agents sent, retries and invalid input included, in
// the order in which it was judged. An error ends the sequence.
func (a *Archive) Records(ctx context.Context, f Filter) iter.Seq2[Record, error] {
	where, parameters := []string{"status != 'approved'"}, map[string]string{}
	narrow := func(wanted bool, condition, name, value string) {
		if wanted {
			where, parameters[name] = append(where, condition), value
		}
	}
	narrow(f.Agent != "", "agent = {agent:String}", "agent", f.Agent)
	narrow(f.Session != "", "session = {session:String}", "session", f.Session)
	narrow(!f.Since.IsZero(), "time >= {since:DateTime64(9, 'UTC')}", "since", timeParameter(f.Since))
	narrow(!f.Until.IsZero(), "time < {until:DateTime64(9, 'UTC')}", "until", timeParameter(f.Until))
	query := "SELECT log, position, time, agent, session, status, raw FROM stored_events FINAL WHERE " +
		strings.Join(where, " AND ") + " ORDER BY time, log, position"

	return func(yield func(Record, error) bool) {
		if err := a.readRecords(ctx, query, parameters, yield); err != nil {
			yield(Record{}, fmt.Errorf("read the archive: %w", err))
		}
	}
}

func (a *Archive) readRecords(ctx context.Context, query string, parameters map[string]string, yield func(Record, error) bool) error {
	result, err := a.query(ctx, query, parameters)
	if err != nil {
		return err
	}
	defer result.Close()
	for result.rows.Next() {
		var r Record
		err := result.rows.Scan(&r.Log, &r.Position, &r.Time, &r.Agent, &r.Session, &r.Status, &r.Raw)
		if err != nil || !yield(r, nil) {
			return err
		}
	}
	return result.rows.Err()
}

func timeParameter(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05.000000000") }
