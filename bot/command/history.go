package command

import (
	"cmp"

	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var historyCommand = &spec{
	Command: syntax.New("history JOB", 1, "历史", dateFlag, bizDateFlag, pageFlag),
	help:    "cmd_help:history",
	who:     viewers,
	read:    history,
}

func history(q *query) error {
	typedDate := q.date
	name, err := q.jobName(partOfName)
	if err != nil {
		return err
	}
	q.date = typedDate // a thread gives the job, but the history is not limited to the thread's date
	r := q.reply
	if q.date != nil {
		if page, _ := q.view.Runs.List(q.runsOf(name), 0, 2); len(page.Runs) == 1 { // the next read reports any error
			return listAttempts(q, page.Runs[0])
		}
	}
	page, err := q.view.Runs.List(q.runsOf(name), r.skipped(), pageSize)
	r.setTitle("cmd_status:history_title", "job", name)
	if len(page.Runs) == 0 {
		r.addLead("cmd_status:history_empty")
	}
	for _, run := range page.Runs {
		r.addItem(r.runLine(run, render.Slot(run.Slot)))
	}
	if page.Next != nil {
		r.offerNextPage()
	}
	return err
}

func listAttempts(q *query, latest jobs.Run) error {
	r := q.reply
	r.setRunTitle(latest.Job, latest.Slot)
	return r.listPage(latest.Attempt, func(i int) locale.Text {
		run, _ := q.view.Runs.Get(jobs.Ref{ID: latest.ID, Attempt: latest.Attempt - i})
		label := locale.New("cmd_status:attempt", "attempt", run.Attempt, "time", minute(run.Created), "who", askedBy(run))
		run.Attempt = 1 // keeps runLine from repeating the number
		decision := cmp.Or(run.Approved, run.Rejected, &jobs.Decision{})
		return locale.Join(locale.Dot, r.runLine(run, label), locale.Verbatim(decision.Reason))
	})
}
