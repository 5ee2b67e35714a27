package command

import (
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
)

// jobToRead returns the name of the job in the first argument, which may be a unique
// part of it, or of one that left the config.
func (c *call) jobToRead() (string, error) {
	if err := c.fromThread(); err != nil {
		return "", err
	}
	return c.lookUp(c.arg(0), true)
}

// jobToActOn returns the job in the first argument, if the sender may use the
// command on it. Only its whole name will do.
func (c *call) jobToActOn() (*jobs.Job, error) {
	if err := c.fromThread(); err != nil {
		return nil, err
	}
	if job := c.Graph.Job(c.arg(0)); job != nil {
		c.about(job) // a try at a hidden job belongs in its project's audit log too
	}
	name, err := c.lookUp(c.arg(0), false)
	if err != nil {
		return nil, err
	}
	job := c.Flow.JobOrRemoved(name)
	if job.Removed && !c.spec.onRemoved {
		return nil, conflict("%s is no longer in the config. Its runs can still be approved or rejected.", "%s 已不在配置中，其运行仍可放行或驳回。", name)
	}
	c.about(job)
	c.origin = job
	c.args[0].text = name
	return job, c.require(c.spec, job)
}

// fromThread supplies the job, and with it the date, of a command typed in a run's thread.
func (c *call) fromThread() error {
	if c.req.Origin.Thread == "" || c.req.Button {
		return nil
	}
	id, found, err := c.store.ThreadRun(c.req.Origin)
	if !found {
		return err
	}
	run, found := c.Run(jobs.Ref{ID: id})
	if !found {
		return nil
	}
	switch first := c.arg(0); {
	case strings.EqualFold(first, run.Job):
	case first == "" || c.spec.args == anyText && c.startsReason():
		c.args = slices.Insert(c.args, 0, word{raw: run.Job, text: run.Job})
	default:
		return nil
	}
	c.thread = &run
	return nil
}

// startsReason reports whether the first argument is no job's name, even a mistyped one.
func (c *call) startsReason() bool {
	text := c.arg(0)
	if c.args[0].joined || c.Graph.Job(text) != nil || strings.Contains(text, "_") {
		return false
	}
	near, ok := configs.Nearest(text, names(c.Jobs()))
	return !ok || len(near) <= 4 && !strings.EqualFold(near, text)
}

func (c *call) lookUp(typed string, partial bool) (string, error) {
	if typed == "" {
		return "", c.misuse("Which job?", "请指定任务。")
	}
	for _, name := range []string{typed, strings.TrimRight(typed, ".")} {
		if c.SeesName(name) {
			return name, nil
		}
	}
	typed = strings.TrimRight(typed, ".")
	visible, lower := names(c.Jobs()), strings.ToLower(typed)
	var same, containing []string
	for _, name := range visible {
		if folded := strings.ToLower(name); folded == lower {
			same = append(same, name)
		} else if strings.Contains(folded, lower) {
			containing = append(containing, name)
		}
	}
	switch {
	case len(same) == 1:
		return same[0], nil
	case len(same) == 0 && len(containing) == 1 && partial:
		return containing[0], nil
	}
	return "", c.noSuchJob(chat.Clip(typed, 140), slices.Concat(same, containing), visible, partial)
}

// noSuchJob reads the same whether the job is hidden or does not exist.
func (c *call) noSuchJob(typed string, matches, visible []string, partial bool) error {
	const listed = 8
	if near, ok := configs.Nearest(typed, visible); ok && len(matches) == 0 {
		matches = []string{near}
	}
	some := strings.Join(matches[:min(len(matches), listed)], ", ")
	if len(matches) > listed {
		some += ", …"
	}
	switch {
	case len(matches) > 1 && partial:
		return invalid("%q fits %d jobs: %s. Which one?", "%q 匹配到 %d 个任务：%s，请指明。", typed, len(matches), some)
	case len(matches) > 0:
		return notFound("There is no job %q; did you mean %s?", "没有任务 %q，是不是 %s？", typed, some)
	case c.Public:
		return notFound("No job %q reports to this chat. For your other jobs, write to me one to one.", "没有名为 %q 的任务发往本群；其他任务请私聊我。", typed)
	default:
		return notFound("There is no job %q that you may look at.", "没有你可查看的任务 %q。", typed)
	}
}

func names(list []*jobs.Job) []string {
	all := make([]string, len(list))
	for i, job := range list {
		all[i] = job.Name
	}
	return all
}

// project returns the project that --project names, or "".
func (c *call) project() (string, error) {
	project, ok := c.findProject(c.flags[projectFlag])
	if !ok && c.has(projectFlag) {
		return "", notFound("There is no project %q that you may look at.", "没有你可查看的项目 %q。", chat.Clip(c.flags[projectFlag], 140))
	}
	return project, nil
}

func (c *call) findProject(typed string) (project string, found bool) {
	for _, job := range c.Graph.Jobs() {
		if strings.EqualFold(job.Project, typed) && c.Sees(job) {
			if project, found = job.Project, true; project == typed {
				break
			}
		}
	}
	return project, found
}
