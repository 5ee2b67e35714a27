package slack

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"time"

	slackgo "github.com/slack-go/slack"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs/locale"
)

// The sizes of file that Slack takes, in bytes.
const (
	minFile = 2
	maxFile = 1 << 30
)

const uploadTimeout = 5 * time.Minute

// attach shares a file. If the file can never be sent, it says so in the thread, so that nobody
// waits for it.
func (p *Platform) attach(ctx context.Context, at place, file chat.File, marker postMarker, l locale.Language) error {
	err := p.upload(ctx, at, file, marker)
	if at.thread != "" && hasCode(err, threadGone) {
		at.thread = ""
		err = p.upload(ctx, at, file, marker)
	}
	if !errors.Is(err, chat.ErrPermanent) {
		return err
	}
	p.log.Warn("a file cannot go to Slack", "file", file.Name, "error", err)
	note := l.Say("chat:upload_failed", "icon", chat.Warn.Icon(), "file", file.Name, "error", err)
	marker.inDoubt = false // upload has already looked for this note
	_, err = p.postWithinLimit(ctx, at, chat.Message{Language: l, Lead: []string{note}}, marker)
	return err
}

// upload makes the three calls itself. The library's single call would give them one deadline, and
// would not distinguish an expired upload address from a refusal.
func (p *Platform) upload(ctx context.Context, at place, file chat.File, marker postMarker) error {
	if ts, err := p.arrived(ctx, at, marker); ts != "" || err != nil {
		return err
	}
	conversation, err := p.conversation(ctx, at.conversation)
	if err != nil {
		return err
	}
	if err := p.uploads.Take(p.clock.Now()); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, uploadTimeout)
	defer cancel()
	id, err := p.sendBytes(ctx, file)
	if err != nil {
		return err
	}
	ctx, cancel = context.WithTimeout(ctx, callTimeout)
	defer cancel()
	shared, err := p.api.CompleteUploadExternalContext(ctx, slackgo.CompleteUploadExternalParameters{
		Files: []slackgo.FileSummary{{ID: id, Title: file.Name}}, Channel: conversation, ThreadTimestamp: at.thread,
	})
	if err == nil && len(shared.Files) == 0 {
		err = errors.New("the answer names no file")
	}
	return classify("share the file", err)
}

func (p *Platform) sendBytes(ctx context.Context, file chat.File) (id string, err error) {
	info, err := os.Stat(file.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", chat.Permanent("it is no longer on disk")
	case err != nil:
		return "", err
	case info.Size() < minFile:
		return "", chat.Permanent("it is empty")
	}
	asking, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	slot, err := p.api.GetUploadURLExternalContext(asking, slackgo.GetUploadURLExternalParameters{FileName: file.Name, FileSize: int(info.Size())})
	if err != nil {
		return "", classify("start the upload", err)
	}
	if slot.UploadURL == "" {
		return "", errors.New("start the upload: the answer names no address")
	}
	err = p.uploadTo(ctx, slot.UploadURL, file)
	if status, ok := errors.AsType[slackgo.StatusCodeError](err); ok && status.Code != http.StatusRequestEntityTooLarge {
		// An upload address expires quickly, and the next try gets a new one.
		return "", fmt.Errorf("upload the file: HTTP %d", status.Code)
	}
	return slot.FileID, classify("upload the file", err)
}

func (p *Platform) uploadTo(ctx context.Context, address string, file chat.File) error {
	content, err := os.Open(file.Path)
	if err != nil {
		return err
	}
	defer content.Close()
	return p.api.UploadToURL(ctx, slackgo.UploadToURLParameters{UploadURL: address, Reader: content, Filename: file.Name})
}
