package core

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/cepd/cepd/correct"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/schemas"
	"github.com/cepd/cepd/window"
)

// The patterns that the engine's own outcomes name.
const (
	limitPattern    = "cepd.limit"
	panicPattern    = "cepd.panic"
	operatorPattern = "cepd.operator"
)

func hashID(position uint64, parts ...string) string {
	var room [256]byte
	text := binary.LittleEndian.AppendUint64(room[:0], position)
	for _, part := range parts {
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	sum := xxh3.Hash128(text).Bytes()
	return hex.EncodeToString(sum[:])
}

// newOutcome gives an outcome an id that depends only on the log. The occasion tells
// apart several that one event and pattern lead to.
func newOutcome(kind schemas.Type, subject *event.Event, action schemas.Action, pattern, occasion string) schemas.Outcome {
	name := subject.Name()
	return schemas.Outcome{
		Type: kind, ID: hashID(subject.Position, string(kind), pattern, subject.Agent, subject.Session, name, occasion),
		Time: time.Unix(0, subject.Time).UTC(), Agent: subject.Agent, Session: subject.Session,
		EventID: name, Position: subject.Position, CallID: subject.CallID, Action: action, Pattern: pattern,
	}
}

func describe(outcome *schemas.Outcome, m *correct.Match, change correct.Change) {
	outcome.Pattern, outcome.PatternHash, outcome.Severity = m.Pattern.ID, m.Pattern.Hash, m.Pattern.Severity
	outcome.Action, outcome.Reason = m.Action, m.Reason
	outcome.Evidence, outcome.EvidencePositions = make([]string, len(m.Evidence)), make([]uint64, len(m.Evidence))
	for i, ref := range m.Evidence {
		outcome.Evidence[i], outcome.EvidencePositions[i] = ref.Name(), ref.Position
	}
	switch {
	case m.Err != nil:
		outcome.Error = m.Err.Error()
	case m.Action == schemas.Redirect:
		outcome.To = m.Pattern.Then.To
	case m.Action == schemas.Modify || m.Action == schemas.Ask:
		if outcome.Tool, outcome.Text = change.Tool, change.Text; change.Args != "" {
			outcome.Args = []byte(change.Args)
		}
	}
}

// announce adds the matches to the effects, and returns that part of them.
func (e *Engine) announce(j *window.Judgement, matches []correct.Match, answered bool) []schemas.Outcome {
	from := len(e.effects.Outcomes)
	for i := range matches {
		m := &matches[i]
		match := newOutcome(schemas.TypeMatch, j.View.Event, m.Action, m.Pattern.ID, j.Cause)
		describe(&match, m, m.Change)
		if match.Mode = schemas.Shadow; m.Enforced {
			match.Mode = schemas.Enforce
		}
		if m.Pattern.Cooldown > 0 && correct.Commands(&match, answered) {
			match.Suppressed = correct.Withholds(e.space, e.matcher.Key(j, m.Pattern, m.Key, true), m.Pattern, e.clock)
		}
		if m.Err != nil {
			e.countLimit(m.Err)
		}
		e.effects.Outcomes = append(e.effects.Outcomes, match)
	}
	return e.effects.Outcomes[from:]
}

func (e *Engine) countLimit(err error) {
	if limit, ok := errors.AsType[*expr.LimitError](err); ok {
		e.effects.Limits = append(e.effects.Limits, limit.Limit)
	}
}

func (e *Engine) verdict(check *event.Event, strongest *correct.Match, change correct.Change, occasion string) schemas.Outcome {
	verdict := newOutcome(schemas.TypeVerdict, check, schemas.Allow, "", occasion)
	if strongest != nil {
		describe(&verdict, strongest, change)
	}
	return verdict
}

func (e *Engine) quarantineVerdict(check *event.Event, held *correct.Quarantine) schemas.Outcome {
	verdict := newOutcome(schemas.TypeVerdict, check, schemas.Terminate, "", "quarantine")
	verdict.Pattern, verdict.Severity, verdict.Operator = held.Pattern, held.Severity, held.Operator
	verdict.Reason = "This session is quarantined: " + held.Reason
	return verdict
}

// answer gives the verdict on the record's own event.
func (e *Engine) answer(verdict schemas.Outcome) *schemas.Outcome {
	e.effects.Verdict = verdict.Action
	e.effects.Outcomes = append(e.effects.Outcomes, verdict)
	return &e.effects.Outcomes[len(e.effects.Outcomes)-1]
}

// command sends a match's command. A cooldown may withhold that, but never a quarantine.
func (e *Engine) command(s *session, match *schemas.Outcome, answered bool) {
	if !correct.Commands(match, answered) {
		return
	}
	if !match.Suppressed {
		command := *match
		command.Type, command.ID, command.Mode = schemas.TypeCommand, hashID(0, match.ID), ""
		if command.Action != schemas.Terminate {
			command.Expires = time.Unix(0, e.clock).Add(e.config.CommandTTL).UTC()
		}
		e.effects.Outcomes = append(e.effects.Outcomes, command)
	}
	if match.Action == schemas.Terminate {
		e.quarantine(s.Account.Agent, s.Name, correct.Quarantine{
			Since: e.clock, Pattern: match.Pattern, Severity: match.Severity, Reason: match.Reason,
		})
	}
}

// reportError adds a match of the engine's own, which is not fed back.
func (e *Engine) reportError(subject *event.Event, pattern, occasion string, err error) {
	match := newOutcome(schemas.TypeMatch, subject, schemas.Log, pattern, occasion)
	match.Severity, match.Mode, match.Reason, match.Error = schemas.High, schemas.Enforce, err.Error(), err.Error()
	match.Evidence, match.EvidencePositions = []string{match.EventID}, []uint64{match.Position}
	e.effects.Outcomes = append(e.effects.Outcomes, match)
}
