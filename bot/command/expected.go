package command

import (
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/reply"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/watch"
)

var (
	incidentFlag  = newFlag("incident", "事件", "N", "refuse unless N is still the table's latest incident")
	sameCauseFlag = newFlag("same-cause", "同因", "", "also the other tables that have the same root cause")
)

var expectedCommand = &spec{
	Command: syntax.Command{
		Name: "expected", Aliases: []string{"符合预期"}, Usage: "TABLE", MaxArgs: 1,
		Phrases: map[string]string{"this is expected": ""},
		Flags:   flags{incidentFlag, sameCauseFlag},
	},
	help: "cmd_help:expected",
	who:  owners,
	act:  expected,
}

func expected(a *action) error {
	if a.line.Arg(0) == "" {
		return a.line.Misuse("cmd_target:which_table")
	}
	table, err := a.find.requireTable()
	if err != nil {
		return err
	}
	board := a.view.Board()
	if err := a.rights.require(board.Schema(table.Schema)); err != nil {
		return err
	}
	if err := requireAnomaly(a.query, table); err != nil {
		return err
	}
	tables := []*watch.Table{table}
	if a.line.Has(sameCauseFlag) {
		tables = slices.DeleteFunc(slices.Clone(board.Caused(table.Cause)), func(t *watch.Table) bool {
			// Saying that a downstream effect is expected does not say that the root cause is.
			isRoot := t.Name != table.Name && table.Cause == jobs.RootCause{Name: t.Name}
			return isRoot || !a.view.Sees(board.Schema(t.Schema)) || !a.rights.may(board.Schema(t.Schema))
		})
	}
	for _, t := range tables {
		a.state.AddFeedback(jobs.Feedback{Schema: t.Schema, Table: t.ID.Table, Incident: t.Incident, By: a.decision()})
	}
	a.done("cmd_action:expected_done", "who", a.sender(), "table", table.Name)
	if len(tables) > 1 {
		a.reply.AddLead("cmd_action:expected_same_cause", "count", len(tables)-1)
		for _, t := range tables {
			a.audit.count(board.Schema(t.Schema), 1)
		}
		a.audit.named = board.Schema(table.Schema).Name
		a.audit.bulkResult("cmd_action:audit_expected", "who", a.sender())
	}
	return nil
}

// requireAnomaly refuses a table that has no anomaly to mark, and a button that was made for an earlier incident.
func requireAnomaly(q *query, table *watch.Table) error {
	number, err := q.line.Number(incidentFlag, 1, table.Incident)
	if err != nil {
		return err
	}
	marked, err := q.view.Board().PendingFeedback(table)
	switch {
	case err != nil:
		return err
	case marked != nil:
		return reply.Conflict("cmd_action:already_expected", "who", marked.By.By)
	case len(table.Anomalies) == 0:
		return reply.Conflict("cmd_action:no_anomaly", "table", table.Name)
	case number != table.Incident:
		q.reply.Offer(chat.NewButton(chat.Health, chat.OnTable.Named(table.Name)))
		return reply.Conflict("cmd_action:stale_incident", "table", table.Name)
	}
	return nil
}
