package client

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cepd/cepd/schemas"
)

// closeGrace is how long Close lets a command that is under way be acknowledged.
const closeGrace = 250 * time.Millisecond

// commands is a session's side of the control subject. Session.mu guards what is no channel.
type commands struct {
	behind  chan struct{} // some may have been missed
	answers chan schemas.Missed
	arrived chan struct{}

	queue     []schemas.Outcome    // the first is being handled
	seen      map[string]time.Time // each id, with its expiry
	pruneAt   int
	announced bool // a verdict has said terminate, and its command has yet to come
	caughtUp  bool
}

func newCommands() commands {
	return commands{
		behind: make(chan struct{}, 1), answers: make(chan schemas.Missed, 16), arrived: make(chan struct{}, 1),
		seen: map[string]time.Time{},
	}
}

// Sync waits until the commands that the session missed have been fetched and handled.
// It is for a process that wants them before it goes on, and must not be called from OnCommand.
func (s *Session) Sync(ctx context.Context) error {
	return s.await(ctx, func(c *commands) bool { return c.caughtUp && len(c.queue) == 0 })
}

func (s *Session) awaitHandlers() {
	ctx, cancel := context.WithTimeout(s.open, closeGrace)
	defer cancel()
	// A command that stays unacknowledged comes again when the session is next opened.
	_ = s.await(ctx, func(c *commands) bool { return !c.announced && len(c.queue) == 0 })
}

func (s *Session) await(ctx context.Context, done func(*commands) bool) error {
	for {
		s.mu.Lock()
		met := done(&s.commands)
		s.mu.Unlock()
		switch {
		case met:
			return nil
		case s.open.Err() != nil:
			return ErrClosed
		case !pause(ctx, time.Millisecond):
			return context.Cause(ctx)
		}
	}
}

func (s *Session) receiveCommand(m *nats.Msg) {
	if command, ok := s.decode(m, schemas.TypeCommand); ok {
		s.accept(command)
	}
}

func (s *Session) accept(command schemas.Outcome) {
	expires := command.Expires
	if command.Action == schemas.Terminate {
		expires = time.Time{}
		defer s.terminate(command) // at once, though a handler may be busy
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	c := &s.commands
	if _, seen := c.seen[command.ID]; seen {
		return
	}
	if len(c.seen) >= c.pruneAt {
		maps.DeleteFunc(c.seen, func(_ string, expires time.Time) bool { return passed(expires) })
		c.pruneAt = 2*len(c.seen) + 64
	}
	c.seen[command.ID] = expires
	c.announced = c.announced && command.Action != schemas.Terminate
	c.queue = append(c.queue, command)
	signal(c.arrived)
}

func passed(deadline time.Time) bool { return !deadline.IsZero() && time.Now().After(deadline) }

func (s *Session) handleCommands() {
	c := &s.commands
	for {
		select {
		case <-c.arrived:
		case <-s.open.Done():
			return
		}
		s.mu.Lock()
		for len(c.queue) > 0 && s.open.Err() == nil {
			command := c.queue[0]
			s.mu.Unlock()
			s.handle(command)
			s.mu.Lock()
			c.queue = c.queue[1:]
		}
		s.mu.Unlock()
	}
}

func (s *Session) handle(command schemas.Outcome) {
	if command.Action == schemas.Terminate {
		s.terminate(command)
	} else if passed(command.Expires) || s.options.OnlyTerminate {
		return
	}
	if s.options.OnCommand != nil {
		s.options.OnCommand(command)
	} else {
		s.notice(command.Reason)
	}
	// If this is lost, the command comes once more to the session's next process.
	_ = s.resume(schemas.Resume{Handled: command.ID})
	s.report(schemas.Event{
		Kind:  schemas.KindAck,
		Attrs: map[string]any{"command": command.ID, "action": command.Action},
	})
}

func (s *Session) resume(request schemas.Resume) error {
	data, err := json.Marshal(request)
	if err != nil {
		return err
	}
	return s.client.conn.Publish(schemas.ResumeSubject(s.client.agent, s.id), data)
}

func (s *Session) receiveMissed(m *nats.Msg) {
	var answer schemas.Missed
	if json.Unmarshal(m.Data, &answer) == nil {
		select {
		case s.commands.answers <- answer:
		default: // answers to the session's other listeners; our own is asked for again
		}
	}
}

// fetchMissed reads the kept commands after each connection. Live commands leave
// the cursor alone, as they may arrive ahead of missed ones.
func (s *Session) fetchMissed() {
	var cursor uint64
	for {
		select {
		case <-s.commands.behind:
		case <-s.commands.answers:
			continue
		case <-s.open.Done():
			return
		}
		for more := true; more && s.open.Err() == nil; {
			answer, ok := s.askMissed(cursor)
			if !ok {
				pause(s.open, retryPause)
				continue
			}
			for _, command := range answer.Outcomes {
				if s.owns(command, schemas.TypeCommand) && (command.Action != schemas.Terminate || s.stillQuarantined()) {
					s.accept(command)
				}
			}
			cursor, more = answer.Cursor, answer.More
		}
		s.mu.Lock()
		s.commands.caughtUp = true
		s.mu.Unlock()
	}
}

func (s *Session) askMissed(after uint64) (schemas.Missed, bool) {
	request := schemas.Resume{ID: rand.Text(), After: after}
	if s.resume(request) != nil {
		return schemas.Missed{}, false
	}
	for timeout := time.After(answerWait); ; {
		select {
		case answer := <-s.commands.answers:
			if answer.ID == request.ID {
				return answer, answer.Error == ""
			}
		case <-timeout:
			return schemas.Missed{}, false
		case <-s.open.Done():
			return schemas.Missed{}, false
		}
	}
}

// stillQuarantined asks whether an old terminate stands: an operator may have released
// the session since. Without an answer, it stands.
func (s *Session) stillQuarantined() bool {
	probe := schemas.Event{Kind: schemas.KindState, Check: true, Attrs: map[string]any{"probe": true}}
	if s.termination() != nil || s.complete(&probe) != nil {
		return true
	}
	data, err := json.Marshal(probe)
	if err != nil {
		return true
	}
	x := s.newExchange(probe.ID, data)
	defer x.end()
	verdict, err := x.verdict(s.open, max(s.client.options.Timeout, 5*answerWait))
	return err != nil || verdict.Action == schemas.Terminate
}
