package core

import (
	"fmt"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/state"
	"github.com/cepd/cepd/schemas"
	"github.com/cepd/cepd/window"
)

// localLane is the lane that owns sessions: of one partition, or of the whole log.
type localLane struct {
	*common
	loader   *loader
	gate     *gate
	decider  *decider
	enforcer *enforcer
	desk     *askDesk
	link     *link
	matcher  *window.Matcher
}

func newLocalLane(c *common, judge *judge, link *link, loader *loader) *localLane {
	desk := &askDesk{c}
	enforcer := &enforcer{common: c, desk: desk}
	decider := &decider{common: c, judge: judge, link: link, desk: desk, enforcer: enforcer, jobs: &jobLink{c, link}, past: past{common: c}}
	gate := &gate{common: c, quota: &quota{common: c, desk: desk, enforcer: enforcer}, decider: decider}
	return &localLane{
		common: c, loader: loader, gate: gate, decider: decider,
		enforcer: enforcer, desk: desk, link: link, matcher: judge.matcher,
	}
}

func (l *localLane) arrive(time int64) { l.advance(time) }

func (l *localLane) takeEvent(record Record, a *arrival) { l.gate.admit(&record, a) }

func (l *localLane) takeControl(control Control, _ int64) error {
	switch {
	case control.Type == Barrier:
		l.link.mark()
		return nil
	case control.configures():
		defer l.link.mark()
		return l.loader.configure(*control.Config, turn{order: l.clock.firstOrder()})
	case control.Type == forward:
		return nil
	case control.Type == act:
		return l.act(control)
	case control.Type == share:
		return l.decider.jobs.take(control)
	}
	return l.obey(control)
}

// act announces the wide lane's matches, and follows them up as its own.
func (l *localLane) act(control Control) error {
	items, err := l.link.receive(control)
	if err != nil {
		return err
	}
	for _, item := range items {
		subject := l.policy.frame.Unpack(item.event).Event
		subject.Time = l.clock.now
		match := decodeOutcome(item.payload)
		l.out.add(match)
		l.decider.followUp(l.roster.open(subject), subject, []schemas.Outcome{match}, false)
	}
	return nil
}

// obey carries out an operator's record, or the daemon's.
func (l *localLane) obey(control Control) error {
	if control.Agent == "" {
		return fmt.Errorf("the %s record names no agent", control.Type)
	}
	switch control.Type {
	case Terminate:
		l.enforcer.terminate(control)
	case Release:
		return l.enforcer.release(control.Agent, control.Session)
	case Slowed:
		subject := &event.Event{Agent: control.Agent, Session: control.Session, Position: l.clock.position, Time: l.clock.now}
		l.gate.quota.report(subject, errSlowed)
	case Approve, Refuse, Reviewed:
		waiting := l.roster.find(control.Agent, control.Session).findAsk(func(ref event.Ref) bool {
			return ref.Name() == control.EventID && (control.Position == 0 || ref.Position == control.Position)
		})
		switch {
		case waiting == nil:
			return errNoSuchAsk
		case control.Type == Reviewed:
			return l.decider.takeReview(waiting, control)
		case control.Type == Approve:
			l.decider.approve(waiting, control)
		default:
			l.desk.refuse(waiting, control.Operator, control.Reason)
		}
	default:
		return fmt.Errorf("unknown control record %q", control.Type)
	}
	return nil
}

func (l *localLane) advance(now int64) {
	for next := l.nextDue(); next.At < now; next = l.nextDue() {
		l.moveTo(next.At) // which may drop the session that was due
		if waiting, due := l.roster.asks.First(); next == due {
			l.desk.refuse(waiting, "", "Nobody answered in time.")
		} else if next == l.matcher.NextTimer() {
			l.decider.fireTimer()
		}
	}
	l.moveTo(now)
}

func (l *localLane) nextDue() state.Due {
	next := l.matcher.NextTimer()
	if _, due := l.roster.asks.First(); due.Before(next) {
		return due
	}
	return next
}

func (l *localLane) nextDeadline() int64 { return l.nextDue().At }

func (l *localLane) rehearse(_ turn, readHistory func()) { readHistory() }

// backlog is always empty, since a local lane judges each record as it comes.
func (l *localLane) backlog() *merger { return new(newMerger()) }
