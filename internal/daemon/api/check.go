package api

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/outcome"
	"github.com/cepd/cepd/internal/daemon/lane"
	"github.com/cepd/cepd/internal/log/turns"
	"github.com/cepd/cepd/schemas"
)

// Check takes one event through the log as a check, and answers with its verdict.
// Whatever goes wrong, the body is a verdict that denies.
func (in *Intake) Check(w http.ResponseWriter, r *http.Request) {
	LimitBodyTime(w)
	var e event.Event
	deny := func(status int, cause error) {
		Reply(w, status, schemas.Outcome{
			Type: schemas.TypeVerdict, Time: time.Now().UTC(), Agent: e.Agent, Session: e.Session, EventID: e.ID,
			Action: schemas.Deny, Reason: cause.Error(), Error: cause.Error(),
		})
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, schemas.MaxEventBytes+1))
	if err != nil {
		deny(http.StatusBadRequest, err)
		return
	}
	s := read(&e, body)
	if !e.Check {
		s = read(&e, asCheck(body, s.invalid == nil))
	}
	subject, err := s.subject(creds.From(r.Context()))
	if err != nil {
		deny(http.StatusForbidden, err)
		return
	}
	if !in.conn.IsConnected() {
		deny(http.StatusServiceUnavailable, errDisconnected)
		return
	}
	if err := in.awaitTurn(r.Context(), new(turns.Source), s); err != nil {
		w.Header().Set("Retry-After", "1")
		deny(http.StatusTooManyRequests, err)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), in.timeout)
	defer cancel()
	if s.invalid != nil && (!e.Check || s.agent == "" || s.session == "") {
		_, _ = in.js.Publish(ctx, subject, s.data) // for the archive; it is denied either way
		if len(s.data) > schemas.MaxEventBytes {
			deny(http.StatusRequestEntityTooLarge, s.invalid)
		} else {
			deny(http.StatusBadRequest, s.invalid)
		}
		return
	}
	in.pace.admit(s.agent) // the engine refuses a check itself, and says so in the verdict
	verdict, err := in.ask(ctx, r.Context(), subject, s)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no verdict came within %v", in.timeout)
	}
	if err != nil {
		deny(http.StatusServiceUnavailable, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	_, _ = w.Write(append(verdict, '\n'))
}

// asCheck sets "check" in an event that does not say it.
func asCheck(body []byte, valid bool) []byte {
	text := trim(body)
	if valid {
		return []byte(event.Object(text).With("check", "true"))
	}
	if members, ok := bytes.CutPrefix(text, []byte("{")); ok && !bytes.HasPrefix(bytes.TrimSpace(members), []byte("}")) {
		return append([]byte(`{"check":true,`), members...)
	}
	return body
}

// ask tells its verdict by the record's position, since ids may be absent or repeated.
func (in *Intake) ask(ctx, caller context.Context, subject string, s submission) ([]byte, error) {
	verdicts, err := in.conn.SubscribeSync(schemas.VerdictSubject(s.agent, s.session))
	if err != nil {
		return nil, err
	}
	defer func() { _ = verdicts.Unsubscribe() }()
	ack, err := in.js.Publish(ctx, subject, s.data)
	if err != nil {
		return nil, fmt.Errorf("the log did not take the check: %w", err)
	}
	for position := strconv.FormatUint(ack.Sequence, 10); ; {
		msg, err := verdicts.NextMsgWithContext(ctx)
		if err != nil {
			return nil, err
		}
		if msg.Header.Get(lane.AnswersHeader) == position {
			return afterReview(caller, verdicts, msg.Data), nil
		}
	}
}

// afterReview returns the verdict that ends a review, or the first if there is none to wait for.
func afterReview(ctx context.Context, verdicts *nats.Subscription, first []byte) []byte {
	ask, err := outcome.Decode(first)
	if err != nil || !ask.UnderReview() {
		return first
	}
	ctx, cancel := context.WithTimeout(ctx, ask.ReviewWait())
	defer cancel()
	for {
		msg, err := verdicts.NextMsgWithContext(ctx)
		if err != nil {
			return first
		}
		if next, err := outcome.Decode(msg.Data); err == nil && next.Position == ask.Position && !next.UnderReview() {
			return msg.Data
		}
	}
}
