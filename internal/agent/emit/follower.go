package emit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/schemas"
)

// Follower prints the commands and verdicts of the sessions that a Publisher sends to.
type Follower struct {
	conn     *nats.Conn
	out      io.Writer
	commands bool
	news     chan struct{}

	mu       sync.Mutex
	agents   map[string]bool
	sessions map[[2]string]bool
	seen     map[string]bool       // commands' ids
	awaited  map[[3]string]bool    // checks without a verdict
	reviewed map[[3]string]heldAsk // checks whose ask the reviewer may yet clear
	last     schemas.Action        // the latest verdict
	err      error
}

// heldAsk is printed only if no other verdict follows it, so that a check has one line.
type heldAsk struct {
	line  []byte
	until time.Time
}

// NewFollower prints verdicts to out, and commands too if asked.
func NewFollower(conn *nats.Conn, out io.Writer, commands bool) *Follower {
	return &Follower{
		conn: conn, out: out, commands: commands, news: make(chan struct{}, 1),
		agents: map[string]bool{}, sessions: map[[2]string]bool{}, seen: map[string]bool{}, awaited: map[[3]string]bool{},
		reviewed: map[[3]string]heldAsk{},
	}
}

// watch subscribes on the publishing connection, so that no answer can come first.
func (f *Follower) watch(e *event.Event) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	agent, session := strings.Clone(e.Agent), strings.Clone(e.Session)
	f.sessions[[2]string{agent, session}] = true
	if e.Check && e.ID != "" {
		f.awaited[[3]string{agent, session, strings.Clone(e.ID)}] = true
	}
	if f.agents[agent] {
		return nil
	}
	f.agents[agent] = true
	subjects := []string{schemas.VerdictSubject(agent, "")}
	if f.commands {
		subjects = append(subjects, schemas.ControlSubject(agent, ""))
	}
	for _, subject := range subjects {
		if _, err := f.conn.Subscribe(subject+"*", f.receive); err != nil {
			return err
		}
	}
	return nil
}

func (f *Follower) receive(m *nats.Msg) {
	var o schemas.Outcome
	if json.Unmarshal(m.Data, &o) != nil || o.Action.Strength() == 0 {
		return
	}
	isVerdict := o.Type == schemas.TypeVerdict && m.Subject == schemas.VerdictSubject(o.Agent, o.Session)
	isCommand := o.Type == schemas.TypeCommand && m.Subject == schemas.ControlSubject(o.Agent, o.Session)

	f.mu.Lock()
	defer f.mu.Unlock()
	check := [3]string{o.Agent, o.Session, o.EventID}
	switch {
	case !f.sessions[[2]string{o.Agent, o.Session}]:
		return
	case isVerdict && f.awaited[check] && o.UnderReview():
		f.reviewed[check] = heldAsk{m.Data, time.Now().Add(o.ReviewWait())}
		f.announce()
		return
	case isVerdict && (f.commands || f.awaited[check]):
		delete(f.awaited, check)
		delete(f.reviewed, check)
		f.last = o.Action
	case isCommand && !f.seen[o.ID]:
		f.seen[o.ID] = true
	default:
		return
	}
	f.print(m.Data)
	f.announce()
}

func (f *Follower) print(line []byte) {
	if f.err == nil {
		f.err = printObject(f.out, line)
	}
}

// lapse lets the asks stand whose reviews have run out, and returns how long the next still has, or 0.
func (f *Follower) lapse() (next time.Duration) {
	for check, ask := range f.reviewed {
		if left := time.Until(ask.until); left > 0 {
			next = min(cmp.Or(next, left), left)
			continue
		}
		delete(f.awaited, check)
		delete(f.reviewed, check)
		f.last = schemas.Ask
		f.print(ask.line)
	}
	return next
}

func (f *Follower) announce() {
	select {
	case f.news <- struct{}{}:
	default:
	}
}

// Verdict returns the action of the latest verdict.
func (f *Follower) Verdict() schemas.Action {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.last
}

// AwaitVerdicts waits until each check has a verdict, or nothing has come for the timeout.
// A review has its own time.
func (f *Follower) AwaitVerdicts(ctx context.Context, timeout time.Duration) error {
	for {
		f.mu.Lock()
		review := f.lapse()
		awaited, err := len(f.awaited), f.err
		f.mu.Unlock()
		if awaited == 0 || err != nil {
			return err
		}
		select {
		case <-f.news:
		case <-time.After(cmp.Or(review, timeout)):
			if review == 0 {
				return fmt.Errorf("no verdict within %s (checks unanswered: %d): is 'cepd serve' running?", timeout, awaited)
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Linger goes on printing until nothing has come for quiet or, if that is 0, until ctx ends.
func (f *Follower) Linger(ctx context.Context, quiet time.Duration) error {
	for over := false; ; {
		f.mu.Lock()
		err := f.err
		f.mu.Unlock()
		if over || err != nil {
			return err
		}
		var silence <-chan time.Time
		if quiet > 0 {
			silence = time.After(quiet)
		}
		select {
		case <-f.news:
		case <-silence:
			over = true
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
