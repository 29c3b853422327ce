package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/schemas"
)

// askAgain is how often a waiting ask is repeated, in case its answer was lost.
const askAgain = 15 * time.Second

// exchange is one check on its way. Sending it again is safe: a retry gets the latest verdict.
type exchange struct {
	session  *Session
	data     []byte
	verdicts chan schemas.Outcome
	stored   bool // the log is known to hold it
}

func (s *Session) newExchange(eventID string, data []byte) *exchange {
	x := &exchange{session: s, data: data, verdicts: make(chan schemas.Outcome, 8)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting[x.verdicts] = eventID
	return x
}

func (x *exchange) end() {
	x.session.mu.Lock()
	defer x.session.mu.Unlock()
	delete(x.session.waiting, x.verdicts)
}

func (s *Session) receiveVerdict(m *nats.Msg) {
	verdict, ok := s.decode(m, schemas.TypeVerdict)
	if !ok {
		return
	}
	s.mu.Lock()
	// In quarantine no command follows, and a verdict has no evidence.
	if verdict.Action == schemas.Terminate && s.terminated == nil && len(verdict.Evidence) > 0 {
		s.commands.announced = true
	}
	s.mu.Unlock()
	if verdict.Action == schemas.Terminate {
		s.terminate(verdict)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for verdicts, eventID := range s.waiting {
		if eventID == verdict.EventID {
			select {
			case verdicts <- verdict:
			default: // its reader has had its answer
			}
		}
	}
}

// verdict sends the check and returns its first verdict. The error is ErrNoVerdict only
// if time ran out: a caller that gave up, or a message that cannot be sent, is not that.
func (x *exchange) verdict(caller context.Context, timeout time.Duration) (schemas.Outcome, error) {
	ctx, cancel := context.WithTimeout(caller, timeout)
	defer cancel()
	if x.session.open.Err() != nil {
		return schemas.Outcome{}, ErrClosed
	}
	obstacle := x.session.client.outbox.flush(ctx)
	rejected := &x.session.client.rejected
	for ctx.Err() == nil && rejected.Load() == nil {
		wait := answerWait
		if err := x.send(ctx); errors.Is(err, nats.ErrMaxPayload) {
			return schemas.Outcome{}, fmt.Errorf("the check could not be sent: %w", err)
		} else if obstacle = err; err != nil {
			wait = retryPause
		}
		select {
		case verdict := <-x.verdicts:
			return verdict, nil
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	switch rejection := rejected.Load(); {
	case len(x.verdicts) > 0:
		return <-x.verdicts, nil
	case rejection != nil:
		return schemas.Outcome{}, *rejection
	case caller.Err() != nil:
		return schemas.Outcome{}, fmt.Errorf("the check was given up: %w", context.Cause(caller))
	case obstacle != nil && !errors.Is(obstacle, context.DeadlineExceeded):
		return schemas.Outcome{}, fmt.Errorf("%w (%v): %w", ErrNoVerdict, timeout, obstacle)
	}
	return schemas.Outcome{}, fmt.Errorf("%w (%v)", ErrNoVerdict, timeout)
}

func isAsk(verdict *schemas.Outcome) bool { return verdict.Action == schemas.Ask }

// answer waits for the first verdict after an ask that is not open any more.
func (x *exchange) answer(ctx context.Context, timeout time.Duration, isOpen func(*schemas.Outcome) bool) (schemas.Outcome, bool) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn := x.session.client.conn
	asked, reconnects := time.Now(), conn.Stats().Reconnects
	for {
		select {
		case verdict := <-x.verdicts:
			if !isOpen(&verdict) {
				return verdict, true
			}
		case <-time.After(answerWait):
			if now := conn.Stats().Reconnects; (now != reconnects || time.Since(asked) > askAgain) && x.send(ctx) == nil {
				asked, reconnects = time.Now(), now
			}
		case <-ctx.Done():
			return schemas.Outcome{}, false
		case <-x.session.ctx.Done():
			return schemas.Outcome{}, false
		}
	}
}

func (x *exchange) send(ctx context.Context) error {
	c := x.session.client
	if !c.conn.IsConnected() {
		return ErrUnreachable
	}
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	reply, err := c.conn.RequestWithContext(ctx, schemas.EventSubject(c.agent, x.session.id), x.data)
	if errors.Is(err, nats.ErrNoResponders) {
		return ErrUnreachable
	} else if err != nil {
		return err
	}
	var ack struct{ Error *jetstream.APIError }
	if json.Unmarshal(reply.Data, &ack) == nil && ack.Error != nil {
		return fmt.Errorf("the log refused it: %w", ack.Error)
	}
	x.stored = true
	return nil
}
