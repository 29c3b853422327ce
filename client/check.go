package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

// The reasons for which the client may answer a check itself.
var (
	ErrNoVerdict = errors.New("cepd gave no verdict in time")
	ErrTooLarge  = eventjson.ErrTooLarge
)

// resultTimePerKB adds to a result's timeout, so that one is not withheld merely for being long.
const resultTimePerKB = time.Millisecond

// Verdict is the answer to a check.
type Verdict struct {
	schemas.Outcome
	// Event is the event to go on with: the one checked, with any modification applied.
	Event schemas.Event
	// Err is set if the client gave this answer for want of the daemon's.
	Err error
}

// Allowed reports whether the agent may go on, with v.Event.
func (v Verdict) Allowed() bool { return v.Action.Strength() > 0 && !v.Action.AtLeast(schemas.Ask) }

// Refusal returns nil if the agent may go on, and otherwise a *Refusal.
func (v Verdict) Refusal() error {
	if v.Allowed() {
		return nil
	}
	return &Refusal{Outcome: v.Outcome, cause: v.Err}
}

// Refusal is the error of an act that must not happen. Its text is meant for the model.
type Refusal struct {
	Outcome schemas.Outcome // its Action is ask, deny, redirect or terminate
	cause   error
}

func (r *Refusal) Error() string {
	what := "Denied by policy"
	switch r.Outcome.Action {
	case schemas.Ask:
		what = "Not done, as it needs a person's approval"
	case schemas.Redirect:
		what = "Denied by policy, and redirected to " + r.Outcome.To
	case schemas.Terminate:
		what = "The session was terminated by policy"
	}
	if r.Outcome.Pattern != "" {
		what += " (" + r.Outcome.Pattern + ")"
	}
	return what + ": " + cmp.Or(strings.TrimSpace(r.Outcome.Reason), r.Outcome.Error, "no reason was given")
}

func (r *Refusal) Unwrap() error { return r.cause }

// Check asks whether the agent may do what e describes. It always gives a verdict:
// what goes wrong is a deny, unless FailOpen applies. A huge result is cut, and any
// other oversized event is denied. A terminated session answers terminate itself.
func (s *Session) Check(ctx context.Context, e schemas.Event) Verdict {
	e.Check = true
	if err := s.complete(&e); err != nil {
		return localVerdict(e, err)
	}
	if s.termination() != nil {
		return s.unanswered(e, false, nil)
	}
	if s.options.Enrich != nil {
		facts, err := s.options.Enrich(ctx, e)
		if err != nil {
			return s.unanswered(e, false, fmt.Errorf("the facts for the check could not be gathered: %w", err))
		}
		e.Attrs = merged(e.Attrs, facts)
	}
	sent := e
	data, err := eventjson.Encode(&sent)
	if err != nil {
		return s.unanswered(e, false, fmt.Errorf("the check could not be sent: %w", err))
	}

	x := s.newExchange(e.ID, data)
	defer x.end()
	timeout := s.client.options.Timeout
	if e.Kind == schemas.KindToolResult {
		timeout += time.Duration(len(sent.Text)/1000) * resultTimePerKB
	}
	outcome, err := x.verdict(ctx, timeout)
	if err != nil {
		return s.unanswered(e, x.stored, err)
	}
	v := Verdict{Event: e}
	v.apply(outcome)
	if wait := v.ReviewWait(); wait > 0 {
		wait = min(wait, cmp.Or(s.client.options.ReviewTimeout, wait))
		if answer, ok := x.answer(ctx, wait, (*schemas.Outcome).UnderReview); ok {
			v.apply(answer)
		}
	}
	if v.Action == schemas.Ask && s.client.options.AskTimeout > 0 {
		if answer, ok := x.answer(ctx, s.client.options.AskTimeout, isAsk); ok {
			v.apply(answer)
		}
	}
	if ended := s.termination(); ended != nil && v.Action != schemas.Terminate {
		return terminatedVerdict(e, *ended)
	}
	return v
}

// apply takes an outcome as the verdict. The modifications of an ask outlast its approval.
func (v *Verdict) apply(o schemas.Outcome) {
	o.Tool, o.Text = cmp.Or(o.Tool, v.Tool), cmp.Or(o.Text, v.Text)
	if o.Args == nil {
		o.Args = v.Args
	}
	v.Outcome = o
	v.Event.Tool = cmp.Or(o.Tool, v.Event.Tool)
	if o.Text != nil {
		v.Event.Text = *o.Text
	}
	if o.Args != nil {
		v.Event.Args = nil // the map is the caller's
		if err := eventjson.Unmarshal(o.Args, &v.Event.Args); err != nil {
			*v = localVerdict(v.Event, fmt.Errorf("the modified arguments could not be read: %w", err))
		}
	}
}

// unanswered decides a check that got no verdict, and reports what the log would otherwise lack.
func (s *Session) unanswered(e schemas.Event, stored bool, cause error) Verdict {
	var v Verdict
	if ended := s.termination(); ended != nil {
		v = terminatedVerdict(e, *ended)
	} else if v = localVerdict(e, cause); s.client.options.FailOpen && errors.Is(cause, ErrNoVerdict) {
		v.Action = schemas.Allow
		s.client.options.Logger.Warn("cepd: going on unchecked", "session", s.id, "kind", e.Kind, "tool", e.Tool, "error", cause)
	}
	if stored {
		e.Usage = schemas.Usage{}
	}
	switch {
	case v.Allowed(), e.Kind == schemas.KindToolResult && !stored:
		// Under its own id it would be the same event with other content, which is invalid.
		e.ID, e.Attrs = "", merged(e.Attrs, map[string]any{"unchecked": true})
		s.report(e)
	case e.Usage != schemas.Usage{}:
		s.report(schemas.Event{Kind: schemas.KindState, Usage: e.Usage})
	}
	return v
}

func localVerdict(e schemas.Event, cause error) Verdict {
	return Verdict{Event: e, Err: cause, Outcome: schemas.Outcome{
		Type: schemas.TypeVerdict, Time: time.Now().UTC(), Agent: e.Agent, Session: e.Session, EventID: e.ID, CallID: e.CallID,
		Action: schemas.Deny, Reason: cause.Error(), Error: cause.Error(),
	}}
}

func terminatedVerdict(e schemas.Event, cause schemas.Outcome) Verdict {
	cause.Type, cause.EventID, cause.CallID = schemas.TypeVerdict, e.ID, e.CallID
	return Verdict{Event: e, Outcome: cause}
}

func merged(base, more map[string]any) map[string]any {
	all := make(map[string]any, len(base)+len(more))
	maps.Copy(all, base)
	maps.Copy(all, more)
	return all
}
