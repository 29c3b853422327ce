package engine

import (
	"errors"
	"slices"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/outcome"
	"github.com/cepd/cepd/schemas"
)

// Effects are what one call led to. They are the caller's to keep.
type Effects struct {
	// Verdict answers the check that was given to Step, Approve or Refuse. Otherwise it is zero.
	Verdict schemas.Outcome
	// Outcomes are the matches, commands and verdicts that the daemon would publish, in order.
	// They may concern other sessions, whose timers fired. Secrets are masked in the matches only.
	Outcomes []schemas.Outcome
}

func published(outcomes []schemas.Outcome) []schemas.Outcome {
	outcomes = slices.Clone(outcomes)
	for i, o := range outcomes {
		if o.Type == schemas.TypeMatch {
			outcomes[i] = outcome.Masked(o)
		}
	}
	return outcomes
}

func noVerdict(*core.Effects) schemas.Outcome { return schemas.Outcome{} }

func failure(effects *core.Effects) error {
	if effects.Cause == "" {
		return nil
	}
	return errors.New(effects.Cause)
}

// unjudged answers an event that never reached the engine. A check is denied, as an invalid one is.
func unjudged(event *schemas.Event, cause error) (Effects, error) {
	if !event.Check {
		return Effects{}, cause
	}
	return Effects{Verdict: schemas.Outcome{
		Type: schemas.TypeVerdict, Agent: event.Agent, Session: event.Session, EventID: event.ID,
		Action: schemas.Deny, Reason: "cepd could not judge this: " + cause.Error(), Error: cause.Error(),
	}}, cause
}
