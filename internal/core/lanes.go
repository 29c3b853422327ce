package core

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/cepd/cepd/internal/core/codec"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/schemas"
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
	candidates []int
}

func newWideInterest(patterns []*rule.Pattern) *wideInterest {
	interest := &wideInterest{index: rule.NewIndex(patterns), use: rule.FeedbackUse}
	for _, p := range patterns {
		interest.use.Add(p.Reads)
	}
	return interest
}

// link sends items to other lanes, and takes theirs.
type link struct {
	*common
	sender   int            // this lane
	marks    map[int]uint64 // by sender, the last order taken from another lane
	interest *wideInterest  // nil unless there are patterns to forward events to
}

func (k *link) forward(subject *event.Event, cause string, happened bool) {
	if k.interest == nil {
		return
	}
	k.interest.candidates = k.interest.index.Append(k.interest.candidates[:0], subject)
	if len(k.interest.candidates) > 0 {
		k.appendItem(forward, subject, laneItem{event: k.packer.pack(subject, k.interest.use), cause: cause, happened: happened})
	}
}

// mark tells the wide lane that this partition has nothing earlier to send.
func (k *link) mark() {
	if k.policy.config.Partitions > 1 {
		k.appendItem(forward, &event.Event{}, laneItem{})
	}
}

func (k *link) appendItem(kind ControlType, subject *event.Event, item laneItem) {
	if len(item.event)+len(item.payload) > maxLaneItemBytes {
		k.out.reportLimit(subject, errLaneRecord)
		slim := *subject
		slim.Args, slim.Text, slim.Error, slim.Attrs, slim.Calls, slim.User = "", "", "", "", nil, ""
		if id := subject.User.Get("id"); id != "" && len(id) <= schemas.MaxNameBytes {
			slim.User = slim.User.With("id", id)
		}
		item.event = k.packer.pack(&slim, event.Use{Fields: event.AllFields})
	}
	item.from, item.order, item.time = k.sender, k.clock.nextOrder(), k.clock.now
	var w codec.Writer
	item.encode(&w)
	k.out.effects.Appends = append(k.out.effects.Appends, Append{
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

// receive returns a record's items, without those that their sender has sent before.
func (k *link) receive(control Control) ([]laneItem, error) {
	items, err := decodeItems(control.Lane)
	if err != nil {
		return nil, fmt.Errorf("the %s record is damaged: %w", control.Type, err)
	}
	return slices.DeleteFunc(items, func(item laneItem) bool {
		last := k.marks[item.from]
		k.marks[item.from] = max(last, item.order)
		return item.order <= last
	}), nil
}
