package check_test

import (
	"slices"
	"testing"

	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/doctor"
)

// MariaDB refuses a subquery that has two columns of one name.
func TestDoctorAgreesWithTheRunOnRepeatedColumns(t *testing.T) {
	w := newWorld(t, servers.MariaDB(t))
	for rule, wantFailure := range map[string]bool{
		`{bad_rows: "select 1 as a, 2 as a"}`:               false,
		`{bad_rows: "select 1 as a, 2 as a", where: a > 0}`: true,
		`{bad_rows: "select missing"}`:                      true,
	} {
		config := "{source: db, rules: [" + rule + "]}"
		if state := w.step(t.Context(), config).State; (state == jobs.Failed) != wantFailure {
			t.Errorf("%s: the run is %s", rule, state)
		}
		required := doctor.Gather([]*jobs.Job{{Name: "job", Kind: w.load(config)}}, slot)
		found := doctor.Source(t.Context(), w.env.Sources["db"], required["db"])
		if slices.ContainsFunc(found, func(f doctor.Finding) bool { return f.Level == doctor.Fail }) != wantFailure {
			t.Errorf("%s: doctor found %v", rule, found)
		}
	}
}
