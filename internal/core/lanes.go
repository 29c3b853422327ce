package core

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/cepd/cepd/correct"
	"github.com/cepd/cepd/internal/core/codec"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/schemas"
	"github.com/cepd/cepd/window"
)

// When the log is split, each local lane forwards the judged events that concern
// wide patterns, and the wide lane passes its matches back to the session's lane.
// Both go through the log, as items that carry the sender's order, so that a repeat is dropped.

// maxLaneItemBytes lets an item, in base64, fit one record.
const maxLaneItemBytes = 500_000

// An item's sender is the wide lane, or a partition.
const fromWide = 0

func fromPartition(partition int) int { return partition + 1 }

// laneItem is a forwarded event, a match and its event, a configuration that waits
// for its turn or, with none of those, a mark that says how far its sender has come.
type laneItem struct {
	from     int
	order    uint64
	time     int64
	event    string
	cause    string
	happened bool
	payload  string // the match, or the configuration
}

func (item *laneItem) isMark() bool { return item.event == "" && item.payload == "" }

func (item *laneItem) encode(w *codec.Writer) {
	w.Len(item.from)
	w.Uint(item.order)
	w.Int(item.time)
	w.String(item.event)
	w.String(item.cause)
	w.Bool(item.happened)
	w.String(item.payload)
}

func decodeItems(data []byte) (items []laneItem, _ error) {
	r := codec.Reader{Rest: string(data)}
	for r.Rest != "" && r.Err == nil {
		items = append(items, laneItem{int(r.Uint()), r.Uint(), r.Int(), r.String(), r.String(), r.Bool(), r.String()})
	}
	return items, r.Err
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

// mark tells the wide lane that this partition has nothing earlier to send.
func (e *Engine) mark() {
	if e.config.Partitions > 1 && !e.options.Wide {
		e.appendItem(forward, &event.Event{}, laneItem{})
	}
}

func (e *Engine) appendItem(kind ControlType, subject *event.Event, item laneItem) {
	if len(item.event)+len(item.payload) > maxLaneItemBytes {
		e.reportLimit(subject, errLaneRecord)
		slim := *subject
		slim.Args, slim.Text, slim.Error, slim.Attrs, slim.Calls, slim.User = "", "", "", "", nil, ""
		if id := subject.User.Get("id"); id != "" && len(id) <= schemas.MaxNameBytes {
			slim.User = slim.User.With("id", id)
		}
		item.event = e.pack(&slim, event.Use{Fields: event.AllFields})
	}
	if item.order, item.time = e.nextOrder(), e.clock; !e.options.Wide {
		item.from = fromPartition(e.options.Partition)
	}
	var w codec.Writer
	item.encode(&w)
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
	items, err := e.unrepeated(control.Lane)
	if err != nil {
		return fmt.Errorf("the %s record is damaged: %w", control.Type, err)
	}
	if e.options.Wide {
		e.merger.arrived = control.Lane
		defer func() { e.merger.arrived = nil }()
		for _, item := range items {
			e.merger.push(item)
		}
		return e.merge()
	}
	for _, item := range items {
		subject := e.frame.Unpack(item.event).Event
		subject.Time = e.clock
		e.effects.Outcomes = append(e.effects.Outcomes, decodeOutcome(item.payload))
		e.followUp(e.session(subject), subject, e.effects.Outcomes[len(e.effects.Outcomes)-1:], false)
	}
	return nil
}

// unrepeated drops the items that their sender has sent before.
func (e *Engine) unrepeated(data []byte) ([]laneItem, error) {
	items, err := decodeItems(data)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(items, func(item laneItem) bool {
		last := e.laneMarks[item.from]
		e.laneMarks[item.from] = max(last, item.order)
		return item.order <= last
	}), nil
}

func (e *Engine) judgeForwarded(item *laneItem, outOfTurn bool) {
	view := e.frame.Unpack(item.event)
	if view.Event.Time = e.clock; outOfTurn {
		e.reportLimit(view.Event, errLaneBacklog)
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

// passBack leaves a wide match to the session's own lane, which alone may act on the session.
func (e *Engine) passBack(j *window.Judgement, matches []correct.Match) {
	before := len(e.effects.Outcomes)
	announced := slices.Clone(e.announce(j, matches, false))
	e.effects.Outcomes = e.effects.Outcomes[:before]
	use := rule.FeedbackUse
	use.Fields |= event.FieldKind
	for i := range announced {
		e.appendItem(act, j.View.Event, laneItem{event: e.pack(j.View.Event, use), payload: encodeOutcome(&announced[i])})
	}
}
