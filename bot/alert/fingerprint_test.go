package alert_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/shell"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/storage"
)

const hourlyProbe = twoChats + `jobs: {probe: {toy: {}, schedule: "0 * * * *"}}`

// runsScript ends as a real shell job with this script does.
func runsScript(script string) step {
	secrets := &configs.Secrets{}
	node := configs.NewLoader(secrets).Parse("sluice.yaml", fmt.Appendf(nil, "run: %q", script))
	kind := shell.New(node, jobs.Env{Secrets: secrets})
	return func(a jobs.Attempt) (jobs.Outcome, error) { return kind.Step(context.Background(), a) }
}

func TestAnotherExitStatusIsAnotherFailure(t *testing.T) {
	scenario(t, hourlyProbe, func(r *rig) {
		r.set("probe", runsScript(`echo "cannot write to $SLUICE_TMP/$(echo $SLUICE_RUN_ID | tr 0-9 a-j)"; exit 1`))
		r.until("3h30m")
		r.set("probe", runsScript("echo 'cannot write to'; exit 137"))
		r.until("5h30m")
		r.set("probe", runsScript("echo 'cannot write to'; exit 2"))
		r.until("7h30m")
		r.expect("wecom", "退出码 1", "退出码 137", "退出码 2")
	})
}

func TestOneBrokenRuleOnHourlyTablesIsOneFailure(t *testing.T) {
	breaksRule := func(id string) step {
		return func(a jobs.Attempt) (jobs.Outcome, error) {
			table := "ev_" + a.Slot.Format("2006010215")
			rule := jobs.RuleResult{ID: id, Name: locale.Verbatim(table + " is complete"), Table: table, State: jobs.RuleNotPass, Checked: 9, Bad: 1}
			return jobs.Outcome{State: jobs.NotPassed, Rules: []jobs.RuleResult{rule}}, nil
		}
	}
	scenario(t, hourlyProbe, func(r *rig) {
		r.set("probe", breaksRule("first"))
		r.until("3h30m")
		r.set("probe", breaksRule("second"))
		r.until("6h30m")
		r.expect("wecom", "ev_", "ev_2000010104")
	})
}

func TestAnIncidentFromFormat1CarriesOn(t *testing.T) {
	scenario(t, hourlyProbe, func(r *rig) {
		r.set("probe", runsScript("exit 1"))
		r.until("2h30m")
		r.stop()
		store, err := storage.Open(r.dir, time.UTC)
		if err != nil {
			t.Fatal(err)
		}
		incident, _, err := store.Incident(jobs.JobKeyPrefix + "probe")
		if err != nil {
			t.Fatal(err)
		}
		incident.Streak.Fingerprints = []string{"5c0e4ad1f3b27a96"} // as format 1 wrote them
		if err := store.CommitAlerts(alert.Change{Incidents: []alert.Incident{incident}}); err != nil {
			t.Fatal(err)
		}
		store.Close()
		r.start()

		r.until("5h30m")
		r.expect("wecom", "退出码 1")
		r.set("probe", runsScript("exit 137"))
		r.until("7h30m")
		r.expect("wecom", "退出码 1", "退出码 137")
	})
}

func TestErrorsWithoutACodeAreDistinguished(t *testing.T) {
	failsWith := func(format string) step {
		return func(a jobs.Attempt) (jobs.Outcome, error) {
			return jobs.Outcome{}, fmt.Errorf(format, a.Slot.Format("2006010215"))
		}
	}
	scenario(t, hourlyProbe, func(r *rig) {
		r.set("probe", failsWith("ev_%s has no column amount"))
		r.until("3h30m")
		r.set("probe", failsWith("the metric of ev_%s is not a number"))
		r.until("6h30m")
		r.expect("wecom", "has no column", "not a number")
	})
}
