package flow

import (
	"container/heap"
	"slices"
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

// popWhile removes and returns the first items, for as long as they satisfy a condition.
func (q *priorityQueue[T]) popWhile(condition func(T) bool) []T {
	var items []T
	for len(q.items) > 0 && condition(q.items[0]) {
		items = append(items, heap.Pop(q).(T))
	}
	return items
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
