package command

import (
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch"
)

var expectedCommand = &spec{
	name: "expected", aliases: []string{"符合预期"}, usage: "TABLE", args: 1, who: owners, stored: true,
	flags: []*flag{incidentFlag, sameCauseFlag},
	help:  locale.Pair("say that a table's anomaly is normal, which teaches its baseline", "将表的异常标记为符合预期，基线会据此学习"),
	run:   expected,
}

func expected(c *call) error {
	if c.arg(0) == "" {
		return c.misuse("Which table?", "请指定表。")
	}
	table, err := c.namedTable()
	if err != nil {
		return err
	} else if table == nil {
		return c.noSuchTable()
	}
	board := c.Board()
	c.about(board.Schema(table.Schema))
	if err := c.require(c.spec, board.Schema(table.Schema)); err != nil {
		return err
	}
	if err := c.requireAnomaly(table); err != nil {
		return err
	}
	tables := []*watch.Table{table}
	if c.has(sameCauseFlag) {
		tables = slices.DeleteFunc(slices.Clone(board.Caused(table.Cause)), func(t *watch.Table) bool {
			job := board.Schema(t.Schema)
			// That a table suffers of its root is no word on whether the root is well.
			above := t.Name != table.Name && table.Cause == jobs.Cause{Name: t.Name}
			return above || !c.Sees(job) || !c.may(c.spec, job)
		})
	}
	for _, t := range tables {
		if len(tables) > 1 {
			c.touch(board.Schema(t.Schema))
		}
		c.state.Teach(jobs.Lesson{Schema: t.Schema, Table: t.ID.Table, Incident: t.Incident, By: c.decision()})
	}
	if len(tables) > 1 {
		c.reply.Message.Lead = []string{c.say("The same goes for %s of the same cause.", "同一原因的%s一并处理。", render.Plural(len(tables)-1, "more table", "另外 %d 张表"))}
	}
	c.changed("%s said that the anomaly of %s is expected; its baseline learns from it.", "%s 已将 %s 的异常标记为符合预期，基线会据此学习。", c.who(), table.Name)
	if len(tables) > 1 {
		c.origin = board.Schema(table.Schema)
		c.auditAs("%s said that anomalies of tables in these schemas are expected", "%s 已将以下 schema 中表的异常标记为符合预期", c.who())
	}
	return nil
}

// requireAnomaly refuses a table with nothing left to teach, and a button made for an earlier incident.
func (c *call) requireAnomaly(table *watch.Table) error {
	incident, err := c.number(incidentFlag, 1, table.Incident)
	if err != nil {
		return err
	}
	taught, err := c.Board().Taught(table)
	switch {
	case err != nil:
		return err
	case taught != nil:
		return conflict("%s has already said that this is expected.", "%s 已将其标记为符合预期。", taught.By.By)
	case len(table.Anomalies) == 0:
		return conflict("%s has no anomaly now, so there is nothing to teach.", "%s 当前没有异常，无需标记。", table.Name)
	case incident != table.Incident:
		c.offer(chat.NewButton(chat.Health, chat.OnTable.Named(table.Name)))
		return conflict("That button is stale, and changed nothing: %s has had another anomaly since.", "该按钮已过期，未做任何更改：%s 此后出现了新的异常。", table.Name)
	}
	return nil
}
