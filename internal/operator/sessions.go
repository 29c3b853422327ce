package operator

import (
	"context"
	"slices"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/inspect/secret"
	"github.com/cepd/cepd/internal/operator/refusal"
	"github.com/cepd/cepd/schemas"
)

// maxSearched bounds a search of each partition's sessions, since its checks wait meanwhile.
const maxSearched = 1 << 16

// findSessions asks for ever more sessions until enough fit. All says that none was left out.
func (s *Server) findSessions(ctx context.Context, agent string, quarantined bool, enough int) (_ []core.SessionInfo, all bool, _ error) {
	for limit := min(enough, 1024); ; limit = min(8*limit, maxSearched) {
		sessions, err := s.daemon.Sessions(ctx, agent, limit)
		if quarantined { // they come first
			sessions = slices.DeleteFunc(sessions, func(info core.SessionInfo) bool { return !info.Quarantined })
		}
		all = len(sessions) < limit
		wholeAgents := map[string]bool{} // each partition lists them
		sessions = slices.DeleteFunc(sessions, func(info core.SessionInfo) bool {
			repeated := info.Session == "" && wholeAgents[info.Agent]
			wholeAgents[info.Agent] = wholeAgents[info.Agent] || info.Session == ""
			return repeated
		})
		if err != nil || all || limit == maxSearched || min(len(sessions), limit) >= enough {
			return sessions, all, err
		}
	}
}

func (s *Server) listSessions(r *request) (any, error) {
	quarantined, limit := r.flag("quarantined"), r.limit(100)
	if r.err != nil {
		return nil, r.err
	}
	sessions, all, err := s.findSessions(r.ctx, r.query("agent"), quarantined, limit+1)
	slices.SortStableFunc(sessions, func(a, b core.SessionInfo) int {
		if a.Quarantined == b.Quarantined {
			return b.LastSeen.Compare(a.LastSeen)
		} else if a.Quarantined {
			return -1
		}
		return 1
	})
	for i := range sessions {
		sessions[i].Reason = secret.Mask(sessions[i].Reason)
	}
	return object{"sessions": sessions[:min(limit, len(sessions))], "more": !all || len(sessions) > limit}, err
}

func (s *Server) terminate(r *request) (any, error) { return s.quarantine(r, core.Terminate) }
func (s *Server) release(r *request) (any, error)   { return s.quarantine(r, core.Release) }

func (s *Server) quarantine(r *request, kind core.ControlType) (any, error) {
	var body struct {
		Agent      string `json:"agent"`
		Session    string `json:"session"`
		WholeAgent bool   `json:"whole_agent"`
		Why        why    `json:"why"`
	}
	switch err := r.decode(&body); {
	case err != nil:
		return nil, err
	case body.Agent == "" || (body.Session == "") != body.WholeAgent:
		return nil, refusal.New(refusal.Invalid, `name an "agent", and either a "session" or "whole_agent": true`)
	case max(len(body.Agent), len(body.Session)) > schemas.MaxNameBytes:
		return nil, refusal.New(refusal.Invalid, "an agent's or a session's name has at most %d bytes", schemas.MaxNameBytes)
	}
	if kind == core.Release {
		if err := s.checkQuarantined(r, body.Agent, body.Session); err != nil {
			return nil, err
		}
	}
	subject := "session:" + body.Agent + "/" + body.Session
	if body.WholeAgent {
		subject = "agent:" + body.Agent
	}
	position, err := s.order(r, subject, object{}, core.Control{Type: kind, Agent: body.Agent, Session: body.Session, Reason: string(body.Why)})
	if err == nil {
		err = s.daemon.AwaitJudged(r.ctx, body.Agent, body.Session, position)
	}
	return object{"position": position}, err
}

func (s *Server) checkQuarantined(r *request, agent, session string) error {
	held, all, err := s.findSessions(r.ctx, agent, true, maxSearched)
	holds := func(session string) bool {
		return slices.ContainsFunc(held, func(info core.SessionInfo) bool { return info.Session == session })
	}
	switch {
	case err != nil || !all:
		return err
	case session != "" && holds(""):
		return refusal.New(refusal.Conflict, "the whole agent %q is in quarantine: release that first", agent)
	case session == "" && !holds(""):
		return refusal.New(refusal.Conflict, "the agent %q is not in quarantine as a whole", agent)
	case !holds(session):
		return refusal.New(refusal.Conflict, "the session %q of %q is not in quarantine", session, agent)
	}
	return nil
}
