package command

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// overview answers `status` for a whole day, in the command's project or in all.
func overview(q *query) error {
	v := q.view
	from, to := cmp.Or(q.date, &schedule.Date{Time: jobs.DayStart(v.Now, 0)}).Span()
	o, err := v.Summary.Overview(q.project, from, to, q.date == nil)
	if err != nil {
		return err
	}
	r := q.reply
	r.setTitle("cmd_status:day_title", "project", q.project, "date", from.Format(time.DateOnly), "bizdate", jobs.BizDate(from).Format(time.DateOnly))
	runs := slices.Concat(o.Unresolved, o.Open, o.Finished)
	if len(runs)+len(o.Idle) == 0 {
		r.addLead("cmd_status:no_jobs")
		return noteAlerts(q)
	}
	r.addLeadText(countStates(o))
	if len(o.Unresolved) > 0 {
		noteUnresolved(q, o.Unresolved)
	}
	if len(o.Approvals) > 0 {
		names := make([]string, len(o.Approvals))
		for i, run := range o.Approvals {
			names[i] = run.Job
		}
		slices.Sort(names)
		r.addLead("cmd_status:approvals", "jobs", render.FirstNames(slices.Compact(names)))
	}
	if err := noteAlerts(q); err != nil {
		return err
	}
	for _, gap := range v.Graph.CalendarWarnings(v.Now) {
		r.addFootText(gap)
	}
	return r.listPage(len(runs)+len(o.Idle), func(i int) locale.Text {
		if i >= len(runs) {
			job := o.Idle[i-len(runs)]
			return locale.New("cmd_status:idle_job", "job", job.Name, "state", nextRun(q, job))
		}
		run, _ := v.Runs.Get(jobs.Ref{ID: runs[i].Ref.ID})
		return r.runLine(run, render.RunName(v.Graph.Job(run.Job), run.Job, run.Slot))
	})
}

func countStates(o view.Overview) locale.Text {
	parts := []locale.Text{countOfState(o.Counts[jobs.Passed], render.State(jobs.Passed)), countOfState(o.Stale, locale.New("cmd_status:stale"))}
	for _, state := range append(view.BadStates, jobs.Running, jobs.Waiting) {
		parts = append(parts, countOfState(o.Counts[state], render.State(state)))
	}
	if line := locale.Join(bar, parts...); !line.IsZero() {
		return line
	}
	return locale.New("cmd_status:no_runs_on_day")
}

// noteUnresolved says how many runs need a person, and offers buttons for them.
func noteUnresolved(q *query, unresolved []jobs.RunSummary) {
	r := q.reply
	r.Tone = chat.Bad
	r.addLead("cmd_status:unresolved", "count", len(unresolved), "or_more", onlyIf(len(unresolved) == view.MaxListed, "cmd_status:or_more"))
	// The runs of removed jobs cannot be rerun. They come last, so if the first is one, all are.
	if job := q.view.Graph.Job(unresolved[0].Job); len(unresolved) == 1 || job == nil {
		for _, run := range q.view.Runs.Read(unresolved[:1]) {
			r.addButtons(render.Previewed(render.Buttons(job, run))...) // this is not the run's own message
		}
		return
	}
	options := []chat.Option{chat.AllFailed}
	if q.project != "" {
		options = append(options, chat.Option("--project "+q.project))
	}
	if q.date != nil {
		options = append(options, chat.Option("--date "+dateText(q.date)))
	}
	r.addButtons(chat.NewButton(chat.Rerun, chat.Target{}, options...).Labelled(locale.New("cmd_status:rerun_failed")))
}

// noteAlerts adds what no run shows: the recent alerts of other systems, and the messages that could not be delivered.
func noteAlerts(q *query) error {
	const listed = 5
	r := q.reply
	external, externalErr := q.incidents(jobs.AlertKeyPrefix, func(i incident) bool {
		inProject := q.project == "" || q.view.Owner(i.Subject).Profile().Project == q.project
		return inProject && i.IsOpen() && q.view.Now.Sub(i.About().At) <= configs.Day
	})
	slices.SortFunc(external, func(a, b incident) int { return b.About().At.Compare(a.About().At) })
	for _, i := range first(external, listed) {
		r.addFoot("cmd_status:external_alert", "alert", i.Name(), "title", chat.Clip(chat.OneLine(i.Label()), 120))
	}
	if len(external) > listed {
		r.addFoot("cmd_status:external_alerts", "count", len(external))
	}

	undelivered, err := q.view.Alerts.Undelivered()
	for _, u := range undelivered {
		r.addFoot("cmd_status:undelivered", "channel", u.To, "count", u.Count, "error", chat.Clip(chat.OneLine(u.Error), 160))
	}
	if len(undelivered) > 0 {
		r.Tone = cmp.Or(r.Tone, chat.Warn)
		r.offer(chat.Resend, chat.Target{})
	}
	return cmp.Or(externalErr, err)
}
