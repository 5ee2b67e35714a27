package command

import (
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

// tableStatus shows a table's health if it is watched, and the latest run of each job that checks, writes or reads it.
func tableStatus(q *query, node *lineage.Node) error {
	if _, err := q.find.date(); err != nil {
		return err
	}
	r := q.reply
	r.Title = r.Say("cmd_status:table_title", "table", node.Name)
	if table := q.view.Lineage.TableAt(node); table != nil {
		r.Tone = tableTones[table.State]
		r.AddLead("cmd_status:table_watched", "state", render.TableStatus(table, r.Language))
		for _, anomaly := range table.Anomalies {
			r.Lead = append(r.Lead, render.Capital(anomaly.Text.In(r.Language)))
		}
		r.Offer(chat.NewButton(chat.Health, chat.OnTable.Named(table.Name)))
	} else {
		r.AddLead("cmd_status:table_not_watched")
	}
	r.Offer(chat.NewButton(chat.Lineage, chat.OnTable.Named(node.Name)))

	users, hidden := q.view.Lineage.JobsUsing(node)
	if len(users)+hidden == 0 {
		r.AddLead("cmd_status:table_unused")
	}
	if hidden > 0 {
		r.AddFoot("cmd_status:table_users_hidden", "count", hidden)
	}
	return r.ListPage(len(users), func(i int) locale.Text {
		job := users[i].Job
		label := locale.New("cmd_status:table_user", "job", job.Name, "role", locale.New(tableRoles[users[i].Role]))
		from, to, _ := q.find.span(job) // the date was checked at the start
		last, found := q.view.Flow.Last(job.Name, from, to)
		if !found {
			return locale.New("cmd_status:idle_job", "job", label, "state", locale.New("cmd_status:no_run"))
		}
		run, _ := q.view.Runs.Get(last.Ref())
		if run.Unresolved() {
			r.Tone = render.ToneOf(run)
		}
		return runLine(run, locale.Join(locale.Dot, label, locale.Verbatim(render.SlotText(job, run.Slot))), r.Language)
	})
}

var tableRoles = map[view.Role]locale.Code{
	view.Checks: "cmd_status:role_checks",
	view.Writes: "cmd_status:role_writes",
	view.Reads:  "cmd_status:role_reads",
}
