// Package room is a chat that Sluice itself hosts, with history, files and buttons. The console and
// the demo's terminal show it.
package room

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
)

// ChannelKeys select this platform for an entry of `channels`.
var ChannelKeys = []string{"room"}

// maxFile is the largest file that a room takes, in bytes.
const maxFile = 100 << 20

// Store holds the rooms' history.
type Store interface {
	AddLine(chat.Line) error
	PruneLines(before time.Time, limit int) (keys []string, err error)
}

// Platform implements chat.Platform.
type Platform struct {
	// Show also receives each post. When nil, posts go to the log.
	Show   func(room string, post chat.Post)
	Log    *slog.Logger
	Clock  jobs.Clock
	Redact func(string) string

	// Store and DataDir are set before anything is posted.
	Store   Store
	DataDir string

	// mu is held during a command, so that its answer comes before the posts that it causes.
	mu sync.Mutex
}

// Channel implements chat.Platform.
func (p *Platform) Channel(n configs.Node, _ chat.People) chat.Channel {
	var spec struct {
		Room string `yaml:"room,required"`
	}
	n.Decode(&spec)
	return channel{p, spec.Room}
}

// Say runs a command that a person typed or tapped in a room, and adds the command and its answer
// to the room's history.
func (p *Platform) Say(ctx context.Context, handler chat.Handler, from string, req chat.Request) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	req.Public = true
	reply, err := handler.Handle(ctx, req)
	if err != nil || reply.Repeat {
		return err
	}
	const maxTyped = 500
	return p.Store.AddLine(chat.Line{
		Room: req.Origin.Chat, Key: rand.Text(), At: p.Clock.Now(),
		From: from, Typed: chat.Clip(chat.OneLine(p.Redact(req.Text)), maxTyped), Message: reply.Message.Cleaned(),
	})
}

type channel struct {
	platform *Platform
	name     string
}

func (c channel) Abilities() chat.Abilities {
	return chat.Abilities{Platform: chat.Room, Chat: c.name, Images: true, MaxFile: maxFile}
}

func (c channel) Parts(post chat.Post) []chat.Part {
	return []chat.Part{chat.NewPart("post", func(context.Context) error { return c.platform.post(c.name, post) })}
}

func (p *Platform) post(room string, post chat.Post) error {
	files, err := p.keepFiles(post)
	if err != nil {
		return err
	}
	p.mu.Lock()
	err = p.Store.AddLine(chat.Line{
		Room: room, Key: post.Key, At: p.Clock.Now(), Message: post.Message, Files: files, Job: post.Job, Project: post.Project,
	})
	p.mu.Unlock()
	switch {
	case err != nil:
	case p.Show != nil:
		p.Show(room, post)
	default:
		p.Log.Info("posted", "room", room, "text", post.Message.Plain())
	}
	return err
}

// NeedsService tells `sluice doctor` that only the running service can post here, because a room is
// kept in its store.
func (channel) NeedsService() bool { return true }

// folder is where a line's files are kept, inside the data folder.
func folder(key string) string { return filepath.Join("rooms", "line-"+key) }

// keepFiles copies a post's files, because some are deleted once the post is sent.
func (p *Platform) keepFiles(post chat.Post) ([]chat.File, error) {
	var kept []chat.File
	for i, file := range post.Files {
		path := filepath.Join(folder(post.Key), strconv.Itoa(i))
		if err := copyFile(file.Path, filepath.Join(p.DataDir, path)); err != nil {
			return nil, fmt.Errorf("keep %s: %w", file.Name, err)
		}
		file.Path = path
		kept = append(kept, file)
	}
	return kept, nil
}

func copyFile(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

// Prune deletes the lines from before a time, with their files.
func (p *Platform) Prune(before time.Time) error {
	const step = 200
	for {
		keys, err := p.Store.PruneLines(before, step)
		if err != nil {
			return err
		}
		for _, key := range keys {
			err = errors.Join(err, os.RemoveAll(filepath.Join(p.DataDir, folder(key))))
		}
		if err != nil || len(keys) < step {
			return err
		}
	}
}
