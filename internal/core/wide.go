package core

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/cepd/cepd/correct"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/window"
)

// wideLane runs the patterns that are keyed wider than the partitions. It has no
// sessions: it judges what the local lanes forward, and passes its matches back.
type wideLane struct {
	*common
	loader *loader
	link   *link
	judge  *judge

	merger  merger
	arrived []byte // the items of the record at hand
}

// arrive leaves the clock alone: it follows what is merged.
func (w *wideLane) arrive(int64) {}

func (w *wideLane) takeEvent(Record, *arrival) {}

func (w *wideLane) takeControl(control Control, time int64) error {
	switch {
	case control.configures() && w.policy.rules == nil:
		return w.loader.configure(*control.Config, turn{order: w.clock.firstOrder()})
	case control.configures():
		return w.awaitTurn(control.Config, time)
	case control.Type == forward:
		return w.takeForwarded(control)
	}
	return nil
}

func (w *wideLane) takeForwarded(control Control) error {
	items, err := w.link.receive(control)
	if err != nil {
		return err
	}
	w.arrived = control.Lane
	defer func() { w.arrived = nil }()
	for _, item := range items {
		w.merger.push(item)
	}
	return w.merge()
}

// awaitTurn queues a configuration too, so that each event meets the patterns that were in force for it.
func (w *wideLane) awaitTurn(config *Config, time int64) error {
	text, _ := json.Marshal(config) // it holds only text and numbers
	w.merger.push(laneItem{from: fromWide, order: w.clock.firstOrder(), time: time, payload: string(text)})
	return w.merge()
}

// merge judges what every partition has passed.
func (w *wideLane) merge() error {
	through := uint64(math.MaxUint64)
	for partition := range w.policy.config.Partitions {
		through = min(through, w.link.marks[fromPartition(partition)])
	}
	return w.mergeThrough(through)
}

func (w *wideLane) mergeThrough(order uint64) error {
	for {
		item, ok := w.merger.pop(fromPartition(w.policy.config.Partitions), order)
		if !ok {
			return nil
		}
		w.advance(item.time)
		if item.event != "" {
			w.judgeForwarded(&item, item.order > order)
		} else if !item.isMark() {
			if err := w.configureInTurn(&item); err != nil {
				return err
			}
		}
	}
}

func (w *wideLane) configureInTurn(item *laneItem) error {
	var config Config
	if err := json.Unmarshal([]byte(item.payload), &config); err != nil {
		return err
	}
	return w.loader.configure(config, turn{item.order, w.arrived})
}

func (w *wideLane) judgeForwarded(item *laneItem, outOfTurn bool) {
	view := w.policy.frame.Unpack(item.event)
	view.Event.Time = w.clock.now
	if outOfTurn {
		w.out.reportLimit(view.Event, errLaneBacklog)
	}
	j := w.judge.match(firstJudgement, nil, view, item.cause)
	matches := w.judge.resolve(j, false)
	if limit := w.roster.exceeded(j.Account); limit != nil {
		w.out.reportLimit(view.Event, limitError(limit.Limit, "%s; patterns that span partitions do not remember its events", limit))
	} else if item.happened {
		w.judge.remember(j)
	}
	if !item.happened {
		j.Cause += "refused" // if it is approved, it comes again
	}
	w.passBack(j, matches)
}

// passBack leaves a wide match to the session's own lane, which alone may act on the session.
func (w *wideLane) passBack(j *window.Judgement, matches []correct.Match) {
	before := len(w.out.effects.Outcomes)
	announced := slices.Clone(w.judge.announce(j, matches, false))
	w.out.effects.Outcomes = w.out.effects.Outcomes[:before]
	use := rule.FeedbackUse
	use.Fields |= event.FieldKind
	for i := range announced {
		w.link.appendItem(act, j.View.Event, laneItem{event: w.packer.pack(j.View.Event, use), payload: encodeOutcome(&announced[i])})
	}
}

func (w *wideLane) advance(now int64) {
	timers := w.judge.matcher
	for next := timers.NextTimer(); next.At < now; next = timers.NextTimer() {
		w.moveTo(next.At) // which may drop the key that was due
		if next == timers.NextTimer() {
			j := w.judge.fireTimer()
			j.Session, j.Account = nil, w.roster.agent(j.View.Event.Agent).Account
			w.passBack(j, w.judge.resolveTimer(j))
		}
	}
	w.moveTo(now)
}

func (w *wideLane) nextDeadline() int64 {
	if w.merger.work > 0 {
		return max(w.clock.now, 1)
	}
	return w.judge.matcher.NextTimer().At
}

func (w *wideLane) rehearse(until turn, readHistory func()) {
	w.merger.horizon = until.order
	readHistory()
	// The record at hand may have brought the last of that past. Neither step meets a configuration, so neither fails.
	_ = w.takeForwarded(Control{Type: forward, Lane: until.arrived})
	_ = w.mergeThrough(until.order)
}

func (w *wideLane) backlog() *merger { return &w.merger }
