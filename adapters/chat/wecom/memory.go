package wecom

import (
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
)

// table holds one value for each chat or webhook, made on first use.
type table[V any] struct {
	mu     sync.Mutex
	values map[string]V
}

func (t *table[V]) get(key string, create func() V) V {
	t.mu.Lock()
	defer t.mu.Unlock()
	value, ok := t.values[key]
	if !ok {
		if t.values == nil {
			t.values = map[string]V{}
		}
		value = create()
		t.values[key] = value
	}
	return value
}

// The share of a chat's rate limit that each kind of message may fill.
const (
	postShare   = 80
	answerShare = 100
)

// slack is added to each window, since WeCom counts a call a moment later than we do.
const slack = time.Second

// newWindow is the limit that WeCom sets on a bot's chat, on its uploads, and on an
// app's messages to one member.
func newWindow() *chat.Window {
	return chat.NewWindow(chat.Limit{Count: 30, Per: time.Minute + slack}, chat.Limit{Count: 1000, Per: time.Hour + slack})
}

// digest is an id that is the same whenever its parts are, in the letters a task_id allows.
func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:16])
}
