package watch_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/watch"
)

func sqlite(t *testing.T) *rig {
	path := filepath.Join(t.TempDir(), "dw.db")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	return newRig(t, "sqlite:"+path, "main")
}

// values inserts a number of rows of one value.
func values(table, value string, rows int) string {
	return "insert into " + table + " values " + strings.TrimSuffix(strings.Repeat("("+value+"),", rows), ",")
}

func TestEachEngineSeedsFollowsAndKnowsItsViews(t *testing.T) {
	for name, start := range map[string]func(*testing.T) (*rig, string){
		"SQLite": func(t *testing.T) (*rig, string) { return sqlite(t), "(loaded_at timestamp)" },
		"MariaDB": func(t *testing.T) (*rig, string) {
			url := servers.MariaDB(t).URL
			return newRig(t, url, url[strings.LastIndex(url, "/")+1:]), "(_Loaded_At datetime)"
		},
		"ClickHouse": func(t *testing.T) (*rig, string) {
			return newRig(t, "clickhouse://"+servers.ClickHouse(t)+"/default", "default"), "(etl_time DateTime('UTC')) engine = MergeTree order by etl_time"
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, columns := start(t)
			on := func(days int) string { return monday.AddDate(0, 0, days).Format("'2006-01-02 15:04:05'") }
			r.do("create table t "+columns, "create view v as select * from t")
			for days := -20; days <= 0; days++ {
				r.do(values("t", on(days), 50))
			}
			r.start().want("t", 1050, 21)
			if downstream := r.service.Board().Lineage().Table(r.table("t").ID).Downstream; len(downstream) != 1 || downstream[0].Table.Table != "v" {
				t.Errorf("downstream of t: %+v", downstream)
			}
			r.night(1, values("t", on(1), 50))
			if name == "ClickHouse" {
				r.do("optimize table t final")
			}
			r.asked("")
			if r.tick(time.Hour); r.asked(count) > 0 && name != "SQLite" {
				t.Error("a table that was not written was counted")
			}
			r.night(2, values("t", on(2), 10))
			r.night(3)
			r.wantAlerts("10 rows", "load")
		})
	}
}

func TestDatePartitionsJudgeOnTheFirstDay(t *testing.T) {
	// Each partition holds the day before its load, and weekends are small.
	partition := func(days int) string {
		date, rows := monday.AddDate(0, 0, days-1), 100
		if date.Weekday()%6 == 0 {
			rows = 20
		}
		return values("t", date.Format("'20060102'"), rows)
	}
	for name, newest := range map[string]int{"after the day's load": 0, "before it": -1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := sqlite(t)
			r.do("create table t (dt text)", "create table abandoned (dt text)")
			for days := -42; days <= newest; days++ {
				r.do(partition(days), values("abandoned", monday.AddDate(0, 0, days-60).Format("'2006-01-02'"), 1))
			}
			if r.start(); r.table("t").State != watch.Healthy || r.table("abandoned").State != watch.Learning {
				t.Fatalf("got %+v", r.service.Board().Schemas[0].Tables)
			}
			if newest < 0 {
				r.do(partition(0))
				r.tick(time.Hour)
			}
			for days := 1; days <= 8; days++ {
				r.night(days, partition(days))
			}
			r.wantAlerts()
			r.night(9, values("t", "'20270309'", 20))
			r.tick(17 * time.Hour)
			r.wantAlerts("20 rows")
		})
	}
}

func TestOnlyColumnsThatRecordLoadsAreUsedAsHistory(t *testing.T) {
	r := sqlite(t)
	r.do("create table batches (created_at timestamp)", "create table trickle (created_at timestamp)", "create table calendar (date text)")
	for days := -20; days <= 0; days++ {
		at := monday.AddDate(0, 0, days)
		r.do(values("batches", at.Format("'2006-01-02 15:04:05'"), 50), values("trickle", at.Format("'2006-01-02 15:04:05'"), 1),
			values("calendar", at.AddDate(0, 0, 3).Format("'2006-01-02'"), 1))
	}
	r.start().want("batches", 1050, 21)
	r.want("trickle", 21, 0)
	r.want("calendar", 21, 0)
}

func TestAnExhaustedBudgetPostponesTablesWithoutJudgingThem(t *testing.T) {
	r := sqlite(t)
	r.do("create table t (id int)")
	r.budget.Counts = 0
	if got := r.start().table("t"); r.asked(count) > 0 || !got.Checked.IsZero() || got.State != watch.Learning {
		t.Errorf("got %+v", got)
	}
}

func TestATableThatStaysLateAfterItsCauseRecoversAlertsAgain(t *testing.T) {
	r := sqlite(t)
	r.createDaily("up", "down")
	dir := t.TempDir()
	manifest := `{"metadata": {"dbt_schema_version": "manifest/v12"}, "nodes": {
		"a": {"resource_type": "model", "name": "up", "database": "dw", "schema": "main"},
		"b": {"resource_type": "model", "name": "down", "database": "dw", "schema": "main", "depends_on": {"nodes": ["a"]}}}}`
	if err := os.WriteFile(filepath.Join(dir, "manifest.json"), []byte(manifest), 0o600); err != nil {
		t.Fatal(err)
	}
	r.config, _ = load(map[string]jobs.Source{"dw": r}, fmt.Sprintf("watch: {source: dw, schema: main}\ndbt: {source: dw, manifest: %s/manifest.json}", dir))
	r.start().night(1)
	r.wantAlerts("main.up", "main.down")
	r.do(values("up", "null", 50))
	r.tick(time.Hour)
	r.tick(30 * time.Minute)
	if r.wantAlerts("main.up", "main.down"); r.table("down").Cause.Name != "dw.main.up" {
		t.Errorf("it was given no time to catch up: %+v", r.table("down"))
	}
	r.tick(time.Hour)
	if r.wantAlerts("main.up", "main.down", "main.down"); r.table("down").Cause.Name != "dw.main.down" {
		t.Errorf("got %+v", r.table("down"))
	}
}

func TestConfigErrorsSayHowToFixThem(t *testing.T) {
	sources := map[string]jobs.Source{"dw": open(t, "postgres://127.0.0.1/none"), "lake": open(t, "trino://me@127.0.0.1")}
	for text, want := range map[string]string{
		"watch: [{source: dw}]":                                      "needs `schema`",
		"watch: [{source: wd, schema: a}]":                           `unknown source "wd"`,
		"watch: [{source: dw, schema: a, exlude: x}]":                `did you mean "exclude"`,
		"watch: [{source: dw, schema: a, exclude: ['[']}]":           "is not a pattern",
		"watch: [{source: dw, schema: a.b}]":                         "only the schema's own name",
		"watch: [{source: lake, schema: a}]":                         "catalog.schema",
		"watch: [{source: dw, schema: a}, {source: dw, schema: A}]":  "already under `watch`",
		"dbt: {source: dw, manifest: " + t.TempDir() + "/none.json}": "warning: open",
	} {
		if _, problems := load(sources, text); !strings.Contains(problems, want) {
			t.Errorf("%s\ngot %q\nwant %q", text, problems, want)
		}
	}
}

// createDaily creates tables that have had a load of 50 rows each day for three weeks.
func (r *rig) createDaily(tables ...string) {
	for _, table := range tables {
		r.do("create table " + table + " (loaded_at timestamp)")
		for days := -20; days <= 0; days++ {
			r.do(values(table, monday.AddDate(0, 0, days).Format("'2006-01-02 15:04:05'"), 50))
		}
	}
}
