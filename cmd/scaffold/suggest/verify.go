package suggest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/check"
	"github.com/sluicebot/sluice/jobs/locale"
)

// testRules runs a table's guessed rules on the whole table, and keeps those that are worth
// printing. It returns a summary. The evidence that it adds holds counts, and never a value.
func (p *profiler) testRules(ctx context.Context, table *draft.Table) (string, error) {
	guesses := slices.DeleteFunc(table.Rules, func(r draft.Rule) bool {
		_, err := p.loadCheck(*table, r)
		return err != nil // for example, the engine may not support a format
	})
	trial, err := p.loadCheck(*table, guesses...)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, p.Timeout)
	defer cancel()
	outcome, err := trial.Step(ctx, jobs.Attempt{Number: 1, Slot: p.Now, Started: p.Now, Now: p.Now})
	if err != nil {
		return "", err
	}
	if outcome.Down != "" {
		return "", errors.New(outcome.Reason.String())
	}
	table.Rules = nil
	states := map[jobs.RuleState]int{}
	hasFreshness := false
	for i, r := range guesses {
		result := outcome.Rules[i]
		isFreshness := r.Kind == "freshness"
		r.Evidence = evidence(r, result, table.Dated)
		if r.Evidence == "" || isFreshness && hasFreshness { // one column is enough to show that the table is loaded
			continue
		}
		hasFreshness = hasFreshness || isFreshness
		r.Weak = result.State != jobs.RulePass
		r.Off = result.State == jobs.RuleNotPass && !p.Weak
		table.Rules = append(table.Rules, r)
		states[result.State]++
	}
	summary := fmt.Sprint("rules that pass: ", states[jobs.RulePass])
	if n := states[jobs.RuleNotPass]; n > 0 {
		summary += fmt.Sprint("; broken by a few rows: ", n)
	}
	if n := states[jobs.RuleInterrupt]; n > 0 {
		summary += fmt.Sprint("; tested only on a sample: ", n)
	}
	return summary, nil
}

// loadCheck prints the rules and loads them again, so that they are tested exactly as they will be printed.
func (p *profiler) loadCheck(table draft.Table, rules ...draft.Rule) (jobs.Kind, error) {
	table.Rules = rules
	f := draft.New("", nil)
	p.addJob(f, "trial", table)
	text, err := f.Text()
	if err != nil {
		return nil, err
	}
	loader := configs.NewLoader(&configs.Secrets{})
	kind := check.New(loader.Parse("suggestion", []byte(text)).WithVars().Key("jobs").Key("trial").Key("check"), jobs.Env{
		Zone: p.Now.Location(), Language: locale.English, Clock: jobs.SystemClock{}, Secrets: p.Secrets,
		Sources: map[string]jobs.Source{p.Source.Name(): p.Source},
	})
	return kind, loader.Err()
}

// claims says what a passing rule of each kind shows about a column.
var claims = map[string]string{
	"not_null": "never NULL", "unique": "never repeated", "references": "always has a parent row", "format": "always in this format",
	"accepted": "always one of these", "range": "never negative", "length": "always this length",
}

// evidence says why a rule is suggested. It is empty if the rule should not be suggested.
func evidence(r draft.Rule, result jobs.RuleResult, oneDay bool) string {
	rows := fmt.Sprint(result.Checked, " rows")
	if oneDay {
		rows = "the day's " + rows
	}
	switch {
	case result.State == jobs.RulePass && r.Kind == "freshness":
		return "the newest value is less than two days old"
	case result.State == jobs.RulePass:
		return claims[r.Kind] + " in " + rows
	case result.State == jobs.RuleNotPass && result.Bad > 0 && isFew(result.Bad, result.Checked):
		return fmt.Sprintf("broken today by %d of %s", result.Bad, rows)
	case result.State == jobs.RuleInterrupt && r.Kind != "freshness" && r.Kind != "references": // the sample says nothing about these two
		return "suggested by a sample; the test on the whole table timed out"
	}
	return ""
}
