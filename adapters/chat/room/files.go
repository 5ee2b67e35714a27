package room

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
)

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
