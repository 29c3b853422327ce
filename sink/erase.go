package sink

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// Holding is what the archive has of one user.
type Holding struct {
	Events   uint64    `json:"events"`
	Outcomes uint64    `json:"outcomes"`
	Last     time.Time `json:"last"` // of those rows
}

// A row is a user's if it names them, or names nobody and lies in a session of theirs. Each ? is the user's id.
const (
	eventUser      = "trim(BOTH '\"' FROM JSONExtractRaw(user, 'id'))"
	isOwnEvent     = "(JSONExtractString(user, 'id') = ? OR " + eventUser + " = ?)"
	inOwnSession   = "(agent, session) IN (SELECT agent, session FROM stored_events WHERE " + isOwnEvent + ")"
	isNamelessRow  = "(" + eventUser + " = '' AND " + inOwnSession + ")"
	isOwnOutcome   = "(user_id = ? OR user_id = '' AND " + inOwnSession + ")"
	isOwnOrUnnamed = "(" + isOwnEvent + " OR " + isNamelessRow + ")"
)

func each(condition, user string) []any {
	return slices.Repeat([]any{user}, strings.Count(condition, "?"))
}

// Holding counts a user's rows.
func (a *Archive) Holding(ctx context.Context, user string) (h Holding, err error) {
	if user == "" {
		return h, errors.New("name a user")
	}
	const query = "SELECT sumIf(n, kind = 'events'), sumIf(n, kind = 'outcomes'), max(last) FROM (" +
		"SELECT 'events' AS kind, count() AS n, max(time) AS last FROM stored_events FINAL WHERE " + isOwnOrUnnamed +
		" UNION ALL SELECT 'outcomes', count(), max(time) FROM stored_outcomes FINAL WHERE " + isOwnOutcome + ")"
	err = a.conn.QueryRow(ctx, query, each(query, user)...).Scan(&h.Events, &h.Outcomes, &h.Last)
	return h, err
}

// Erase deletes a user's rows. After an error, call it again: the rows that tell which sessions are theirs go last.
func (a *Archive) Erase(ctx context.Context, user string) error {
	if user == "" {
		return errors.New("name a user")
	}
	ctx = clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{"mutations_sync": 1}))
	for _, statement := range []string{
		"ALTER TABLE stored_outcomes DELETE WHERE " + isOwnOutcome,
		"ALTER TABLE stored_events DELETE WHERE " + isNamelessRow,
		"ALTER TABLE stored_events DELETE WHERE " + isOwnEvent,
	} {
		if err := a.conn.Exec(ctx, statement, each(statement, user)...); err != nil {
			return fmt.Errorf("erase from the archive: %w", err)
		}
	}
	return nil
}
