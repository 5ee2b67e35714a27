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

// attach shares a file. If it can never go, the thread is told so in its place: the
// summary stands, and nobody waits for rows that will not come.
func (p *Platform) attach(ctx context.Context, at place, file chat.File, k mark, l locale.Language) error {
	err := p.upload(ctx, at, file, k)
	if at.thread != "" && among(err, threadGone) {
		at.thread = ""
		err = p.upload(ctx, at, file, k)
	}
	if !errors.Is(err, chat.ErrPermanent) {
		return err
	}
	p.log.Warn("a file cannot go to Slack", "file", file.Name, "error", err)
	note := l.Sprintf("%s The file %s could not be attached (%s).", "%s 文件 %s 未能上传（%s）。", chat.Warn.Icon(), file.Name, err)
	k.inDoubt = false // upload has looked for the note too
	_, err = p.postPaced(ctx, at, chat.Message{Language: l, Lead: []string{note}}, k)
	return err
}

// upload makes the three calls itself: the library's one call would give them one deadline,
// and not tell an upload address that has expired from a refusal.
func (p *Platform) upload(ctx context.Context, at place, file chat.File, k mark) error {
	if ts, err := p.arrived(ctx, at, k); ts != "" || err != nil {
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
		// An upload address is good for a short while, and the next try gets a new one.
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
