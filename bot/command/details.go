package command

import (
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var detailsCommand = &spec{
	Command: syntax.New("details JOB", 1, "明细", dateFlag, bizDateFlag, attemptFlag),
	help:    "cmd_help:details",
	who:     viewers,
	act:     details,
}

func details(a *action) error {
	name, err := a.jobName(partOfName)
	if err != nil {
		return err
	}
	run, err := a.attemptToShow(name)
	if err != nil {
		return err
	}
	job := a.view.Graph.Job(name)
	a.audit.about(jobs.RemovedJob(name, run.Project))
	r := a.reply
	r.setRunTitle(name, run.Slot)
	switch origin := a.req.Origin; {
	case len(run.Files()) == 0:
		r.addLead("cmd_status:no_files", "attempt", run.Attempt, "state", render.Status(run))
		offerEarlierFiles(a, job, run)
	case origin.Platform == chat.Console:
		r.addLead("cmd_status:files_on_page")
		r.Runs = []jobs.Ref{run.Ref()}
	case origin.Platform == chat.API:
		r.addLead("cmd_status:files_by_api")
		for _, file := range run.Files() {
			r.Items = append(r.Items, view.FilePath(run.Ref(), file))
		}
	case !origin.Direct && (job == nil || !a.view.Routes.ReportsTo(origin, job)):
		return conflict("cmd_status:files_not_here", "job", name)
	default:
		a.emit(jobs.EventDetails, jobs.RunSubject(run), nil)
		a.audit.result = locale.New("cmd_status:files_sent", "attempt", run.Attempt)
		r.addLeadText(a.audit.result)
	}
	return nil
}

func offerEarlierFiles(a *action, job *jobs.Job, run jobs.Run) {
	const searched = 10
	for attempt := run.Attempt - 1; job != nil && attempt > max(run.Attempt-searched, 0); attempt-- {
		if earlier, _ := a.view.Runs.Get(jobs.Ref{ID: run.ID, Attempt: attempt}); len(earlier.Files()) > 0 {
			a.reply.addLead("cmd_status:earlier_files", "attempt", attempt)
			a.reply.offer(chat.Details, render.AttemptTarget(job, earlier))
			return
		}
	}
}
