package core

import (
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
