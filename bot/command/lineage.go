package command

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/reply"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

var lineageCommand = &spec{
	Command: syntax.Command{Name: "lineage", Aliases: []string{"血缘"}, Usage: "JOB|TABLE", MaxArgs: 1, Flags: flags{pageFlag}},
	help:    "cmd_help:lineage",
	who:     viewers,
	read:    showLineage,
	link:    func(q *query) string { return q.view.Pages.At("lineage", "q", q.line.Target()) },
}

func showLineage(q *query) error {
	node, err := lineageNode(q)
	if err != nil {
		return err
	}
	r := q.reply
	around := q.view.Lineage.Neighbourhood(node, watch.MaxImpact, watch.MaxImpact)
	r.Title = r.Say("cmd_health:lineage_title", "node", describeNode(q, node))
	r.AddLead("cmd_health:upstream", "counts", countSide(around.Up))
	r.AddLead("cmd_health:downstream", "counts", countSide(around.Down))
	steps := slices.Concat(around.Up.Steps, around.Down.Steps)
	return r.ListPage(len(steps), func(i int) locale.Text {
		arrow := "↓"
		if i < len(around.Up.Steps) {
			arrow = "↑"
		}
		return locale.New("cmd_health:step", "arrow", arrow, "distance", steps[i].Distance, "node", describeNode(q, steps[i].Node))
	})
}

func lineageNode(q *query) (*lineage.Node, error) {
	if err := q.find.useThread(); err != nil {
		return nil, err
	}
	if q.line.Arg(0) == "" {
		return nil, q.line.Misuse("cmd_target:which_job_or_table")
	}
	if node, err := q.find.node(); node != nil || err != nil {
		return node, err
	}
	name, _ := q.find.jobName(true) // the refusal at the end covers tables too
	if node := q.view.Board().Lineage().Job(name); node != nil {
		return node, nil
	}
	return nil, reply.NotFound("cmd_target:no_job_or_table", "typed", chat.Clip(q.line.Arg(0), maxName))
}

func countSide(side view.Side) locale.Text {
	tables := 0
	for _, step := range side.Steps {
		if step.Job == nil {
			tables++
		}
	}
	parts := []locale.Text{tableCount(tables), jobCount(len(side.Steps) - tables)}
	if side.Hidden > 0 {
		parts = append(parts, locale.New("cmd_health:hidden_nodes", "count", side.Hidden))
	}
	if side.More {
		parts = append(parts, locale.New("cmd_health:more_nodes"))
	}
	return locale.Join(locale.Comma, parts...)
}

// describeNode names a job or table, with its state if that is known.
func describeNode(q *query, node *lineage.Node) locale.Text {
	if table := q.view.Lineage.TableAt(node); table != nil {
		return locale.New("cmd_health:table_node", "table", node.Name, "state", render.TableStatus(table, q.reply.Language))
	}
	if node.Job == nil {
		return locale.Verbatim(node.Name)
	}
	if run, found := q.view.Flow.Last(node.Name, time.Time{}, time.Time{}); found {
		return locale.New("cmd_health:job_node", "job", node.Name, "state", render.Status(run))
	}
	return locale.New("cmd_health:idle_job_node", "job", node.Name)
}
