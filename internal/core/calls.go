package core

import (
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cepd/cepd/internal/core/codec"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/schemas"
)

// A session keeps the calls that wait for a result, and a few that have one, in case more follow.
const (
	maxOpenCalls     = 1024
	maxAnsweredCalls = 16
)

// call is a tool call that results can be joined with.
type call struct {
	id     uint64 // of its call_id, with its callState in the low bits
	packed string
}

type callState uint64

const (
	callOpen callState = iota
	callRefused
	callAnswered
	callStateMask = 3
)

func (c *call) state() callState       { return callState(c.id & callStateMask) }
func (c *call) setState(to callState)  { c.id = c.id&^callStateMask | uint64(to) }
func (c *call) bytes() int             { return 32 + len(c.packed) }
func callHash(e *event.Event) uint64   { return xxh3.HashString(e.CallID) &^ callStateMask }
func (c *call) is(hash uint64) bool    { return c.id&^callStateMask == hash }
func (c *call) isAnswered() bool       { return c.state() == callAnswered }
func hasCall(e *event.Event) (ok bool) { return e.Kind == event.ToolCall && e.CallID != "" }

var (
	resultUse = event.Use{Fields: event.FieldTool | event.FieldArgs | event.FieldOwnLabels | event.FieldInferred}
	// postponedUse leaves out the usage, which has moved on.
	postponedUse = event.Use{Fields: event.AllFields &^ event.FieldUsage}
)

// packer packs events, in a buffer that it uses again.
type packer struct{ writer codec.Writer }

func (p *packer) pack(subject *event.Event, use event.Use) string {
	p.writer.Bytes = p.writer.Bytes[:0]
	subject.Pack(&p.writer, use)
	return string(p.writer.Bytes)
}

func (d *decider) noteCall(s *session, subject *event.Event, as callState) {
	use := resultUse
	if as == callRefused {
		use = postponedUse
	}
	if len(s.extras().calls) >= maxOpenCalls+maxAnsweredCalls {
		if !s.extra.calls[0].isAnswered() {
			d.out.reportLimit(subject, errOpenCalls)
		}
		s.dropCall(0)
	}
	added := call{callHash(subject) | uint64(as), d.packer.pack(subject, use)}
	s.extra.calls = append(s.extra.calls, added)
	s.charge(added.bytes())
}

func (s *session) dropCall(i int) {
	s.charge(-s.extra.calls[i].bytes())
	s.extra.calls = slices.Delete(s.extra.calls, i, i+1)
}

func (s *session) findCall(subject *event.Event) int {
	if s.extra == nil {
		return -1
	}
	hash := callHash(subject)
	for i := len(s.extra.calls) - 1; i >= 0; i-- {
		if s.extra.calls[i].is(hash) {
			return i
		}
	}
	return -1
}

// joinCall gives a result its call's tool, arguments and labels. If the call
// was refused, it has happened all the same, and is remembered now.
func (d *decider) joinCall(s *session, result *event.Event) {
	i := s.findCall(result)
	if i < 0 {
		return
	}
	d.abridgeCall(s, &s.extra.calls[i], result)
	joined := s.extra.calls[i]
	s.extra.calls[i].setState(callAnswered)
	s.dropOldAnswers(i)

	original := &d.joined
	original.Unpack(joined.packed)
	result.Tool, result.Args = original.Tool, original.Args
	result.Inferred, result.Joined = original.Inferred, true
	if len(original.OwnLabels) > 0 {
		result.OwnLabels = slices.Clone(rule.Union(result.OwnLabels, original.OwnLabels))
	}
	if joined.state() == callRefused {
		waiting := s.askAt(original.Position)
		d.desk.close(waiting)
		j := d.judge.match(asideJudgement, s, d.revive(s, joined.packed), "")
		d.remember(s, j)
		approved := result.Attrs.Get("approved") == "true"
		if waiting != nil && approved {
			d.noteApproval(s, j.View)
		}
		if waiting != nil || approved {
			d.reportRan(s, j.View.Event, approved)
		}
	}
}

// RanPattern names the match which records that a call ran although no operator had approved it.
const RanPattern = "cepd.ran"

// reportRan sends no verdict: the agent's own word must not turn its ask into an allow.
func (d *decider) reportRan(s *session, call *event.Event, approved bool) {
	match := newOutcome(schemas.TypeMatch, call, schemas.Log, RanPattern, "")
	match.Severity, match.Mode = schemas.Medium, schemas.Enforce
	match.Evidence, match.EvidencePositions = []string{match.EventID}, []uint64{match.Position}
	match.Reason = "The call got a result while it waited for approval."
	if approved {
		match.Severity, match.Reason = schemas.Info, "The host says that its user approved the call, and it ran."
		match.Operator = "host:" + cmp.Or(d.roster.userOf(s.Account.Agent, s.Name), "its user")
	}
	d.out.add(match)
}

// dropOldAnswers makes room for the call at index answered, which has just got its result.
func (s *session) dropOldAnswers(answered int) {
	if len(s.extra.calls) <= maxAnsweredCalls {
		return
	}
	count, oldest := 0, -1
	for i := range s.extra.calls {
		if s.extra.calls[i].isAnswered() {
			count++
			if oldest < 0 && i != answered {
				oldest = i
			}
		}
	}
	if count > maxAnsweredCalls {
		s.dropCall(oldest)
	}
}
