package alert_test

import (
	"testing"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

func TestAChannelThatGetsNoFilesGetsNoBadValues(t *testing.T) {
	scenario(t, `
channels:
  all: {plain: all}
  linked: {plain: linked, details: link}
  bare: {plain: bare, details: none}
jobs: {orders: {toy: {}, schedule: "0 1 * * *"}}`, func(r *rig) {
		r.set("orders", func(jobs.Attempt) (jobs.Outcome, error) {
			problem := locale.New("rules:not_unique", "target", "contract")
			all := locale.New("rules:with_values", "problem", problem, "values", "C-17")
			some := locale.New("rules:with_examples", "problem", problem, "values", "C-18")
			return jobs.Outcome{State: jobs.NotPassed, Rules: []jobs.RuleResult{
				{State: jobs.RuleNotPass, Problem: all},
				{State: jobs.RuleNotPass, Problem: locale.New("rules:where", "where", "id > 0", "problem", some)},
			}}, nil
		})
		r.until("2h")
		r.expect("linked", "contract has a duplicate value & where id > 0 & !C-1")
		r.expect("bare", "contract has a duplicate value & !C-1")
		r.expect("all", "C-17 & C-18")
	})
}
