package console

import (
	"cmp"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

const historyShown = 25

type jobData struct {
	Name    string
	Job     *jobs.Job // nil if the job was removed from the config
	Paused  *jobs.Decision
	Next    time.Time
	Buttons []chat.Button
	Runs    []historyRow
	Pager   pager
}

type historyRow struct {
	jobs.Run
	Summary string
}

func jobPage(v *visit) error {
	d := jobData{Name: v.query("name"), Job: v.Graph.Job(v.query("name"))}
	if !v.SeesName(d.Name) {
		return cmp.Or(v.Flow.Err(), errNotFound)
	}
	skip := v.skip(historyShown)
	history, err := v.Runs.List(jobs.Query{Job: d.Name}, skip, historyShown)
	if err != nil {
		return err
	}
	for _, run := range history.Runs {
		row := historyRow{Run: run}
		if broken := render.Broken(run.Rules); len(broken) == 1 {
			row.Summary = brokenRule(broken[0], v.language)
		} else if lines := render.Lines(run.Reason.In(v.language)); len(lines) > 0 {
			row.Summary = lines[0]
		}
		d.Runs = append(d.Runs, row)
	}
	d.Pager = v.pager(skip, len(d.Runs), historyShown, history.Next != nil)
	if d.Job != nil {
		d.Paused, d.Next = v.Runs.Paused(d.Job)
		target := chat.OnJob.Named(d.Name)
		d.Buttons = []chat.Button{{Verb: chat.Run, Target: target, Caption: locale.New("console:run_now")}, chat.NewButton(chat.Pause, target)}
		if d.Paused != nil {
			d.Buttons[1] = chat.NewButton(chat.Resume, target)
		}
	}
	return v.show("job", d)
}
