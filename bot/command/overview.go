package command

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// overview answers `status` for a whole day, in one project or, if that is empty, in all.
func overview(q *query, project string) error {
	from, to, err := q.find.span(nil)
	if err != nil {
		return err
	}
	today := from.IsZero()
	if today {
		from, to = jobs.DayStart(q.view.Now, 0), jobs.DayStart(q.view.Now, 1)
	}
	o, err := q.view.Summary.Overview(project, from, to, today)
	if err != nil {
		return err
	}
	r := q.reply
	r.Title = r.Say("cmd_status:day_title", "scope", cmp.Or(project, r.Say("cmd_status:all_projects")),
		"date", from.Format(time.DateOnly), "bizdate", jobs.BizDate(from).Format(time.DateOnly))
	runs := slices.Concat(o.Unresolved, o.Open, o.Finished)
	if len(runs)+len(o.Idle) == 0 {
		r.AddLead("cmd_status:no_jobs")
		return noteAlerts(q, project)
	}
	r.Lead = []string{countStates(o, r.Language)}
	noteUnresolved(q, o.Unresolved, project)
	if err := noteAlerts(q, project); err != nil {
		return err
	}
	for _, gap := range q.view.Graph.Gaps(q.view.Now) {
		r.Foot = append(r.Foot, render.Capital(gap.In(r.Language)))
	}
	return r.ListPage(len(runs)+len(o.Idle), func(i int) locale.Text {
		if i >= len(runs) {
			job := o.Idle[i-len(runs)]
			return locale.New("cmd_status:idle_job", "job", job.Name, "state", nextRun(q, job))
		}
		run, _ := q.view.Runs.Get(jobs.Ref{ID: runs[i].Ref.ID})
		return runLine(run, locale.Verbatim(render.RunName(q.view.Graph.Job(run.Job), run.Job, run.Slot)), r.Language)
	})
}

func countStates(o view.Overview, l locale.Language) string {
	var parts []string
	add := func(count int, state locale.Text) {
		if count > 0 {
			parts = append(parts, l.Say("cmd_status:count_of_state", "count", count, "state", state))
		}
	}
	add(o.Counts[jobs.Passed], render.State(jobs.Passed))
	add(o.Stale, locale.New("cmd_status:stale"))
	for _, state := range []jobs.State{jobs.NotPassed, jobs.Failed, jobs.Interrupted, jobs.Running, jobs.Waiting} {
		add(o.Counts[state], render.State(state))
	}
	if parts == nil {
		return l.Say("cmd_status:no_runs_on_day")
	}
	return strings.Join(parts, " | ")
}

// noteUnresolved says how many runs need a person, and offers buttons for them.
func noteUnresolved(q *query, unresolved []jobs.Brief, project string) {
	if len(unresolved) == 0 {
		return
	}
	r := q.reply
	r.Tone = chat.Bad
	if len(unresolved) == view.MaxListed {
		r.AddLead("cmd_status:unresolved_at_least", "count", len(unresolved))
	} else {
		r.AddLead("cmd_status:unresolved", "count", len(unresolved))
	}
	// The runs of removed jobs cannot be rerun. They come last, so if the first is one, all are.
	if len(unresolved) == 1 || q.view.Graph.Job(unresolved[0].Job) == nil {
		for _, run := range q.view.Runs.Read(unresolved[:1]) {
			r.Offer(render.Buttons(q.view.Flow.Subject(run).Job, run)...)
		}
		return
	}
	rerunAll := chat.NewButton(chat.Rerun, chat.Target{}, chat.AllFailed)
	if project != "" {
		rerunAll.Options = append(rerunAll.Options, chat.Option("--project "+project))
	}
	if date, _ := q.find.date(); date != nil {
		rerunAll.Options = append(rerunAll.Options, chat.Option("--date "+schedule.FormatSlot(date.Time, !date.Exact)))
	}
	r.Offer(rerunAll.Labelled(locale.New("cmd_status:rerun_failed")))
}

// noteAlerts adds what no run shows: the recent alerts of other systems, and the messages that could not be delivered.
func noteAlerts(q *query, project string) error {
	const listed = 5
	r := q.reply
	external, err := q.find.incidents(jobs.AlertKeyPrefix)
	if err != nil {
		return err
	}
	external = slices.DeleteFunc(external, func(i incident) bool {
		return len(i.Open) == 0 || q.view.Now.Sub(i.About().At) > configs.Day || project != "" && q.view.Owner(i.subject).Profile().Project != project
	})
	slices.SortFunc(external, func(a, b incident) int { return b.About().At.Compare(a.About().At) })
	for _, i := range external[:min(len(external), listed)] {
		r.AddFoot("cmd_status:external_alert", "alert", i.subject.Name(), "title", chat.Clip(chat.OneLine(i.subject.Label()), 120))
	}
	if len(external) > listed {
		r.AddFoot("cmd_status:external_alerts", "count", len(external))
	}

	undelivered, err := q.view.Alerts.Undelivered()
	slices.SortFunc(undelivered, func(a, b view.Undelivered) int { return strings.Compare(a.To, b.To) })
	for _, u := range undelivered {
		r.AddFoot("cmd_status:undelivered", "channel", u.To, "letters", deadLetterCount(u.Count), "error", chat.Clip(chat.OneLine(u.Error), 160))
	}
	if len(undelivered) > 0 {
		r.Tone = cmp.Or(r.Tone, chat.Warn)
		r.Offer(chat.NewButton(chat.Resend, chat.Target{}))
	}
	return err
}
