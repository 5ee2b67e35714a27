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
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// Folders is what wait_file needs of its source.
type Folders interface {
	// Find looks now. An error means that it could not check, never that nothing is there.
	Find(context.Context, Search) (Found, error)
	// Locate returns a path's full address, without credentials.
	Locate(path string) string
}

// Search is one look for one path.
type Search struct {
	Path string // any part may hold *, ? and [a-z]
	// Final means that a verdict rests on finding nothing, so no shortcut may be taken.
	Final bool
	// Times asks for modification times that can be compared from look to look.
	Times bool
}

// Found is what a Search saw.
type Found struct {
	Files []Entry     // regular files only, in order of path
	Note  locale.Text // what else is known when there are none, such as that the folder is missing
	// Unsure means that the server did not clearly say that the file is missing, and that
	// asking more was left to the verdict. It is never set for a Final search.
	Unsure bool
}

// Entry is one file.
type Entry struct {
	Path     string
	Size     int64
	Modified time.Time // by the server's clock; zero if it does not say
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

// Traits implements jobs.Kind. The source limits its own connections, and the more
// looks reach it together, the more of them share one listing of a folder.
func (f *File) Traits() jobs.Traits {
	return jobs.Traits{Pool: f.source, Limit: 4096, Signal: true, StepTimeout: 15 * time.Minute}
}

// Plan implements jobs.Kind.
func (f *File) Plan(a jobs.Attempt) (jobs.Plan, error) {
	var plan jobs.Plan
	for _, p := range f.paths {
		plan = append(plan, jobs.PlanItem{Label: "path", Text: f.folders.Locate(render(p, a.Slot))})
	}
	return append(plan, f.plan(a)), nil
}

// sighting is what one look saw of one path.
type sighting struct {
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
	sightings := f.search(ctx, l)
	if ctx.Err() != nil {
		return jobs.Outcome{}, context.Cause(ctx)
	}
	var files []Entry
	var blind, lacking []locale.Text
	for _, s := range sightings {
		files = append(files, s.Files...)
		if s.err != nil {
			err = cmp.Or(err, s.err)
			blind = append(blind, locale.Textf("could not check %s: %v", "无法检查 %s：%v", s.path, s.err))
		} else if lack := f.lack(s, l.last); !lack.IsZero() {
			lacking = append(lacking, lack)
		}
	}
	switch {
	case err != nil:
		return l.blind(some(append(blind, lacking...)), err), nil
	case len(lacking) > 0:
		l.Seen, l.Since = "", time.Time{}
		return l.absent(some(lacking)), nil
	case f.stableFor > 0:
		return f.settle(l, files), nil
	}
	return arrived(files), nil
}

func (f *File) search(ctx context.Context, l *look) []sighting {
	sightings := make([]sighting, len(f.paths))
	var wg conc.WaitGroup // Wait passes a panic on, for the runner to catch
	for i, p := range f.paths {
		wg.Go(func() {
			s := &sightings[i]
			s.path = render(p, l.attempt.Slot)
			s.Found, s.err = f.folders.Find(ctx, Search{Path: s.path, Final: l.last, Times: f.stableFor > 0})
		})
	}
	wg.Wait()
	return sightings
}

// lack says why a path does not count as there. What may differ from look to look is
// kept for the verdict, since each new reason costs a write and a line of the log.
func (f *File) lack(s sighting, verdict bool) locale.Text {
	if len(s.Files) == 0 {
		if verdict && !s.Note.IsZero() {
			return locale.Textf("%s is absent (%s)", "%s 不存在（%s）", s.path, s.Note)
		}
		if s.Unsure {
			return locale.Textf("%s has not been found yet", "尚未找到 %s", s.path)
		}
		return locale.Textf("%s is absent", "%s 不存在", s.path)
	}
	largest := slices.MaxFunc(s.Files, func(a, b Entry) int { return cmp.Compare(a.Size, b.Size) })
	switch {
	case largest.Size >= int64(f.minSize):
		return locale.Text{}
	case verdict:
		return locale.Textf("%s has %d bytes, less than min_size (%d)", "%s 只有 %d 字节，小于 min_size（%d）", largest.Path, largest.Size, int64(f.minSize))
	}
	return locale.Textf("%s is smaller than min_size (%s)", "%s 小于 min_size（%s）", s.path, f.minSize)
}

// settle passes once the files have looked the same for stable_for. Their own times
// are never compared with ours, since servers misstate their zone.
func (f *File) settle(l *look, files []Entry) jobs.Outcome {
	if seen := digest(files); seen != l.Seen {
		if l.Overtime {
			return l.absent(locale.Textf("%s is still changing", "%s 仍在变化", names(files)))
		}
		l.Seen, l.Since = seen, f.clock.Now()
	}
	settled := l.Since.Add(f.stableFor)
	if !l.attempt.Now.Before(settled) {
		return arrived(files)
	}
	reason := locale.Textf("%s is present, and must stay unchanged for %s", "%s 已到达，需保持 %s 不变", names(files), f.stableFor)
	// One look cannot show that a file holds still, so without a further one a rerun
	// after `until` could never pass.
	if l.Overtime = l.last; l.Overtime {
		return l.again(reason, settled)
	}
	return l.again(reason, earlier(settled, l.next()))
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
	return jobs.Outcome{State: jobs.Passed, Reason: locale.Textf("%s is present (%s)", "%s 已到达（%s）", names(files), size)}
}

func names(files []Entry) locale.Text {
	if len(files) == 1 {
		return locale.Verbatim(files[0].Path)
	}
	return locale.Textf("%[1]s with %[2]d more", "%[1]s 等 %[3]d 个文件", files[0].Path, len(files)-1, len(files))
}

// some joins the first few texts, as many as fit a phone's screen.
func some(texts []locale.Text) locale.Text {
	const shown = 5
	joined := texts[0]
	for _, t := range texts[1:min(len(texts), shown)] {
		joined = locale.Textf("%s; %s", "%s；%s", joined, t)
	}
	if len(texts) > shown {
		return locale.Textf("%s; and %d more", "%s；另有 %d 项", joined, len(texts)-shown)
	}
	return joined
}
