package render

import (
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// ruleLine says in one line what is wrong with a rule that did not pass, and in which table.
// It leaves out an error that the run's reason already gives.
func ruleLine(r jobs.RuleResult, reason string, l locale.Language) string {
	if strings.Contains(reason, r.Error) {
		r.Error = ""
	}
	return chat.OneLine(locale.Join(locale.Dot, locale.Verbatim(r.Table), RuleProblem(r)).In(l))
}

// RuleProblem says what is wrong with a rule that did not pass, in a way that identifies the rule.
// A name states what should hold, so it is always quoted and followed by the verdict.
func RuleProblem(r jobs.RuleResult) locale.Text {
	line := finding(r)
	switch {
	case r.State == jobs.RuleFailed || r.State == jobs.RuleInterrupt:
		line = locale.New("check:line_of_rule", "name", r.Name, "finding", line)
	case r.Named || r.Problem.IsZero():
		line = locale.New("check:line_not_passed", "name", r.Name, "finding", line)
	}
	if r.Weak || r.State == jobs.RuleWeakNotPass {
		return locale.New("check:line_weak", "line", line)
	}
	return line
}

// WithoutBadValues returns a copy of the results whose problems name no values from the bad rows.
func WithoutBadValues(results []jobs.RuleResult) []jobs.RuleResult {
	problemAlone := func(t locale.Text) locale.Text { return t.Arg("problem") }
	results = slices.Clone(results)
	for i, r := range results {
		results[i].Problem = r.Problem.Replace("rules:with_values", problemAlone).Replace("rules:with_examples", problemAlone)
	}
	return results
}

// Finding says what a rule that did not pass found, for a place that shows the rule's name apart.
func Finding(r jobs.RuleResult, l locale.Language) string { return finding(r).In(l) }

func finding(r jobs.RuleResult) locale.Text {
	var failure, cut locale.Text
	if r.Error != "" {
		failure = jobs.WithCause(r.Note, chat.Clip(squeezed(r.Error), maxLine))
	}
	switch r.State {
	case jobs.RuleFailed:
		return locale.New("check:not_checked", "error", failure)
	case jobs.RuleInterrupt:
		return locale.New("check:was_interrupted", "error", failure)
	}
	problem := r.Problem
	if problem.IsZero() {
		problem = bareCounts(r)
	}
	if r.File != "" && 0 < r.FileRows && r.FileRows < r.Bad {
		cut = locale.New("check:file_cut", "count", r.FileRows)
	}
	return locale.Join(locale.Semicolon, problem, r.Note, r.Cluster, cut)
}

// bareCounts stands in for the problem of a result from store format 1, which has only counts and a value.
func bareCounts(r jobs.RuleResult) locale.Text {
	var counts, value locale.Text
	switch {
	case r.Bad > 0 && r.Checked >= r.Bad && (r.Value == "" || r.Checked > 1):
		counts = locale.New("check:bad_of_checked", "bad", r.Bad, "checked", r.Checked)
	case r.Bad > 0 && r.Value == "":
		counts = locale.New("check:bad_count", "bad", r.Bad)
	}
	if r.Value != "" {
		value = locale.New("check:value_is", "value", chat.Clip(r.Value, maxLine))
	}
	return locale.Join(locale.Semicolon, counts, value)
}

// Attachment returns the subject and the text for a file of these rules' rows, for a platform that
// sends it as a message of its own. A monitor's file has one rule, which has no name.
func Attachment(run jobs.Run, rules []jobs.RuleResult, l locale.Language) (subject string, about []string) {
	about = []string{l.Say("msg_run:file_job", "run", RunTitle(run.Job, run.Slot))}
	switch {
	case rules[0].Name.IsZero():
		return l.Say("msg_run:file_of_monitor", "job", run.Job), about
	case len(rules) == 1:
		subject = l.Say("msg_run:file_of_rule", "rule", rules[0].Name.In(l))
	default:
		subject = l.Say("msg_run:file_of_rules", "rules", len(rules), "job", run.Job)
	}
	for _, rule := range rules {
		if rule.Table != "" {
			about = append(about, l.Say("msg_run:file_table", "table", rule.Table))
		}
		about = append(about, l.Say("msg_run:file_rule", "rule", rule.Name), l.Say("msg_run:file_result", "finding", Finding(rule, l)))
	}
	return chat.OneLine(subject), chat.Message{Lead: about}.Cleaned().Lead
}
