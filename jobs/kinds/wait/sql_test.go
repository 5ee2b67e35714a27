package wait_test

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluicebot/sluice/adapters/database"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/wait"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

func TestMain(m *testing.M) { servers.Main(m) }

func openDatabase(t *testing.T, url string) jobs.Source {
	t.Helper()
	loader := configs.NewLoader(&configs.Secrets{})
	scheme, _, _ := strings.Cut(url, ":")
	env := jobs.SourceEnv{Name: "partner", URL: url, Scheme: scheme, Zone: time.UTC, Clock: jobs.SystemClock{}}
	source := database.Open(loader.Parse("sluice.yaml", []byte("url: "+strconv.Quote(url))), env)
	if err := loader.Err(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { source.Close() })
	return source
}

func TestSQLWaitsForATableAndThenItsRow(t *testing.T) {
	db := servers.Postgres(t)
	p := start(t, wait.NewSQL, openDatabase(t, db.URL), daily, `query: "select done from batch where dt = '${yyyy-mm-dd}';"`)
	p.step(jobs.Waiting, "could not check")
	db.Do(t, "create table batch (dt date, done boolean)", "insert into batch values ('2026-12-31', true)")
	p.step(jobs.Waiting, "no row")
	db.Do(t, "insert into batch values ('2027-01-01', false)")
	p.step(jobs.Waiting, "0, false or NULL")
	db.Do(t, "update batch set done = true")
	p.step(jobs.Passed, "ready")
}

func TestSQLVerdicts(t *testing.T) {
	source := openDatabase(t, servers.Postgres(t).URL)
	for want, queries := range map[jobs.State][]string{
		jobs.Passed: {"select 1", "select -0.001", "select true", "select 'TRUE'", "select '1'::char(3)", "select B'1'", "values (1), (2)"},
		jobs.NotPassed: {"select 0, 1", "select 0.00", "select -0.0::float", "select null", "select '0'::char(3)", "select 'FALSE'", "select 1 where false",
			"select B'0'", "values (0), (null), (2)", "values (true), (false)", "values (1), (null)"},
		jobs.Failed: {"select 1/0", "select * from nowhere"},
	} {
		for _, query := range queries {
			t.Run(query, func(t *testing.T) {
				start(t, wait.NewSQL, source, daily, "attempts: 1, query: "+strconv.Quote(query)).step(want, "")
			})
		}
	}
	p := start(t, wait.NewSQL, source, daily, `attempts: 1, query: "select 'call 13812345678'::int"`)
	if p.step(jobs.Failed, "call"); strings.Contains(p.last.Reason.String(), "13812345678") {
		t.Errorf("not masked: %s", p.last.Reason)
	}
	for _, query := range []string{"delete from batch", "select 1; select 2"} {
		if _, err := build(wait.NewSQL, source, daily, "query: "+strconv.Quote(query)); err == nil {
			t.Errorf("%s was accepted", query)
		}
	}
}

func TestSQLDoesNotGuessWhatAValueMeans(t *testing.T) {
	source := openDatabase(t, servers.Postgres(t).URL)
	for _, query := range []string{
		"select 'N'", "select 'Y'", "select 'FAILED'", "select '庚七七'", "select ''", "select '500'", "select now()", "select current_date",
		"select 'NaN'::float", "select 'NaN'::numeric", "select 'Infinity'::float", "select 'N'::bytea", "select '{}'::json", "values ('1'), ('N')",
	} {
		t.Run(query, func(t *testing.T) {
			// Polling on would only delay the alert, so the first of five polls fails.
			p := start(t, wait.NewSQL, source, daily, "attempts: 5, query: "+strconv.Quote(query))
			p.step(jobs.Failed, "select count(*) from")
			if strings.Contains(p.last.Reason.String()+p.last.Reason.In(locale.Chinese), "庚七七") {
				t.Errorf("the value is quoted: %s", p.last.Reason)
			}
		})
	}
}

func TestSQLReadsMariaDBFlags(t *testing.T) {
	db := servers.MariaDB(t)
	db.Do(t, "create table flags (yes bit(1), no bit(1), wide bit(16), status varbinary(8))", "insert into flags values (1, 0, 1, 'N')")
	source := openDatabase(t, db.URL)
	for column, want := range map[string]jobs.State{"yes": jobs.Passed, "`no`": jobs.NotPassed, "wide": jobs.Passed, "status": jobs.Failed, "status = 'N'": jobs.Passed} {
		t.Run(column, func(t *testing.T) {
			start(t, wait.NewSQL, source, daily, "attempts: 1, query: "+strconv.Quote("select "+column+" from flags")).step(want, "")
		})
	}
}

// hung is a database that takes a query and never answers.
type hung struct{ warehouse.Source }

func (hung) Read(ctx context.Context, _ func(warehouse.Session) error) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestSQLOutlastsALookThatHangs(t *testing.T) {
	source := hung{openDatabase(t, servers.Postgres(t).URL).(warehouse.Source)}
	synctest.Test(t, func(t *testing.T) {
		p := start(t, wait.NewSQL, source, daily, "attempts: 2, query: select 1")
		p.step(jobs.Waiting, "could not check: no answer within")
		p.step(jobs.Failed, "could not check: no answer within")
	})
}
