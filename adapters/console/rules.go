package console

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

const (
	rulesShown = 30
	previews   = 3 // how many files a run's page previews
	trendRuns  = 30
	// trendResults limits the rule results that are read for the trends of one page.
	trendResults = 5000
)

type ruleRow struct {
	jobs.RuleResult
	Name           string // in the viewer's language
	Style, Finding string
	Trend          trend
	Rows           *rows
}

func ruleRows(v *visit, run jobs.Run) ([]ruleRow, pager, error) {
	rules, p := pageOf(v.request, brokenFirst(run.Rules), rulesShown)
	if len(rules) == 0 {
		return nil, p, nil
	}
	earlier, err := v.Runs.List(jobs.Query{Job: run.Job, To: run.Slot}, 0, min(trendRuns-1, max(trendResults/len(run.Rules), 2)))
	slices.Reverse(earlier.Runs)
	history := append(earlier.Runs, run)
	var all []ruleRow
	previewed := 0
	size := previewSize
	for _, rule := range rules {
		row := ruleRow{RuleResult: rule, Name: rule.Name.In(v.language), Style: ruleStyles[rule.State], Finding: finding(rule, v.language), Trend: trendOf(rule, history)}
		if rule.File != "" {
			previewed++
			row.Rows = new(previewRows(v, run, rule.File, size))
			if previewed == previews {
				size = sampleSize{}
			}
		}
		all = append(all, row)
	}
	return all, p, err
}

// brokenRule describes a rule that did not pass, in one line.
func brokenRule(r jobs.RuleResult, l locale.Language) string {
	return chat.Clip(render.RuleProblem(r).In(l), 200)
}

func finding(r jobs.RuleResult, l locale.Language) string {
	switch {
	case r.State != jobs.RulePass:
		return render.Finding(r, l)
	case r.Value != "":
		return l.Say("console:rule_value", "value", r.Value)
	case r.Checked > 0:
		return l.Say("console:rule_bad_rows", "bad", r.Bad, "checked", r.Checked)
	default:
		return cmp.Or(r.Note.In(l), render.StateName(jobs.Passed, l))
	}
}

// trend is a rule's value, or else its count of bad rows, in its job's last runs.
type trend struct {
	Paths map[string]string // the SVG path for each style, in a box that is trendRuns wide and 100 high
	From  time.Time
	Runs  int
	Most  string
}

func trendOf(rule jobs.RuleResult, history []jobs.Run) trend {
	t := trend{Paths: map[string]string{}, From: history[0].Slot, Runs: len(history)}
	values := make([]float64, len(history))
	styles := make([]string, len(history))
	for i, run := range history {
		at := rule.IndexIn(run.Rules)
		if at < 0 {
			styles[i] = "none"
			continue
		}
		values[i] = float64(run.Rules[at].Bad)
		styles[i] = ruleStyles[run.Rules[at].State]
		// A float is exact enough for the height of a bar.
		if value, err := strconv.ParseFloat(run.Rules[at].Value, 64); err == nil && value-value == 0 {
			values[i] = value
		}
	}
	s := newScale(values...)
	t.Most = humanize.CommafWithDigits(slices.Max(values), 2)
	for i, value := range values {
		t.Paths[styles[i]] += bar(trendRuns-len(values)+i, s.height(value))
	}
	return t
}
