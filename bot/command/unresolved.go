package command

import (
	"math"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// selection is what --failed, --missed, --source or --message means, oldest first: of the
// job or project named, or of all that the sender may look at.
type selection struct {
	allowed  []flow.Target   // the runs that the sender has the right to, up to flow.MaxSweep
	beyond   int             // how many more of those there are
	unstored []flow.Unstored // under --missed, the slots without a run that the sender has the right to

	forbidden      []flow.Target // up to flow.MaxSweep of the others, with one for each range of unstored slots
	forbiddenCount int
}

func (c *call) selectUnresolved() (selection, error) {
	var s selection
	q, keep, err := c.scope()
	if err != nil {
		return s, err
	}
	picks, err := c.picker()
	if err != nil {
		return s, err
	}
	briefs, err := c.Briefs(q, math.MaxInt, keep)
	if err != nil {
		return s, err
	}
	for _, b := range slices.Backward(briefs) {
		run, found := c.Flow.Run(b.Ref.ID)
		if !found || !run.Unresolved() || !picks(run) || !c.SeesRun(run) {
			continue
		}
		switch t := c.Flow.Subject(run); {
		case !c.may(c.spec, t.Job):
			s.forbid(t, 1)
		case len(s.allowed) < flow.MaxSweep:
			s.allowed = append(s.allowed, t)
		default:
			s.beyond++
		}
	}
	if c.has(missedFlag) {
		c.selectUnstored(&s, q, keep)
	}
	first := s.firstJob()
	if first == nil {
		// Often the button of an old message, which nobody could edit.
		c.offer(chat.NewButton(chat.Status, chat.Target{}))
		return s, conflict("Nothing was done: no such run needs a person now, of those that you may look at here. Any of them that did have been rerun or decided.", "未做任何更改：你可在此查看的运行中没有符合条件的待处理项，此前的均已重跑或已处理。")
	}
	if c.has(projectFlag) || c.has(sourceFlag) {
		c.origin = first
	}
	return s, nil
}

func (s *selection) forbid(t flow.Target, count int) {
	s.forbiddenCount += count
	if len(s.forbidden) < flow.MaxSweep {
		s.forbidden = append(s.forbidden, t)
	}
}

// firstJob returns a job that the selection concerns, or nil if it is empty.
func (s *selection) firstJob() *jobs.Job {
	switch {
	case len(s.allowed) > 0:
		return s.allowed[0].Job
	case len(s.unstored) > 0:
		return s.unstored[0].Job
	case len(s.forbidden) > 0:
		return s.forbidden[0].Job
	default:
		return nil
	}
}

// selectAllowed is selectUnresolved for a command that only passes over the runs for which the
// sender lacks the right. The answer says how many those were, and is a refusal if they were all.
func (c *call) selectAllowed() (selection, error) {
	s, err := c.selectUnresolved()
	if err != nil {
		return s, err
	}
	if len(s.allowed)+len(s.unstored) == 0 {
		c.about(s.firstJob())
		return s, c.forbid(c.spec, s.firstJob().Project)
	}
	c.noteLeftAlone(s.forbiddenCount)
	return s, nil
}

// scope returns the query and the jobs that the command's job, project and date narrow it to.
func (c *call) scope() (q jobs.Query, keep func(*jobs.Job) bool, err error) {
	if err := c.reasonAlone(); err != nil {
		return q, nil, err
	}
	project, err := c.project()
	if err != nil {
		return q, nil, err
	}
	q = jobs.Query{States: view.BadStates, Undecided: true}
	var job *jobs.Job
	if c.arg(0) != "" {
		if job, err = c.jobToActOn(); err != nil {
			return q, nil, err
		}
		q.Job = job.Name
	}
	q.From, q.To, err = c.span(job)
	return q, func(job *jobs.Job) bool { return (project == "" || job.Project == project) && c.Sees(job) }, err
}

// reasonAlone lets a reason stand where the job was left out. Under --yes it may not: with
// no preview, a mistyped name would reach every job.
func (c *call) reasonAlone() error {
	switch first := c.arg(0); {
	case c.spec.args != anyText || first == "" || c.SeesName(first):
	case c.leadingDate(0) != "":
		return bareDate(c.leadingDate(0))
	case !c.has(yesFlag) && c.startsReason():
		c.args = slices.Insert(c.args, 0, word{})
	}
	return nil
}

func (c *call) picker() (func(jobs.Run) bool, error) {
	switch {
	case c.has(messageFlag):
		bundle, err := c.bundle()
		listed := bundle.Attempts()
		return func(run jobs.Run) bool { return listed[run.Ref()] }, err
	case c.has(sourceFlag):
		return func(run jobs.Run) bool { return run.Down != "" && strings.EqualFold(run.Down, c.flags[sourceFlag]) }, nil
	default:
		return func(run jobs.Run) bool { return run.Missed || c.has(failedFlag) }, nil
	}
}

// noteMore says that a bulk action stops short, and offers to go on once it is done.
func (c *call) noteMore(left int) {
	if left == 0 {
		return
	}
	m := &c.reply.Message
	m.Lead = append(m.Lead, c.say("That is the most that one command takes. %d more are left; send the command again for the next ones.",
		"已达单条命令的上限，另有 %d 个未处理；再次发送该命令可继续处理。", left))
	if !c.outcome.IsZero() {
		c.offer(chat.Button{Typed: c.kept(confirmFlag, pageFlag, yesFlag), Caption: locale.Pair("Next ones", "继续处理")})
	}
}
