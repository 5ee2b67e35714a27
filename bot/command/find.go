package command

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/reply"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
)

// finder resolves a command's words to the job, run, table or alert that they mean. It finds only
// what the sender may view. If the words could mean several, it offers the choices in the reply.
type finder struct {
	line   *syntax.Line
	view   *view.View
	store  Store
	rights rights
	reply  *reply.Builder
	audit  *trail

	inThread  bool      // the command was typed in a thread
	threadRun *jobs.Run // set once the thread has supplied the job and the date
	shown     jobs.Ref  // the attempt that latestRun found, which the answer links to
}

// jobToRead returns the name of the job in the first argument, which may be any unique part of the
// name. The job may have been removed from the config.
func (f *finder) jobToRead() (string, error) {
	if err := f.readTarget(); err != nil {
		return "", err
	}
	return f.jobName(true)
}

// jobToActOn returns the job in the first argument, if the sender may use the command on it. It needs the whole name.
func (f *finder) jobToActOn() (*jobs.Job, error) {
	if err := f.readTarget(); err != nil {
		return nil, err
	}
	if job := f.view.Graph.Job(f.line.Arg(0)); job != nil {
		f.audit.about(job) // an attempt on a hidden job belongs in its project's audit log too
	}
	name, err := f.jobName(false)
	if err != nil {
		return nil, err
	}
	job := f.view.Flow.JobOrRemoved(name)
	if job.Removed && !f.rights.spec.onRemovedJobs {
		return nil, reply.Conflict("cmd_target:job_removed", "job", name)
	}
	f.audit.named = name
	f.line.SetArg(0, name)
	return job, f.rights.require(job)
}

// readTarget makes the first argument the name of the command's target, and nothing more. In a
// run's thread the name may be left out, and the thread then supplies the job and the date.
func (f *finder) readTarget() error {
	if err := f.useThread(); err != nil {
		return err
	}
	return f.line.SplitTarget()
}

func (f *finder) useThread() error {
	if !f.inThread {
		return nil
	}
	id, found, err := f.store.ThreadRun(f.view.Origin)
	if !found {
		return err
	}
	run, found := f.view.Runs.Get(jobs.Ref{ID: id})
	switch first := f.line.LeadingName(); {
	case !found:
	case strings.EqualFold(first, run.Job):
		f.threadRun = &run
	case first == "" || f.line.TakesText() && f.beginsWithReason():
		f.line.InsertTarget(run.Job)
		f.threadRun = &run
	}
	return nil
}

// beginsWithReason reports whether the first argument is not a job's name, even a mistyped one.
func (f *finder) beginsWithReason() bool {
	text := f.line.LeadingName()
	if f.line.TargetIsAttached() || f.view.Graph.Job(text) != nil || strings.Contains(text, "_") {
		return false
	}
	// Many ordinary words are close to a very short name, so only the name itself counts then.
	near, ok := configs.Nearest(text, jobNames(f.view.Jobs()))
	return !ok || len(near) <= 4 && !strings.EqualFold(near, text)
}

// jobName looks up the first argument in any letter case. If partial is set, a unique part of a name is enough.
func (f *finder) jobName(partial bool) (string, error) {
	if f.line.Arg(0) == "" {
		return "", f.line.Misuse("cmd_target:which_job")
	}
	typed := f.line.Target()
	for _, name := range []string{f.line.Arg(0), typed} {
		if f.view.SeesName(name) {
			return name, nil
		}
	}
	visible := jobNames(f.view.Jobs())
	lower := strings.ToLower(typed)
	var same, containing []string
	for _, name := range visible {
		if folded := strings.ToLower(name); folded == lower {
			same = append(same, name)
		} else if strings.Contains(folded, lower) {
			containing = append(containing, name)
		}
	}
	matches := slices.Concat(same, containing)
	if len(same) == 1 || partial && len(matches) == 1 {
		return matches[0], nil
	}

	// The refusal is the same whether the job is hidden or does not exist.
	typed = chat.Clip(typed, maxName)
	if near, ok := configs.Nearest(typed, visible); ok && len(matches) == 0 {
		matches = []string{near}
	}
	switch {
	case len(matches) > 1 && partial:
		return "", reply.Invalid("cmd_target:several_jobs", "typed", typed, "count", len(matches), "jobs", someNames(matches))
	case len(matches) > 0:
		return "", reply.NotFound("cmd_target:no_job_near", "typed", typed, "jobs", someNames(matches))
	case f.view.Public:
		return "", reply.NotFound("cmd_target:no_job_in_chat", "typed", typed)
	default:
		return "", reply.NotFound("cmd_target:no_job", "typed", typed)
	}
}

func jobNames(list []*jobs.Job) []string {
	names := make([]string, len(list))
	for i, job := range list {
		names[i] = job.Name
	}
	return names
}

// project returns the project that --project names, or "" without that flag.
func (f *finder) project() (string, error) {
	if !f.line.Has(projectFlag) {
		return "", nil
	}
	project, found := f.view.Project(f.line.Value(projectFlag))
	if !found {
		return "", reply.NotFound("cmd_target:no_project", "typed", chat.Clip(f.line.Value(projectFlag), maxName))
	}
	return project, nil
}

var backfillName = regexp.MustCompile(`^[Bb]\d{1,18}$`)

// backfill returns the backfill that the first argument names, such as B12, unless a job has that name.
func (f *finder) backfill() (jobs.Backfill, bool) {
	name := f.line.Arg(0)
	if !backfillName.MatchString(name) || f.view.Graph.Job(name) != nil {
		return jobs.Backfill{}, false
	}
	id, _ := strconv.ParseUint(name[1:], 10, 64) // the pattern allows only a valid number
	b, found := f.view.Flow.Backfill(jobs.BackfillID(id))
	return b, found && f.view.Sees(f.view.Flow.JobOrRemoved(b.Job))
}
