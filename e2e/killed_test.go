package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/e2e/harness"
	"github.com/sluicebot/sluice/e2e/servers"
)

func countIn(t *testing.T, db servers.Database, from string) (count int) {
	t.Helper()
	if err := db.QueryRow("select count(*) from " + from).Scan(&count); err != nil {
		t.Fatal(err)
	}
	return count
}

// killDuring runs a job, and kills the service once the server shows that it is running.
func killDuring(t *testing.T, db servers.Database, job, running string) *harness.Sluice {
	s := harness.New(t, fmt.Sprintf("sources: {dw: {url: %q}}\njobs: {load: %s}", db.URL, job)).Start()
	s.MustDo("run load")
	harness.Eventually(t, "the statement to run", func() bool { return countIn(t, db, running) == 1 })
	s.Kill()
	return s
}

func TestPostgresEndsTheStatementsOfAKilledService(t *testing.T) {
	const running = "pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'"
	for name, job := range map[string]string{
		"insert":    `{sql: {source: dw, script: "insert into t select 1 from pg_sleep(600)"}}`,
		"procedure": `{sql: {source: dw, script: "do 'begin insert into t select 1 from pg_sleep(600); end'"}}`,
		"check":     `{check: {source: dw, rules: [{scalar: "select 0 from pg_sleep(600)"}]}}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := servers.Postgres(t)
			db.Do(t, "create table t(v int)")
			s := killDuring(t, db, job, running)
			harness.Eventually(t, "the statement to end", func() bool { return countIn(t, db, running) == 0 })
			if rows := countIn(t, db, "t"); rows != 0 {
				t.Errorf("%d rows were committed", rows)
			}
			if name != "insert" {
				return
			}
			if run := s.Start().Await("load", "interrupted"); strings.Contains(run.Reason, "may still commit") {
				t.Errorf("got %q", run.Reason)
			}
		})
	}
}

// MariaDB runs a statement to its end whatever becomes of the client.
func TestMariaDBMayCommitAfterAKillAndTheAlertSaysSo(t *testing.T) {
	const running = "information_schema.processlist where db = database() and info like 'insert%'"
	for script, committed := range map[string]int{"insert into t values (1)": 0, "call fill()": 1} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			db := servers.MariaDB(t)
			db.Do(t, "create table t(v int primary key)", "create procedure fill() insert into t values (1)")
			// The job's insert waits for this one's lock.
			obstacle, err := db.Begin()
			if err == nil {
				_, err = obstacle.Exec("insert into t values (1)")
			}
			if err != nil {
				t.Fatal(err)
			}
			s := killDuring(t, db, fmt.Sprintf("{sql: {source: dw, script: %q}}", script), running)
			if err := obstacle.Rollback(); err != nil {
				t.Fatal(err)
			}
			harness.Eventually(t, "the statement to end", func() bool { return countIn(t, db, running) == 0 })
			if run := s.Start().Await("load", "interrupted"); !strings.Contains(run.Reason, "may still commit") {
				t.Errorf("got %q", run.Reason)
			}
			if rows := countIn(t, db, "t"); rows != committed {
				t.Errorf("%d rows were committed, want %d", rows, committed)
			}
		})
	}
}
