package command

import (
	"cmp"
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/watch"
)

var (
	incidentFlag  = syntax.NewFlag("incident", "事件", syntax.Number)
	sameCauseFlag = syntax.NewFlag("same-cause", "同因", "")
)

var expectedCommand = &spec{
	Command: syntax.New("expected TABLE", 1, "符合预期", incidentFlag, sameCauseFlag),
	help:    "cmd_help:expected",
	who:     owners,
	act:     expected,
}

func expected(a *action) error {
	table, err := a.requireTable()
	if err != nil {
		return err
	}
	board := a.view.Board()
	marked, err := board.PendingFeedback(table)
	switch err = cmp.Or(err, a.rights.require(board.Schema(table.Schema))); {
	case err != nil:
		return err
	case marked != nil:
		return conflict("cmd_action:already_expected", "who", marked.By.By)
	case len(table.Anomalies) == 0:
		return conflict("cmd_action:no_anomaly", "table", table.Name)
	case a.line.Has(incidentFlag) && a.line.Int(incidentFlag) != table.Incident:
		a.reply.offer(chat.Health, chat.OnTable.Named(table.Name))
		return conflict("cmd_action:stale_incident", "table", table.Name)
	}

	tables := []*watch.Table{table}
	if a.line.Has(sameCauseFlag) {
		tables = slices.DeleteFunc(slices.Clone(board.Caused(table.Cause)), func(t *watch.Table) bool {
			// Saying that a downstream effect is expected does not say that the root cause is.
			isRoot := t.Name != table.Name && table.Cause == jobs.RootCause{Name: t.Name}
			schema := board.Schema(t.Schema)
			return isRoot || !a.view.Sees(schema) || !a.rights.may(schema)
		})
	}
	for _, t := range tables {
		a.state.AddFeedback(jobs.Feedback{Schema: t.Schema, Table: t.ID.Table, Incident: t.Incident, By: a.decision()})
	}
	a.done("cmd_action:expected_done", "who", a.sender, "table", table.Name)
	if len(tables) > 1 {
		a.reply.addLead("cmd_action:expected_same_cause", "count", len(tables)-1)
		for _, t := range tables {
			a.audit.count(board.Schema(t.Schema), 1)
		}
		a.audit.named = table.Schema
	}
	return nil
}
