package check_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// nowhere is a source that is never reached.
var nowhere = servers.Database{URL: "sqlite:missing.db"}

func TestConfigErrors(t *testing.T) {
	w := newWorld(t, nowhere)
	for check, want := range map[string]string{
		`{source: db}`:                                              "nothing to check",
		`{source: bd, tables: [{table: t}]}`:                        `unknown source "bd"`,
		`{source: db, rules: [{unique: id}]}`:                       "unique needs a table",
		`{source: db, tables: [{table: "a."}]}`:                     "not a table's name",
		`{source: db, rules: [{bad_rows: select 1, allow: 1%}]}`:    "a share needs a table",
		on("t", `not_null`):                                         "a rule is a kind and its target",
		on("t", `{notnull: a}`):                                     `did you mean "not_null"`,
		on("t", `{name: x}`):                                        "has no kind",
		on("t", `{not_null: a, unique: a}`):                         "both not_null and unique",
		on("t", `{not_null: }`):                                     "needs what it is about",
		on("t", `{not_null: []}`):                                   "needs what it is about",
		on("t", `{not_null: a, alow: 1}`):                           `did you mean "allow"`,
		on("t", `{not_null: a, allow: -1}`):                         "not an amount",
		on("t", `{not_null: a, allow: 0.5}`):                        "a number of rows or a share",
		on("t", `{not_null: a, allow: 101%}`):                       "over 100%",
		on("t", `{unique: []}`):                                     "needs a column's name",
		on("t", `{range: [a, b], min: 1}`):                          "takes one column",
		on("t", `{range: a}`):                                       "needs `min`, `max` or both",
		on("t", `{range: a, min: 2, max: 1}`):                       "swap them",
		on("t", `{range: a, min: "1,000"}`):                         `"1,000" is not`,
		on("t", `{range: a, min: 1, nulls: good}`):                  "skip, bad",
		on("t", `{length: a, min: 1.5}`):                            "whole number",
		on("t", `{accepted: a}`):                                    "needs `values`",
		on("t", `{accepted: a, values: []}`):                        "values is empty",
		on("t", `{pattern: a, regex: "(?=x)"}`):                     "RE2",
		on("t", `{format: a, is: emial}`):                           `did you mean "email"`,
		on("t", `{references: a, to: {columns: [a]}}`):              "to needs `table`",
		on("t", `{references: a, to: p}`):                           "must be a mapping",
		on("t", `{references: [a, b], to: {table: p, columns: c}}`): "as many on each side",
		on("t", `{references: a, to: {table: p, source: x}}`):       `unknown source "x"`,
		on("t", `{freshness: a, max_age: 24}`):                      "with a unit",
		on("t", `{metric: x, change: {against: 2d, max: 1%}}`):      "1d, 7d, 30d",
		on("t", `{metric: x, change: {against: 1d}}`):               "needs `max`",
		on("t", `{reconcile: x}`):                                   "needs `with`",
		on("t", `{columns: {a: numeric(12,2)}}`):                    "put quotes around it",
		on("t", `{expect: "a = '${yesterday}'"}`):                   "${yesterday}",
	} {
		if _, err := w.parse(check); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "sluice.yaml:1: ") {
			t.Errorf("%s\n got %v\nwant %s", check, err, want)
		}
	}
}

func TestNamesAndOrder(t *testing.T) {
	db := sqlite(t)
	db.Do(t, "create table t(a int, b int); insert into t values (1, 2)")
	w := newWorld(t, db, "max_queries: 3")
	check := `{source: db, rules: [{scalar: select 0, name: first}], tables: [
		{table: t, rules: [{not_null: [a, b]}, {not_null: a}, {unique: a, name: "a is not null (2)"}]},
		{table: t, rules: [{not_null: a}, {not_null: [a, b], name: keys}, {range: a, min: 0}, {format: a, is: uuid}]}]}`
	for language, want := range map[locale.Language]string{
		locale.English: "first|a is not null|b is not null|a is not null (2)|a is not null (2) (2)|a is not null (3)|keys: a|keys: b|a is at least 0|a is a valid UUID",
		locale.Chinese: "first|a 不为空|b 不为空|a 不为空 (2)|a is not null (2)|a 不为空 (3)|keys: a|keys: b|a 不小于 0|a 是有效的 UUID",
	} {
		w.env.Language = language
		var names []string
		for _, r := range w.step(t.Context(), check).Rules {
			names = append(names, r.Name.In(language))
		}
		if got := strings.Join(names, "|"); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	if got, want := w.load(check).Traits(), (jobs.Traits{Pool: "db", Limit: 3, StepTimeout: time.Hour}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestPlanShowsTheSQLAndTouchesNothing(t *testing.T) {
	w := newWorld(t, servers.Database{URL: "postgres://nobody@127.0.0.1:1/none"}).with("far", nowhere.URL)
	plan, err := w.load(on(`"ods.t_${yyyymm}", where: "dt = '${yyyy-mm-dd}'"`,
		`{not_null: a}`, `{range: b, min: 0}`, `{metric: "sum(b)", min: 0}`, `{unique: a}`, `{expect: "a; b"}`,
		`{references: a, to: {table: p, source: far}}`, `{bad_rows: "select 1 -- why"}`)).Plan(w.attempt)
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	for _, item := range plan {
		fmt.Fprintf(&got, "# %s\n%s\n", strings.TrimPrefix(item.Label.String(), "ods.t_202701"), item.Text)
	}
	const from = `FROM "ods"."t_202701" WHERE (dt = '2027-01-01')`
	want := `# 
SELECT
  count(*),
  count(*) FILTER (WHERE "a" IS NULL),
  count(*) FILTER (WHERE (("b" < 0 OR "b" = 'NaN') AND "b" IS NOT NULL)),
  (sum(b))
` + from + `
# : a is unique
SELECT sum(sluice_n) FROM (SELECT count(*) AS sluice_n ` + from + ` AND "a" IS NOT NULL GROUP BY "a" HAVING count(*) > 1) sluice_groups
# : a; b
-- will fail: the SQL holds more than one statement; keep one
# : a exists in far.p
` + "SELECT `a` FROM `p` WHERE `a` IS NOT NULL GROUP BY `a`, `a` COLLATE BINARY" + `
# : a exists in far.p
SELECT "a", count(*) ` + from + ` AND "a" IS NOT NULL GROUP BY "a"
# : no rows from select 1 -- why
SELECT count(*) FROM (select 1) sluice_bad
`
	if got.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &got, want)
	}
}

func BenchmarkLoad(b *testing.B) {
	w := newWorld(b, servers.Database{URL: "postgres://nobody@127.0.0.1:1/none"})
	check := on(`ods.orders, where: "dt = '${yyyy-mm-dd}'"`, `{not_null: [id, customer_id]}`, `{unique: id}`, `{range: amount, min: 0}`, `{format: email, is: email}`)
	b.ReportAllocs()
	for b.Loop() {
		w.load(check)
	}
}

func BenchmarkTrivialCheck(b *testing.B) {
	for _, engine := range engines {
		b.Run(engine.name, func(b *testing.B) {
			db := engine.open(b)
			db.Do(b, "create table t(a int); insert into t values (1)")
			w := newWorld(b, db).withFiles()
			kind := w.load(on("t", `{not_null: a}`))
			for b.Loop() {
				if outcome, _ := kind.Step(b.Context(), w.attempt); outcome.State != jobs.Passed {
					b.Fatal(outcome)
				}
			}
		})
	}
}
