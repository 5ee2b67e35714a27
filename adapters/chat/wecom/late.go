package wecom

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
)

const (
	lateReplyLife  = time.Hour - time.Minute
	maxLateReplies = 64
)

// lateReplies are a chat's response_urls, oldest first. Each accepts one message within an hour.
// They are credentials, so they are kept only in memory.
type lateReplies struct {
	mu   sync.Mutex
	urls []lateReply
}

type lateReply struct {
	url      string
	received time.Time
	used     bool // a used URL stays in the list, so that a redelivered callback cannot add it again
}

func (l *lateReplies) add(url string, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if url != "" && l.index(url) < 0 {
		l.urls = append(l.urls[max(len(l.urls)-maxLateReplies+1, 0):], lateReply{url: url, received: now})
	}
}

func (l *lateReplies) index(url string) int {
	return slices.IndexFunc(l.urls, func(r lateReply) bool { return r.url == url })
}

// take marks a URL as used and returns it. It chooses the preferred URL, whose reply quotes the
// command, or else the newest.
func (l *lateReplies) take(preferred string, now time.Time) (string, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	chosen := -1
	for i, r := range l.urls {
		if !r.used && now.Sub(r.received) < lateReplyLife && (chosen < 0 || l.urls[chosen].url != preferred) {
			chosen = i
		}
	}
	if chosen < 0 {
		return "", false
	}
	l.urls[chosen].used = true
	return l.urls[chosen].url, true
}

func (l *lateReplies) release(url string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := l.index(url); i >= 0 {
		l.urls[i].used = false
	}
}

func (b *callbackBot) sendLate(ctx context.Context, chatID, preferred, text string) error {
	replies := b.late.get(chatID, &lateReplies{})
	url, ok := replies.take(preferred, b.env.Clock.Now())
	if !ok {
		return chat.Permanent("a bot on URL callbacks gets one late reply for each command, within an hour, and none is left; " +
			"make this chat a channel with a `wecom_webhook`, or use the long connection")
	}
	_, err := apiPost(ctx, url, markdownPayload(text))
	if _, limited := chat.RateLimitWait(err); err != nil && (limited || !refused(err) || refused(err, codeBusy)) {
		replies.release(url)
	}
	return err
}

// lateChannel is the chat that a command came from, for a bot on URL callbacks.
type lateChannel struct {
	bot    *callbackBot
	origin jobs.Origin
}

// Abilities implements chat.Channel.
func (c lateChannel) Abilities() chat.Abilities {
	return chat.Abilities{Platform: chat.WeComBot, Chat: c.origin.Chat}
}

// Parts implements chat.Channel.
func (c lateChannel) Parts(post chat.Post) []chat.Part {
	return []chat.Part{chat.NewPart("summary", func(ctx context.Context) error {
		return c.bot.sendLate(ctx, c.origin.Chat, "", botText(post.Message, c.origin.Direct))
	})}
}
