package lane

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cepd/cepd/internal/core"
)

// Query asks a lane's owner, whichever daemon that is, about its engine.
type Query struct {
	core.SessionQuery
	Approvals bool `json:"approvals,omitempty"`
	Snapshot  bool `json:"snapshot,omitempty"` // take one soon, so that the log can be purged
}

// Answer is a lane's state at a position.
type Answer struct {
	Position  uint64             `json:"position"`
	Sessions  []core.SessionInfo `json:"sessions,omitempty"`
	Approvals []core.Approval    `json:"approvals,omitempty"`
}

func querySubject(lane string) string { return "cepd.query." + lane }

// serveQueries answers in parts, the last one empty, as an answer may outgrow a message.
func (l *run) serveQueries(ctx context.Context) (stop func(), err error) {
	conn := l.Store.JS.Conn()
	subscription, err := conn.Subscribe(querySubject(l.Name), func(msg *nats.Msg) {
		var query Query
		if msg.Reply == "" || !l.lease.Valid() || json.Unmarshal(msg.Data, &query) != nil {
			return
		}
		answered := make(chan Answer, 1)
		if !l.call(ctx, func() { answered <- l.answerQuery(query) }) {
			return
		}
		data, err := json.Marshal(<-answered)
		if err != nil {
			l.Log.Error("cannot answer a query", "lane", l.Name, "error", err)
			return
		}
		for part := range slices.Chunk(data, int(conn.MaxPayload())/2) {
			_ = conn.Publish(msg.Reply, part) // the asker then times out, or finds the JSON broken
		}
		_ = conn.Publish(msg.Reply, nil)
	})
	if err != nil {
		return nil, err
	}
	return func() { _ = subscription.Unsubscribe() }, nil
}

func (l *run) answerQuery(query Query) Answer {
	answer := Answer{Position: l.cursor.Through}
	if query.Limit > 0 {
		answer.Sessions = l.engine.Sessions(query.SessionQuery)
	}
	if query.Approvals {
		answer.Approvals = l.engine.Approvals()
	}
	if query.Snapshot && l.snapshots.older < l.cursor.Through {
		l.beginSnapshot()
	}
	return answer
}

// askAgainAfter is the longest that a dropped query holds up its asker.
const askAgainAfter = 500 * time.Millisecond

// Ask puts a query to a lane until ctx ends. A lane that is changing hands drops
// queries, so it sends further copies, and takes the first whole answer to any.
func Ask(ctx context.Context, conn *nats.Conn, lane string, query Query) (answer Answer, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("lane %s does not answer: %w", lane, err)
		}
	}()
	request, err := json.Marshal(query)
	if err != nil {
		return answer, err
	}
	prefix := conn.NewInbox() + "."
	inbox, err := conn.SubscribeSync(prefix + "*")
	if err != nil {
		return answer, err
	}
	defer func() { _ = inbox.Unsubscribe() }()
	received := partial{}
	for copies := 0; ctx.Err() == nil; copies++ {
		if err := conn.PublishRequest(querySubject(lane), prefix+strconv.Itoa(copies), request); err != nil {
			return answer, err
		}
		data, err := received.complete(ctx, inbox)
		if err == nil {
			err = json.Unmarshal(data, &answer)
		}
		if !errors.Is(err, context.DeadlineExceeded) {
			return answer, err
		}
	}
	return answer, ctx.Err()
}

// partial holds what has come of each copy's answer, by its reply subject.
type partial map[string][]byte

// complete returns the first answer to be whole within askAgainAfter.
func (p partial) complete(ctx context.Context, inbox *nats.Subscription) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, askAgainAfter)
	defer cancel()
	for {
		part, err := inbox.NextMsgWithContext(ctx)
		switch {
		case errors.Is(err, nats.ErrNoResponders): // the lane has no owner just now
		case err != nil:
			return nil, err
		case len(part.Data) == 0:
			return p[part.Subject], nil
		default:
			p[part.Subject] = append(p[part.Subject], part.Data...)
		}
	}
}
