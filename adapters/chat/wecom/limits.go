package wecom

import (
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
)

// lazyMap holds one value for each chat or webhook. It is safe for concurrent use.
type lazyMap[V any] struct{ values sync.Map }

// get returns the value of a key. The first call for a key stores the initial value.
func (m *lazyMap[V]) get(key string, initial V) V {
	value, _ := m.values.LoadOrStore(key, initial)
	return value.(V)
}

// The percentage of a chat's rate limit that each kind of message may use.
const (
	postShare   = 80
	answerShare = 100
)

// windowMargin is added to each window, because WeCom counts a call a moment later than we do.
const windowMargin = time.Second

// newWindow returns the rate limit that WeCom sets on a bot's chat, on its uploads, and on an app's
// messages to one member.
func newWindow() *chat.Window {
	return chat.NewWindow(chat.Limit{Count: 30, Per: time.Minute + windowMargin}, chat.Limit{Count: 1000, Per: time.Hour + windowMargin})
}

// digest returns a stable id for its parts, using only characters that a task_id allows.
func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:16])
}
