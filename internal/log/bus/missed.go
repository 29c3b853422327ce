package bus

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/schemas"
)

const (
	pageOutcomes = 256       // read for one page, handled or not
	pageBytes    = 256 << 10 // passed only by a page of one outcome
)

// page is a schemas.Missed whose outcomes stay as they were stored.
type page struct {
	schemas.Missed
	Outcomes []jsontext.Value `json:"outcomes"`
}

func (s *Streams) missed(ctx context.Context, request resume) (page, error) {
	p := page{Missed: schemas.Missed{Cursor: request.After}}
	for read, size := 0, 0; ; read++ {
		next, err := s.nextOutcome(ctx, request, p.Cursor)
		if next == nil || err != nil {
			return p, err
		}
		if p.More = read == pageOutcomes || size > 0 && size+len(next.Data) > pageBytes; p.More {
			return p, nil
		}
		handled, err := s.isHandled(ctx, request, next.Data)
		if err != nil {
			return p, err
		}
		if p.Cursor = next.Sequence; !handled {
			p.Outcomes, size = append(p.Outcomes, next.Data), size+len(next.Data)
		}
	}
}

// nextOutcome returns the session's first wanted outcome after the cursor, or nil.
func (s *Streams) nextOutcome(ctx context.Context, request resume, after uint64) (*jetstream.RawStreamMsg, error) {
	commands := schemas.ControlSubject(request.agent, request.session)
	if !request.Verdicts {
		return s.nextOn(ctx, commands, after)
	}
	// Each read may find an outcome stored since the previous one. Going on until
	// the other subject has nothing earlier passes over none.
	subjects := [2]string{schemas.VerdictSubject(request.agent, request.session), commands}
	var first *jetstream.RawStreamMsg
	for i := 0; ; i++ {
		m, err := s.nextOn(ctx, subjects[i%2], after)
		if err != nil {
			return nil, err
		}
		if m != nil && (first == nil || m.Sequence < first.Sequence) {
			first = m
		} else if i > 0 {
			return first, nil
		}
	}
}

func (s *Streams) nextOn(ctx context.Context, public string, after uint64) (*jetstream.RawStreamMsg, error) {
	m, err := s.Outputs.GetMsg(ctx, max(after, after+1), jetstream.WithGetMsgSubject(storedSubject(public)))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	}
	return m, err
}

func (s *Streams) markHandled(ctx context.Context, request resume) error {
	_, err := s.handled.Put(ctx, handledKey(request, request.Handled), nil)
	return err
}

func (s *Streams) isHandled(ctx context.Context, request resume, stored []byte) (bool, error) {
	var outcome schemas.Outcome
	if err := json.Unmarshal(stored, &outcome); err != nil {
		return false, err
	}
	if outcome.Type != schemas.TypeCommand || outcome.Action == schemas.Terminate {
		return false, nil
	}
	_, err := s.handled.Get(ctx, handledKey(request, outcome.ID))
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return false, nil
	}
	return err == nil, err
}

// handledKey includes the session, so that an agent can mark only its own commands.
func handledKey(request resume, command string) string {
	sum := sha256.Sum256([]byte(schemas.ControlSubject(request.agent, request.session) + " " + command))
	return hex.EncodeToString(sum[:16])
}
