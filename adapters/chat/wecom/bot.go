package wecom

import (
	"context"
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

// address is a chat of the bot's: a group's id, or a person's.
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
	env         chat.Env
	link        *link
	desk        desk
	rooms       table[*room]
	uploads     *chat.Window
	files       uploader
	unconfirmed *chat.Recent[chan frame] // where the ack of a post's last try may yet arrive
}

// room is what the bot knows of one chat.
type room struct {
	window *chat.Window // posts and answers count together

	mu           sync.Mutex
	failingSince time.Time
}

// failingFor notes how a call ended, and returns for how long none has succeeded.
func (r *room) failingFor(now time.Time, err error) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		r.failingSince = time.Time{}
		return 0
	}
	if r.failingSince.IsZero() || now.Before(r.failingSince) { // or the clock was set back
		r.failingSince = now
	}
	return now.Sub(r.failingSince)
}

func newSocketBot(spec botSpec, desk desk, env chat.Env) *socketBot {
	b := &socketBot{env: env, link: newLink(spec, env), desk: desk, uploads: newWindow(), unconfirmed: chat.NewRecent[chan frame]()}
	b.files = newUploader(maxImage, b.upload)
	return b
}

func (b *socketBot) room(id string) *room {
	return b.rooms.get(id, func() *room { return &room{window: newWindow()} })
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
	err := b.link.with(ctx, func(s *session) error {
		if err := b.room(to.ID).window.TakeShare(b.env.Clock.Now(), postShare); err != nil {
			return err
		}
		acked, err := s.start(pushRequest(to, message))
		if err != nil {
			return err
		}
		if _, err = s.confirm(ctx, acked); err != nil && !refused(err) {
			b.unconfirmed.Add(key, acked)
		}
		return err
	})
	return unlessRepeat(err)
}

func (b *socketBot) postFile(ctx context.Context, key string, to address, f chat.File) error {
	return b.files.send(ctx, key, f, func(message payload) error { return b.post(ctx, key, to, message) })
}

// upload sends the chunks one after another: many at once give system errors.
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
		return b.link.with(ctx, func(s *session) error {
			answer, err := s.call(ctx, newRequest("aibot_upload_media_"+name, body))
			if err == nil && name != "chunk" {
				err = json.Unmarshal(answer, &ids)
			}
			return err
		})
	}
	chunks := slices.Collect(slices.Chunk(f.data, chunkBytes))
	err := step("init", uploadStart{f.kind, f.name, len(f.data), len(chunks), md5Hex(f.data)})
	for i := 0; err == nil && i < len(chunks); i++ {
		err = step("chunk", uploadStep{ids.Upload, &i, chunks[i]})
	}
	if err == nil {
		err = step("finish", uploadStep{Upload: ids.Upload})
	}
	if err != nil {
		return payload{}, fmt.Errorf("upload %s: %w", f.name, err)
	}
	return mediaPayload(f.kind, ids.Media), nil
}

type uploadStart struct {
	Kind   string `json:"type"`
	Name   string `json:"filename"`
	Size   int    `json:"total_size"`
	Chunks int    `json:"total_chunks"`
	MD5    string `json:"md5"`
}

type uploadStep struct {
	Upload string `json:"upload_id"`
	Index  *int   `json:"chunk_index,omitempty"`
	Data   []byte `json:"base64_data,omitempty"`
}
