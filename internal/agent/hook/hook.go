// Package hook answers the hooks of coding agents, each in its host's dialect.
package hook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

const (
	maxInputBytes = 64 << 20
	// missedWait bounds the wait for commands that timers sent since the last hook.
	missedWait = 250 * time.Millisecond
	// lastResort is how long after its timeouts a hook that is stuck answers all the same.
	lastResort = time.Second
)

// Config says whom a hook speaks for.
type Config struct {
	Host           *Host
	Agent, Session string // default to the host's name and its own session id
	Client         client.Options
	SessionOptions client.SessionOptions
	StateDir       string // keeps what must wait for a later hook
}

// Run reads one hook's input and writes its answer. After an error the caller
// must exit with status 2, the only failure that hosts take as a refusal.
func Run(ctx context.Context, c Config, stdin io.Reader, stdout io.Writer) error {
	began := time.Now()
	in, err := within(ctx, c.Client.Timeout+lastResort, func() (input, error) { return readInput(stdin) })
	if err != nil {
		return fmt.Errorf("read the hook's input: %w", err)
	}
	moment, known := c.Host.moments[in.Event]
	if !known {
		if in.Tool != "" && belongsToAnotherHost(in.Event) {
			return fmt.Errorf("%s is not a hook of %s: name the right host in the hook's command", in.Event, c.Host.Name)
		}
		return nil
	}
	c.Agent, c.Session = cmp.Or(c.Agent, c.Host.Name), cmp.Or(c.Session, in.Session)
	if c.Session == "" {
		return errors.New("the hook's input has no session_id")
	}
	e, err := in.event(c.Host, moment)
	if err != nil {
		return err
	}
	e.Agent, e.Session = c.Agent, c.Session

	kept := newStore(c)
	waits := c.Client.Timeout + c.Client.ReviewTimeout + c.Client.AskTimeout
	got, err := within(ctx, waits+lastResort-time.Since(began), func() (judgement, error) {
		return judge(ctx, c, kept, e, began.Add(waits))
	})
	if err != nil {
		got = unanswered(c, kept, e, err)
	}
	if name, _ := in.hiddenTargets(); name != "" {
		delete(got.verdict.Event.Args, name) // the host does not know it
	}
	r := ruling{input: in, moment: moment, verdict: got.verdict, alert: got.alert, ownUserDecides: c.Client.AskTimeout == 0}
	r.notes = append(kept.takeNotes(), got.notices...)
	if r.verdict.Action == schemas.Warn || r.verdict.Action == schemas.Modify {
		r.notes = append(r.notes, r.verdict.Reason)
	}
	a, told := c.Host.answer(r)
	if !told {
		if err := kept.keepNotes(r.notes); err != nil {
			a.SystemMessage = strings.TrimSpace(a.SystemMessage + " cepd: " + strings.Join(r.notes, " "))
		}
	}
	data, err := eventjson.Marshal(a)
	if err == nil {
		_, err = fmt.Fprintf(stdout, "%s\n", data)
	}
	return err
}

func readInput(stdin io.Reader) (input, error) {
	var in input
	data, err := io.ReadAll(io.LimitReader(stdin, maxInputBytes+1))
	if err != nil {
		return in, err
	}
	if len(data) > maxInputBytes {
		return in, fmt.Errorf("it is over %d MiB", maxInputBytes>>20)
	}
	if err := eventjson.Unmarshal(bytes.TrimPrefix(data, byteOrderMark), &in); err != nil {
		return in, fmt.Errorf("it is not a hook's JSON object: %w", err)
	}
	if in.Event == "" {
		return in, errors.New("it has no hook_event_name")
	}
	return in, nil
}

// within gives up on work that does not return. The process ends soon after, and the work with it.
func within[T any](ctx context.Context, limit time.Duration, work func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-time.After(limit):
		return none, fmt.Errorf("%w: the hook's own deadline passed", client.ErrNoVerdict)
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

type judgement struct {
	verdict client.Verdict
	notices []string // for the model
	alert   string   // for the user
}

// judge returns an error if the daemon gave no answer, or did not store a report.
// An ask stands at the deadline, since the last resort might fail open.
func judge(ctx context.Context, c Config, kept store, e schemas.Event, deadline time.Time) (judgement, error) {
	// This process ends before the daemon is back, so failing open goes through the store.
	c.Client.FailOpen = false
	connection, err := client.Connect(c.Agent, c.Client)
	if err != nil {
		return judgement{}, err
	}
	defer func() {
		// All that can be unsent here is an acknowledgement, or what the caller keeps.
		_, _ = within(ctx, missedWait+missedWait, func() (any, error) { return nil, connection.Close() })
	}()
	session, err := connection.Session(ctx, c.Session, c.SessionOptions)
	if err != nil {
		return judgement{}, err
	}
	timely, cancel := context.WithTimeout(ctx, c.Client.Timeout)
	defer cancel()
	if err := kept.sendEvents(timely, connection, session); err != nil {
		return judgement{}, fmt.Errorf("%w: %w", client.ErrNoVerdict, err)
	}

	got := judgement{verdict: allowed(e)}
	if e.Check {
		waiting, cancel := context.WithDeadlineCause(ctx, deadline, client.ErrNoVerdict)
		defer cancel()
		if got.verdict = session.Check(waiting, e); got.verdict.Err != nil {
			return got, got.verdict.Err
		}
	} else if err := session.Emit(e); err != nil {
		return got, err
	} else if err := connection.Flush(timely); err != nil {
		return got, fmt.Errorf("%w: %w", client.ErrNoVerdict, err)
	}
	if got.verdict.Action != schemas.Terminate {
		soon, cancel := context.WithTimeout(ctx, missedWait)
		defer cancel()
		_ = session.Sync(soon) // what comes later is left for the next hook
		got.notices = session.Notices()
	}
	return got, nil
}

// unanswered decides without the daemon, and keeps what has happened for a later hook to report.
func unanswered(c Config, kept store, e schemas.Event, cause error) judgement {
	away := errors.Is(cause, client.ErrNoVerdict) || errors.Is(cause, client.ErrUnreachable)
	away = away && !errors.Is(cause, nats.ErrPermissionViolation)
	if sized := e; away && e.Check {
		if _, err := eventjson.Encode(&sized); err != nil {
			away, cause = false, err
		}
	}
	why := strings.TrimPrefix(cause.Error(), "cepd: ")
	happened := !e.Check || e.Kind == schemas.KindToolResult || e.Kind == schemas.KindOutput
	// Refusing a finished answer would only make the model write another.
	passes := !e.Check || e.Kind == schemas.KindOutput || away && c.Client.FailOpen

	got := judgement{verdict: allowed(e), alert: "cepd did not check this: " + why}
	if !passes {
		got.alert, got.verdict.Action, got.verdict.Reason = "", schemas.Deny, "cepd could not check this: "+why
	}
	if away && (happened || passes) {
		if err := kept.keepEvent(e, c.SessionOptions); err != nil {
			got.alert = fmt.Sprintf("cepd did not check this (%s), and cannot keep it to report later: %v", why, err)
		}
	}
	return got
}

func allowed(e schemas.Event) client.Verdict {
	return client.Verdict{Event: e, Outcome: schemas.Outcome{Action: schemas.Allow}}
}
