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
	// maxLook bounds one look, its time in the queue included.
	maxLook = 10 * time.Minute
	// maxFolders bounds how many folders one pattern may lead through.
	maxFolders = 1000
)

var errSlow = fmt.Errorf("the look took over %s", maxLook)

// finder is one look. Its paths are as the job writes them: in UTF-8, without the base.
type finder struct {
	*Source
	wait.Search
	found   wait.Found
	folders int
	partial error // why a match may have been missed
	misread error // likewise, by a name that says nothing against those that did match
}

// Find implements wait.Folders.
func (s *Source) Find(ctx context.Context, search wait.Search) (wait.Found, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxLook, errSlow)
	defer cancel()
	f := &finder{Source: s, Search: search}
	if _, err := s.charset.NewEncoder().String(path.Join(s.base, search.Path)); err != nil {
		return f.found, errors.New("the path has characters that the source's `encoding` lacks")
	}
	if err := f.walk(ctx, ".", path.Clean(search.Path)); err != nil {
		return wait.Found{}, err
	}
	// A match from a partial view is still a match, but cannot show that all hold still.
	if f.partial != nil && (len(f.found.Files) == 0 || search.Times) {
		return wait.Found{}, f.partial
	}
	if f.misread != nil && len(f.found.Files) == 0 {
		return wait.Found{}, f.misread
	}
	slices.SortFunc(f.found.Files, func(a, b wait.Entry) int { return cmp.Compare(a.Path, b.Path) })
	return f.found, nil
}

// walk follows a pattern from a folder, listing only where it has a wildcard.
func (f *finder) walk(ctx context.Context, dir, pattern string) error {
	if dir == "." && path.IsAbs(pattern) {
		dir = "/"
	}
	wildcard := strings.IndexAny(pattern, "*?[")
	if wildcard < 0 {
		return f.exact(ctx, path.Join(dir, pattern))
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
			err = f.exact(ctx, name)
		case rest == "":
			f.add(name, e)
		case e.kind != regular:
			if f.folders++; f.folders > maxFolders {
				return fmt.Errorf("the pattern leads through more than %d folders; narrow it, with the date for one", maxFolders)
			}
			err = f.walk(ctx, name, rest)
		}
		if _, down := errors.AsType[*jobs.Unreachable](err); down || f.folders > maxFolders || ctx.Err() != nil {
			return cmp.Or(err, context.Cause(ctx))
		}
		// One closed folder, such as lost+found, must not hide a match in another.
		f.partial = cmp.Or(f.partial, err)
	}
	return nil
}

// glob returns the entries of a folder that match.
func (f *finder) glob(ctx context.Context, dir, pattern string) ([]entry, error) {
	listing := f.ask(ctx, request{op: opList, dir: f.raw(dir), hidden: strings.HasPrefix(pattern, ".")})
	switch err := listing.err; {
	case missing(err):
		return nil, f.explain(ctx, dir, err)
	case errors.Is(err, errPartial):
		f.partial = fmt.Errorf("list %s: %w", dir, err)
	case err != nil:
		return nil, fmt.Errorf("list %s: %w", dir, err)
	}
	return f.sift(dir, pattern, listing.entries), nil
}

// exact looks for one name, which as a rule costs one round trip or a share of a listing.
func (f *finder) exact(ctx context.Context, name string) error {
	dir, base := path.Split(f.raw(name))
	r := request{op: opStat, dir: path.Clean(dir), name: base, times: f.Times}
	r.shared = f.origin != "" && !f.Final && !f.Times && !strings.HasPrefix(base, ".")
	a := f.ask(ctx, r)
	if errors.Is(a.err, errAskAlone) {
		r.shared = false
		a = f.ask(ctx, r)
	}
	_, odd := errors.AsType[unfamiliar](a.err)
	if errors.Is(a.err, errNoStat) || odd && f.Final {
		a = f.insteadOf(ctx, name, a.err)
	} else if odd {
		f.found.Unsure = true
	}
	switch {
	case a.err == nil:
		f.add(name, a.entry)
	case missing(a.err):
		if f.Final {
			f.checkEncoding(ctx, name)
		}
		return f.explain(ctx, path.Dir(name), a.err)
	}
	return a.err
}

// insteadOf has the folder's listing settle a name that asking for it did not.
func (f *finder) insteadOf(ctx context.Context, name string, said error) answer {
	switch a := f.listed(ctx, f.raw(name)); {
	case a.err == nil && a.entry.kind == unresolved:
		return answer{err: fmt.Errorf("it is listed, but not as a plain file, and %s", said.Error())}
	case a.err != nil && !missing(a.err):
		return answer{err: fmt.Errorf("%s, and no listing settles it: %w", said.Error(), a.err)}
	default:
		return a
	}
}

// listed looks a raw path up in its folder's listing.
func (s *Source) listed(ctx context.Context, raw string) answer {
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

// explain makes sure that nothing was found because nothing is there. Short of the
// verdict, that only words the reason for waiting, so a busy server is spared it.
func (f *finder) explain(ctx context.Context, dir string, said error) error {
	if !f.Final && f.server.busy() {
		f.found.Unsure = f.found.Unsure || errors.Is(said, errUnsure)
		return nil
	}
	err := f.checkFolder(ctx, dir)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// A dated folder may be yet to come. The source's own is more likely not mounted.
	f.found.Note = locale.New("source:no_folder", "path", dir)
	return f.checkBase(ctx)
}

func (s *Source) checkBase(ctx context.Context) error {
	err := s.checkFolder(ctx, ".")
	if errors.Is(err, fs.ErrNotExist) {
		return &jobs.Unreachable{Source: s.name, Err: fmt.Errorf("its folder %s does not exist; create or mount it, or correct the url", s.Locate("."))}
	}
	return err
}

// checkFolder returns fs.ErrNotExist only for a folder that is known not to be there.
func (s *Source) checkFolder(ctx context.Context, dir string) error {
	err := s.enter(ctx, s.raw(dir))
	if _, refused := errors.AsType[refusal](err); refused {
		return fmt.Errorf("cannot enter %s: %w", s.Locate(dir), err)
	}
	return err
}

// enter tells a missing folder from a forbidden one by its parent, where the server does not.
func (s *Source) enter(ctx context.Context, raw string) error {
	err := s.ask(ctx, request{op: opEnter, dir: raw}).err
	if !errors.Is(err, errUnsure) || raw == path.Dir(raw) {
		return err
	}
	switch a := s.listed(ctx, raw); {
	case a.err == nil && a.entry.kind == regular:
		return fs.ErrNotExist
	case a.err == nil:
		return refusal{fs.ErrPermission}
	case errors.Is(a.err, errUnsure):
		return cmp.Or[error](s.enter(ctx, path.Dir(raw)), errUnsure)
	default:
		return a.err
	}
}
