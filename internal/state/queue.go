package state

import "container/heap"

// Deadline, embedded in a struct, lets it wait in a Queue.
type Deadline struct {
	At    int64
	Order uint64 // breaks ties
	place int32  // in the queue, from 1; 0 if it is in none
}

func (d *Deadline) deadline() *Deadline { return d }

// Before orders deadlines.
func (d *Deadline) Before(other *Deadline) bool {
	return d.At < other.At || d.At == other.At && d.Order < other.Order
}

type waiter interface{ deadline() *Deadline }

// Queue holds items by their deadline.
type Queue[T waiter] struct{ items waiters[T] }

// Schedule adds an item, or moves it after its deadline has changed.
func (q *Queue[T]) Schedule(item T) {
	if place := item.deadline().place; place != 0 {
		heap.Fix(&q.items, int(place-1))
	} else {
		heap.Push(&q.items, item)
	}
}

// Remove takes an item out, if it is in.
func (q *Queue[T]) Remove(item T) {
	if place := item.deadline().place; place != 0 {
		heap.Remove(&q.items, int(place-1))
	}
}

// First returns the item that is due first, or the zero T.
func (q *Queue[T]) First() (first T) {
	if len(q.items) > 0 {
		first = q.items[0]
	}
	return first
}

// Items returns the items in no particular order. The caller must not change the slice.
func (q *Queue[T]) Items() []T { return q.items }

type waiters[T waiter] []T

func (w waiters[T]) Len() int           { return len(w) }
func (w waiters[T]) Less(i, j int) bool { return w[i].deadline().Before(w[j].deadline()) }

func (w waiters[T]) Swap(i, j int) {
	w[i], w[j] = w[j], w[i]
	w[i].deadline().place, w[j].deadline().place = int32(i+1), int32(j+1)
}

func (w *waiters[T]) Push(item any) {
	*w = append(*w, item.(T))
	item.(T).deadline().place = int32(len(*w))
}

func (w *waiters[T]) Pop() any {
	last := len(*w) - 1
	item := (*w)[last]
	clear((*w)[last:])
	*w, item.deadline().place = (*w)[:last], 0
	return item
}
