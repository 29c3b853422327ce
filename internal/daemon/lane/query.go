package lane

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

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

// Ask puts a query to a lane.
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
	inbox, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return answer, err
	}
	defer func() { _ = inbox.Unsubscribe() }()
	if err := conn.PublishRequest(querySubject(lane), inbox.Subject, request); err != nil {
		return answer, err
	}
	var data bytes.Buffer
	for {
		part, err := inbox.NextMsgWithContext(ctx)
		if err != nil {
			return answer, err
		}
		if len(part.Data) == 0 {
			err = json.Unmarshal(data.Bytes(), &answer)
			return answer, err
		}
		data.Write(part.Data)
	}
}
