package suggest

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/check"
	"github.com/sluicebot/sluice/jobs/locale"
)

// standing is how a guess fared on the whole table.
type standing int

const (
	holds   standing = iota
	nearly           // a few rows break it
	untried          // the table is too large for the time given
)

// try runs the guesses as they will be printed, and keeps those that stand.
func (t *Table) try(ctx context.Context, guesses []rule, o Options) error {
	var valid []rule
	for _, r := range guesses {
		if _, err := t.check([]rule{r}, o); err == nil { // an engine may lack a format, say
			valid = append(valid, r)
		}
	}
	check, err := t.check(valid, o)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	outcome, err := check.Step(ctx, jobs.Attempt{Number: 1, Slot: o.Now, Started: o.Now, Now: o.Now})
	if err != nil {
		return err
	}
	if outcome.Down != "" {
		return errors.New(outcome.Reason.String())
	}
	fresh := false
	for i, r := range valid {
		result := outcome.Rules[i]
		// One column tells whether the table is loaded as well as several do.
		if isFreshness := result.Kind == "freshness"; r.judge(result, t.where != "") && (!isFreshness || !fresh) {
			t.rules, fresh = append(t.rules, r), fresh || isFreshness
		}
	}
	return nil
}

func (t *Table) check(rules []rule, o Options) (jobs.Kind, error) {
	job := t.job(rules, o)
	job.Name = "trial"
	text, err := (&draft.File{Jobs: []*draft.Job{job}}).Text()
	if err != nil {
		return nil, err
	}
	loader := configs.NewLoader(&configs.Secrets{})
	check := check.New(loader.Parse("suggestion", []byte(text)).WithVars().Key("jobs").Key(job.Name).Key("check"), jobs.Env{
		Zone: o.Now.Location(), Language: locale.English, Clock: jobs.SystemClock{}, Secrets: o.Secrets,
		Sources: map[string]jobs.Source{o.Source.Name(): o.Source},
	})
	return check, loader.Err()
}

// judge notes the evidence for a rule, and reports whether it is worth printing.
// The evidence is counts, and never a value.
func (r *rule) judge(result jobs.RuleResult, ofOneDay bool) bool {
	rows := fmt.Sprintf("%d rows", result.Checked)
	if ofOneDay {
		rows = "the day's " + rows
	}
	switch {
	case result.State == jobs.RulePass && r.meaning == "":
		r.Evidence = "the newest value is under two days old"
	case result.State == jobs.RulePass:
		r.Evidence = r.meaning + " in " + rows
	case result.State == jobs.RuleNotPass && result.Bad > 0 && isFew(result.Bad, result.Checked):
		r.standing, r.Evidence = nearly, fmt.Sprintf("broken today by %d of %s", result.Bad, rows)
	case result.State == jobs.RuleInterrupt && r.meaning != "" && result.Kind != "references":
		r.standing, r.Evidence = untried, "suggested by a sample; there was no time to try the whole table"
	default:
		return false
	}
	return true
}
