package operator

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/operator/alert"
	"github.com/cepd/cepd/internal/operator/ledger"
	"github.com/cepd/cepd/internal/operator/proposals"
	"github.com/cepd/cepd/internal/operator/refusal"
	"github.com/cepd/cepd/schemas"
)

// status answers even while NATS does not, which is when it is needed most.
func (s *Server) status(r *request) (any, error) {
	status, set, inForce := s.daemon.Status(), s.daemon.Patterns(), s.inForce.Load()
	body := object{
		"operator": r.identity().Name, "role": creds.RoleFrom(r.Context()), "ready": status.Ready, "problems": status.Problems, "warnings": status.Warnings,
		"archive": status.Archive, "observe": inForce != nil && inForce.Config.Observe,
		"patterns": len(set.Patterns()), "patterns_hash": set.Hash(), "autonomy": nil, "approvals": nil, "candidates": nil,
	}
	if state, err := s.desk.State(r.ctx); err == nil {
		body["autonomy"] = state.Autonomy
		body["candidates"] = len(slices.DeleteFunc(slices.Clone(state.Proposals), func(p *proposals.Proposal) bool { return p.State != proposals.Candidate }))
	}
	if status.Ready {
		if waiting, err := s.daemon.Approvals(r.ctx); err == nil {
			body["approvals"] = len(waiting)
		}
	}
	return body, nil
}

func (s *Server) listLedger(r *request) (any, error) {
	limit, before, subject := r.limit(100), r.number("before", math.MaxInt64, math.MaxInt64), r.query("subject")
	if r.err != nil {
		return nil, r.err
	}
	entries, err := s.ledger.Read(r.ctx)
	var page []ledger.Entry
	for _, e := range slices.Backward(entries) {
		if e.Number < before && (subject == "" || e.Subject == subject) && len(page) <= limit && mentions(r.query("q"), e.Who, e.Action, e.Subject, e.Why, e.Detail) {
			page = append(page, e)
		}
	}
	return object{"entries": page[:min(limit, len(page))], "more": len(page) > limit}, err
}

func (s *Server) verifyLedger(r *request) (any, error) {
	ctx, cancel := s.untilStopped(r.Context(), 10*time.Minute)
	defer cancel()
	var copied ledger.Copy
	archive, missing := s.archive()
	if archive != nil {
		var err error
		if copied, err = ledger.ReadCopy(ctx, archive); err != nil {
			missing = fmt.Sprintf("The archive did not answer (%v).", err)
		}
	}
	entries, err := s.ledger.Stored(ctx)
	head, typo := ledger.ReadHead(entries, r.query("head"))
	if typo != nil {
		return nil, refusal.New(refusal.Invalid, "%v", typo)
	}
	v := ledger.Verify(entries, head)
	if missing == "" {
		v.Compare(entries, copied)
	} else {
		v.Notes = append(v.Notes, missing+" Only the chain was checked.")
	}
	return v, err
}

// Webhook is one that alerts go to, without its URL, which is a secret.
type Webhook struct {
	Name     string           `json:"name"`
	Format   string           `json:"format"`
	Severity schemas.Severity `json:"severity"`
	alert.Status
}

func (s *Server) listWebhooks(r *request) (any, error) {
	var webhooks []Webhook
	for _, sender := range s.senders {
		status, err := sender.Status(r.ctx)
		if err != nil {
			return nil, err
		}
		webhooks = append(webhooks, Webhook{sender.Name, sender.Format, sender.Severity, status})
	}
	return object{"webhooks": webhooks}, nil
}

// Delivery is how a test message fared.
type Delivery struct {
	Name  string `json:"name"`
	Error string `json:"error,omitempty"`
}

func (s *Server) testWebhooks(r *request) (any, error) {
	results := make([]Delivery, len(s.senders))
	var posts sync.WaitGroup
	for i, sender := range s.senders {
		results[i].Name = sender.Name
		posts.Go(func() {
			if err := sender.Test(r.ctx, r.who()); err != nil {
				results[i].Error = err.Error()
			}
		})
	}
	posts.Wait()
	return object{"results": results}, nil
}
