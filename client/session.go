package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

// ErrClosed is the error of a session or client that was closed.
var ErrClosed = errors.New("cepd: the session is closed")

const maxNotices = 64

// SessionOptions configure a Session. All are optional.
type SessionOptions struct {
	// These go on each event that does not set its own.
	Role string
	User map[string]any
	Env  string
	Root string

	// OnCommand receives each command once, one at a time, and the command is
	// acknowledged when it returns. Without it, a command's reason goes to Notices.
	OnCommand func(schemas.Outcome)
	// OnlyTerminate leaves all other commands to the session's other listeners. It is for a supervisor.
	OnlyTerminate bool

	// Enrich returns facts to add to a check's attrs. If it fails, the check is denied.
	Enrich func(context.Context, schemas.Event) (map[string]any, error)

	// Heartbeat is the time between state events, whose attrs come from State.
	Heartbeat time.Duration
	State     func() map[string]any
}

// Session is one run of an agent.
type Session struct {
	client   *Client
	id       string
	options  SessionOptions
	ctx      context.Context
	cancel   context.CancelCauseFunc
	open     context.Context // outlives ctx, until Close
	close    context.CancelFunc
	commands commands

	described described

	mu         sync.Mutex
	waiting    map[chan schemas.Outcome]string // the id of the event that each waits on
	terminated *schemas.Outcome
	notices    []string
	tools      map[string]rawTool
}

// Session opens the session with this id. An empty id means $CEPD_SESSION, which
// `cepd run` sets, or else a new session. Commands that it has missed are delivered.
// It lasts until Close, even if ctx ends.
func (c *Client) Session(ctx context.Context, id string, o SessionOptions) (*Session, error) {
	id = cmp.Or(id, os.Getenv("CEPD_SESSION"), rand.Text())
	if err := checkName("session", id); err != nil {
		return nil, err
	}
	s := &Session{client: c, id: id, options: o, commands: newCommands(), waiting: map[chan schemas.Outcome]string{}, tools: map[string]rawTool{}}
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	s.open, s.close = context.WithCancel(context.WithoutCancel(ctx))

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sessions == nil {
		return nil, ErrClosed
	}
	for subject, receive := range map[string]nats.MsgHandler{
		schemas.VerdictSubject(c.agent, id): s.receiveVerdict,
		schemas.ControlSubject(c.agent, id): s.receiveCommand,
		schemas.MissedSubject(c.agent, id):  s.receiveMissed,
	} {
		subscription, err := c.conn.Subscribe(subject, receive)
		if err != nil {
			s.close()
			s.cancel(err)
			return nil, fmt.Errorf("cepd: %w", err)
		}
		context.AfterFunc(s.open, func() { _ = subscription.Unsubscribe() }) // fails only on a closed connection
	}
	c.sessions[s] = true
	signal(s.commands.behind)
	go s.fetchMissed()
	go s.handleCommands()
	if o.Heartbeat > 0 {
		go s.beat()
	}
	return s, nil
}

// ID returns the session's id.
func (s *Session) ID() string { return s.id }

// Context returns a context for the agent's work. A terminate cancels it, with a
// *Refusal as its context.Cause; so do Close and the end of the context that opened the session.
func (s *Session) Context() context.Context { return s.ctx }

// Emit reports something that has happened, without waiting. Events are kept, in
// order, while the daemon is away, and no check overtakes them. A huge text is cut.
func (s *Session) Emit(e schemas.Event) error {
	if s.open.Err() != nil {
		return ErrClosed
	}
	e.Check = false
	if err := s.complete(&e); err != nil {
		return err
	}
	data, err := eventjson.Encode(&e)
	if err != nil {
		return fmt.Errorf("cepd: %w", err)
	}
	return s.client.outbox.add(schemas.EventSubject(e.Agent, e.Session), data)
}

// Notices returns, once, the reasons that the agent should show to its model: those of
// the warnings and modifications that Guard met and, without OnCommand, of commands.
func (s *Session) Notices() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	notices := s.notices
	s.notices = nil
	return notices
}

// Close stops listening and cancels the context. It emits no session_end, as the
// session may go on in another process.
func (s *Session) Close() {
	s.awaitHandlers()
	s.close()
	s.cancel(ErrClosed)
	s.client.mu.Lock()
	defer s.client.mu.Unlock()
	delete(s.client.sessions, s)
}

// complete fills in what the session knows, and refuses what the daemon would.
func (s *Session) complete(e *schemas.Event) error {
	e.Agent, e.Session = s.client.agent, s.id
	if e.ID == "" {
		e.ID = rand.Text()
	}
	if e.Time.IsZero() {
		e.Time = time.Now().UTC()
	}
	e.Role, e.Env, e.Root = cmp.Or(e.Role, s.options.Role), cmp.Or(e.Env, s.options.Env), cmp.Or(e.Root, s.options.Root)
	if e.User == nil {
		e.User = s.options.User
	}
	switch {
	case e.Kind == "":
		return errors.New("cepd: the event has no kind")
	case strings.HasPrefix(e.ID, "@"):
		return errors.New("cepd: an event's id cannot start with @")
	}
	return checkName("event", e.ID)
}

// report emits on behalf of code that has no caller to return an error to.
func (s *Session) report(e schemas.Event) {
	if err := s.Emit(e); err != nil && !errors.Is(err, ErrClosed) {
		s.client.options.Logger.Error("cepd: an event was not reported", "session", s.id, "kind", e.Kind, "error", err)
	}
}

func (s *Session) beat() {
	for pause(s.ctx, s.options.Heartbeat) {
		// Heartbeats that were saved up would say nothing true by the time they arrived.
		if !s.client.conn.IsConnected() {
			continue
		}
		e := schemas.Event{Kind: schemas.KindState}
		if s.options.State != nil {
			e.Attrs = s.options.State()
		}
		s.report(e)
	}
}

func (s *Session) notice(reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if reason != "" {
		s.notices = append(s.notices[max(0, len(s.notices)+1-maxNotices):], reason)
	}
}

func (s *Session) terminate(o schemas.Outcome) {
	s.mu.Lock()
	s.terminated = cmp.Or(s.terminated, &o)
	s.mu.Unlock()
	s.cancel(&Refusal{Outcome: o})
}

func (s *Session) termination() *schemas.Outcome {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.terminated
}

// owns reports whether an outcome is well formed, of that type, and for this session.
func (s *Session) owns(o schemas.Outcome, want schemas.Type) bool {
	return o.Type == want && o.ID != "" && o.Action.Strength() > 0 && o.Agent == s.client.agent && o.Session == s.id
}

func (s *Session) decode(m *nats.Msg, want schemas.Type) (o schemas.Outcome, ok bool) {
	ok = json.Unmarshal(m.Data, &o) == nil && s.owns(o, want)
	return o, ok
}
