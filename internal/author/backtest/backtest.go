// Package backtest judges the archived events under two sets of patterns, and says where they differ.
package backtest

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/author/offline"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/schemas"
	"github.com/cepd/cepd/sink"
)

// maskMark begins what the archive holds in place of a secret.
const maskMark = "[REDACTED:"

// Options choose the events, and how many examples of each difference to keep.
type Options struct {
	// Settings give both sets their limits. The patterns in it are not used.
	Settings core.Config
	// Reviewer, if set, answers for both sets. Otherwise a call that was cleared counts as approved.
	Reviewer offline.Reviewer

	Since, Until time.Time
	Agent        string
	Examples     int
}

type sessionKey struct{ agent, session string }

// side is one of the two sets.
type side struct {
	driver      *offline.Driver
	matches     map[string]int
	errors      map[string]int
	quarantined map[sessionKey]bool
}

func newSide(rules *rule.Set, settings core.Config) *side {
	return &side{offline.ForRules(rules, settings), map[string]int{}, map[string]int{}, map[sessionKey]bool{}}
}

type run struct {
	Options
	Report
	before, after *side
	shift         uint64              // how far the positions have run ahead of the archive's
	approved      map[eventKey]string // the name that each approved event has in this run
	masked        map[sessionKey]bool
	affected      map[sessionKey]bool
	differences   map[Change]*Difference
}

// Run compares a candidate with a baseline. Both start with nothing remembered.
func Run(ctx context.Context, archive *sink.Archive, baseline, candidate *rule.Set, o Options) (Report, error) {
	settings := enforcing(o.Settings)
	if o.Reviewer != nil {
		settings = offline.WithReviewer(settings)
	}
	r := &run{
		Options: o, before: newSide(baseline, settings), after: newSide(candidate, settings), approved: map[eventKey]string{},
		masked: map[sessionKey]bool{}, affected: map[sessionKey]bool{}, differences: map[Change]*Difference{},
	}
	orders, err := readOrders(ctx, archive, o)
	if err != nil {
		return Report{}, fmt.Errorf("read the archive: %w", err)
	}
	for _, order := range orders {
		if order.Type == core.Approve {
			r.approved[order.approves()] = ""
		}
	}
	for record, err := range archive.Records(ctx, sink.Filter{Agent: o.Agent, Since: o.Since, Until: o.Until}) {
		if err != nil {
			return Report{}, err
		}
		for ; len(orders) > 0 && orders[0].precedes(record); orders = orders[1:] {
			r.obey(orders[0])
		}
		// No set changes what becomes of a retry or of invalid input, though masking could.
		if record.Status == string(core.Accepted) || record.Status == string(core.Refused) {
			r.judge(record)
		}
	}
	for _, order := range orders {
		r.obey(order)
	}
	r.step(offline.Tick().At(o.Until.UnixNano()))
	return r.report(baseline, candidate), nil
}

// obey gives an order to both sides. One that had not asked, or not quarantined, ignores it.
func (r *run) obey(o order) {
	o.EventID = r.approved[o.approves()]
	r.step(offline.Control(o.Control).At(o.time.UnixNano()))
}

func (r *run) judge(record sink.Record) {
	// Partitions interleave, and a log that was made anew counts from 1 again.
	position := max(r.before.driver.Position()+1, record.Position)
	r.shift = position - record.Position
	in := offline.Event([]byte(record.Raw)).At(record.Time.UnixNano()).AtPosition(position)

	// An event without an id is named after its position, which may have shifted.
	archived := eventKey{record.Log, record.Agent, record.Session, event.Ref{ID: in.Decoded.ID, Position: record.Position}.Name()}
	if _, isApproved := r.approved[archived]; isApproved {
		r.approved[archived] = event.Ref{ID: in.Decoded.ID, Position: position}.Name()
	}
	r.count(record, in.Decoded.Check)
	r.step(in)
}

func (r *run) count(record sink.Record, isCheck bool) {
	session, isMasked := sessionKey{record.Agent, record.Session}, strings.Contains(record.Raw, maskMark)
	r.masked[session] = r.masked[session] || isMasked
	r.Events++
	if isMasked {
		r.Masking.Events++
	}
	if isCheck {
		r.Checks++
	}
}

func (r *run) step(in offline.Input) {
	was, is := r.before.driver.FeedReviewed(in, r.Reviewer), r.after.driver.FeedReviewed(in, r.Reviewer)
	before, after := r.before.answers(was), r.after.answers(is)
	for _, answer := range after {
		r.compare(answerTo(before, answer), answer, was.Event)
	}
	for _, answer := range before {
		if other := answerTo(after, answer); other.Action == schemas.Allow {
			r.compare(answer, other, was.Event)
		}
	}
	r.before.noteQuarantines(was)
	r.after.noteQuarantines(is)
}

// answers returns, for each event that was told more than allow, its strongest verdict or command.
func (s *side) answers(effects *core.Effects) (answers []schemas.Outcome) {
	for _, o := range effects.Outcomes {
		isSecondVerdict := o.Type == schemas.TypeVerdict && o.Position != s.driver.Position()
		switch i := slices.IndexFunc(answers, func(a schemas.Outcome) bool { return a.Position == o.Position }); {
		case o.Type == schemas.TypeMatch:
			if s.matches[o.Pattern]++; o.Error != "" {
				s.errors[o.Pattern]++
			}
		case o.Action == schemas.Allow || isSecondVerdict:
		case i < 0:
			answers = append(answers, o)
		case !answers[i].Action.AtLeast(o.Action):
			answers[i] = o
		}
	}
	return answers
}

func (s *side) noteQuarantines(effects *core.Effects) {
	for _, q := range effects.Quarantines {
		s.quarantined[sessionKey{q.Agent, q.Session}] = !q.Released
	}
}

// answerTo finds the other side's answer to the same event.
func answerTo(answers []schemas.Outcome, to schemas.Outcome) schemas.Outcome {
	for _, answer := range answers {
		if answer.Position == to.Position {
			return answer
		}
	}
	return schemas.Outcome{Action: schemas.Allow}
}

func sameAnswer(a, b schemas.Outcome) bool {
	sameText := a.Text == b.Text || a.Text != nil && b.Text != nil && *a.Text == *b.Text
	return a.Action == b.Action && a.Tool == b.Tool && a.To == b.To && sameText && bytes.Equal(a.Args, b.Args)
}
