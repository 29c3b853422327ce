package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/log/turns"
	"github.com/cepd/cepd/internal/text/lines"
	"github.com/cepd/cepd/schemas"
)

const (
	maxBodyBytes  = 32 << 20
	maxBodyEvents = 100_000
	// So many events of a request wait for the log's acknowledgement at once.
	window = 256
	// So many bad lines are described. All are counted.
	maxListed = 100
)

// receipt is the answer to POST /v1/events.
type receipt struct {
	Accepted int       `json:"accepted"`
	Invalid  int       `json:"invalid,omitzero"`
	Errors   []badLine `json:"errors,omitempty"`
	Error    string    `json:"error,omitempty"`
	// ResendFrom is the first line that may not be stored.
	ResendFrom int `json:"resend_from,omitzero"`
}

type badLine struct {
	Line  int    `json:"line"`
	Error string `json:"error"`
}

type pending struct {
	submission
	line    int
	subject string
}

// Events takes one event, JSON Lines or an array, and answers once the log has them.
func (in *Intake) Events(w http.ResponseWriter, r *http.Request) {
	events, status, err := readEvents(w, r)
	if err != nil {
		Refuse(w, status, err)
		return
	}
	admitted := slices.IndexFunc(events, func(e pending) bool { return !in.pace.admit(e.agent) })
	if admitted < 0 {
		admitted = len(events)
	}
	var answer receipt
	var source turns.Source
	for batch := range slices.Chunk(events[:admitted], window) {
		stored, err := in.publish(r.Context(), &source, batch)
		for _, e := range batch[:stored] {
			answer.count(e)
		}
		if errors.Is(err, errOverShare) {
			answer.askAgain(w, http.StatusTooManyRequests, batch[stored], err.Error())
			return
		}
		if err != nil {
			answer.askAgain(w, http.StatusServiceUnavailable, batch[stored], "the log did not take an event: "+err.Error())
			return
		}
	}
	if rest := events[admitted:]; len(rest) > 0 {
		in.pace.Refused(len(rest))
		answer.askAgain(w, http.StatusTooManyRequests, rest[0], fmt.Sprintf("agent %q is over its rate limit of %d events a second", rest[0].agent, in.pace.PerSecond()))
		return
	}
	if answer.Invalid > 0 {
		answer.Error = fmt.Sprintf("line %d: %s", answer.Errors[0].Line, answer.Errors[0].Error)
		Reply(w, http.StatusBadRequest, answer)
		return
	}
	Reply(w, http.StatusAccepted, answer)
}

func (a *receipt) askAgain(w http.ResponseWriter, status int, from pending, cause string) {
	a.Error, a.ResendFrom = cause, from.line
	w.Header().Set("Retry-After", "1")
	Reply(w, status, a)
}

func (a *receipt) count(e pending) {
	if e.invalid == nil {
		a.Accepted++
	} else if a.Invalid++; a.Invalid <= maxListed {
		a.Errors = append(a.Errors, badLine{e.line, e.invalid.Error()})
	}
}

// readEvents reads the whole request first, so that one that is refused stores nothing.
func readEvents(w http.ResponseWriter, r *http.Request) (events []pending, status int, err error) {
	LimitBodyTime(w)
	tooLarge := fmt.Errorf("a request may hold %d bytes and %d events: send it in parts", maxBodyBytes, maxBodyEvents)
	if r.ContentLength > maxBodyBytes {
		return nil, http.StatusRequestEntityTooLarge, tooLarge
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBodyBytes+1))
	switch {
	case err != nil:
		return nil, http.StatusBadRequest, err
	case len(body) > maxBodyBytes:
		return nil, http.StatusRequestEntityTooLarge, tooLarge
	case bytes.HasPrefix(body, []byte("\x1f\x8b")):
		return nil, http.StatusUnsupportedMediaType, errors.New("the body is compressed with gzip: send it plain")
	}
	var e event.Event
	for line, err := range split(body) {
		if err != nil {
			return nil, http.StatusBadRequest, err
		}
		next := pending{submission: read(&e, line.Data), line: line.Number}
		if next.subject, err = next.submission.subject(creds.From(r.Context())); err != nil {
			return nil, http.StatusForbidden, fmt.Errorf("line %d: %w", line.Number, err)
		}
		if events = append(events, next); len(events) > maxBodyEvents {
			return nil, http.StatusRequestEntityTooLarge, tooLarge
		}
	}
	if len(events) == 0 {
		return nil, http.StatusBadRequest, errors.New("the body holds no event")
	}
	return events, http.StatusOK, nil
}

// split takes a body that is one object for one event, however it is laid out.
func split(body []byte) iter.Seq2[lines.Line, error] {
	if text := trim(body); bytes.HasPrefix(text, []byte("{")) && json.Valid(text) {
		return func(yield func(lines.Line, error) bool) { yield(lines.Line{Number: 1, Data: text}, nil) }
	}
	return lines.Read("body", bytes.NewReader(body))
}

func trim(body []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff"))) }

// Append stores events that the daemon made for their agents, in order, and returns how many are known to be stored.
func (in *Intake) Append(ctx context.Context, events [][]byte) (stored int, err error) {
	var e event.Event
	var source turns.Source
	for chunk := range slices.Chunk(events, window) {
		var batch []pending
		for _, data := range chunk {
			s := read(&e, data)
			batch = append(batch, pending{submission: s, subject: schemas.EventSubject(cmp.Or(s.agent, unknown), cmp.Or(s.session, unknown))})
		}
		count, err := in.publish(ctx, &source, batch)
		if stored += count; err != nil {
			return stored, err
		}
	}
	return stored, nil
}

// publish returns how many events from the first on are known to be stored.
func (in *Intake) publish(ctx context.Context, source *turns.Source, events []pending) (int, error) {
	if !in.conn.IsConnected() {
		return 0, errDisconnected
	}
	var futures []jetstream.PubAckFuture
	var refused error
	for _, e := range events {
		if refused = in.awaitTurn(ctx, source, e.submission); refused != nil {
			break
		}
		// A retry by the library would put the event behind later ones.
		future, err := in.js.PublishMsgAsync(&nats.Msg{Subject: e.subject, Data: e.data}, jetstream.WithRetryAttempts(0))
		if refused = err; refused != nil {
			break
		}
		futures = append(futures, future)
	}
	for i, future := range futures {
		select {
		case <-future.Ok():
		case err := <-future.Err():
			return i, err
		case <-ctx.Done():
			return i, ctx.Err()
		}
	}
	return len(futures), refused
}
