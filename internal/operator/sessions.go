package operator

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/inspect/secret"
	"github.com/cepd/cepd/internal/operator/refusal"
	"github.com/cepd/cepd/schemas"
	"github.com/cepd/cepd/sink"
)

// maxSearched bounds the paging through each partition's sessions, since its checks wait meanwhile.
const maxSearched = 1 << 16

// findSessions merges the partitions' first sessions. Each lists a whole agent's quarantine.
func (s *Server) findSessions(ctx context.Context, q core.SessionQuery) ([]core.SessionInfo, error) {
	sessions, err := s.daemon.Sessions(ctx, q)
	slices.SortFunc(sessions, core.CompareSessions)
	wholeAgents := map[string]bool{}
	sessions = slices.DeleteFunc(sessions, func(info core.SessionInfo) bool {
		repeated := info.Session == "" && wholeAgents[info.Agent]
		wholeAgents[info.Agent] = wholeAgents[info.Agent] || info.Session == ""
		return repeated
	})
	return sessions[:min(q.Limit, len(sessions))], err
}

func (s *Server) listSessions(r *request) (any, error) {
	quarantined, limit, offset := r.flag("quarantined"), r.limit(100), int(r.number("offset", 0, maxSearched))
	if r.err != nil {
		return nil, r.err
	}
	q := core.SessionQuery{Agent: r.query("agent"), Session: r.query("session"), Text: strings.TrimSpace(r.query("q")), Limit: offset + limit + 1}
	sessions, err := s.findSessions(r.ctx, q)
	if err != nil {
		return nil, err
	}
	if quarantined { // they come first
		sessions = slices.DeleteFunc(sessions, func(info core.SessionInfo) bool { return !info.Quarantined })
	}
	for i := range sessions {
		sessions[i].Reason = secret.Mask(sessions[i].Reason)
	}
	more := len(sessions) > offset+limit
	body := object{"sessions": sessions[min(offset, len(sessions)):min(offset+limit, len(sessions))], "more": more}
	if archive, _ := s.archive(); archive != nil && q.Text != "" && !quarantined && !more {
		body["forgotten"], err = forgottenSessions(r.ctx, archive, q, sessions, limit)
	}
	return body, err
}

// forgottenSessions searches the archive for the latest sessions that the engine no longer remembers.
func forgottenSessions(ctx context.Context, archive *sink.Archive, q core.SessionQuery, known []core.SessionInfo, limit int) (found []core.SessionInfo, _ error) {
	rows, err := archive.Query(ctx, `SELECT agent, session, max(time) AS last FROM events
		WHERE ({agent:String} = '' OR agent = {agent:String}) AND positionCaseInsensitiveUTF8(concatWithSeparator('\n', agent, session, role), {text:String}) > 0
		GROUP BY agent, session ORDER BY last DESC LIMIT {limit:UInt64}`,
		map[string]string{"agent": q.Agent, "text": q.Text, "limit": fmt.Sprint(limit + len(known))})
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	isKnown := map[[2]string]bool{}
	for _, info := range known {
		isKnown[[2]string{info.Agent, info.Session}] = true
	}
	for {
		var info core.SessionInfo
		if more, err := rows.Scan(&info.Agent, &info.Session, &info.LastSeen); !more || len(found) == limit {
			return found, err
		}
		if !isKnown[[2]string{info.Agent, info.Session}] {
			found = append(found, info)
		}
	}
}

func (s *Server) terminate(r *request) (any, error) { return s.quarantine(r, core.Terminate) }
func (s *Server) release(r *request) (any, error)   { return s.quarantine(r, core.Release) }

func (s *Server) quarantine(r *request, kind core.ControlType) (any, error) {
	var body struct {
		Agent      string `json:"agent"`
		Session    string `json:"session"`
		WholeAgent bool   `json:"whole_agent"`
		Unseen     bool   `json:"unseen"`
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
	known, err := s.findSessions(r.ctx, core.SessionQuery{Agent: body.Agent, Session: body.Session, Limit: 2})
	switch {
	case err != nil:
	case kind == core.Release:
		err = checkQuarantined(known, body.Agent, body.Session)
	case !body.Unseen && !slices.ContainsFunc(known, func(info core.SessionInfo) bool { return body.WholeAgent || info.Session == body.Session }):
		err = refusal.New(refusal.NotFound, `the engine has not seen %s lately: check the spelling or, to stop it in advance, say "unseen"`,
			strings.TrimSuffix(body.Agent+"/"+body.Session, "/"))
	}
	if err != nil {
		return nil, err
	}
	subject := subjectOf(body.Agent, body.Session, body.WholeAgent)
	position, err := s.order(r, subject, object{}, core.Control{Type: kind, Agent: body.Agent, Session: body.Session, Reason: string(body.Why)})
	if err == nil {
		err = s.daemon.AwaitJudged(r.ctx, body.Agent, body.Session, position)
	}
	return object{"position": position}, err
}

// subjectOf is how the ledger names a session, or its agent.
func subjectOf(agent, session string, wholeAgent bool) string {
	if wholeAgent {
		return "agent:" + agent
	}
	return "session:" + agent + "/" + session
}

func checkQuarantined(known []core.SessionInfo, agent, session string) error {
	holds := func(session string) bool {
		return slices.ContainsFunc(known, func(info core.SessionInfo) bool { return info.Session == session && info.Quarantined })
	}
	switch {
	case session != "" && holds(""):
		return refusal.New(refusal.Conflict, "the whole agent %q is in quarantine: release that first", agent)
	case session == "" && !holds(""):
		return refusal.New(refusal.Conflict, "the agent %q is not in quarantine as a whole", agent)
	case !holds(session):
		return refusal.New(refusal.Conflict, "the session %q of %q is not in quarantine", session, agent)
	}
	return nil
}
