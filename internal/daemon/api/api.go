// Package api takes agents' events and checks over HTTP into the log.
package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/log/turns"
	"github.com/cepd/cepd/schemas"
)

const (
	// A client has this long to send its body.
	bodyTimeout = time.Minute
	// unknown stands in a subject for a name that an invalid event does not give.
	unknown = "-"
)

var (
	errDisconnected = errors.New("the daemon is not connected to NATS")
	errOverShare    = errors.New("sends more than its share of events, bytes or work")
)

// Intake has the handlers. They expect the identity that a creds.Gate finds.
type Intake struct {
	conn    *nats.Conn
	js      jetstream.JetStream
	timeout time.Duration
	turns   *turns.Turns
	pace    *Pace
}

// New returns an Intake that waits up to timeout for an event's turn, for the log, and for a verdict.
func New(conn *nats.Conn, timeout time.Duration, t *turns.Turns, pace *Pace) (*Intake, error) {
	js, err := jetstream.New(conn, jetstream.WithPublishAsyncTimeout(timeout), jetstream.WithPublishAsyncMaxPending(1<<16))
	return &Intake{conn: conn, js: js, timeout: timeout, turns: t, pace: pace}, err
}

// Reply answers with JSON.
func Reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}

// Refuse answers with {"error": cause}.
func Refuse(w http.ResponseWriter, status int, cause error) {
	Reply(w, status, map[string]string{"error": cause.Error()})
}

// LimitBodyTime keeps a slow sender from holding a request open.
func LimitBodyTime(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout)) // only a test's recorder has none
}

// submission is an event on its way into the log. An invalid one goes there
// too, so that the archive has it with its cause.
type submission struct {
	data           []byte
	agent, session string // empty if they cannot be read
	invalid        error
}

func read(e *event.Event, data []byte) submission {
	data = data[:min(len(data), schemas.MaxEventBytes+1)]
	s := submission{data: data, invalid: e.Decode(data)}
	if len(data) > schemas.MaxEventBytes {
		s.invalid = fmt.Errorf("the event is over the limit of %d bytes", schemas.MaxEventBytes)
	}
	if len(e.Agent) <= schemas.MaxNameBytes {
		s.agent = e.Agent
	}
	if len(e.Session) <= schemas.MaxNameBytes {
		s.session = e.Session
	}
	return s
}

// sender is the agent under which the log will have the submission.
func (s submission) sender(who creds.Identity) string {
	if s.agent == "" && who.Kind == creds.Agent {
		return who.Name
	}
	return cmp.Or(s.agent, unknown)
}

// awaitTurn returns once the submission may be published.
func (in *Intake) awaitTurn(request context.Context, source *turns.Source, s submission) error {
	e := turns.Event{Source: source, Agent: s.sender(creds.From(request)), Session: s.session, Size: len(s.data)}
	if in.turns.Try(e) {
		return nil
	}
	ctx, cancel := context.WithTimeout(request, in.timeout)
	defer cancel()
	if in.turns.Wait(ctx, e) != nil {
		return fmt.Errorf("agent %q %w, and its turn did not come within %v", e.Agent, errOverShare, in.timeout)
	}
	return nil
}

// subject is where the client may publish the submission.
func (s submission) subject(who creds.Identity) (string, error) {
	agent := s.sender(who)
	if !who.MayActAs(agent) {
		return "", fmt.Errorf("the token of %q may not send events of agent %q", who.Name, agent)
	}
	return schemas.EventSubject(agent, cmp.Or(s.session, unknown)), nil
}
