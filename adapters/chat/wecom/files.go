package wecom

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
)

const (
	fileKind  = "file"
	imageKind = "image"

	minFile      = 6
	maxFile      = 20 << 20
	maxImage     = 10 << 20
	maxNameBytes = 256
)

// file is an attachment that is ready to upload.
type file struct {
	kind, name string
	data       []byte
}

// readFile loads an attachment. An image over the limit is sent as an ordinary file.
func readFile(f chat.File, imageLimit int) (file, error) {
	info, err := os.Stat(f.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return file{}, chat.Permanent("%s is no longer on disk", f.Name)
	case err == nil && info.Size() > maxFile:
		return file{}, chat.Permanent("%s is over WeCom's limit of %s; lower `details.limit`", f.Name, configs.Size(maxFile))
	}
	data, err := os.ReadFile(f.Path)
	if err != nil {
		return file{}, err
	}
	// Pad a file that is below WeCom's minimum size. Only a text file can be that short, and blank
	// lines do it no harm.
	loaded := file{fileKind, fileName(f.Name), append(data, bytes.Repeat([]byte("\n"), max(minFile-len(data), 0))...)}
	if f.Image && len(data) <= imageLimit {
		loaded.kind = imageKind
	}
	return loaded, nil
}

var nameCleaner = strings.NewReplacer(`"`, "_", `\`, "_", "/", "_")

// fileName cleans and shortens a name. It keeps the extension, by which a phone picks the app that
// opens the file.
func fileName(name string) string {
	name = cmp.Or(strings.TrimSpace(nameCleaner.Replace(chat.OneLine(name))), "file")
	if len(name) <= maxNameBytes {
		return name
	}
	extension := chat.Clip(path.Ext(name), 10)
	return strings.ToValidUTF8(name[:maxNameBytes-len(extension)], "") + extension
}

// fileParts returns one part for each file of a post. The key passed to send is the same on every
// try.
func fileParts(post chat.Post, send func(ctx context.Context, key string, f chat.File) error) []chat.Part {
	parts := make([]chat.Part, len(post.Files))
	for i, f := range post.Files {
		name := "file " + strconv.Itoa(i+1)
		parts[i] = chat.NewPart(name, func(ctx context.Context) error { return send(ctx, digest(post.Key, name, f.Path), f) })
	}
	return parts
}

// uploader sends files through the bot, a webhook or the app. It remembers files that were uploaded
// but not yet sent, so that a retry does not upload again and sends an identical message.
type uploader struct {
	imageLimit int
	upload     func(context.Context, file) (payload, error)
	unsent     *chat.Recent[payload]
}

func newUploader(imageLimit int, upload func(context.Context, file) (payload, error)) uploader {
	return uploader{imageLimit, upload, chat.NewRecent[payload]()}
}

func (u uploader) send(ctx context.Context, key string, f chat.File, send func(payload) error) error {
	message, ok := u.unsent.Get(key)
	if !ok {
		loaded, err := readFile(f, u.imageLimit)
		if err != nil {
			return err
		}
		if message, err = u.upload(ctx, loaded); err != nil {
			return err
		}
	}
	err := send(message)
	embedded := message.Image != nil && message.Image.MediaID == ""
	if err == nil || embedded || refused(err, codeBadMedia) {
		u.unsent.Remove(key)
	} else {
		u.unsent.Add(key, message)
	}
	return err
}
