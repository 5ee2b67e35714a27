package chat

import lru "github.com/hashicorp/golang-lru/v2"

// Recent is a map that keeps only the few thousand keys used last, so that what comes
// with each message does not add up over years. It is safe for concurrent use.
type Recent[V any] = lru.Cache[string, V]

// NewRecent returns an empty Recent.
func NewRecent[V any]() *Recent[V] {
	cache, _ := lru.New[string, V](4096) // only a size below 1 fails
	return cache
}
