package hook

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/author/hostlog"
	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

// missedWait bounds the wait for commands that timers sent since the last hook.
const missedWait = 250 * time.Millisecond

type judgement struct {
	verdict client.Verdict
	notices []string // for the model
}

// add takes in the verdict on one of the hook's events. The strongest stands for them all.
func (j *judgement) add(v client.Verdict) {
	if v.Action == schemas.Warn || v.Action == schemas.Modify {
		j.notices = append(j.notices, v.Reason)
	}
	if v.Action.AtLeast(j.verdict.Action) {
		j.verdict = v
	}
}

func allowed(e schemas.Event) client.Verdict {
	return client.Verdict{Event: e, Outcome: schemas.Outcome{Action: schemas.Allow}}
}

// judge returns an error if the daemon gave no answer, or did not store a report.
// An ask stands at the deadline, since the last resort might fail open.
func (f *firing) judge(ctx context.Context, events []schemas.Event, deadline time.Time) (judgement, error) {
	// This process ends before the daemon is back, so failing open goes through the store.
	options := f.Client
	options.FailOpen = false
	connection, err := client.Connect(f.Agent, options)
	if err != nil {
		return judgement{}, err
	}
	defer func() {
		// All that can be unsent here is an acknowledgement, or what the caller keeps.
		_, _ = within(ctx, missedWait+missedWait, func() (any, error) { return nil, connection.Close() })
	}()
	session, err := connection.Session(ctx, events[0].Session, f.SessionOptions)
	if err != nil {
		return judgement{}, err
	}
	timely, cancel := context.WithTimeout(ctx, options.Timeout)
	defer cancel()
	if err := f.kept.sendEvents(timely, connection, session); err != nil {
		return judgement{}, fmt.Errorf("%w: %w", client.ErrNoVerdict, err)
	}

	got := judgement{verdict: allowed(events[0])}
	if session.ID() != f.Session && f.act.Moment == hostlog.BeforeTool {
		if got.verdict, err = f.parentsFate(ctx, connection, events[0]); err != nil {
			return got, err
		}
	}
	waiting, cancel := context.WithDeadlineCause(ctx, deadline, client.ErrNoVerdict)
	defer cancel()
	for _, e := range events {
		if !e.Check {
			if err := session.Emit(e); err != nil {
				return got, err
			}
			if err := connection.Flush(timely); err != nil {
				return got, fmt.Errorf("%w: %w", client.ErrNoVerdict, err)
			}
		} else if got.verdict.Allowed() {
			v := session.Check(waiting, e)
			if v.Err != nil {
				return got, v.Err
			}
			got.add(v)
		}
	}
	if got.verdict.Action != schemas.Terminate {
		soon, cancel := context.WithTimeout(ctx, missedWait)
		defer cancel()
		_ = session.Sync(soon) // what comes later is left for the next hook
		got.notices = append(session.Notices(), got.notices...)
	}
	return got, nil
}

// parentsFate ends a sub-agent's call if the session that it works for is in quarantine.
func (f *firing) parentsFate(ctx context.Context, connection *client.Client, call schemas.Event) (client.Verdict, error) {
	parent, err := connection.Session(ctx, f.Session, client.SessionOptions{OnlyTerminate: true})
	if err != nil {
		return client.Verdict{}, err
	}
	v := parent.Check(ctx, schemas.Event{Kind: schemas.KindState, Attrs: map[string]any{"probe": true}})
	if v.Event = call; v.Action != schemas.Terminate {
		return allowed(call), v.Err
	}
	return v, nil
}

// unanswered decides without the daemon, and keeps what has happened for a later hook to report.
func (f *firing) unanswered(ctx context.Context, events []schemas.Event, cause error) judgement {
	away := errors.Is(cause, client.ErrNoVerdict) || errors.Is(cause, client.ErrUnreachable)
	away = away && !errors.Is(cause, nats.ErrPermissionViolation)
	for _, sized := range events {
		if _, err := eventjson.Encode(&sized); err != nil && away {
			away, cause = false, err
		}
	}
	why := strings.TrimPrefix(cause.Error(), "cepd: ")
	if away && f.PolicyFrom != "" {
		got, err := f.judgeOffline(ctx, events)
		if err == nil {
			return got
		}
		why += ", and the hook cannot judge in its place: " + err.Error()
	}

	got, e := judgement{verdict: allowed(events[0])}, events[0]
	// Refusing a finished answer would only make the model write another.
	if !e.Check || e.Kind == schemas.KindOutput || away && f.Client.FailOpen {
		f.alert("cepd did not check this: %s", why)
	} else {
		got.verdict.Action, got.verdict.Reason = schemas.Deny, "cepd could not check this: "+why
	}
	for _, e := range events {
		if away && (f.happens(got.verdict) || e.Usage.Tokens > 0) {
			f.reportLater(e, got.verdict)
		}
	}
	return got
}

// happens reports whether the act is part of the session's past, given the verdict.
func (f *firing) happens(v client.Verdict) bool {
	return v.Allowed() || f.act.Moment > hostlog.BeforeTool
}

// reportLater keeps an event for the daemon. One that was refused did not happen, so a state event tells of it.
func (f *firing) reportLater(e schemas.Event, v client.Verdict) {
	if !f.happens(v) {
		refused := map[string]any{
			"kind": e.Kind, "tool": e.Tool, "args": e.Args, "action": v.Action, "pattern": v.Pattern, "reason": v.Reason,
		}
		e.Kind, e.Tool, e.CallID, e.Args, e.Text = schemas.KindState, "", "", nil, ""
		e.Attrs = map[string]any{"host": f.Host.Name, "refused": refused}
	}
	if err := f.kept.keepEvent(e); err != nil {
		f.alert("cepd cannot keep this to report later: %v", err)
	}
}
