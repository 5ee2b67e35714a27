package check_test

import (
	"fmt"
	"testing"

	"github.com/sluicebot/sluice/e2e/servers"
)

func TestAnExpressionThatIsNoAggregateJudgesNoRow(t *testing.T) {
	onEachEngine(t, func(t *testing.T, _ string, db servers.Database) {
		db.Do(t, `create table t(id int, a int, b int, day int); insert into t values (1, 5, 1, 1), (2, 9999, 2, 1), (3, -7000, 3, 1);
			create table u(id int, a int, b int, day int); insert into u values (1, 3, 3, 1)`)
		w := newWorld(t, db)
		for _, sql := range []string{
			"a", "abs(a)", "sum(a) + b", "round(sum(a) + t.b)", `sum(a) + "b" * 0 + b`, "coalesce(b, max(a))", "max(a, b)",
			"sum(a) over ()", "count(*) over ()", "row_number() over (order by id)", "case when b > 0 then count(*) end",
			"(select max(a) from u) + b", "(select u.a from u where u.id = t.id)", "any_value(a)", "count(*) + _rowid_",
			"(select abs(a) from t)", "count(*) + (select max(a) from t group by b)",
		} {
			w.expect("t", `{metric: `+quoted(sql)+`, max: 100000}`, "FAILED",
				`{reconcile: `+quoted(sql)+`, with: {table: t}}`, "FAILED",
				`{reconcile: "count(*)", by: day, with: {table: t, metric: `+quoted(sql)+`}}`, "FAILED",
				`{reconcile: "count(*)", with: {table: t, where: id = 3, metric: `+quoted(sql)+`}}`, "FAILED")
		}
		for sql, want := range map[string]string{
			"abs(min(a))": "7000", "sum(a) + max(b)": "3007", "count(distinct b)": "3", "sum(abs(a))": "17004",
			"case when count(*) > 0 then max(day) else 0 end": "1", "count(*) - (select count(*) from u)": "2",
			"(select max(a) from u where b = 3)": "3", "cast(max(b) as decimal(9, 0))": "3", "max(coalesce(a, b))": "9999",
			"(select a from u)": "3", "case when max(b) in (select b from t) then 1 end": "1",
			"(select max(n) from (select row_number() over (order by id) as n from t) numbered)": "3",
		} {
			w.expect("t", `{metric: `+quoted(sql)+`, min: 0}`, "PASS 0/3 ="+want, `{reconcile: `+quoted(sql)+`, with: {table: t}}`, "PASS")
		}
	})
}

func TestUserDefinedAggregates(t *testing.T) {
	for name, c := range map[string]struct {
		open   func(testing.TB) servers.Database
		define []string
	}{
		"postgres": {servers.Postgres, []string{
			"create aggregate added(int) (sfunc = int4pl, stype = int, initcond = '0')",
			"create function doubled(int) returns int language sql as 'select $1 * 2'",
		}},
		"mariadb": {servers.MariaDB, []string{
			`create aggregate function added(x int) returns int begin declare s int default 0;
				declare continue handler for not found return s; loop fetch group next row; set s = s + x; end loop; end`,
			"create function doubled(x int) returns int deterministic return x * 2",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := c.open(t)
			db.Do(t, append(c.define, "create table t(a int); insert into t values (1), (2), (4)")...)
			newWorld(t, db).expect("t",
				`{metric: added(a), min: 0}`, "PASS 0/3 =7",
				`{metric: "doubled(added(doubled(a)))", min: 0}`, "PASS 0/3 =28",
				`{metric: doubled(a), min: 0}`, "FAILED",
				`{metric: "doubled(added(a) + a)", min: 0}`, "FAILED",
			)
		})
	}
}

func TestFloatsAndAveragesAtThePrecisionOfBothSides(t *testing.T) {
	onEachEngine(t, func(t *testing.T, _ string, db servers.Database) {
		far := servers.Postgres(t)
		const many = `; create table many(id int, g int, d double precision, r float4, x decimal(12,2));
			insert into many select i, i %% 2, (i %% 997) * 1000 + 0.1, (i %% 7) + 0.1, (i %% 7) + 0.1 from n order by i %s`
		db.Do(t, numbers(4)+fmt.Sprintf(many, "asc"), `create table t(id int, qty int, d double precision, r float4, x decimal(12,2));
			insert into t values (1, 3, 1e15, 0.1, 0.1), (2, 4, 0.1, 0.2, 0.2), (3, 4, -1e15, 0.3, -0.3)`)
		far.Do(t, numbers(4)+fmt.Sprintf(many, "desc"), `create table t(id int, qty int, d double precision, r real, x decimal(12,2), wide float8);
			insert into t values (3, 4, -1e15, 0.3, -0.3, 0.3), (1, 3, 1e15, 0.1, 0.1, 0.1), (2, 4, 0.1, 0.2, 0.2, 0.2)`)
		w := newWorld(t, db).with("far", far.URL)
		against := func(own, other string) string {
			return fmt.Sprintf("{reconcile: %q, with: {source: far, metric: %q}}", own, other)
		}
		w.expect("t",
			against("avg(qty)", "avg(qty)"), "PASS",
			against("avg(qty)", "avg(qty + 0.0001)"), "NOT_PASS",
			against("avg(qty) * 100", "100 * avg(qty)"), "PASS",
			against("round(avg(qty), 0)", "avg(qty)"), "NOT_PASS",
			against("sum(d)", "sum(d)"), "PASS",
			against("coalesce(sum(d), 0)", "sum(d) + sum(x)"), "PASS",
			against("sum(x)", "sum(x)"), "PASS",
			against("sum(r)", "sum(wide)"), "PASS",
			against("sum(r)", "sum(abs(x))"), "PASS",
			against("avg(r)", "avg(r)"), "PASS",
			against("max(r)", "max(r)::float8"), "PASS",
			against("max(r)", "max(wide) + 0.000001"), "NOT_PASS",
			`{metric: sum(x), min: 0, max: 0}`, "PASS",
			`{metric: sum(r) - sum(abs(x)), min: 0, max: 0}`, "PASS",
			`{metric: sum(r), min: 0.61, max: 0.61}`, "NOT_PASS",
		)
		w.expect("many",
			against("sum(d)", "sum(d)"), "PASS",
			against("sum(d) / 3", "sum(d) / 3"), "PASS",
			against("sum(d)", "sum(d + case when id = 1 then 0.01 else 0 end)"), "NOT_PASS",
			against("sum(r)", "sum(r)"), "PASS",
			against("sum(x)", "sum(r)"), "PASS",
			against("sum(x)", "sum(case when id > 1 then r end)"), "NOT_PASS",
			against("avg(x)", "avg(x + case when id = 1 then 0.01 else 0 end)"), "NOT_PASS",
			`{reconcile: sum(d), by: g, with: {source: far}}`, "PASS 0/2",
			`{reconcile: avg(id), by: r, with: {source: far}}`, "PASS 0/7",
		)
	})
}

func TestOneCentOfALargeDecimalIsFound(t *testing.T) {
	t.Parallel()
	db, far := engines[2].open(t), servers.Postgres(t)
	const table = "create table t(v decimal(30,2), f float4); insert into t values (1234567890123456789.01, 1), (1, 1), (%s, 1)"
	db.Do(t, fmt.Sprintf(table, "1.00"))
	far.Do(t, fmt.Sprintf(table, "1.01"))
	newWorld(t, db).with("far", far.URL).expect("t",
		`{reconcile: sum(v), with: {source: far}}`, "NOT_PASS ~ a difference of -0.01",
		`{reconcile: avg(v), with: {source: far}}`, "NOT_PASS",
		`{reconcile: "sum(case when f > 0 then v end)", with: {source: far}}`, "NOT_PASS",
		`{reconcile: sum(v), tolerance: 0.01, with: {source: far}}`, "PASS",
	)
}

func TestAMetricIsNotJudgedByItsEnginesRounding(t *testing.T) {
	onEachEngine(t, func(t *testing.T, _ string, db servers.Database) {
		// PostgreSQL adds reals as reals, and each 1 is then lost. MySQL prints this average as 0.0000.
		db.Do(t, numbers(4), `create table t(r float4, failed int); insert into t values (16777216, 1);
			insert into t select 1, 0 from n, digits where d < 3`)
		newWorld(t, db).expect("t",
			`{metric: sum(r), max: 16800000}`, "NOT_PASS 0/30001 =16807216",
			`{metric: avg(failed), max: 0}`, "NOT_PASS",
		)
	})
}
