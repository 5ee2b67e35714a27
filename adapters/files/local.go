package files

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
)

// openLocal reads file:inbox, file://inbox and file:///srv/inbox.
func (s *Source) openLocal(n configs.Node, env jobs.SourceEnv) {
	var c common
	n.Decode(&c)
	s.setCharset(c.Encoding)
	_, dir, _ := strings.Cut(strings.TrimSpace(env.URL), ":")
	if rest, ok := strings.CutPrefix(dir, "//localhost/"); ok {
		dir = "/" + rest
	}
	dir = strings.TrimPrefix(dir, "//")
	if unescaped, err := url.PathUnescape(dir); err == nil {
		dir = unescaped
	}
	if dir == "" {
		c.URL.Errorf("the url names no folder; write file:inbox for one beside this file, or file:///srv/inbox")
	}
	s.base = filepath.Clean(n.Path(expandHome(dir)))
	// A local folder gets a queue too, so that a mount that hangs does not block one thread for
	// each poll.
	s.server = &server{}
	s.connect = func(context.Context) (session, error) { return disk{}, nil }
}

// disk is the session of a local folder.
type disk struct{}

func (disk) stat(path string, _ bool) (entry, error) {
	info, err := os.Stat(path)
	if err != nil {
		return entry{}, diskError(err)
	}
	return entryOf(info), nil
}

func (d disk) enter(dir string) error {
	_, err := d.stat(dir+"/.", false)
	return err
}

func (disk) list(dir string, _ bool) ([]entry, error) {
	found, err := os.ReadDir(dir)
	if err != nil {
		return nil, diskError(err)
	}
	entries := make([]entry, len(found))
	for i, e := range found {
		// Each size costs a system call, so it is read later, and only for the names that match.
		entries[i] = entry{name: e.Name(), kind: unresolved}
	}
	return entries, nil
}

func (disk) abort() {}
func (disk) close() {}

func diskError(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return fs.ErrNotExist
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return refusal{err}
}
