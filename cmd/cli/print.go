package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// printRun writes a run for people: its verdict, its rules as a table, and then
// whatever is too long for a cell.
func printRun(w io.Writer, run jobs.RunJSON, l locale.Language) {
	slot, _ := time.Parse(time.RFC3339, run.Slot) // we wrote it
	verdict := render.StateName(run.State, l)
	if run.ApprovedBy != "" {
		verdict = render.RunStatus(jobs.Run{State: run.State, Approved: &jobs.Decision{By: run.ApprovedBy}}, l)
	}
	fmt.Fprintln(w, render.Title(run.Job, slot, l)+render.Colon(l)+verdict)
	for _, line := range slices.Concat(render.Lines(run.Reason), run.Message) {
		fmt.Fprintln(w, " ", chat.OneLine(line))
	}
	if len(run.Rules) == 0 {
		return
	}
	fmt.Fprintln(w, ruleTable(run.Rules, l))
	for _, rule := range run.Rules {
		notes := slices.DeleteFunc([]string{rule.Note, rule.Error, rule.Cluster, rule.File}, func(s string) bool { return s == "" })
		if rule.State == jobs.RulePass || len(notes) == 0 {
			continue
		}
		fmt.Fprintln(w, chat.OneLine(rule.Name))
		for _, note := range notes {
			fmt.Fprintln(w, " ", chat.OneLine(note))
		}
	}
}

func ruleTable(rules []jobs.RuleJSON, l locale.Language) string {
	t := table.NewWriter()
	t.SetStyle(table.StyleLight)
	t.AppendHeader(table.Row{
		l.Sprintf("Result", "结果"), l.Sprintf("Table", "表"), l.Sprintf("Rule", "规则"), l.Sprintf("Bad", "异常"), l.Sprintf("Checked", "检查"), l.Sprintf("Value", "值"),
	})
	t.SetColumnConfigs([]table.ColumnConfig{{Number: 4, Align: text.AlignRight}, {Number: 5, Align: text.AlignRight}})
	for _, rule := range rules {
		bad, checked := strconv.FormatInt(rule.Bad, 10), strconv.FormatInt(rule.Checked, 10)
		if rule.Bad == 0 && cmp.Or(rule.Value, rule.Error) != "" {
			bad, checked = "", ""
		}
		cell := func(s string, width int) string { return chat.Clip(chat.OneLine(s), width) }
		t.AppendRow(table.Row{rule.State, cell(rule.Table, 30), cell(rule.Name, 60), bad, checked, cell(rule.Value, 30)})
	}
	return t.Render()
}
