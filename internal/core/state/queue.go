package state

import "math"

// Deadline, embedded in a struct, lets it wait in a Queue.
type Deadline struct {
	At    int64
	place int32  // in the queue, from 1; 0 if it is in none
	epoch uint32 // a Key's own, here to use the padding
}

func (d *Deadline) deadline() *Deadline { return d }

// Due is a deadline with the order that breaks its ties.
type Due struct {
	At    int64
	Order uint64
}

// Before orders deadlines.
func (d Due) Before(other Due) bool {
	return d.At < other.At || d.At == other.At && d.Order < other.Order
}

// Queue holds items by their deadline. Unlike container/heap it compares without
// following pointers, which is most of the cost when there are many.
type Queue[T interface{ deadline() *Deadline }] struct{ heap []waiting[T] }

type waiting[T any] struct {
	Due
	item T
}

const branches = 4

// Schedule adds an item, or moves it after its deadline has changed.
func (q *Queue[T]) Schedule(item T, order uint64) {
	d := item.deadline()
	if d.place == 0 {
		q.heap = append(q.heap, waiting[T]{})
		d.place = int32(len(q.heap))
	}
	q.settle(int(d.place-1), waiting[T]{Due{d.At, order}, item})
}

// Remove takes an item out, if it is in.
func (q *Queue[T]) Remove(item T) {
	i, last := int(item.deadline().place-1), len(q.heap)-1
	if i < 0 {
		return
	}
	moved := q.heap[last]
	q.heap[last], item.deadline().place = waiting[T]{}, 0
	if q.heap = q.heap[:last]; i < last {
		q.settle(i, moved)
	}
}

// settle puts w where it belongs, starting from the gap at i.
func (q *Queue[T]) settle(i int, w waiting[T]) {
	for parent := (i - 1) / branches; i > 0 && w.Before(q.heap[parent].Due); parent = (i - 1) / branches {
		q.put(i, q.heap[parent])
		i = parent
	}
	for first := i*branches + 1; first < len(q.heap); first = i*branches + 1 {
		least := first
		for child := first + 1; child < min(first+branches, len(q.heap)); child++ {
			if q.heap[child].Before(q.heap[least].Due) {
				least = child
			}
		}
		if !q.heap[least].Before(w.Due) {
			break
		}
		q.put(i, q.heap[least])
		i = least
	}
	q.put(i, w)
}

func (q *Queue[T]) put(i int, w waiting[T]) {
	q.heap[i], w.item.deadline().place = w, int32(i+1)
}

// Never is the deadline of an empty queue.
const Never = math.MaxInt64

// First returns the item that is due first, and when.
func (q *Queue[T]) First() (first T, due Due) {
	if len(q.heap) == 0 {
		return first, Due{At: Never}
	}
	return q.heap[0].item, q.heap[0].Due
}

// Tied returns every item that is due as early as the first, in no particular order.
func (q *Queue[T]) Tied() []T { return q.appendTied(nil, 0) }

func (q *Queue[T]) appendTied(items []T, i int) []T {
	if i >= len(q.heap) || q.heap[i].Due != q.heap[0].Due {
		return items
	}
	items = append(items, q.heap[i].item)
	for child := range branches {
		items = q.appendTied(items, i*branches+1+child)
	}
	return items
}

// Len counts the items.
func (q *Queue[T]) Len() int { return len(q.heap) }

// Items returns the items, in no particular order.
func (q *Queue[T]) Items() []T {
	items := make([]T, len(q.heap))
	for i := range q.heap {
		items[i] = q.heap[i].item
	}
	return items
}
