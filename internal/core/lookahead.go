package core

import (
	"iter"
	"slices"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
)

// With many sessions, an event's time goes into waiting for memory, one pointer
// after another. Following each pointer for several events at once overlaps the waits.
const (
	lookahead    = 32
	cacheLine    = 64
	fetchedBytes = 512 // of each record; the processor sees for itself that more will be read
)

// arrival is a record that is decoded but not yet judged.
type arrival struct {
	event event.Event
	err   error
	hash  uint64 // of its session

	prepared *expr.View // or nil
}

func (a *arrival) decode(record *Record, table *sessionTable) {
	if !record.Control {
		a.err = a.event.Decode(record.Data)
		a.hash = table.hash(a.event.Agent, a.event.Session)
	}
}

// StepDecoded is Step for an event that the caller has decoded, with the error that Decode gave.
// It leaves that event as it is.
func (e *Engine) StepDecoded(record Record, decoded *event.Event, err error) *Effects {
	a := &e.prefetcher.arrivals[0]
	a.event, a.err = *decoded, err
	a.event.OwnLabels, a.event.Calls = slices.Clone(decoded.OwnLabels), slices.Clone(decoded.Calls)
	a.hash = e.roster.table.hash(decoded.Agent, decoded.Session)
	return e.step(&record, a, true)
}

// Steps gives the same effects as Step does on each record, with its index, but faster.
func (e *Engine) Steps(records []Record) iter.Seq2[int, *Effects] {
	return func(yield func(int, *Effects) bool) {
		from := 0
		yieldInChunk := func(i int, effects *Effects) bool { return yield(from+i, effects) }
		for from < len(records) {
			steps, size := e.stepsFetched, lookahead
			if e.ahead != nil && e.policy.preparer != nil && len(records)-from >= fewestAhead {
				steps, size = e.stepsBeside, batchAhead
			}
			if !steps(records[from:min(from+size, len(records))], yieldInChunk) {
				return
			}
			from += size
		}
	}
}

func (e *Engine) stepsFetched(records []Record, yield func(int, *Effects) bool) bool {
	decoded := e.prefetcher.lookAhead(records)
	for i := range records {
		if !yield(i, e.step(&records[i], &e.prefetcher.arrivals[i], i < decoded)) {
			return false
		}
	}
	return true
}

// prefetcher decodes a chunk of records, and reads their sessions into the cache.
type prefetcher struct {
	table    *sessionTable
	arrivals [lookahead]arrival
	fetched  uint64
}

// lookAhead returns how many records it decoded. It changes nothing, so a panic is left for step to meet again.
func (p *prefetcher) lookAhead(records []Record) (decoded int) {
	defer func() { _ = recover() }()
	for i := range records {
		for at, data := 0, records[i].Data; at < min(len(data), fetchedBytes); at += cacheLine {
			p.fetched += uint64(data[at])
		}
	}
	for ; decoded < len(records); decoded++ {
		p.arrivals[decoded].decode(&records[decoded], p.table)
	}
	if decoded > 1 {
		p.fetch(p.arrivals[:decoded])
	}
	return decoded
}

// fetch reads what the events will need. The sum only keeps the compiler from dropping the reads.
func (p *prefetcher) fetch(arrivals []arrival) {
	var sum uint64
	for i := range arrivals {
		sum += p.table.slots[p.table.home(arrivals[i].hash)].hash
	}
	var room [lookahead]*session
	sessions := room[:0]
	for i := range arrivals {
		if s := p.table.probable(arrivals[i].hash); s != nil {
			sessions = append(sessions, s)
		}
	}
	for _, s := range sessions {
		sum += uint64(s.At) + uint64(s.lastSeen) + uint64(s.charged)
	}
	for _, s := range sessions {
		sum += uint64(s.Name[0]) + s.recent.fetch() + s.FetchIndex()
	}
	for _, s := range sessions {
		sum += s.FetchParts(false)
	}
	for _, s := range sessions {
		sum += s.FetchParts(true)
	}
	p.fetched = sum
}
