package command

import (
	"cmp"
	"slices"

	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

var lineageCommand = &spec{
	Command: syntax.New("lineage JOB|TABLE", 1, "血缘", pageFlag),
	help:    "cmd_help:lineage",
	who:     viewers,
	read:    showLineage,
}

func showLineage(q *query) error {
	node, err := lineageNode(q)
	if err != nil {
		return err
	}
	q.page = q.view.Pages.At("lineage", "q", q.line.Target())
	r := q.reply
	around := q.view.Lineage.Neighbourhood(node, watch.MaxImpact, watch.MaxImpact)
	r.setTitle("cmd_health:lineage_title", "node", describeNode(q, node))
	r.addLead("cmd_health:upstream", "counts", countSide(around.Up))
	r.addLead("cmd_health:downstream", "counts", countSide(around.Down))
	steps := slices.Concat(around.Up.Steps, around.Down.Steps)
	return r.listPage(len(steps), func(i int) locale.Text {
		arrow := "↓"
		if i < len(around.Up.Steps) {
			arrow = "↑"
		}
		return locale.New("cmd_health:step", "arrow", arrow, "distance", steps[i].Distance, "node", describeNode(q, steps[i].Node))
	})
}

func lineageNode(q *query) (*lineage.Node, error) {
	if err := q.useThread(); err != nil || q.line.Arg(0) == "" {
		return nil, cmp.Or(err, q.line.Misuse("cmd_target:which_job_or_table"))
	}
	if node, err := q.node(); node != nil || err != nil {
		return node, err
	}
	name, _ := q.matchJob(partOfName) // the refusal at the end covers tables too
	if node := q.view.Board().Lineage().Job(name); node != nil {
		return node, nil
	}
	return nil, notFound("cmd_target:no_job_or_table", "typed", q.line.Arg(0))
}

func countSide(side view.Side) locale.Text {
	jobSteps := len(side.Jobs())
	return locale.Join(locale.Comma, tableCount(len(side.Steps)-jobSteps), jobCount(jobSteps),
		onlyIf(side.Hidden > 0, "cmd_health:hidden_nodes", "count", side.Hidden),
		onlyIf(side.More, "cmd_health:more_nodes"),
	)
}

// describeNode names a job or table, with its state if that is known.
func describeNode(q *query, node *lineage.Node) locale.Text {
	if table := q.view.Lineage.TableAt(node); table != nil {
		return locale.New("cmd_health:table_node", "table", node.Name, "state", render.TableStatus(table, q.reply.Language))
	}
	if node.Job == nil {
		return locale.Verbatim(node.Name)
	}
	if run, found := q.view.LastRun(node.Name); found {
		return locale.New("cmd_health:job_node", "job", node.Name, "state", render.Status(run))
	}
	return locale.New("cmd_health:idle_job_node", "job", node.Name)
}
