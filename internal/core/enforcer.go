package core

import (
	"cmp"
	"errors"
	"time"

	"github.com/cepd/cepd/correct"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/schemas"
)

var errNotQuarantined = errors.New("it is not in quarantine")

// enforcer sends commands, and puts sessions in and out of quarantine.
type enforcer struct {
	*common
	desk *askDesk
}

// command sends a match's command. A cooldown may withhold that, but never a quarantine.
func (f *enforcer) command(s *session, match *schemas.Outcome, answered bool) {
	if !correct.Commands(match, answered) {
		return
	}
	if !match.Suppressed {
		command := *match
		command.Type, command.ID, command.Mode, command.Passage = schemas.TypeCommand, hashID(0, match.ID), "", nil
		if command.Action != schemas.Terminate {
			command.Expires = time.Unix(0, f.clock.now).Add(f.policy.config.CommandTTL).UTC()
		}
		f.out.add(command)
	}
	if match.Action == schemas.Terminate {
		f.quarantine(s.Account.Agent, s.Name, correct.Quarantine{
			Since: f.clock.now, Pattern: match.Pattern, Severity: match.Severity, Reason: match.Reason,
		})
	}
}

func (f *enforcer) terminate(control Control) {
	why := correct.Quarantine{
		Since: f.clock.now, Pattern: operatorPattern, Severity: schemas.Critical,
		Reason: cmp.Or(control.Reason, "An operator ended it."), Operator: control.Operator,
	}
	for _, name := range f.roster.names(control.Agent, control.Session) {
		subject := &event.Event{Agent: control.Agent, Session: name, Position: f.clock.position, Time: f.clock.now}
		command := newOutcome(schemas.TypeCommand, subject, schemas.Terminate, why.Pattern, "")
		command.Severity, command.Reason, command.Operator = why.Severity, why.Reason, why.Operator
		f.out.add(command)
	}
	f.quarantine(control.Agent, control.Session, why)
}

// quarantine also ends the waits for approval, since none could now be given.
func (f *enforcer) quarantine(agent, session string, why correct.Quarantine) {
	if !f.roster.quarantines.Add(agent, session, why) {
		return
	}
	f.out.effects.Quarantines = append(f.out.effects.Quarantines, Quarantine{Agent: agent, Session: session})
	for _, name := range f.roster.names(agent, session) {
		for s := f.roster.find(agent, name); s != nil && s.extra != nil && len(s.extra.asks) > 0; {
			f.desk.answer(s.extra.asks[0], func(verdict *schemas.Outcome) {
				verdict.Action, verdict.Pattern, verdict.PatternHash = schemas.Terminate, why.Pattern, ""
				verdict.Severity, verdict.Reason, verdict.Operator = why.Severity, why.Reason, why.Operator
			})
		}
	}
	// Quarantines never expire, so this is what bounds them.
	if len(f.roster.quarantines[agent]) > f.policy.config.Limits.KeysPerAgent {
		limit := limitError("quarantines", "the agent has more quarantined sessions than its limit of keys; all of it is quarantined")
		f.out.reportLimit(&event.Event{Agent: agent, Session: session, Position: f.clock.position, Time: f.clock.now}, limit)
		f.quarantine(agent, "", correct.Quarantine{Since: f.clock.now, Pattern: limitPattern, Severity: why.Severity, Reason: limit.Message})
	}
}

// release frees a session and clears its windows. Freeing an agent leaves each
// session's own quarantine, and its windows, as they are.
func (f *enforcer) release(agent, session string) error {
	if !f.roster.quarantines.Release(agent, session) {
		return errNotQuarantined
	}
	f.out.effects.Quarantines = append(f.out.effects.Quarantines, Quarantine{Agent: agent, Session: session, Released: true})
	if s := f.roster.find(agent, session); s != nil {
		f.roster.space.Clear(&s.Key, nil)
	}
	return nil
}
