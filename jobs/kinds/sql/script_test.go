package sql_test

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/adapters/database"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
	sqljob "github.com/sluicebot/sluice/jobs/kinds/sql"
	"github.com/sluicebot/sluice/jobs/locale"
)

func TestMain(m *testing.M) { servers.Main(m) }

var attempt = jobs.Attempt{Slot: time.Date(2027, 1, 2, 1, 0, 0, 0, time.UTC)}

func build(t *testing.T, db servers.Database, text string) (jobs.Kind, error) {
	t.Helper()
	loader := configs.NewLoader(&configs.Secrets{})
	source := database.Open(loader.Parse("sluice.yaml", []byte("url: given")), jobs.SourceEnv{Name: "dw", URL: db.URL, Scheme: "postgres"})
	t.Cleanup(func() { source.Close() })
	n := loader.Parse("sluice.yaml", []byte("{source: dw, script: "+strconv.Quote(text)+"}"))
	return sqljob.New(n, jobs.Env{Sources: map[string]jobs.Source{"dw": source}}), loader.Err()
}

func step(t *testing.T, db servers.Database, text string) (jobs.Outcome, error) {
	t.Helper()
	kind, err := build(t, db, text)
	if err != nil {
		t.Fatal(err)
	}
	return kind.Step(t.Context(), attempt)
}

func mart(t *testing.T) (db servers.Database, days func() string) {
	db = servers.Postgres(t)
	db.Do(t, "create table mart (dt text unique); insert into mart values ('old')")
	return db, func() (all string) {
		if err := db.QueryRow("select coalesce(string_agg(dt, ' '), '') from mart").Scan(&all); err != nil {
			t.Fatal(err)
		}
		return all
	}
}

func TestAScriptWritesWithItsSlotsDates(t *testing.T) {
	db, days := mart(t)
	const text = "delete from mart; -- first; then\ninsert into mart values ('${yyyymmdd}');"
	out, err := step(t, db, text)
	if err != nil || out.State != jobs.Passed || days() != "20270101" || fmt.Sprint(out.Log) != "[statement 1 done, rows: 1 statement 2 done, rows: 1]" {
		t.Errorf("got %+v, %v, and the table has %q", out, err, days())
	}
	kind, _ := build(t, db, text)
	if plan, _ := kind.Plan(attempt); len(plan) != 2 || plan[1].Text != "insert into mart values ('20270101')" || !kind.Traits().Effects {
		t.Errorf("the plan is %+v", plan)
	}
}

func TestAFailureUndoesTheScriptAndIsMasked(t *testing.T) {
	db, days := mart(t)
	out, err := step(t, db, "truncate mart; create table extra (n int); select 'li.wei@example.com'::int")
	if err == nil || !strings.Contains(err.Error(), "l*****@example.com") || !strings.Contains(err.Error(), "rolled back") || len(out.Log) > 0 || days() != "old" {
		t.Errorf("got %+v, %v, and the table has %q", out, err, days())
	}
}

func TestAFailureIsDescribedInTheReadersLanguage(t *testing.T) {
	db, _ := mart(t)
	for script, want := range map[string]string{
		"delete from gone":           `^表不存在（[^（]*gone[^；]*）；事务已回滚$`,
		"select 1; delete from gone": `^第 2 条语句（共 2 条）：表不存在（.*gone[^；]*）；事务已回滚$`,
	} {
		_, err := step(t, db, script)
		if got := jobs.ErrorText(err).In(locale.Chinese); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s: got %s", script, got)
		}
	}
}

func TestWhatNoTransactionCanHoldRunsAsWritten(t *testing.T) {
	db, days := mart(t)
	for _, text := range []string{"delete from mart; vacuum mart", "select 1; create index concurrently on mart (dt)"} {
		if _, err := step(t, db, text); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
	out, err := step(t, db, "insert into mart values ('kept'); vacuum gone")
	if err == nil || strings.Contains(err.Error(), "rolled back") || len(out.Log) != 1 || days() != "kept" {
		t.Errorf("got %+v, %v, and the table has %q", out, err, days())
	}
}

func TestALostConnectionIsAnUnknownOutcome(t *testing.T) {
	db, _ := mart(t)
	if _, err := step(t, db, "delete from mart; select pg_terminate_backend(pg_backend_pid())"); !errors.Is(err, jobs.ErrUnknownOutcome) {
		t.Errorf("got %v", err)
	}
}

func TestMistakesAreFoundAtLoad(t *testing.T) {
	for text, want := range map[string]string{"-- nothing;": "no statement", "select 'open": "not closed", "select ${nope}": "nope"} {
		if _, err := build(t, servers.Database{URL: "postgres://db.invalid/dw"}, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestAnErrorDoesNotQuoteAPersonsName(t *testing.T) {
	db := servers.Postgres(t)
	db.Do(t, "create table staff (real_name text, team text); insert into staff values ('张三丰', 'sales')")
	// A script can copy any column into any other, so no value is known to be harmless.
	for _, column := range []string{"real_name", "team"} {
		if _, err := step(t, db, "select "+column+"::int from staff"); err == nil || !strings.Contains(err.Error(), `"***"`) {
			t.Errorf("%s: got %v", column, err)
		}
	}
}
