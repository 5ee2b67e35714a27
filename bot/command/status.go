package command

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var statusCommand = &spec{
	Command: syntax.Command{
		Name: "status", Aliases: []string{"状态"}, Usage: "[JOB|PROJECT|TABLE]", MaxArgs: 1,
		Flags: flags{dateFlag, bizDateFlag, attemptFlag, projectFlag, pageFlag},
	},
	help: "cmd_help:status",
	who:  viewers,
	read: status,
	link: func(q *query) string { return cmp.Or(jobLink(q), tableLink(q), dayLink(q)) },
}

func status(q *query) error {
	if !q.line.Has(projectFlag) {
		if err := q.find.useThread(); err != nil {
			return err
		}
	}
	name := q.line.Arg(0)
	if name == "" {
		project, err := q.find.project()
		if err != nil {
			return err
		}
		return overview(q, project)
	}
	if b, ok := q.find.backfill(); ok {
		backfillStatus(q, b)
		return nil
	}
	if !q.view.SeesName(name) {
		if project, ok := q.view.Project(name); ok {
			return overview(q, project)
		}
		if syntax.IsDate(name) {
			return syntax.DateNeedsFlag(name)
		}
	}
	job, noJob := q.find.jobName(true)
	if noJob == nil {
		return jobStatus(q, job)
	}
	table, err := q.find.node()
	if table == nil {
		return cmp.Or(err, q.line.SplitTarget(), noJob)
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
	run, found, err := q.find.latestRun(name)
	if err != nil {
		return err
	}
	r := q.reply
	if found {
		r.Message = render.Summary(job, run, r.Language)
		if latest, _ := q.view.Flow.Run(run.ID); latest.Attempt != run.Attempt {
			r.Buttons = nil
		} else if run.Wait == jobs.ForUpstream || run.Stale != nil {
			r.Buttons = slices.Insert(r.Buttons, 0, chat.NewButton(chat.Why, render.SlotTarget(job, run.Slot)))
		}
	} else {
		if date, _ := q.find.date(); date != nil {
			return q.find.noRun(name)
		}
		r.Title = name
		r.AddLead("cmd_status:never_run")
		r.Offer(chat.NewButton(chat.Run, chat.OnJob.Named(name)))
	}
	if job == nil {
		r.AddFoot("cmd_status:job_removed")
		return nil
	}

	r.Foot = append(r.Foot, render.Capital(nextRun(q, job).In(r.Language)))
	unstored := 0
	for _, slots := range q.view.Flow.Unstored(job, time.Time{}, time.Time{}) {
		unstored += slots.Count
	}
	if unstored > 0 {
		r.AddFoot("cmd_status:missed_without_runs", "count", unstored, "job", name)
	}
	alerts, err := q.find.incidentOf(jobs.JobSubject{Job: name})
	if alerts.Streak.Count > 1 {
		r.Foot = append(r.Foot, alerts.Streak.Text().In(r.Language))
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
