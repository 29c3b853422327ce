package backtest

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/sink"
)

// order is an operator's approval or release. Without them an approved call would
// count as never made, and a released session would stay in quarantine.
type order struct {
	core.Control
	time     time.Time
	log      string
	position uint64
}

// eventKey names an event in the archive.
type eventKey struct{ log, agent, session, id string }

func (o order) approves() eventKey { return eventKey{o.log, o.Agent, o.Session, o.EventID} }

// precedes follows the order of (*sink.Archive).Records.
func (o order) precedes(r sink.Record) bool {
	return cmp.Or(o.time.Compare(r.Time), cmp.Compare(o.log, r.Log), cmp.Compare(o.position, r.Position)) < 0
}

const ordersQuery = `SELECT time, log, position, agent, session, approved FROM (
	SELECT time, log, position, agent, session, id AS approved FROM approved_events
	UNION ALL
	SELECT time, log, position, agent, session, '' AS approved FROM quarantines WHERE released
) WHERE time >= toDateTime({since:Int64}) ORDER BY time, log, position`

func readOrders(ctx context.Context, archive *sink.Archive, options Options) (orders []order, _ error) {
	rows, err := archive.Query(ctx, ordersQuery, map[string]string{"since": fmt.Sprint(max(options.Since.Unix(), 0))})
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for {
		var o order
		more, err := rows.Scan(&o.time, &o.log, &o.position, &o.Agent, &o.Session, &o.EventID)
		if !more || !o.time.Before(options.Until) {
			return orders, err
		}
		o.Type = core.Release
		if o.EventID != "" {
			o.Type = core.Approve
		}
		orders = append(orders, o)
	}
}
