package operator

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/inspect/secret"
	"github.com/cepd/cepd/internal/inspect/view"
	"github.com/cepd/cepd/internal/log/outputs"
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
	_, err = s.order(r, "approval:"+ask.ID, object{"pattern": ask.Pattern, "tool": waiting.Event.Tool, "event_id": ask.EventID, "position": ask.Position},
		core.Control{Type: answer, Agent: ask.Agent, Session: ask.Session, EventID: ask.EventID, Position: ask.Position, Reason: string(body.Why)})
	if err != nil {
		return nil, err
	}
	verdict, err := s.secondVerdict(r.ctx, ask, cursor)
	if err == nil && (verdict.Operator != r.identity().Name || answer == core.Refuse && !verdict.Action.AtLeast(schemas.Deny)) {
		err = refusal.New(refusal.Conflict, "another answer came first, and the agent got %s: %s", verdict.Action, verdict.Reason)
	}
	return object{"verdict": verdict}, err
}

// secondVerdict waits for what the agent was told.
func (s *Server) secondVerdict(ctx context.Context, ask schemas.Outcome, cursor uint64) (verdict schemas.Outcome, err error) {
	subjects := outputs.ToSession(schemas.TypeVerdict, ask.Agent, ask.Session)
	for verdict.ID == "" && err == nil {
		err = outputs.Read(ctx, s.daemon.Store, subjects, cursor, requestTimeout, func(next uint64, o schemas.Outcome) bool {
			if cursor = next; o.Position == ask.Position && o.Action != schemas.Ask {
				verdict = o
			}
			return verdict.ID == ""
		})
	}
	if err != nil {
		err = errors.New("the answer is in the log, but no verdict has followed yet")
	}
	return verdict, err
}

// order enters an operator's order in the ledger first, so that none is carried out unrecorded.
func (s *Server) order(r *request, subject string, detail object, control core.Control) (uint64, error) {
	// A client that hangs up must not leave an order entered and not given.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), requestTimeout)
	defer cancel()
	detail["agent"], detail["session"], control.Operator = control.Agent, control.Session, r.identity().Name
	if err := s.ledger.Add(ctx, ledger.New(r.who(), string(control.Type), subject, control.Reason, detail)); err != nil {
		return 0, err
	}
	return s.daemon.Order(ctx, control)
}
