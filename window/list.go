package window

import (
	"slices"
	"sort"
	"strings"

	"github.com/cepd/cepd/internal/core/state"
)

// entry is a remembered event.
type entry struct {
	order   uint64
	time    int64
	key     uint64 // a hash of what it is looked up or compared by; 0 if that failed
	extra   uint64 // each shape has its own use for it
	packed  string
	account *state.Account // nil once it is passed over
}

const entryBytes = 56

func (e *entry) release() {
	if e.account != nil {
		e.account.Charge(-entryBytes - len(e.packed))
		e.account = nil
	}
}

// list holds entries, oldest first. It must not be copied.
type list struct {
	entries []entry
	byKey   map[uint64][]uint64 // orders; made once the list is long and searched by key
	room    [1]entry            // most lists never hold more
}

// indexFrom is the length from which a map beats going through the list.
const indexFrom = 32

func (l *list) push(e entry) {
	if e.account != nil {
		e.account.Charge(entryBytes + len(e.packed))
	}
	if l.entries == nil {
		l.entries = l.room[:0]
	}
	l.entries = append(l.entries, e)
	if len(l.entries) == 2 {
		l.room[0] = entry{}
	}
	if l.byKey != nil {
		l.byKey[e.key] = append(l.byKey[e.key], e.order)
	}
}

// remove takes an entry out, at a cost that grows with its distance from the front.
func (l *list) remove(i int) entry {
	removed := l.entries[i]
	l.entries[i].release()
	copy(l.entries[1:], l.entries[:i])
	l.entries[0] = entry{}
	if len(l.entries) == 1 {
		l.entries = l.entries[:0] // keeps its room for the next
	} else {
		l.entries = l.entries[1:]
	}
	if l.byKey == nil {
		return removed
	}
	if orders := l.byKey[removed.key]; len(orders) == 1 {
		delete(l.byKey, removed.key)
	} else {
		copy(orders[1:], orders[:slices.Index(orders, removed.order)])
		l.byKey[removed.key] = orders[1:]
	}
	return removed
}

func (l *list) startsBefore(time int64) bool { return len(l.entries) > 0 && l.entries[0].time < time }

func (l *list) expire(start int64) {
	for l.startsBefore(start) {
		l.remove(0)
	}
}

// drop removes the entries that have one of those orders, which ascend.
func (l *list) drop(orders []uint64) {
	for _, order := range orders {
		if i := l.countBefore(order); i < len(l.entries) && l.entries[i].order == order {
			l.remove(i)
		}
	}
}

// trim keeps the last entries.
func (l *list) trim(keep int) {
	for len(l.entries) > keep {
		l.remove(0)
	}
}

// victim returns the entry to forget so that an agent may add one to a full list, or -1.
// It is the agent's own, so that no agent can push out another's.
func (m *Matcher) victim(l *list, j *Judgement, o *observation) int {
	if len(l.entries) < m.eventsPerKey {
		return -1
	}
	m.overflowed = o.pattern
	return slices.IndexFunc(l.entries, func(e entry) bool { return e.account == j.Account || e.account == nil })
}

// countBefore returns how many entries have a lower order.
func (l *list) countBefore(order uint64) int {
	if n := len(l.entries); n == 0 || l.entries[n-1].order < order {
		return n
	}
	return sort.Search(len(l.entries), func(i int) bool { return l.entries[i].order >= order })
}

// latest returns the last entry before an order that may have the key, or nil. Key 0 fits all.
func (l *list) latest(before, key uint64) *entry {
	if key != 0 && len(l.entries) >= indexFrom {
		return l.latestIndexed(before, key)
	}
	for i := l.countBefore(before) - 1; i >= 0; i-- {
		if e := &l.entries[i]; e.account != nil && (key == 0 || e.key == key || e.key == 0) {
			return e
		}
	}
	return nil
}

func (l *list) latestIndexed(before, key uint64) *entry {
	if l.byKey == nil {
		l.byKey = map[uint64][]uint64{}
		for _, e := range l.entries {
			l.byKey[e.key] = append(l.byKey[e.key], e.order)
		}
	}
	for {
		var latest uint64
		for _, orders := range [][]uint64{l.byKey[key], l.byKey[0]} {
			if i, _ := slices.BinarySearch(orders, before); i > 0 {
				latest = max(latest, orders[i-1])
			}
		}
		if latest == 0 {
			return nil
		}
		if e := &l.entries[l.countBefore(latest)]; e.account != nil {
			return e
		}
		before = latest
	}
}

func (l *list) Release() {
	for i := range l.entries {
		l.entries[i].release()
	}
	*l = list{}
}

func (l *list) Fetch(deep bool) uint64 {
	if n := len(l.entries); deep && n > 0 {
		return l.entries[0].order + uint64(len(l.entries[n-1].packed))
	}
	return l.room[0].extra
}

func (l *list) Encode(w *state.Encoder) {
	w.Len(len(l.entries))
	for _, e := range l.entries {
		w.Uint(e.order)
		w.Int(e.time)
		w.Uint(e.key)
		w.Uint(e.extra)
		w.String(e.packed)
		w.Account(e.account)
	}
}

func (l *list) decode(r *state.Decoder) {
	for range r.Len() {
		l.push(entry{r.Uint(), r.Int(), r.Uint(), r.Uint(), strings.Clone(r.String()), r.Account()})
	}
}
