package wecom

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
)

const chunkBytes = 512 << 10

// The values of chat_type. Without one WeCom finds the chat by its id.
const (
	directChat = 1
	groupChat  = 2
)

// address identifies one of the bot's chats, by the id of a group or a person.
type address struct {
	ID   string `json:"chatid"`
	Type int    `json:"chat_type,omitempty"`
}

func addressOf(origin jobs.Origin) address {
	if origin.Direct {
		return address{origin.Chat, directChat}
	}
	return address{origin.Chat, groupChat}
}

// socketBot is the smart bot on its long connection.
type socketBot struct {
	link *link
	responder
	chats       lazyMap[*chatState]
	uploads     *chat.Window
	files       uploader
	unconfirmed *chat.Recent[chan frame] // for each post that timed out, the channel on which its ack may still arrive
}

// chatState is what the bot tracks for one chat.
type chatState struct {
	window *chat.Window // the rate limit, which posts and answers share

	mu           sync.Mutex
	failingSince time.Time
}

// failingFor records the result of a call, and returns how long calls have been failing.
func (c *chatState) failingFor(now time.Time, err error) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		c.failingSince = time.Time{}
		return 0
	}
	if c.failingSince.IsZero() || now.Before(c.failingSince) { // or the clock was set back
		c.failingSince = now
	}
	return now.Sub(c.failingSince)
}

func newSocketBot(spec botSpec, responder responder) *socketBot {
	b := &socketBot{link: newLink(spec, responder.env), responder: responder, uploads: newWindow(), unconfirmed: chat.NewRecent[chan frame]()}
	b.files = newUploader(maxImage, b.upload)
	return b
}

func (b *socketBot) chat(id string) *chatState {
	return b.chats.get(id, &chatState{window: newWindow()})
}

func pushRequest(to address, message payload) request {
	return newRequest("aibot_send_msg", struct {
		address
		payload
	}{to, message})
}

// post pushes one message, unless WeCom has since confirmed an earlier try with this key.
func (b *socketBot) post(ctx context.Context, key string, to address, message payload) error {
	key += to.ID
	late, _ := b.unconfirmed.Get(key)
	if len(late) > 0 {
		b.unconfirmed.Remove(key)
		if (<-late).err() == nil {
			return nil
		}
	}
	err := b.link.withSession(ctx, func(s *session) error {
		if err := b.chat(to.ID).window.TakeShare(b.env.Clock.Now(), postShare); err != nil {
			return err
		}
		acked, err := s.start(pushRequest(to, message))
		if err != nil {
			return err
		}
		_, err = s.confirm(ctx, acked)
		if err != nil && !refused(err) {
			b.unconfirmed.Add(key, acked)
		}
		return err
	})
	return ignoreDuplicate(err)
}

func (b *socketBot) postFile(ctx context.Context, key string, to address, f chat.File) error {
	return b.files.send(ctx, key, f, func(message payload) error { return b.post(ctx, key, to, message) })
}

// upload sends the chunks one at a time, because WeCom gives system errors for parallel chunks.
func (b *socketBot) upload(ctx context.Context, f file) (payload, error) {
	if _, err := b.link.session(ctx); err != nil {
		return payload{}, err
	}
	if err := b.uploads.Take(b.env.Clock.Now()); err != nil {
		return payload{}, err
	}
	var ids struct {
		Upload string `json:"upload_id"`
		Media  string `json:"media_id"`
	}
	step := func(name string, body any) error {
		return b.link.withSession(ctx, func(s *session) error {
			answer, err := s.call(ctx, newRequest("aibot_upload_media_"+name, body))
			if err == nil && name != "chunk" {
				err = json.Unmarshal(answer, &ids)
			}
			return err
		})
	}
	chunks := slices.Collect(slices.Chunk(f.data, chunkBytes))
	err := step("init", object{"type": f.kind, "filename": f.name, "total_size": len(f.data), "total_chunks": len(chunks), "md5": md5Hex(f.data)})
	for i := 0; err == nil && i < len(chunks); i++ {
		err = step("chunk", object{"upload_id": ids.Upload, "chunk_index": i, "base64_data": chunks[i]})
	}
	if err == nil {
		err = step("finish", object{"upload_id": ids.Upload})
	}
	if err != nil {
		return payload{}, fmt.Errorf("upload %s: %w", f.name, err)
	}
	return mediaPayload(f.kind, ids.Media), nil
}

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
