package command

import (
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

var lineageCommand = &spec{
	name: "lineage", aliases: []string{"血缘"}, usage: "JOB|TABLE", args: 1, who: viewers,
	flags: []*flag{pageFlag},
	help:  locale.Pair("show the tables and jobs above and below one", "查看任务或表的上下游"),
	run:   showLineage,
	link:  func(c *call) string { return c.Pages.At("lineage", "q", c.bareName()) },
}

func showLineage(c *call) error {
	node, err := c.namedNode()
	if err != nil {
		return err
	}
	n, m := c.Neighbourhood(node, watch.MaxImpact, watch.MaxImpact), &c.reply.Message
	m.Title = c.say("Lineage of %s", "%s 的血缘", c.nodeLine(node))
	m.Lead = []string{c.say("↑ Upstream: %s", "↑ 上游：%s", c.sideLine(n.Up)), c.say("↓ Downstream: %s", "↓ 下游：%s", c.sideLine(n.Down))}
	return c.listPage(len(n.Up.Steps)+len(n.Down.Steps), func(i int) string {
		arrow, steps := "↑", n.Up.Steps
		if i >= len(steps) {
			arrow, steps, i = "↓", n.Down.Steps, i-len(steps)
		}
		return c.say("%s%d %s", "%s%d %s", arrow, steps[i].Distance, c.nodeLine(steps[i].Node))
	})
}

// namedNode takes a job before a table of the same name, which its schema tells apart.
func (c *call) namedNode() (*lineage.Node, error) {
	if err := c.fromThread(); err != nil {
		return nil, err
	}
	if c.arg(0) == "" {
		return nil, c.misuse("Which job or table?", "请指定任务或表。")
	}
	found := c.NodesNamed(c.bareName())
	if len(found) == 1 || len(found) > 1 && found[0].Job != nil {
		return found[0], nil
	} else if len(found) > 1 {
		var names []string
		for _, node := range found {
			names = append(names, node.Name)
		}
		return nil, c.whichOf(names)
	}
	if name, err := c.jobToRead(); err == nil && c.Board().Lineage().Job(name) != nil {
		return c.Board().Lineage().Job(name), nil
	}
	return nil, notFound("There is no job or table %q that you may look at here.", "没有你可在此查看的任务或表 %q。", chat.Clip(c.arg(0), 140))
}

func (c *call) sideLine(side view.Side) string {
	var tables int
	for _, step := range side.Steps {
		if step.Job == nil {
			tables++
		}
	}
	parts := []string{render.Plural(tables, "table", "%d 张表").In(c.language), render.Plural(len(side.Steps)-tables, "job", "%d 个任务").In(c.language)}
	if side.Hidden > 0 {
		parts = append(parts, c.say("%d that you may not look at here", "%d 项你在此无权查看", side.Hidden))
	}
	if side.More {
		parts = append(parts, c.say("and more further off", "更远处还有更多"))
	}
	return strings.Join(parts, c.say(", ", "、"))
}

// nodeLine names a node, with how it stands if that is known.
func (c *call) nodeLine(node *lineage.Node) string {
	if table := c.TableAt(node); table != nil {
		return node.Name + c.say(" (%s)", "（%s）", render.TableStatus(table, c.language))
	} else if node.Job == nil {
		return node.Name
	}
	if run, found := c.Flow.Last(node.Name, time.Time{}, time.Time{}); found {
		return node.Name + c.say(" (job, %s)", "（任务，%s）", render.RunStatus(run, c.language))
	}
	return node.Name + c.say(" (job)", "（任务）")
}
