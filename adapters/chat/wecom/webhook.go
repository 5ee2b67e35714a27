package wecom

import (
	"context"
	"crypto/md5"
	"fmt"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
)

const maxWebhookImage = 2 << 20

// webhook is a group's send-only robot. Channels with the same key share one, and its rate limit.
type webhook struct {
	address *url.URL
	clock   jobs.Clock
	window  *chat.Window
	files   uploader
}

func newWebhook(address *url.URL, env chat.Env) *webhook {
	w := &webhook{address: address, clock: env.Clock, window: chat.NewWindow(chat.Limit{Count: 20, Per: time.Minute + windowMargin})}
	w.files = newUploader(maxWebhookImage, w.upload)
	return w
}

func (w *webhook) send(ctx context.Context, message payload) error {
	if err := w.window.Take(w.clock.Now()); err != nil {
		return err
	}
	_, err := apiPost(ctx, w.address.String(), message)
	return err
}

func (w *webhook) sendFile(ctx context.Context, key string, f chat.File) error {
	return w.files.send(ctx, key, f, func(message payload) error { return w.send(ctx, message) })
}

func (w *webhook) upload(ctx context.Context, f file) (payload, error) {
	if f.kind == imageKind {
		return payload{Type: imageKind, Image: &attachment{Data: f.data, MD5: md5Hex(f.data)}}, nil
	}
	address := *w.address
	query := address.Query()
	query.Set("type", fileKind)
	address.RawQuery = query.Encode()
	address.Path = path.Join(path.Dir(address.Path), "upload_media")
	return apiUpload(ctx, address.String(), f)
}

func md5Hex(data []byte) string { return fmt.Sprintf("%x", md5.Sum(data)) }

// pingPayload returns a short message that mentions the owners, by id or else by phone number.
// It leaves out those whom the summary already mentioned. ok is false if nobody is left.
func pingPayload(m chat.Message, pinged func(chat.Person) bool) (message payload, ok bool) {
	// The ping is what a locked phone shows, so it also says what happened.
	ping := content{Content: chat.Clip(headline(m), 200)}
	if summary := plain(m.OneLineSummary()); m.Title != "" && summary != "" {
		ping.Content += "\n" + chat.Clip(summary, 200)
	}
	for _, p := range m.Mentions {
		switch phone, hasPhone := chat.ByPhone.Parse(p.Phone); {
		case pinged(p):
		case p.IDs[chat.WeComApp] != "":
			ping.IDs = append(ping.IDs, p.IDs[chat.WeComApp])
		case hasPhone:
			ping.Phones = append(ping.Phones, strings.TrimPrefix(phone, "+86"))
		}
	}
	return payload{Type: "text", Text: &ping}, len(ping.IDs)+len(ping.Phones) > 0
}
