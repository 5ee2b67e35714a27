package chat

import lru "github.com/hashicorp/golang-lru/v2"

// Recent is a map that keeps only the few thousand most recently used keys, so that data kept for
// each message does not grow for ever. It is safe for concurrent use.
type Recent[V any] = lru.Cache[string, V]

// NewRecent returns an empty Recent.
func NewRecent[V any]() *Recent[V] {
	cache, _ := lru.New[string, V](4096) // only a size below 1 fails
	return cache
}
