package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/agent/guard"
	"github.com/cepd/cepd/schemas"
)

// maxNotices bounds what waits for a model that is never asked again.
const maxNotices = 64

// judge checks a reply, as an output or as a plan and its calls, and fills in what
// is to become of it. It reports whether the agent gets anything but the original.
func (t *turn) judge(ctx context.Context, r *reply) (changed bool, err error) {
	if err := t.readCalls(r); err != nil {
		return false, err
	}
	refusal, err := t.checkText(ctx, r)
	if err != nil {
		return false, err
	}
	var notes []string
	for _, c := range r.calls {
		if refusal != nil {
			break
		}
		modified, err := t.checkCall(ctx, c)
		if err != nil {
			return false, err
		}
		if changed = changed || modified; ends(c.refusal) {
			refusal = c.refusal
		} else if c.refusal != nil {
			notes = append(notes, fmt.Sprintf("The call of %s was not made. %v", c.event.Tool, c.refusal))
		}
	}
	if refusal != nil {
		notes = []string{t.reason(refusal)}
		for _, c := range r.calls {
			c.refusal = refusal
		}
	}
	r.note = strings.Join(notes, "\n")
	return changed || r.note != "" || r.passed != r.text, nil
}

// readCalls gives each call its event, and reports the tools that the provider has run.
func (t *turn) readCalls(r *reply) error {
	for _, hosted := range r.hosted {
		events, err := t.history.chat.Read(hosted)
		if err != nil {
			return err
		}
		for _, e := range events {
			if e.Kind != schemas.KindPlan {
				done := t.history.add(e, &message{value: object{"role": "assistant"}})
				t.emit(done.Event)
				t.conversation.reported.Add(t.keyOf(done), edit{})
			}
		}
	}
	for _, c := range r.calls {
		events, err := t.history.chat.Read(c.message)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(events, func(e schemas.Event) bool { return e.Kind == schemas.KindToolCall })
		if i < 0 {
			return errors.New("a tool call could not be read")
		}
		c.event = events[i]
		c.event.CallID = fitted(c.event.CallID)
	}
	return nil
}

// checkText checks the reply as a whole.
func (t *turn) checkText(ctx context.Context, r *reply) (refusal, err error) {
	checks := []schemas.Event{{Kind: schemas.KindOutput}}
	if len(r.calls) > 0 {
		plan := schemas.Event{Kind: schemas.KindPlan}
		for _, c := range r.calls {
			plan.Calls = append(plan.Calls, schemas.Call{Tool: c.event.Tool, Args: c.event.Args})
		}
		// Agents show a plan's text too, and the patterns that mask a secret watch outputs.
		if checks = append(checks, plan); len(findSecrets(r.text)) == 0 {
			checks = checks[1:]
		}
	}
	checks[0].Usage.Tokens = r.tokens
	r.passed = r.text
	for _, e := range checks {
		e.Text = r.passed
		v, refusal, err := t.check(ctx, e)
		if err != nil {
			return nil, err
		}
		if refusal != nil {
			// A plan is refused for its calls, and what it says may have streamed already.
			if e.Kind == schemas.KindOutput {
				r.passed = ""
			}
			return refusal, nil
		}
		r.passed = v.Event.Text
		t.notice(v)
	}
	return nil, nil
}

// checkCall sets the call's refusal, or reports whether it has modified the call.
func (t *turn) checkCall(ctx context.Context, c *call) (modified bool, err error) {
	if err := c.checkArguments(); err != nil {
		c.refusal = fmt.Errorf("It cannot be checked: %w", err) //nolint:staticcheck // it is a sentence for the model
		return false, nil
	}
	v, refusal, err := t.check(ctx, c.event)
	if c.refusal = refusal; err != nil || refusal != nil {
		return false, err
	}
	if modified = v.Tool != "" || v.Args != nil; modified {
		if err := c.rewrite(v.Event); err != nil {
			c.refusal = fmt.Errorf("Policy changes it (%s), but %w", v.Reason, err) //nolint:staticcheck // as above
			return false, nil
		}
	}
	t.notice(v)
	return modified, nil
}

func (t *turn) notice(v client.Verdict) {
	c := t.conversation
	c.mu.Lock()
	defer c.mu.Unlock()
	c.notices = append(c.notices[max(0, len(c.notices)+1-maxNotices):], guard.Notices(v)...)
}
