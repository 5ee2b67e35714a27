package command

import (
	"cmp"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/reply"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var detailsCommand = &spec{
	Command: syntax.Command{Name: "details", Aliases: []string{"明细"}, Usage: "JOB", MaxArgs: 1, Flags: flags{dateFlag, bizDateFlag, attemptFlag}},
	help:    "cmd_help:details",
	who:     viewers,
	act:     details,
}

func details(a *action) error {
	name, err := a.find.jobToRead()
	if err != nil {
		return err
	}
	run, found, err := a.find.latestRun(name)
	if !found {
		return cmp.Or(err, a.find.noRun(name))
	}
	job := a.view.Graph.Job(name)
	a.audit.about(jobs.RemovedJob(name, run.Project))
	r := a.reply
	r.Title = render.RunTitle(name, run.Slot).In(r.Language)
	switch origin := a.req.Origin; {
	case len(run.Files()) == 0:
		r.AddLead("cmd_status:no_files", "attempt", run.Attempt, "state", render.Status(run))
		offerEarlierFiles(a.query, job, run)
	case origin.Platform == chat.Console:
		r.AddLead("cmd_status:files_on_page")
		r.Runs = []jobs.Ref{run.Ref()}
	case origin.Platform == chat.API:
		r.AddLead("cmd_status:files_by_api")
		for _, file := range run.Files() {
			r.Items = append(r.Items, view.FilePath(run.Ref(), file))
		}
	case !origin.Direct && (job == nil || !a.view.Routes.ReportsTo(origin, job)):
		return reply.Conflict("cmd_status:files_not_here", "job", name)
	default:
		a.state.Emit(jobs.Event{Kind: jobs.EventDetails, Subject: jobs.RunSubject(run), By: new(a.decision())})
		a.audit.result = locale.New("cmd_status:files_sent", "attempt", run.Attempt)
		r.Lead = []string{a.audit.result.In(r.Language)}
	}
	return nil
}

func offerEarlierFiles(q *query, job *jobs.Job, run jobs.Run) {
	const searched = 10
	for attempt := run.Attempt - 1; job != nil && attempt > max(run.Attempt-searched, 0); attempt-- {
		if earlier, ok := q.view.Runs.Get(jobs.Ref{ID: run.ID, Attempt: attempt}); ok && len(earlier.Files()) > 0 {
			q.reply.AddLead("cmd_status:earlier_files", "attempt", attempt)
			q.reply.Offer(chat.NewButton(chat.Details, render.AttemptTarget(job, earlier)))
			return
		}
	}
}
