package operator

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/inspect/secret"
	"github.com/cepd/cepd/internal/inspect/view"
	"github.com/cepd/cepd/internal/log/outputs"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/operator/ledger"
	"github.com/cepd/cepd/internal/operator/refusal"
	"github.com/cepd/cepd/schemas"
)

const shortestID = 6

// Approval is a check that waits for a person.
type Approval struct {
	ID       string           `json:"id"` // the ask's, which is made from the event's place in the log
	Agent    string           `json:"agent"`
	Session  string           `json:"session"`
	Asked    time.Time        `json:"asked"`
	Expires  time.Time        `json:"expires,omitzero"`
	Pattern  string           `json:"pattern"`
	Severity schemas.Severity `json:"severity"`
	Reason   string           `json:"reason"`
	Evidence []string         `json:"evidence"`
	Passage  *schemas.Passage `json:"passage,omitempty"`
	Review   *schemas.Review  `json:"review,omitempty"`
	Modified bool             `json:"modified"`
	Masked   bool             `json:"masked"`
	Event    view.Event       `json:"event"`
}

// approvalOf cuts nothing: the approver must see all that will run.
func approvalOf(waiting core.Approval, reveal bool) Approval {
	ask := waiting.Verdict
	a := Approval{
		ID: ask.ID, Agent: ask.Agent, Session: ask.Session, Asked: ask.Time, Expires: ask.Expires, Pattern: ask.Pattern,
		Severity: ask.Severity, Reason: ask.Reason, Evidence: ask.Evidence, Event: view.Of(waiting.Event),
		Modified: ask.Tool != "" || ask.Args != nil || ask.Text != nil, Review: ask.Review, Passage: ask.Passage,
	}
	if a.Event.Time, a.Event.Check = ask.Time, true; !reveal {
		a.Reason, a.Masked = secret.Mask(a.Reason), a.Event.Mask()
	}
	return a
}

func (s *Server) listApprovals(r *request) (any, error) {
	waiting, err := s.daemon.Approvals(r.ctx)
	slices.SortFunc(waiting, func(a, b core.Approval) int { return a.Verdict.Time.Compare(b.Verdict.Time) })
	var approvals []Approval
	for _, one := range waiting {
		approvals = append(approvals, approvalOf(one, false))
	}
	return object{"approvals": approvals}, err
}

func (s *Server) findApproval(r *request) (core.Approval, error) {
	id := r.PathValue("id")
	waiting, err := s.daemon.Approvals(r.ctx)
	waiting = slices.DeleteFunc(waiting, func(a core.Approval) bool { return len(id) < shortestID || !strings.HasPrefix(a.Verdict.ID, id) })
	switch {
	case err != nil:
	case len(waiting) == 0:
		err = refusal.New(refusal.NotFound, "no request with the id %q waits: it may have been answered, or have timed out", id)
	case len(waiting) > 1:
		err = refusal.New(refusal.Conflict, "several requests' ids begin with %q: give more of it", id)
	default:
		return waiting[0], nil
	}
	return core.Approval{}, err
}

func (s *Server) showApproval(r *request) (any, error) {
	reveal := r.flag("reveal")
	if err := r.needs(creds.Approver); reveal && err != nil {
		return nil, err
	}
	waiting, err := s.findApproval(r)
	if err := errors.Join(r.err, err); err != nil {
		return nil, err
	}
	return approvalOf(waiting, reveal), nil
}

func (s *Server) approve(r *request) (any, error) { return s.answer(r, core.Approve) }
func (s *Server) refuse(r *request) (any, error)  { return s.answer(r, core.Refuse) }

func (s *Server) answer(r *request, answer core.ControlType) (any, error) {
	var body reason
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	cursor, err := outputs.Last(r.ctx, s.daemon.Store)
	if err != nil {
		return nil, err
	}
	waiting, err := s.findApproval(r)
	if err != nil {
		return nil, err
	}
	ask := waiting.Verdict
	subject, detail := "approval:"+ask.ID, object{"pattern": ask.Pattern, "tool": waiting.Event.Tool, "event_id": ask.EventID, "position": ask.Position}
	control := core.Control{Type: answer, Agent: ask.Agent, Session: ask.Session, EventID: ask.EventID, Position: ask.Position, Reason: string(body.Why)}
	// From here on, a client that hangs up must not leave the ledger untrue.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), requestTimeout)
	defer cancel()
	position, err := s.order(r, subject, detail, control)
	if err == nil {
		err = s.daemon.AwaitJudged(ctx, ask.Agent, ask.Session, position)
	}
	if err != nil {
		return nil, err
	}
	verdict, err := s.awaitEnding(ctx, ask, cursor)
	if err != nil {
		return nil, err
	}
	cameFirst, refused := verdict.Type == schemas.TypeVerdict && verdict.Operator == r.identity().Name, verdict.Action.AtLeast(schemas.Deny)
	if !cameFirst || refused != (answer == core.Refuse) {
		detail["verdict"], detail["by"] = verdict.Action, cmp.Or(verdict.Operator, verdict.Pattern)
		err = s.ledger.Add(ctx, ledger.New(r.who(), actionVoid, subject, verdict.Reason, detail))
	}
	if !cameFirst || answer == core.Refuse && !refused {
		err = errors.Join(refusal.New(refusal.Conflict, "another answer came first, and the agent got %s: %s", verdict.Action, verdict.Reason), err)
	}
	return object{"verdict": verdict}, err
}

// actionVoid follows an answer that had no effect.
const actionVoid = "void"

// showAnswer says how an ask ended, or gives null.
func (s *Server) showAnswer(r *request) (any, error) {
	ask := schemas.Outcome{Agent: r.query("agent"), Session: r.query("session"), Position: r.number("position", 0, math.MaxInt64)}
	if ask.Agent == "" || ask.Session == "" || ask.Position == 0 {
		r.fail("name an agent, a session and a position")
	}
	if r.err != nil {
		return nil, r.err
	}
	ending, err := s.ending(r.ctx, ask, 0, 0)
	return object{"answer": ending}, err
}

// ending returns an ask's second verdict, or the match which says that its call ran without one; nil if neither is stored.
func (s *Server) ending(ctx context.Context, ask schemas.Outcome, cursor uint64, wait time.Duration) (ending *schemas.Outcome, _ error) {
	subjects := append(outputs.ToSession(schemas.TypeVerdict, ask.Agent, ask.Session), outputs.OfPattern(core.RanPattern)...)
	err := outputs.Read(ctx, s.daemon.Store, subjects, cursor, wait, func(_ uint64, o schemas.Outcome) bool {
		if o.Position == ask.Position && o.Action != schemas.Ask {
			ending = &o
		}
		return ending == nil
	})
	return ending, err
}

func (s *Server) awaitEnding(ctx context.Context, ask schemas.Outcome, cursor uint64) (schemas.Outcome, error) {
	for ok := true; ok; ok = retry.Sleep(ctx, 20*time.Millisecond) {
		if ending, _ := s.ending(ctx, ask, cursor, time.Second); ending != nil {
			return *ending, nil
		}
	}
	return schemas.Outcome{}, errors.New("the answer is in the log, but no verdict has followed yet")
}

// order enters an operator's order in the ledger first, so that none is carried out unrecorded.
func (s *Server) order(r *request, subject string, detail object, control core.Control) (uint64, error) {
	// A client that hangs up must not leave an order entered and not given.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), requestTimeout)
	defer cancel()
	detail["agent"], detail["session"], control.Operator = control.Agent, control.Session, r.identity().Name
	err := s.ledger.Append(ctx, func(entries []ledger.Entry) (*ledger.Entry, error) {
		return ledger.New(r.who(), string(control.Type), subject, control.Reason, detail), answeredAlready(entries, subject)
	})
	if err != nil {
		return 0, err
	}
	return s.daemon.Order(ctx, control)
}

// answeredAlready makes the ledger the place where two answers at once are put in order. An answer that is
// older than any request, to an ask that still waits, was lost with its daemon.
func answeredAlready(entries []ledger.Entry, subject string) error {
	for _, e := range slices.Backward(entries) {
		if time.Since(e.Time) > requestTimeout {
			break
		}
		if e.Subject == subject && (e.Action == string(core.Approve) || e.Action == string(core.Refuse)) {
			return refusal.New(refusal.Conflict, "another answer came first: %s chose to %s it", e.Who, e.Action)
		}
	}
	return nil
}
