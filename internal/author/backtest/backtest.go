// Package backtest judges the archived events under two sets of patterns, and says where they differ.
package backtest

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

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
	Since, Until time.Time
	Agent        string
	Examples     int
}

type sessionKey struct{ agent, session string }

// side is one of the two sets.
type side struct {
	engine      *core.Engine
	matches     map[string]int
	errors      map[string]int
	quarantined map[sessionKey]bool
}

func newSide(rules *rule.Set) *side {
	return &side{core.ForRules(rules, core.Options{}), map[string]int{}, map[string]int{}, map[sessionKey]bool{}}
}

type run struct {
	Options
	Report
	before, after *side
	position      uint64
	shift         uint64 // how far position has run ahead of the archive's
	masked        map[sessionKey]bool
	affected      map[sessionKey]bool
	differences   map[Change]*Difference
}

// Run compares a candidate with a baseline. Both start with nothing remembered.
func Run(ctx context.Context, archive *sink.Archive, baseline, candidate *rule.Set, o Options) (Report, error) {
	r := &run{
		Options: o, before: newSide(baseline), after: newSide(candidate),
		masked: map[sessionKey]bool{}, affected: map[sessionKey]bool{}, differences: map[Change]*Difference{},
	}
	releases, err := readReleases(ctx, archive, o)
	if err != nil {
		return Report{}, fmt.Errorf("read the archive: %w", err)
	}
	for record, err := range archive.Records(ctx, sink.Filter{Agent: o.Agent, Since: o.Since, Until: o.Until}) {
		if err != nil {
			return Report{}, err
		}
		for ; len(releases) > 0 && releases[0].Time <= record.Time.UnixNano(); releases = releases[1:] {
			r.control(releases[0])
		}
		// No set changes what becomes of a retry or of invalid input, though masking could.
		if record.Status == string(core.Accepted) || record.Status == string(core.Refused) {
			r.judge(record)
		}
	}
	r.control(core.Record{Time: o.Until.UnixNano(), Control: true, Data: core.Control{Type: core.Tick}.Encode()})
	return r.report(baseline, candidate), nil
}

// readReleases returns the operators' releases, without which a session would stay in quarantine.
func readReleases(ctx context.Context, archive *sink.Archive, o Options) (releases []core.Record, _ error) {
	rows, err := archive.Query(ctx, `SELECT time, agent, session FROM quarantines
		WHERE released AND time >= toDateTime({since:Int64}) ORDER BY time`, map[string]string{"since": fmt.Sprint(max(o.Since.Unix(), 0))})
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for {
		var at time.Time
		release := core.Control{Type: core.Release}
		if more, err := rows.Scan(&at, &release.Agent, &release.Session); !more {
			return releases, err
		}
		releases = append(releases, core.Record{Time: at.UnixNano(), Control: true, Data: release.Encode()})
	}
}

func (r *run) control(record core.Record) {
	r.position++
	record.Position = r.position
	r.step(record)
}

func (r *run) judge(record sink.Record) {
	// Partitions interleave, and a log that was made anew counts from 1 again.
	r.position = max(r.position+1, record.Position)
	r.shift = r.position - record.Position
	session, isMasked := sessionKey{record.Agent, record.Session}, strings.Contains(record.Raw, maskMark)
	r.masked[session] = r.masked[session] || isMasked
	if r.Events++; isMasked {
		r.Masking.Events++
	}
	if judged := r.step(core.Record{Position: r.position, Time: record.Time.UnixNano(), Data: []byte(record.Raw)}); judged != nil && judged.Check {
		r.Checks++
	}
}

func (r *run) step(record core.Record) *event.Event {
	was, is := r.before.engine.Step(record), r.after.engine.Step(record)
	before, after := r.before.answers(was, record.Position), r.after.answers(is, record.Position)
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
	return is.Event
}

// answers returns, for each event that was told more than allow, its strongest verdict or command.
func (s *side) answers(effects *core.Effects, position uint64) (answers []schemas.Outcome) {
	for _, o := range effects.Outcomes {
		isSecondVerdict := o.Type == schemas.TypeVerdict && o.Position != position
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
