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
)

const (
	rulesShown = 30
	previews   = 3 // files whose first rows a run's page shows
	trendRuns  = 30
	// trendResults bounds the rules' results that are read for the trends of one page.
	trendResults = 5000
)

type ruleRow struct {
	jobs.RuleResult
	Look, Finding string
	Trend         trend
	Rows          *rows
}

func (v *visit) ruleRows(run jobs.Run) ([]ruleRow, pager, error) {
	rules, p := pageOf(v.request, brokenFirst(run.Rules), rulesShown)
	if len(rules) == 0 {
		return nil, p, nil
	}
	earlier, err := v.Runs.List(jobs.Query{Job: run.Job, To: run.Slot}, 0, min(trendRuns-1, max(trendResults/len(run.Rules), 2)))
	slices.Reverse(earlier.Runs)
	history := append(earlier.Runs, run)
	var all []ruleRow
	previewed := 0
	for _, rule := range rules {
		row := ruleRow{RuleResult: rule, Look: ruleLooks[rule.State], Finding: v.finding(rule), Trend: trendOf(rule, history)}
		if rule.File != "" {
			size := previewSize
			if previewed++; previewed > previews {
				size = sampleSize{}
			}
			row.Rows = new(v.rows(run, rule.File, size))
		}
		all = append(all, row)
	}
	return all, p, err
}

// brokenRule is a rule with what it found, in a line.
func (v *visit) brokenRule(r jobs.RuleResult) string {
	return chat.Clip(r.Name+render.Colon(v.language)+render.Finding(r, v.language), 200)
}

func (v *visit) finding(r jobs.RuleResult) string {
	switch {
	case r.State != jobs.RulePass:
		return render.Finding(r, v.language)
	case r.Value != "":
		return v.say("value %s", "值为 %s", r.Value)
	case r.Checked > 0:
		return v.say("%d of %d bad", "异常 %d / 共 %d", r.Bad, r.Checked)
	default:
		return cmp.Or(r.Note.In(v.language), render.StateName(jobs.Passed, v.language))
	}
}

// trend is a rule's value, or else its count of bad rows, in its job's last runs.
type trend struct {
	Paths map[string]string // by look; in a box that is trendRuns wide and 100 high
	From  time.Time
	Runs  int
	Most  string
}

func trendOf(rule jobs.RuleResult, history []jobs.Run) trend {
	t := trend{Paths: map[string]string{}, From: history[0].Slot, Runs: len(history)}
	values, looks := make([]float64, len(history)), make([]string, len(history))
	for i, run := range history {
		at := slices.IndexFunc(run.Rules, func(r jobs.RuleResult) bool { return r.Name == rule.Name && r.Table == rule.Table })
		if looks[i] = "none"; at < 0 {
			continue
		}
		values[i], looks[i] = float64(run.Rules[at].Bad), ruleLooks[run.Rules[at].State]
		// A float is exact enough for the height of a bar.
		if value, err := strconv.ParseFloat(run.Rules[at].Value, 64); err == nil && value-value == 0 {
			values[i] = value
		}
	}
	s := newScale(values...)
	t.Most = humanize.CommafWithDigits(slices.Max(values), 2)
	for i, value := range values {
		t.Paths[looks[i]] += bar(trendRuns-len(values)+i, s.share(value))
	}
	return t
}
