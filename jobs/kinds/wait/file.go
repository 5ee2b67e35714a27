package wait

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/sourcegraph/conc"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/doctor"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// Folders is what wait_file needs from its source.
type Folders interface {
	// Find searches once. An error means that it could not check, and never that the file is
	// absent.
	Find(context.Context, Search) (Found, error)
	// Locate returns a path's full address, without credentials.
	Locate(path string) string
}

// Search is one request to find one path.
type Search struct {
	Path string // any part may hold *, ? and [a-z]
	// Final means that finding nothing ends the wait, so the source must take no shortcut.
	Final bool
	// Times asks for modification times that can be compared from one poll to the next.
	Times bool
}

// Found is the result of a Search.
type Found struct {
	Files []Entry     // regular files only, in order of path
	Note  locale.Text // what else is known when there are none, such as that the folder is missing
	// Unsure means that the server did not clearly say that the file is missing. The source puts
	// off the extra requests that would settle it until the Final search.
	Unsure bool
}

// Entry is one file.
type Entry struct {
	Path     string
	Size     int64
	Modified time.Time // by the server's clock; zero if the server does not report it
}

// File is the wait_file kind.
type File struct {
	policy
	source    string
	folders   Folders
	paths     []schedule.Template
	minSize   configs.Size
	stableFor time.Duration
	clock     jobs.Clock
}

// NewFile reads a `wait_file` job.
func NewFile(n configs.Node, env jobs.Env) jobs.Kind {
	var spec struct {
		Source    configs.Node        `yaml:"source,required"`
		Path      []schedule.Template `yaml:"path,required"`
		MinSize   configs.Size        `yaml:"min_size"`
		StableFor time.Duration       `yaml:"stable_for"`
	}
	p := policy{Every: defaultEvery}
	if n.Decode(&spec, &p) {
		validatePaths(n.Key("path"), spec.Path)
	}
	p.validate(n, env)
	folders, _ := jobs.SourceAs[Folders](env, spec.Source, "a file server or folder (ftp, ftps, sftp or file)")
	return &File{
		policy: p, source: spec.Source.Text(), folders: folders, paths: spec.Path,
		minSize: spec.MinSize, stableFor: spec.StableFor, clock: env.Clock,
	}
}

func validatePaths(n configs.Node, paths []schedule.Template) {
	if len(paths) == 0 {
		n.Errorf("`path` is an empty list; name at least one file")
	}
	for i, item := range n.Items() {
		p := render(paths[i], time.Now())
		_, badPattern := path.Match(p, "")
		switch {
		case p == "" || strings.ContainsFunc(p, unicode.IsControl):
			item.Errorf("a path must be one line of text; write several paths as a list")
		case strings.Contains(p, "://"):
			item.Errorf("`path` is a path on the source, such as /out/orders.done; the server's address goes under `sources`")
		case strings.Contains(p, `\`):
			item.Errorf(`write / between the folders of a path, not \, even for a Windows server; [*] matches a literal *`)
		case strings.HasSuffix(p, "/"):
			item.Errorf("%q is a folder; name a file in it, or add * for any file", paths[i])
		case strings.Contains(p, "**"):
			item.Errorf("** is not supported; write one * for each level of folders, such as /out/*/*.done")
		case badPattern != nil:
			item.Errorf("%q has a [ that is not closed, or is empty; write [[] for a literal [", paths[i])
		}
	}
}

func render(t schedule.Template, slot time.Time) string { return strings.TrimSpace(t.Render(slot)) }

// Traits implements jobs.Kind. The limit is high because the source limits its own connections, and
// polls that reach it together share one listing of a folder.
func (f *File) Traits() jobs.Traits {
	return jobs.Traits{Pool: f.source, Limit: 4096, Signal: true, StepTimeout: 15 * time.Minute}
}

// Plan implements jobs.Kind.
func (f *File) Plan(a jobs.Attempt) (jobs.Plan, error) {
	var plan jobs.Plan
	for _, p := range f.paths {
		plan = append(plan, jobs.PlanItem{Label: locale.New("plan:path"), Text: f.folders.Locate(render(p, a.Slot))})
	}
	return append(plan, f.plan(a)), nil
}

// pathResult is what one poll found for one path.
type pathResult struct {
	Found
	path string
	err  error
}

// Step implements jobs.Kind.
func (f *File) Step(ctx context.Context, a jobs.Attempt) (jobs.Outcome, error) {
	l, err := f.begin(a)
	if err != nil {
		return jobs.Outcome{}, err
	}
	results := f.search(ctx, l)
	if ctx.Err() != nil {
		return jobs.Outcome{}, context.Cause(ctx)
	}
	var files []Entry
	var unchecked, missing []locale.Text
	for _, s := range results {
		files = append(files, s.Files...)
		if s.err != nil {
			err = cmp.Or(err, s.err)
			unchecked = append(unchecked, locale.New("wait:could_not_check", "what", s.path, "error", s.err))
		} else if why := f.whyMissing(s, l.last); !why.IsZero() {
			missing = append(missing, why)
		}
	}
	switch {
	case err != nil:
		return l.couldNotCheck(firstFew(append(unchecked, missing...)), err), nil
	case len(missing) > 0:
		l.Seen = ""
		l.Since = time.Time{}
		return l.absent(firstFew(missing)), nil
	case f.stableFor > 0:
		return f.awaitStable(l, files), nil
	}
	return arrived(files), nil
}

func (f *File) search(ctx context.Context, l *poll) []pathResult {
	results := make([]pathResult, len(f.paths))
	var wg conc.WaitGroup // Wait passes a panic on, for the runner to catch
	for i, p := range f.paths {
		wg.Go(func() {
			s := &results[i]
			s.path = render(p, l.attempt.Slot)
			s.Found, s.err = f.folders.Find(ctx, Search{Path: s.path, Final: l.last, Times: f.stableFor > 0})
		})
	}
	wg.Wait()
	return results
}

// whyMissing says why a path does not count as present. Details that can change between polls are
// given only in the final verdict, because each new reason costs a write and a log line.
func (f *File) whyMissing(s pathResult, verdict bool) locale.Text {
	if len(s.Files) == 0 {
		if verdict && !s.Note.IsZero() {
			return locale.New("wait:file_absent_note", "path", s.path, "note", s.Note)
		}
		if s.Unsure {
			return locale.New("wait:file_not_found_yet", "path", s.path)
		}
		return locale.New("wait:file_absent", "path", s.path)
	}
	largest := slices.MaxFunc(s.Files, func(a, b Entry) int { return cmp.Compare(a.Size, b.Size) })
	switch {
	case largest.Size >= int64(f.minSize):
		return locale.Text{}
	case verdict:
		return locale.New("wait:file_too_small", "path", largest.Path, "bytes", largest.Size, "min_size", int64(f.minSize))
	}
	return locale.New("wait:file_still_too_small", "path", s.path, "min_size", f.minSize)
}

// awaitStable passes once the files have not changed for stable_for. It never compares their times
// with our clock, because servers often report the wrong time zone.
func (f *File) awaitStable(l *poll, files []Entry) jobs.Outcome {
	if seen := digest(files); seen != l.Seen {
		if l.Overtime {
			return l.absent(locale.New("wait:file_changing", "files", names(files)))
		}
		l.Seen = seen
		l.Since = f.clock.Now()
	}
	stableAt := l.Since.Add(f.stableFor)
	if !l.attempt.Now.Before(stableAt) {
		return arrived(files)
	}
	reason := locale.New("wait:file_not_stable_yet", "files", names(files), "stable_for", f.stableFor)
	// One poll cannot show that a file is stable. Without one more poll after the deadline, a rerun
	// after `until` could never pass.
	l.Overtime = l.last
	if l.Overtime {
		return l.again(reason, stableAt)
	}
	return l.again(reason, earlier(stableAt, l.next()))
}

func digest(files []Entry) string {
	h := sha256.New()
	for _, f := range files {
		fmt.Fprintf(h, "%q %d %d\n", f.Path, f.Size, f.Modified.UnixNano())
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:12])
}

func arrived(files []Entry) jobs.Outcome {
	var size configs.Size
	for _, f := range files {
		size += configs.Size(f.Size)
	}
	return jobs.Outcome{State: jobs.Passed, Reason: locale.New("wait:file_present", "files", names(files), "size", size)}
}

func names(files []Entry) locale.Text {
	if len(files) == 1 {
		return locale.Verbatim(files[0].Path)
	}
	return locale.New("wait:several_files", "first", files[0].Path, "more", len(files)-1, "total", len(files))
}

// firstFew joins as many texts as fit on a phone's screen, and counts the rest.
func firstFew(texts []locale.Text) locale.Text {
	const shown = 5
	if len(texts) > shown {
		texts = append(texts[:shown:shown], locale.New("wait:more_paths", "count", len(texts)-shown))
	}
	return locale.Join(locale.Semicolon, texts...)
}

// Requirements implements doctor.Requirer. Each folder must be readable, but the files need not
// exist.
func (f *File) Requirements(a jobs.Attempt) (required []doctor.Requirement) {
	for _, template := range f.paths {
		file := render(template, a.Slot)
		required = append(required, doctor.Requirement{
			Source: f.source, What: "folder " + path.Dir(file), Remedy: "correct the job's `path`, or let the account list the folder",
			Try: func(ctx context.Context, b *doctor.Prober) error {
				return b.Once(path.Dir(file), func() error {
					_, err := f.folders.Find(ctx, Search{Path: file, Final: true})
					return err
				})
			},
		})
	}
	return required
}
