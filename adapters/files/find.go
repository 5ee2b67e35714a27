package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/wait"
	"github.com/sluicebot/sluice/jobs/locale"
)

const (
	// findTimeout limits one call of Find, including its time in the queue.
	findTimeout = 10 * time.Minute
	// maxFolders limits how many folders the search for one pattern may visit.
	maxFolders = 1000
)

var errSlow = fmt.Errorf("the search took more than %s", findTimeout)

// finder holds the state of one call of Find. Its paths are as the job writes them: in UTF-8, and
// without the source's base folder.
type finder struct {
	*Source
	wait.Search
	found       wait.Found
	folders     int
	partialErr  error // why a match may have been missed
	encodingErr error // set if a name in another encoding may be a match
}

// Find implements wait.Folders.
func (s *Source) Find(ctx context.Context, search wait.Search) (wait.Found, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, findTimeout, errSlow)
	defer cancel()
	f := &finder{Source: s, Search: search}
	if _, err := s.charset.NewEncoder().String(path.Join(s.base, search.Path)); err != nil {
		return f.found, errors.New("the path has characters that the source's `encoding` lacks")
	}
	if err := f.walk(ctx, ".", path.Clean(search.Path)); err != nil {
		return wait.Found{}, err
	}
	// A match in an incomplete listing is still a match. But such a listing cannot prove that there
	// is none, or that all matches have stopped changing.
	if f.partialErr != nil && (len(f.found.Files) == 0 || search.Times) {
		return wait.Found{}, f.partialErr
	}
	if f.encodingErr != nil && len(f.found.Files) == 0 {
		return wait.Found{}, f.encodingErr
	}
	slices.SortFunc(f.found.Files, func(a, b wait.Entry) int { return cmp.Compare(a.Path, b.Path) })
	return f.found, nil
}

// walk searches for a pattern, starting at a folder. It lists a folder only for a part of the
// pattern that has a wildcard.
func (f *finder) walk(ctx context.Context, dir, pattern string) error {
	if dir == "." && path.IsAbs(pattern) {
		dir = "/"
	}
	wildcard := strings.IndexAny(pattern, "*?[")
	if wildcard < 0 {
		return f.findExact(ctx, path.Join(dir, pattern))
	}
	start := strings.LastIndex(pattern[:wildcard], "/") + 1
	dir = path.Join(dir, pattern[:start])
	part, rest, _ := strings.Cut(pattern[start:], "/")
	matched, err := f.glob(ctx, dir, part)
	if err != nil {
		return err
	}
	for _, e := range matched {
		name := path.Join(dir, e.name)
		switch {
		case rest == "" && e.kind == unresolved:
			err = f.findExact(ctx, name)
		case rest == "":
			f.add(name, e)
		case e.kind != regular:
			f.folders++
			if f.folders > maxFolders {
				return fmt.Errorf("the pattern matches more than %d folders; make it more specific, for example with the date", maxFolders)
			}
			err = f.walk(ctx, name, rest)
		}
		if is[*jobs.Unreachable](err) || f.folders > maxFolders || ctx.Err() != nil {
			return cmp.Or(err, context.Cause(ctx))
		}
		// One unreadable folder, such as lost+found, must not hide a match in another.
		f.partialErr = cmp.Or(f.partialErr, err)
	}
	return nil
}

// glob returns the entries of a folder that match.
func (f *finder) glob(ctx context.Context, dir, pattern string) ([]entry, error) {
	listing := f.ask(ctx, request{op: opList, dir: f.raw(dir), hidden: strings.HasPrefix(pattern, ".")})
	switch err := listing.err; {
	case missing(err):
		return nil, f.confirmAbsent(ctx, dir, err)
	case errors.Is(err, errPartial):
		f.partialErr = fmt.Errorf("list %s: %w", dir, err)
	case err != nil:
		return nil, fmt.Errorf("list %s: %w", dir, err)
	}
	return f.filter(dir, pattern, listing.entries), nil
}

// findExact looks for a path without wildcards. That usually costs one round trip, or a listing
// that it shares with other requests.
func (f *finder) findExact(ctx context.Context, name string) error {
	dir, base := path.Split(f.raw(name))
	r := request{op: opStat, dir: path.Clean(dir), name: base, times: f.Times}
	r.shared = f.origin != "" && !f.Final && !f.Times && !strings.HasPrefix(base, ".")
	a := f.ask(ctx, r)
	if errors.Is(a.err, errAskAlone) {
		r.shared = false
		a = f.ask(ctx, r)
	}
	unknown := is[unknownReply](a.err)
	if errors.Is(a.err, errNoStat) || unknown && f.Final {
		a = f.statByListing(ctx, name, a.err)
	} else if unknown {
		f.found.Unsure = true
	}
	switch {
	case a.err == nil:
		f.add(name, a.entry)
	case missing(a.err):
		if f.Final {
			f.checkEncoding(ctx, name)
		}
		return f.confirmAbsent(ctx, path.Dir(name), a.err)
	}
	return a.err
}

// statByListing looks for a name in its folder's listing, after a direct request gave the unclear
// error statErr.
func (f *finder) statByListing(ctx context.Context, name string, statErr error) answer {
	switch a := f.lookUp(ctx, f.raw(name)); {
	case a.err == nil && a.entry.kind == unresolved:
		return answer{err: fmt.Errorf("it is listed, but not as a regular file, and %s", statErr.Error())}
	case a.err != nil && !missing(a.err):
		return answer{err: fmt.Errorf("%s, and the folder could not be listed either: %w", statErr.Error(), a.err)}
	default:
		return a
	}
}

// lookUp looks for a path, in the server's encoding, in its folder's listing.
func (s *Source) lookUp(ctx context.Context, raw string) answer {
	dir, base := path.Split(raw)
	listing := s.ask(ctx, request{op: opList, dir: path.Clean(dir), hidden: strings.HasPrefix(base, ".")})
	if i := slices.IndexFunc(listing.entries, func(e entry) bool { return e.name == base }); i >= 0 {
		return answer{entry: listing.entries[i]}
	}
	return answer{err: cmp.Or(listing.err, fs.ErrNotExist)}
}

func (f *finder) add(name string, e entry) {
	if e.kind != regular {
		f.found.Note = locale.New("source:not_a_file", "path", name)
		return
	}
	f.found.Files = append(f.found.Files, wait.Entry{Path: strings.ToValidUTF8(name, "\ufffd"), Size: e.size, Modified: e.modified})
}

// confirmAbsent checks that a file was not found because it is absent, and not because its folder
// is unreadable. Before the last poll this affects only the reason for waiting, so it is skipped
// while the server is busy.
func (f *finder) confirmAbsent(ctx context.Context, dir string, statErr error) error {
	if !f.Final && f.server.busy() {
		f.found.Unsure = f.found.Unsure || errors.Is(statErr, errAmbiguous)
		return nil
	}
	err := f.checkFolder(ctx, dir)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// A folder named after a date may not have been created yet. If the source's own folder is
	// missing, it is more likely not mounted, which is an error.
	f.found.Note = locale.New("source:no_folder", "path", dir)
	return f.Ping(ctx)
}

// Ping logs in and enters the source's folder.
func (s *Source) Ping(ctx context.Context) error {
	err := s.checkFolder(ctx, ".")
	if errors.Is(err, fs.ErrNotExist) {
		return &jobs.Unreachable{Source: s.name, Err: fmt.Errorf("its folder %s does not exist; create or mount it, or correct the url", s.Locate("."))}
	}
	return err
}

// checkFolder returns fs.ErrNotExist only if the folder certainly does not exist.
func (s *Source) checkFolder(ctx context.Context, dir string) error {
	err := s.enter(ctx, s.raw(dir))
	if is[refusal](err) {
		return fmt.Errorf("cannot enter %s: %w", s.Locate(dir), err)
	}
	return err
}

// enter checks that a folder can be opened. If the server does not say whether it is missing or
// forbidden, the parent's listing decides.
func (s *Source) enter(ctx context.Context, raw string) error {
	err := s.ask(ctx, request{op: opEnter, dir: raw}).err
	if !errors.Is(err, errAmbiguous) || raw == path.Dir(raw) {
		return err
	}
	switch a := s.lookUp(ctx, raw); {
	case a.err == nil && a.entry.kind == regular:
		return fs.ErrNotExist
	case a.err == nil:
		return refusal{fs.ErrPermission}
	case errors.Is(a.err, errAmbiguous):
		return cmp.Or[error](s.enter(ctx, path.Dir(raw)), errAmbiguous)
	default:
		return a.err
	}
}
