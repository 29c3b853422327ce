package core

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/inspect/flow"
)

// A job is the sessions that share a root. Each keeps its own memory of what it
// was told and read, and is judged against the memories of them all.

// A session is judged against the latest so many others, and so much of their text. The rest counts as forgotten.
const (
	maxJobMembers = 32
	maxJobBytes   = 8 << 20
)

// membership is a session's part in a job.
type membership struct {
	root   string // the first that it named: naming another does not take it out
	joined uint64 // the position of that event

	// The rest is for a log with several partitions; see jobLink.
	mirror  bool   // another partition owns the session
	shared  uint64 // how many of its sources the other partitions have been sent
	replies uint64 // how many partitions have answered its joining
}

func (m *membership) bytes() int { return 64 + len(m.root) }

// root returns the job that the session named or, if it named none, the one that it may be the root of.
func (s *session) root() string {
	if s.job != nil && s.job.root != "" {
		return s.job.root
	}
	return s.Name
}

func (s *session) isMirror() bool { return s.job != nil && s.job.mirror }

func (s *session) joinedAt() uint64 {
	if s.job == nil {
		return 0
	}
	return s.job.joined
}

// membership makes the session's record if need be. A root that names no root has one only to count what it has shared.
func (s *session) membership() *membership {
	if s.job == nil {
		s.job = new(membership)
		s.charge(s.job.bytes())
	}
	return s.job
}

// join puts a session in the job that an event names, and reports whether that is new.
func (r *roster) join(s *session, naming *event.Event) bool {
	if naming.Root == "" || s.job != nil && s.job.root != "" {
		return false
	}
	job := s.membership()
	job.root, job.joined = strings.Clone(naming.Root), naming.Position
	s.charge(len(job.root))
	r.enlist(s)
	return true
}

func byJoining(a, b *session) int {
	return cmp.Or(cmp.Compare(a.joinedAt(), b.joinedAt()), cmp.Compare(a.totals.Started, b.totals.Started),
		cmp.Compare(a.Account.Agent, b.Account.Agent), cmp.Compare(a.Name, b.Name))
}

func (r *roster) enlist(s *session) {
	if s.job == nil || s.job.root == "" {
		return
	}
	at, _ := slices.BinarySearchFunc(r.jobs[s.job.root], s, byJoining)
	r.jobs[s.job.root] = slices.Insert(r.jobs[s.job.root], at, s)
}

func (r *roster) discharge(s *session) {
	if s.job == nil || s.job.root == "" {
		return
	}
	r.jobs[s.job.root] = slices.DeleteFunc(r.jobs[s.job.root], func(other *session) bool { return other == s })
	if len(r.jobs[s.job.root]) == 0 {
		delete(r.jobs, s.job.root)
	}
}

// members returns a job's sessions, the first to join first. It is empty unless some session named the root.
func (r *roster) members(root string) []*session {
	if len(r.jobs[root]) == 0 {
		return nil
	}
	var silent []*session // those that have the root's id, and named no root
	for agent := range r.space.Accounts {
		if s := r.table.find(r.table.hash(agent, root), agent, root); s != nil && (s.job == nil || s.job.root == "") {
			silent = append(silent, s)
		}
	}
	slices.SortFunc(silent, byJoining)
	return append(silent, r.jobs[root]...)
}

// past is what the session at hand is judged against. It is what patterns' functions find in View.Flow.
type past struct {
	*common
	session *session
}

// Own returns the session's own memory, or nil.
func (p *past) Own() *flow.Memory { return p.session.flow }

// Job returns the memory of the session's job, or nil.
func (p *past) Job() *flow.Memory {
	own := p.session
	sessions := p.roster.members(own.root())
	speaker := p.speaker(sessions)
	if len(sessions) <= 1 && (speaker == own || len(sessions) == 0) {
		return own.flow
	}
	var members []flow.Member
	others, bytes, partial := 0, int64(0), false
	for _, s := range slices.Backward(sessions) {
		if s != own && s != speaker {
			if others, bytes = others+1, bytes+s.flow.TextSize(); others > maxJobMembers || bytes > maxJobBytes {
				partial = true
				continue
			}
		}
		members = append(members, flow.Member{Agent: s.Account.Agent, Session: s.Name, Memory: s.flow, Own: s == own, Speaks: s == speaker})
	}
	return flow.Join(members, partial)
}

// speaker returns the session whose inputs are the user's words, or nil while that cannot be told.
// A session with the root's id hears only its own user, so nobody can speak in its place by taking that id.
func (p *past) speaker(sessions []*session) *session {
	own := p.session
	if own.Name == own.root() {
		return own
	}
	if at := slices.IndexFunc(sessions, func(s *session) bool { return s.Name == own.root() }); at >= 0 {
		return sessions[at]
	}
	if int(own.job.replies) < p.policy.config.Partitions-1 {
		return nil // the root may yet turn up in another partition
	}
	return sessions[0]
}
