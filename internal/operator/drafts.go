package operator

import (
	"bytes"
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cepd/cepd/internal/author/backtest"
	"github.com/cepd/cepd/internal/author/offline"
	"github.com/cepd/cepd/internal/author/patterntest"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/inspect/view"
	"github.com/cepd/cepd/internal/operator/proposals"
	"github.com/cepd/cepd/internal/operator/refusal"
	"github.com/cepd/cepd/internal/text/lines"
	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

const (
	maxTriedEvents  = 1000
	maxExamples     = 100
	backtestTimeout = time.Hour
)

func (s *Server) compile(ctx context.Context, text string, test bool) (*proposals.Draft, error) {
	if err := s.drafting.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.drafting.Release(1)
	draft, err := proposals.Lint(s.daemon.Patterns(), text, s.daemon.Validate)
	if err == nil && test {
		draft.Test()
	}
	return draft, err
}

// enforced returns the rules in force with a draft on top, which must lint.
func (s *Server) enforced(ctx context.Context, text string, alone bool) (*rule.Set, error) {
	draft, err := s.compile(ctx, text, false)
	if err != nil {
		return nil, err
	}
	if !draft.OK {
		return nil, &proposals.Unfit{Review: draft.Review}
	}
	return draft.Enforced(alone), nil
}

func (s *Server) lint(r *request) (any, error) { return s.review(r, false) }
func (s *Server) test(r *request) (any, error) { return s.review(r, true) }

func (s *Server) review(r *request, test bool) (any, error) {
	var body struct {
		YAML string `json:"yaml"`
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	draft, err := s.compile(r.ctx, body.YAML, test)
	if err != nil {
		return nil, err
	}
	return draft.Review, nil
}

type triedEvent struct {
	Number   int               `json:"number"`
	Status   core.Status       `json:"status"`
	Cause    string            `json:"cause,omitempty"`
	Action   schemas.Action    `json:"action"`
	Event    *view.Event       `json:"event,omitempty"`
	Outcomes []schemas.Outcome `json:"outcomes"`
}

func (s *Server) try(r *request) (any, error) {
	var body struct {
		YAML   string         `json:"yaml"`
		Events jsontext.Value `json:"events"`
		Alone  bool           `json:"alone"`
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	inputs, err := readEvents(body.Events)
	if err != nil {
		return nil, err
	}
	rules, err := s.enforced(r.ctx, body.YAML, body.Alone)
	if err != nil {
		return nil, err
	}
	var steps []triedEvent
	driver := offline.ForRules(rules, core.DefaultConfig())
	for i, in := range inputs {
		effects := driver.Feed(in)
		step := triedEvent{Number: i + 1, Status: effects.Status, Cause: effects.Cause, Action: patterntest.Answer(effects).Action}
		if step.Outcomes = append(step.Outcomes, effects.Outcomes...); effects.Event != nil && effects.Status != core.Invalid {
			step.Event = view.Of(effects.Event).Brief()
		}
		steps = append(steps, step)
	}
	return object{"steps": steps}, nil
}

// readEvents takes an array, or a string of JSON Lines.
func readEvents(text []byte) (inputs []offline.Input, _ error) {
	if bytes.HasPrefix(text, []byte(`"`)) {
		text, _ = jsontext.AppendUnquote(nil, text) // it was parsed already
	}
	clock := patterntest.Epoch.Add(-time.Second).UnixNano()
	for line, err := range lines.Read("events", bytes.NewReader(text)) {
		if err != nil {
			return nil, refusal.New(refusal.Invalid, "%v", err)
		}
		if len(inputs) == maxTriedEvents {
			return nil, refusal.New(refusal.TooLarge, "there are more than the limit of %d events", maxTriedEvents)
		}
		in := offline.Event(withDefaults(line.Data))
		clock = cmp.Or(in.Time, clock+int64(time.Second))
		inputs = append(inputs, in.At(clock))
	}
	if len(inputs) == 0 {
		return nil, refusal.New(refusal.Invalid, `give some "events"`)
	}
	return inputs, nil
}

func withDefaults(data []byte) []byte {
	compact := jsontext.Value(bytes.Clone(data))
	if compact.Compact() != nil || compact.Kind() != '{' {
		return data
	}
	object := event.Object(compact)
	for _, field := range [][2]string{{"agent", `"agent"`}, {"session", `"session"`}, {"kind", `"tool_call"`}} {
		if object.Get(field[0]) == "" {
			object = object.With(field[0], event.Value(field[1]))
		}
	}
	return []byte(object)
}

// Backtest is a request for one. It names one candidate.
type Backtest struct {
	Since    string `json:"since,omitempty"`
	Until    string `json:"until,omitempty"`
	Agent    string `json:"agent,omitempty"`
	Examples int    `json:"examples"`

	Proposal int               `json:"proposal,omitempty"`
	YAML     string            `json:"yaml,omitempty"`
	Sources  []patterns.Source `json:"sources,omitempty"`
}

func (s *Server) backtest(r *request) (any, error) {
	body := Backtest{Examples: 3}
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	options := backtest.Options{
		Settings: s.daemon.Settings(),
		Since:    r.moment("since", cmp.Or(body.Since, "7d")), Until: r.moment("until", cmp.Or(body.Until, "0s")), Agent: body.Agent, Examples: body.Examples,
	}
	if !options.Since.Before(options.Until) || body.Examples < 0 || body.Examples > maxExamples {
		r.fail("since must lie before until, and examples be from 0 to %d", maxExamples)
	}
	archive, missing := s.archive()
	if r.err != nil {
		return nil, r.err
	} else if archive == nil {
		return nil, refusal.New(refusal.Conflict, "a backtest reads the archive. %s", missing)
	}
	if !s.backtesting.TryAcquire(1) {
		return nil, refusal.New(refusal.TooMany, "another backtest is running")
	}
	defer s.backtesting.Release(1)
	baseline, candidate, err := s.setsOf(r.ctx, body)
	if err != nil {
		return nil, err
	}
	ctx, cancel := s.untilStopped(r.Context(), backtestTimeout)
	defer cancel()
	return backtest.Run(ctx, archive, baseline, candidate, options)
}

func (s *Server) setsOf(ctx context.Context, b Backtest) (baseline, candidate *rule.Set, _ error) {
	state, err := s.desk.State(ctx)
	if err != nil {
		return nil, nil, err
	}
	hasProposal, hasDraft, hasSources := b.Proposal != 0, strings.TrimSpace(b.YAML) != "", len(b.Sources) > 0
	switch {
	case hasProposal && !hasDraft && !hasSources:
		with, without, err := s.desk.Enforcing(state, b.Proposal)
		if err != nil {
			return nil, nil, err
		}
		return without.Rules(), with.Rules(), nil
	case hasDraft && !hasProposal && !hasSources:
		candidate, err = s.enforced(ctx, b.YAML, false)
		return s.daemon.Patterns().Rules(), candidate, err
	case hasSources && !hasProposal && !hasDraft:
		layers, err := state.Compose(b.Sources, s.daemon.Validate)
		if err != nil {
			return nil, nil, refusal.New(refusal.Invalid, "%v", err)
		}
		return s.daemon.Patterns().Rules(), layers.Set.Rules(), nil
	}
	return nil, nil, refusal.New(refusal.Invalid, `name one candidate: a "proposal", a draft as "yaml", or "sources"`)
}
