package engine

import (
	"time"

	"github.com/cepd/cepd/internal/author/offline"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/schemas"
)

// Waiting returns the "ask" verdicts that have no answer yet, oldest first.
func (e *Engine) Waiting() []schemas.Outcome {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	var asks []schemas.Outcome
	for _, approval := range e.driver.State().Approvals() {
		asks = append(asks, approval.Verdict)
	}
	return asks
}

// Approve answers an "ask" verdict in an operator's name. The check is judged again, since its
// session may have moved on, so the new verdict can still refuse it.
// It is an error if the check no longer waits.
func (e *Engine) Approve(now time.Time, ask schemas.Outcome, operator string) (Effects, error) {
	return e.answer(now, ask, core.Control{Type: core.Approve, Operator: operator})
}

// Refuse denies the check behind an "ask" verdict, with a reason for the agent to read.
// It is an error if the check no longer waits.
func (e *Engine) Refuse(now time.Time, ask schemas.Outcome, operator, reason string) (Effects, error) {
	return e.answer(now, ask, core.Control{Type: core.Refuse, Operator: operator, Reason: reason})
}

func (e *Engine) answer(now time.Time, ask schemas.Outcome, control core.Control) (Effects, error) {
	control.Agent, control.Session = ask.Agent, ask.Session
	control.EventID, control.Position = ask.EventID, ask.Position
	return e.feed(now, offline.Control(control), func(effects *core.Effects) schemas.Outcome {
		verdict, _ := offline.VerdictOn(effects, ask.Agent, ask.Session, ask.EventID)
		return verdict
	})
}
