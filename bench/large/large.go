// Package large builds the large team that benchmarks share: 15,000 jobs and their history.
package large

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/harness"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/storage"
)

const (
	jobCount     = 15_000
	projectCount = 380
	sources      = "timezone: UTC\nsources:\n  dw: {url: 'sqlite:dw.db'}\n  in: {url: 'file:in'}\n"
)

var storedRuns = flag.Int("runs", 1_600_000, "how many runs a long history has")

// NewSluice prepares a service with an empty database, dw, and an empty folder, in.
func NewSluice(b *testing.B, config string) *harness.Sluice {
	harness.Binary(b)
	s := harness.New(b, sources+config)
	s.WriteFile("dw.db", "")
	s.WriteFile("in/.keep", "")
	return s
}

// JobName names the job with this number.
func JobName(i int) string { return fmt.Sprintf("job_%05d", i) }

// Warehouse writes 15,000 jobs, a file a project, in chains of five: a marker, two
// checks of five rules and two SQL jobs.
func Warehouse(b *testing.B) *harness.Sluice {
	s := NewSluice(b, `
include: [jobs/*.yaml]
retention: {runs: 2000d}
people: {lin: {token: lin-token}}
grants: [{who: [lin], can: [all], projects: [p007]}]
channels: {oncall: {room: oncall}}`)
	files := make([]strings.Builder, projectCount)
	for i := range jobCount {
		file := &files[i/5%projectCount]
		if file.Len() == 0 {
			fmt.Fprintf(file, "defaults: {project: p%03d}\njobs:\n", i/5%projectCount)
		}
		fmt.Fprintf(file, "  %s:\n", JobName(i))
		if i%5 == 0 {
			fmt.Fprintf(file, "    schedule: \"%d %d * * *\"\n    wait_file: {source: in, path: \"feed%d_${yyyymmdd}.done\", until: \"23:00\"}\n", i/5%60, i/300%6, i)
			continue
		}
		fmt.Fprintf(file, "    after: [%s]\n    due: \"07:00\"\n", JobName(i-1))
		if i%2 == 0 {
			fmt.Fprintf(file, "    sql: {source: dw, script: \"insert into mart%d select * from t%[1]d where dt = '${yyyy-mm-dd}'\"}\n", i)
			continue
		}
		fmt.Fprintf(file, `    check:
      source: dw
      tables:
        - table: t%d
          where: dt = '${yyyy-mm-dd}'
          rules:
            - not_null: customer_id
            - unique: id
            - {range: amount, min: 0}
            - {accepted: status, values: [new, paid, shipped]}
            - {pattern: phone, regex: '^1[0-9]{10}$'}
`, i)
	}
	for i := range files {
		s.WriteFile(fmt.Sprintf("jobs/p%03d.yaml", i), files[i].String())
	}
	return s
}

// FillStore writes the warehouse's past, up to today. One run in a hundred did not
// pass; before the last week, nine in ten of those were approved. In today's runs
// those below it wait.
func FillStore(b *testing.B, dir string) {
	store, err := storage.Open(dir, time.UTC)
	if err != nil {
		b.Fatal(err)
	}
	defer store.Close()
	random, today, id := rand.New(rand.NewPCG(1, 1)), jobs.DayStart(time.Now().UTC(), 0), jobs.RunID(0)
	var change jobs.Change
	for age, batch := *storedRuns/jobCount, 1; age >= 0; age-- {
		blocked := false
		for i := range jobCount {
			id++
			slot := today.AddDate(0, 0, -age).Add(time.Duration(i/300%6*60+i/5%60) * time.Minute)
			run := jobs.Run{ID: id, Job: JobName(i), Project: fmt.Sprintf("p%03d", i/5%projectCount), Slot: slot, Attempt: 1, State: jobs.Passed, Created: slot, Started: slot, Finished: slot}
			if i%5 != 0 && i%2 == 1 {
				run.Rules = slices.Repeat([]jobs.RuleResult{{Name: locale.Verbatim("customer_id is not null"), Kind: "not_null", Table: "t", Target: "customer_id", State: jobs.RulePass, Checked: 20_000}}, 5)
			}
			switch blocked = blocked && i%5 != 0; {
			case blocked:
				run.State, run.Started, run.Finished, run.Rules = jobs.Waiting, time.Time{}, time.Time{}, nil
			case random.IntN(100) == 0 || age == 0 && i == 35:
				if run.State, blocked = jobs.NotPassed, age == 0; age > 7 && random.IntN(10) > 0 {
					run.Approved = &jobs.Decision{By: "lin", At: slot}
				}
			}
			change.Runs = append(change.Runs, run)
		}
		// Growing batches: bbolt splits pages only when it commits.
		if len(change.Runs) >= batch*jobCount || age == 0 {
			if err := store.Commit([]jobs.Change{change}); err != nil {
				b.Fatal(err)
			}
			change, batch = jobs.Change{}, min(2*batch, 32)
		}
	}
}
