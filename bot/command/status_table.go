package command

import (
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

// tableStatus shows a table's health if it is watched, and the latest run of each job that writes, checks or reads it.
func tableStatus(q *query, node *lineage.Node) error {
	r := q.reply
	r.setTitle("cmd_status:table_title", "table", node.Name)
	target := chat.OnTable.Named(node.Name)
	if table := q.view.Lineage.TableAt(node); table != nil {
		q.page = q.view.Pages.Table(table.Name)
		r.addLead("cmd_status:table_watched", "state", render.TableStatus(table, r.Language))
		describeAnomalies(r, table)
		r.offer(chat.Health, target)
	} else {
		r.addLead("cmd_status:table_not_watched")
	}
	r.offer(chat.Lineage, target)

	around := q.view.Lineage.Neighbourhood(node, 1, view.MaxListed)
	writers := around.Up.Jobs()
	users := slices.Concat(writers, around.Down.Jobs())
	if hidden := around.Up.Hidden + around.Down.Hidden; hidden > 0 {
		r.addFoot("cmd_status:table_users_hidden", "count", hidden)
	} else if len(users) == 0 {
		r.addLead("cmd_status:table_unused")
	}
	return r.listPage(len(users), func(i int) locale.Text {
		job := users[i]
		label := locale.New("cmd_status:table_reader", "job", job.Name)
		if i < len(writers) {
			label = locale.New("cmd_status:table_writer", "job", job.Name)
		} else if _, checks := job.Kind.(lineage.Checker); checks {
			label = locale.New("cmd_status:table_checker", "job", job.Name)
		}
		last, _ := q.latestRun(job.Name)
		run, found := q.view.Runs.Get(last.Ref())
		if !found {
			return locale.New("cmd_status:job_without_run", "job", label)
		}
		if run.Unresolved() {
			r.Tone = render.ToneOf(run)
		}
		return r.runLine(run, locale.Join(locale.Dot, label, locale.Verbatim(render.SlotText(job, run.Slot))))
	})
}
