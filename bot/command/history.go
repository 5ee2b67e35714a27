package command

import (
	"cmp"

	"github.com/sluicebot/sluice/bot/command/reply"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var historyCommand = &spec{
	Command: syntax.Command{Name: "history", Aliases: []string{"历史"}, Usage: "JOB", MaxArgs: 1, Flags: flags{dateFlag, bizDateFlag, pageFlag}},
	help:    "cmd_help:history",
	who:     viewers,
	read:    history,
}

func history(q *query) error {
	name, err := q.find.jobToRead()
	if err != nil {
		return err
	}
	q.line.SetArg(0, name)
	q.find.threadRun = nil // a thread gives the job, but the history is not limited to the thread's date
	from, to, err := q.find.span(q.view.Graph.Job(name))
	if err != nil {
		return err
	}
	runs := jobs.Query{Job: name, From: from, To: to}
	if !from.IsZero() {
		first, err := q.view.Runs.List(runs, 0, 2)
		if err != nil {
			return err
		}
		if len(first.Runs) == 1 {
			return listAttempts(q, first.Runs[0])
		}
	}
	r := q.reply
	skipped, err := r.Skipped()
	if err != nil {
		return err
	}
	page, err := q.view.Runs.List(runs, skipped, reply.PageSize)
	r.Title = r.Say("cmd_status:history_title", "job", name)
	if len(page.Runs) == 0 {
		r.AddLead("cmd_status:history_empty")
	}
	for _, run := range page.Runs {
		r.AddItem(runLine(run, render.Slot(run.Slot), r.Language))
	}
	if page.Next != nil {
		r.OfferNextPage(skipped)
	}
	return err
}

func listAttempts(q *query, latest jobs.Run) error {
	r := q.reply
	r.Title = render.RunTitle(latest.Job, latest.Slot).In(r.Language)
	return r.ListPage(latest.Attempt, func(i int) locale.Text {
		run, _ := q.view.Runs.Get(jobs.Ref{ID: latest.ID, Attempt: latest.Attempt - i})
		label := locale.New("cmd_status:attempt", "attempt", run.Attempt, "time", minute(run.Created))
		if run.Asked != nil {
			label = locale.New("cmd_status:attempt_by", "attempt", label, "who", run.Asked.By)
		}
		run.Attempt = 1 // keeps runLine from repeating the number
		line := runLine(run, label, r.Language)
		if decision := cmp.Or(run.Approved, run.Rejected); decision != nil {
			return locale.Join(locale.Dot, line, locale.Verbatim(decision.Reason))
		}
		return line
	})
}
