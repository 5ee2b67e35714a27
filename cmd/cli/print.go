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

// printRun prints a run for people to read: its result, a table of its rules, and then the details
// that are too long for a cell.
func printRun(w io.Writer, run jobs.RunJSON, l locale.Language) {
	slot, _ := time.Parse(time.RFC3339, run.Slot) // Sluice formatted it, so it is valid
	verdict := render.StateName(run.State, l)
	if run.ApprovedBy != "" {
		verdict = render.RunStatus(jobs.Run{State: run.State, Approved: &jobs.Decision{By: run.ApprovedBy}}, l)
	}
	fmt.Fprintln(w, render.Title(run.Job, slot, l)+l.Say(locale.Colon)+verdict)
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
		l.Say("cli:result"), l.Say("cli:table"), l.Say("cli:rule"), l.Say("cli:bad"), l.Say("cli:checked"), l.Say("cli:value"),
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
