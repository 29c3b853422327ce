package core

import (
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/cepd/cepd/internal/core/codec"
)

// Partitions forward at their own pace, and one may be down. So the wide lane holds
// each item back until every partition has sent a later one, and then judges it at
// the time that its partition did: as a single engine would have.

const (
	maxWaitingBytes = 256 << 20
	waitingOverhead = 128
)

var errLaneBacklog = limitError("lane_backlog",
	"more than the limit of %d bytes wait for a partition that is behind; patterns that span partitions go on without it", maxWaitingBytes)

// merger holds items, by sender, until their turn.
type merger struct {
	queues map[int][]laneItem
	bytes  int
	work   int // the items that are more than marks

	maxBytes int
	horizon  uint64 // items from this order on are dropped
	arrived  []byte // the items of the record at hand
}

func newMerger() merger {
	return merger{queues: map[int][]laneItem{}, maxBytes: maxWaitingBytes, horizon: math.MaxUint64}
}

func (m *merger) count(item *laneItem, sign int) {
	m.bytes += sign * (waitingOverhead + len(item.event) + len(item.cause) + len(item.payload))
	if !item.isMark() {
		m.work += sign
	}
}

func (m *merger) push(item laneItem) {
	if item.order < m.horizon {
		m.queues[item.from] = append(m.queues[item.from], item)
		m.count(&item, 1)
	}
}

// pop takes the earliest item if its order is at most through, or there is no room.
func (m *merger) pop(senders int, through uint64) (item laneItem, ok bool) {
	for from := range senders {
		if queue := m.queues[from]; len(queue) > 0 && (!ok || queue[0].order < item.order) {
			item, ok = queue[0], true
		}
	}
	if !ok || item.order > through && m.bytes <= m.maxBytes {
		return item, false
	}
	queue := m.queues[item.from]
	queue[0], m.queues[item.from] = laneItem{}, queue[1:]
	m.count(&item, -1)
	return item, true
}

func (m *merger) encode() []byte {
	var w codec.Writer
	for _, from := range slices.Sorted(maps.Keys(m.queues)) {
		for i := range m.queues[from] {
			m.queues[from][i].encode(&w)
		}
	}
	return w.Bytes
}

// awaitTurn queues a configuration too, so that each event meets the patterns that were in force for it.
func (e *Engine) awaitTurn(config *Config, time int64) error {
	text, _ := json.Marshal(config) // it holds only text and numbers
	e.merger.push(laneItem{from: fromWide, order: e.position << orderBits, time: time, payload: string(text)})
	return e.merge()
}

// merge judges what every partition has passed.
func (e *Engine) merge() error {
	through := uint64(math.MaxUint64)
	for partition := range e.config.Partitions {
		through = min(through, e.laneMarks[fromPartition(partition)])
	}
	return e.mergeThrough(through)
}

func (e *Engine) mergeThrough(order uint64) error {
	for {
		item, ok := e.merger.pop(fromPartition(e.config.Partitions), order)
		if !ok {
			return nil
		}
		e.advance(item.time)
		if item.event != "" {
			e.judgeForwarded(&item, item.order > order)
		} else if !item.isMark() {
			if err := e.configureInTurn(&item); err != nil {
				return err
			}
		}
	}
}

func (e *Engine) configureInTurn(item *laneItem) error {
	var config Config
	if err := json.Unmarshal([]byte(item.payload), &config); err != nil {
		return err
	}
	return e.configure(config, item.order)
}
