package check_test

import (
	"slices"
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// history is the runs of one job, oldest first.
type history []jobs.Run

func (h history) Between(_ string, from, to time.Time) ([]jobs.Run, error) {
	var runs []jobs.Run
	for _, run := range h {
		if !run.Slot.Before(from) && run.Slot.Before(to) {
			runs = append(runs, run)
		}
	}
	return runs, nil
}

func (h history) LastReleased(_ string, before time.Time) (jobs.Run, bool, error) {
	for _, run := range slices.Backward(h) {
		if run.Slot.Before(before) && run.Released() {
			return run, true, nil
		}
	}
	return jobs.Run{}, false, nil
}

func TestChange(t *testing.T) {
	db := sqlite(t)
	db.Do(t, "create table t(v int); insert into t values (120)")
	id := newWorld(t, db).run("t", `{metric: "sum(v)", min: 0}`).Rules[0].ID
	ran := func(hoursAgo int, value string, state jobs.State) jobs.Run {
		return jobs.Run{Slot: slot.Add(-time.Duration(hoursAgo) * time.Hour), State: state, Rules: []jobs.RuleResult{
			{ID: "another", Measured: jobs.Measurement{Of: "another", Number: "1"}},
			{ID: id, Measured: jobs.Measurement{Of: id, Number: value}},
		}}
	}
	passed := func(hoursAgo int, value string) jobs.Run { return ran(hoursAgo, value, jobs.Passed) }
	approved := ran(24, "60", jobs.NotPassed)
	approved.Approved = &jobs.Decision{By: "lin"}
	for name, c := range map[string]struct {
		history jobs.History
		change  string
		want    string
	}{
		"exactly at the limit":             {history{passed(24, "100")}, "1d, max: 20%", "PASS ~ rose 20% from 100 on 2026-12-31 (1 day earlier) to 120"},
		"just over it":                     {history{passed(24, "99.9999")}, "1d, max: 20%", "NOT_PASS ~ rose 20.0001%"},
		"a fall counts too":                {history{passed(24, "200")}, "1d, max: 20%", "NOT_PASS ~ fell 40%"},
		"an amount":                        {history{passed(24, "100")}, "1d, max: 19", "NOT_PASS ~ rose 20 from"},
		"a week ago, not yesterday":        {history{passed(168, "120"), passed(24, "1")}, "7d, max: 0%", "PASS ~ the same as"},
		"a bad run is no baseline":         {history{passed(48, "120"), ran(24, "1", jobs.NotPassed)}, "1d, max: 5%", "PASS ~ 2026-12-30 (2 days earlier)"},
		"an approved one is":               {history{passed(48, "120"), approved}, "1d, max: 5%", "NOT_PASS ~ rose 100%"},
		"the same hour of an hourly job":   {history{passed(25, "1"), passed(24, "120"), passed(23, "1"), passed(1, "1")}, "1d, max: 5%", "PASS"},
		"an average is not rounded":        {history{passed(192, "1"), passed(72, "100"), passed(48, "100"), passed(24, "99.99999")}, "avg7d, max: 20%", "NOT_PASS ~ the average of 3 runs"},
		"a zero baseline is said plainly":  {history{passed(24, "0")}, "1d, max: 20%", "NOT_PASS ~ rose from 0 on"},
		"an average outlasts a bad week":   {history{passed(24*30, "1"), passed(24*10, "900"), passed(24*9, "1100"), ran(24, "120", jobs.NotPassed)}, "avg7d, max: 20%", "NOT_PASS ~ 1,000 (the average of 2 runs)"},
		"a day outlasts a bad quarter":     {history{passed(24*90, "1000"), ran(24, "120", jobs.NotPassed)}, "1d, max: 20%", "NOT_PASS ~ fell 88%"},
		"a monthly job has an average":     {history{passed(24*31, "1000")}, "avg30d, max: 20%", "NOT_PASS ~ fell 88%"},
		"none yet":                         {history{passed(24, "120")}, "7d, max: 20%", "WEAK_NOT_PASS ~ no earlier run"},
		"a run without a value is skipped": {history{passed(24, "")}, "avg30d, max: 20%", "WEAK_NOT_PASS"},
		"under sluice run":                 {nil, "1d, max: 20%", "FAILED ~ `sluice run` keeps none"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, db)
			w.attempt.History = c.history
			w.expect("t", `{metric: "sum(v)", name: total, change: {against: `+c.change+`}}`, c.want)
		})
	}
}
