package flow

import "container/heap"

// ranked is a heap whose items can be moved or taken out.
type ranked[T comparable] struct {
	items  []T
	places map[T]int
	less   func(a, b T) bool
}

func newRanked[T comparable](less func(a, b T) bool) *ranked[T] {
	return &ranked[T]{places: map[T]int{}, less: less}
}

// put adds the item, or moves it to where it now belongs.
func (r *ranked[T]) put(item T) {
	if i, ok := r.places[item]; ok {
		heap.Fix(r, i)
	} else {
		heap.Push(r, item)
	}
}

func (r *ranked[T]) remove(item T) {
	if i, ok := r.places[item]; ok {
		heap.Remove(r, i)
	}
}

func (r *ranked[T]) first() (item T, ok bool) {
	if len(r.items) == 0 {
		return item, false
	}
	return r.items[0], true
}

func (r *ranked[T]) Len() int           { return len(r.items) }
func (r *ranked[T]) Less(i, j int) bool { return r.less(r.items[i], r.items[j]) }

func (r *ranked[T]) Swap(i, j int) {
	r.items[i], r.items[j] = r.items[j], r.items[i]
	r.places[r.items[i]], r.places[r.items[j]] = i, j
}

func (r *ranked[T]) Push(item any) {
	r.places[item.(T)] = len(r.items)
	r.items = append(r.items, item.(T))
}

func (r *ranked[T]) Pop() any {
	var none T
	last := r.items[len(r.items)-1]
	r.items[len(r.items)-1], r.items = none, r.items[:len(r.items)-1]
	delete(r.places, last)
	return last
}
