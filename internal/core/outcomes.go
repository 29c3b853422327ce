package core

import (
	"encoding/binary"
	"encoding/hex"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/cepd/cepd/correct"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/outcome"
	"github.com/cepd/cepd/schemas"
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
	if outcome.Passage = m.Passage; m.Passage != nil && m.Passage.Session == "" && len(m.Evidence) < schemas.MaxEvidence {
		outcome.Evidence = slices.Insert(outcome.Evidence, 0, m.Passage.EventID)
		outcome.EvidencePositions = slices.Insert(outcome.EvidencePositions, 0, m.Passage.Position)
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

func verdictOn(check *event.Event, strongest *correct.Match, change correct.Change, occasion string) schemas.Outcome {
	verdict := newOutcome(schemas.TypeVerdict, check, schemas.Allow, "", occasion)
	if strongest != nil {
		describe(&verdict, strongest, change)
	}
	return verdict
}

// sendable makes a denial of a verdict that is too large to reach the agent. It must come
// before the check is remembered, so that the engine and the agent agree on what happened.
func (c *common) sendable(verdict schemas.Outcome) schemas.Outcome {
	limit := c.policy.config.VerdictBytes
	isPlainAllow := verdict.Action == schemas.Allow && verdict.Reason == ""
	if limit <= 0 || isPlainAllow || verdict.Action.AtLeast(schemas.Deny) {
		return verdict
	}
	verdict, whole := outcome.Fit(verdict, limit)
	if !whole {
		verdict.Expires = time.Time{} // an ask's, which no longer waits
		c.out.effects.Limits = append(c.out.effects.Limits, "verdict_bytes")
	}
	return verdict
}

func quarantineVerdict(check *event.Event, held *correct.Quarantine) schemas.Outcome {
	verdict := newOutcome(schemas.TypeVerdict, check, schemas.Terminate, "", "quarantine")
	verdict.Pattern, verdict.Severity, verdict.Operator = held.Pattern, held.Severity, held.Operator
	verdict.Reason = "This session is quarantined: " + held.Reason
	return verdict
}
