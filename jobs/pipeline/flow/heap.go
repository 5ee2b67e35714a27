package flow

import (
	"container/heap"
	"slices"
	"time"
)

// priorityQueue is a heap whose items can be moved or removed.
type priorityQueue[T comparable] struct {
	items []T
	index map[T]int
	less  func(a, b T) bool
}

func newPriorityQueue[T comparable](less func(a, b T) bool) *priorityQueue[T] {
	return &priorityQueue[T]{index: map[T]int{}, less: less}
}

// put adds an item, or moves it to where it now belongs.
func (q *priorityQueue[T]) put(item T) {
	if i, ok := q.index[item]; ok {
		heap.Fix(q, i)
	} else {
		heap.Push(q, item)
	}
}

func (q *priorityQueue[T]) remove(item T) {
	if i, ok := q.index[item]; ok {
		heap.Remove(q, i)
	}
}

func (q *priorityQueue[T]) Len() int           { return len(q.items) }
func (q *priorityQueue[T]) Less(i, j int) bool { return q.less(q.items[i], q.items[j]) }

func (q *priorityQueue[T]) Swap(i, j int) {
	q.items[i], q.items[j] = q.items[j], q.items[i]
	q.index[q.items[i]] = i
	q.index[q.items[j]] = j
}

func (q *priorityQueue[T]) Push(item any) {
	q.index[item.(T)] = len(q.items)
	q.items = append(q.items, item.(T))
}

func (q *priorityQueue[T]) Pop() any {
	n := len(q.items)
	last := q.items[n-1]
	q.items = slices.Delete(q.items, n-1, n)
	delete(q.index, last)
	return last
}

// timeQueue orders items by the time at which they are due.
type timeQueue[T comparable] struct {
	*priorityQueue[T]
	due func(T) time.Time
}

func newTimeQueue[T comparable](due func(T) time.Time) timeQueue[T] {
	return timeQueue[T]{newPriorityQueue(func(a, b T) bool { return due(a).Before(due(b)) }), due}
}

// update must be called after an item's time has changed. A zero time removes the item.
func (q timeQueue[T]) update(item T) {
	if q.due(item).IsZero() {
		q.remove(item)
	} else {
		q.put(item)
	}
}

// next returns the earliest time, or the zero time if the queue is empty.
func (q timeQueue[T]) next() time.Time {
	if q.Len() == 0 {
		return time.Time{}
	}
	return q.due(q.items[0])
}

// popDue removes and returns the items whose time has come.
func (q timeQueue[T]) popDue(now time.Time) []T {
	var items []T
	for q.Len() > 0 && !q.next().After(now) {
		items = append(items, heap.Pop(q).(T))
	}
	return items
}
