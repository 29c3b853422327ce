package engine

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/cepd/cepd/correct"
	"github.com/cepd/cepd/internal/codec"
	"github.com/cepd/cepd/internal/event"
	"github.com/cepd/cepd/internal/rule"
	"github.com/cepd/cepd/schemas"
	"github.com/cepd/cepd/window"
)

// When the log is split, each local lane forwards the judged events that concern
// wide patterns, and the wide lane passes its matches back to the session's lane.
// Both go through the log, as items that carry the sender's order, so that a repeat is dropped.

// maxLaneItemBytes lets an item, in base64, fit one record.
const maxLaneItemBytes = 500_000

// laneItem is a forwarded event or, with match set, a match and its event.
type laneItem struct {
	order    uint64
	event    string
	cause    string
	happened bool
	match    string
}

// wideInterest is what the wide lane wants to be sent.
type wideInterest struct {
	index      *rule.Index
	use        event.Use
	candidates []*rule.Pattern
}

func newWideInterest(patterns []*rule.Pattern) *wideInterest {
	interest := &wideInterest{index: rule.NewIndex(patterns), use: rule.FeedbackUse}
	for _, p := range patterns {
		interest.use.Add(p.Reads)
	}
	return interest
}

func (e *Engine) forward(subject *event.Event, cause string, happened bool) {
	if e.wide == nil {
		return
	}
	if e.wide.candidates = e.wide.index.Append(e.wide.candidates[:0], subject); len(e.wide.candidates) > 0 {
		e.appendItem(forward, subject, laneItem{event: e.pack(subject, e.wide.use), cause: cause, happened: happened})
	}
}

func (e *Engine) appendItem(kind ControlType, subject *event.Event, item laneItem) {
	if len(item.event)+len(item.match) > maxLaneItemBytes {
		e.reportLimit(subject, errLaneRecord)
		slim := *subject
		slim.Args, slim.Text, slim.Error, slim.Attrs, slim.Calls, slim.User = "", "", "", "", nil, ""
		if id := subject.User.Get("id"); id != "" && len(id) <= schemas.MaxNameBytes {
			slim.User = slim.User.With("id", id)
		}
		item.event = e.pack(&slim, event.Use{Fields: event.AllFields})
	}
	var w codec.Writer
	w.Uint(e.nextOrder())
	w.String(item.event)
	w.String(item.cause)
	w.Bool(item.happened)
	w.String(item.match)
	e.effects.Appends = append(e.effects.Appends, Append{
		Wide: kind == forward, Agent: subject.Agent, Session: subject.Session, Data: Control{Type: kind, Lane: w.Bytes}.Encode(),
	})
}

// JoinForwards makes one record of several appends for the wide lane.
func JoinForwards(appends []Append) []byte {
	joined := Control{Type: forward}
	for _, a := range appends {
		var one Control
		if err := json.Unmarshal(a.Data, &one); err != nil {
			panic(err) // appendItem wrote it
		}
		joined.Lane = append(joined.Lane, one.Lane...)
	}
	return joined.Encode()
}

func (e *Engine) takeFromLane(control Control) error {
	if (control.Type == forward) != e.options.Wide {
		return nil
	}
	for r := (codec.Reader{Rest: string(control.Lane)}); r.Rest != ""; {
		item := laneItem{r.Uint(), r.String(), r.String(), r.Bool(), r.String()}
		if r.Err != nil {
			return fmt.Errorf("the %s record is damaged: %w", control.Type, r.Err)
		}
		view := e.frame.Unpack(item.event)
		bucket := e.bucket(view.Event)
		if item.order <= e.laneMarks[bucket] {
			continue
		}
		e.laneMarks[bucket], view.Event.Time = item.order, e.clock
		if !e.options.Wide {
			e.effects.Outcomes = append(e.effects.Outcomes, decodeOutcome(item.match))
			e.followUp(e.session(view.Event), view.Event, e.effects.Outcomes[len(e.effects.Outcomes)-1:], false)
			continue
		}
		j := e.judge(firstJudgement, nil, view, item.cause)
		matches := e.resolve(j, false)
		if limit := e.exceeded(j.Account); limit != nil {
			e.reportLimit(view.Event, limitError(limit.Limit, "%s; patterns that span partitions do not remember its events", limit))
		} else if item.happened {
			e.remember(nil, j)
		}
		if !item.happened {
			j.Cause += "refused" // if it is approved, it comes again
		}
		e.passBack(j, matches)
	}
	return nil
}

// passBack leaves a wide match to the session's own lane, which alone may act on the session.
func (e *Engine) passBack(j *window.Judgement, matches []correct.Match) {
	before := len(e.effects.Outcomes)
	announced := slices.Clone(e.announce(j, matches, false))
	e.effects.Outcomes = e.effects.Outcomes[:before]
	use := rule.FeedbackUse
	use.Fields |= event.FieldKind
	for i := range announced {
		e.appendItem(act, j.View.Event, laneItem{event: e.pack(j.View.Event, use), match: encodeOutcome(&announced[i])})
	}
}
