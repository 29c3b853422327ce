package core

import (
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/inspect"
	"github.com/cepd/cepd/internal/inspect/flow"
)

// open makes view show a session's event, against that session's past.
func (d *decider) open(view *expr.View, s *session, subject *event.Event) *expr.View {
	d.past.session = s
	d.policy.frame.Open(view, subject, &d.past)
	if view == &d.view && d.prepared != nil && inspect.PreparedFor(d.prepared.Event, subject) {
		view.Ahead = d.prepared
	}
	return view
}

// infer gives a call the labels that nobody gave it. A result has those of its call, if it was joined with one.
func (d *decider) infer(view *expr.View) *expr.View {
	subject := view.Event
	if subject.Kind == event.ToolCall || subject.Kind == event.ToolResult && !subject.Joined {
		subject.Inferred = nil
		if d.policy.corrector.Labeller.Infers(subject) {
			subject.Inferred = inspect.InferLabels(view)
		}
	}
	return view
}

// observe adds sources to a session's data flow.
func (d *decider) observe(s *session, sources []flow.Source) {
	if len(sources) == 0 {
		return
	}
	forgot := false
	s.changeFlow(func(memory *flow.Memory) {
		for _, source := range sources {
			forgot = memory.ObserveAside(source, d.aside) || forgot
		}
	})
	// Long sessions reach this limit routinely; patterns ask forgot() where it matters.
	if forgot {
		d.out.effects.Limits = append(d.out.effects.Limits, "flow_memory")
	}
	d.jobs.observed(s)
}

// noteApproval makes the targets of an approved call the user's own, so that the job is not asked about them again.
func (d *decider) noteApproval(s *session, approved *expr.View) {
	if d.policy.readsFlow {
		d.observe(s, inspect.Approval(approved))
	}
}

func (s *session) changeFlow(change func(*flow.Memory)) {
	if s.flow == nil {
		s.flow = new(flow.Memory)
	}
	before := s.flow.Size()
	change(s.flow)
	s.charge(int(s.flow.Size() - before))
}
