package command

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var statusCommand = &spec{
	Command: syntax.New("status [JOB|PROJECT|TABLE]", 1, "状态", dateFlag, bizDateFlag, attemptFlag, projectFlag, pageFlag),
	help:    "cmd_help:status",
	who:     viewers,
	read:    status,
}

func status(q *query) error {
	q.inThread = q.inThread && q.project == ""
	if err := q.useThread(); err != nil {
		return err
	}
	if b, ok := q.backfill(); ok {
		backfillStatus(q, b)
		return nil
	}
	switch name := q.line.Arg(0); {
	case name == "":
		return overview(q)
	case q.view.SeesName(name):
	case q.view.Project(name) != "":
		q.project = q.view.Project(name)
		return overview(q)
	case syntax.IsDate(name):
		return syntax.DateNeedsFlag(name)
	}
	job, noJob := q.matchJob(partOfName)
	if noJob == nil {
		return jobStatus(q, job)
	}
	table, err := q.node()
	if table == nil {
		return cmp.Or(err, noJob)
	}
	return tableStatus(q, table)
}

func backfillStatus(q *query, b jobs.Backfill) {
	latest := func(id jobs.RunID) (jobs.Run, bool) { return q.view.Runs.Get(jobs.Ref{ID: id}) }
	visibleJob := func(name string) (*jobs.Job, bool) {
		job := q.view.Flow.JobOrRemoved(name)
		return job, q.view.Sees(job)
	}
	q.reply.Message, _ = render.Backfill(b, latest, visibleJob, q.reply.Language)
}

func jobStatus(q *query, name string) error {
	job := q.view.Graph.Job(name)
	r := q.reply
	if latest, found := q.latestRun(name); found || q.date != nil {
		run, err := q.attemptToShow(name)
		if err != nil {
			return err
		}
		// A group sees values from the bad rows only if it also gets the files of those rows.
		if c := q.view.Routes.ReportingChannel(q.view.Origin, job); q.view.Public && (c == nil || c.Details != route.Attach) {
			run.Rules = render.WithoutBadValues(run.Rules)
		}
		r.Message = render.Summary(job, run, r.Language)
		switch {
		case run.Attempt != latest.Attempt:
			r.Buttons = nil
		case run.Wait == jobs.ForUpstream || run.Stale != nil:
			// Another run is the cause, so the long walk over the jobs that this one holds is not worth its time.
			r.Buttons = slices.Insert(r.Buttons, 0, chat.NewButton(chat.Why, render.SlotTarget(job, run.Slot)))
		default:
			q.view.Downstream().AddTo(&r.Message, run)
		}
	} else {
		q.page = q.view.Pages.Job(name)
		r.Title = name
		r.addLead("cmd_status:never_run")
		r.offer(chat.Run, chat.OnJob.Named(name))
	}
	if job == nil {
		r.addFoot("cmd_status:job_removed")
		return nil
	}

	r.addFootText(nextRun(q, job))
	unstored := 0
	for _, slots := range q.view.Flow.Unstored(job, time.Time{}, time.Time{}) {
		unstored += slots.Count
	}
	if unstored > 0 {
		r.addFoot("cmd_status:missed_without_runs", "count", unstored, "job", name)
	}
	alerts, err := q.incidentOf(jobs.JobSubject{Job: name})
	if alerts.Streak.Count > 1 {
		r.addFootText(alerts.Streak.Text())
	}
	noteAckAndMute(r, alerts.Acked, alerts.Mute)
	return err
}

// nextRun says when a job runs next.
func nextRun(q *query, job *jobs.Job) locale.Text {
	switch paused, next := q.view.Runs.Paused(job); {
	case paused != nil:
		return locale.New("cmd_status:paused", "who", paused.By, "time", minute(paused.At))
	case next.IsZero():
		return locale.New("cmd_status:manual")
	default:
		return locale.New("cmd_status:next_slot", "time", render.Moment(next))
	}
}
