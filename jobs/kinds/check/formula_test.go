package check_test

import (
	"fmt"
	"testing"

	"github.com/sluicebot/sluice/e2e/servers"
)

func againstFar(sql, table string) string {
	return fmt.Sprintf("{reconcile: %q, with: {source: far, table: %s}}", sql, table)
}

func TestASmallRatioIsNotRoundedToZero(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string, db servers.Database) {
		far := servers.Postgres(t)
		db.Do(t, numbers(4), "create table t(failed int); insert into t values (1); insert into t select 0 from n, digits where d < 3")
		far.Do(t, "create table clean(failed int); insert into clean values (0)")
		// MariaDB prints 1 / 30001 as 0.0000. The others divide whole numbers without a remainder.
		whole := map[bool]string{true: "NOT_PASS", false: "PASS"}[engine != "postgres" && engine != "sqlite"]
		newWorld(t, db).with("far", far.URL).expect("t",
			`{metric: "sum(failed) / count(*)", max: 0.00001}`, whole,
			`{metric: "sum(failed) / count(*) * 1.0", max: 0}`, whole,
			`{metric: "coalesce(count(nullif(failed, 0)) / nullif(count(*), 0), 0)", max: 0}`, whole,
			againstFar("sum(failed) / count(*)", "clean"), whole,
			`{metric: "1 - avg(failed)", min: 1}`, "NOT_PASS",
			`{metric: "1.0 * sum(failed) / count(*)", min: 0.0000333, max: 0.0000334}`, "PASS",
			`{metric: "coalesce(avg(nullif(failed * 0, 0)), -1) / 4.0", min: -0.25, max: -0.25}`, "PASS",
			`{metric: "coalesce(1.0 / nullif(min(failed), 0), 7)", min: 7, max: 7}`, "PASS",
			`{metric: "10 - 4 / 2.0 * 3 - max(failed)", min: 3, max: 3}`, "PASS",
		)
	})
}

func TestArithmeticOnAggregatesKeepsACent(t *testing.T) {
	t.Parallel()
	const tables = `create table t(v decimal(38,2), d double precision, r float4); create table more(v decimal(38,2), d double precision, r float4);
		insert into t values (123456789012345678901234.01, 1000000000.01, 1), (5, 5, 1), (7, 7, 1);
		insert into more values (123456789012345678901234.02, 1000000000.02, 1), (5, 5, 1), (7, 7, 1)`
	postgres, mariadb := servers.Postgres(t), servers.MariaDB(t)
	postgres.Do(t, tables)
	mariadb.Do(t, tables)
	for _, far := range []servers.Database{postgres, mariadb} {
		for _, sql := range []string{"sum(v) / 100", "avg(v) * 3", "sum(v) / count(*)", "sum(d) / count(r)", "max(d) - min(r)"} {
			newWorld(t, postgres).with("far", far.URL).expect("t", againstFar(sql, "t"), "PASS", againstFar(sql, "more"), "NOT_PASS")
		}
	}
	newWorld(t, mariadb).with("far", mariadb.URL).expect("t", againstFar("sum(if(r > 0, d, 0))", "more"), "NOT_PASS")
	newWorld(t, postgres).expect("t", `{reconcile: avg(v order by d), with: {table: t}}`, "PASS")
}

func TestArithmeticOnFloatSumsIgnoresTheOrderOfRows(t *testing.T) {
	onEachEngine(t, func(t *testing.T, _ string, db servers.Database) {
		far := servers.Postgres(t)
		const table = "create table t(r float4); insert into t select (i %% 997) * 1.37 from n order by i %% 997 %s"
		db.Do(t, numbers(4), fmt.Sprintf(table, "asc"))
		far.Do(t, numbers(4), fmt.Sprintf(table, "desc"), "create table fewer as select * from t offset 1")
		w := newWorld(t, db).with("far", far.URL)
		for _, sql := range []string{"sum(r) / 100", "-sum(r) * 1.13", "abs(sum(r))", "sum(r) / nullif(count(*), 0)", "coalesce(sum(r), 0.0)"} {
			w.expect("t", againstFar(sql, "t"), "PASS", againstFar(sql, "fewer"), "NOT_PASS")
		}
	})
}

func TestTheGreatestTextIsNotTakenForTheGreatestNumber(t *testing.T) {
	onEachEngine(t, func(t *testing.T, _ string, db servers.Database) {
		db.Do(t, `create table t(qty varchar(9), dt varchar(8), change_by varchar(9), name varchar(9));
			insert into t values ('9', '20270101', '-1', 'a'), ('10', '20270102', '-9', 'bc')`)
		newWorld(t, db).expect("t",
			`{metric: max(qty), max: 9}`, "FAILED ~ cast",
			`{metric: min(qty), min: 10}`, "FAILED ~ cast",
			`{metric: "coalesce(max(qty), '0')", max: 9}`, "FAILED ~ cast",
			`{metric: min(change_by), min: -5}`, "FAILED ~ cast",
			`{metric: "max(cast(qty as decimal))", max: 9}`, "NOT_PASS",
			`{metric: max(dt), min: 20270102}`, "PASS",
			`{metric: max(dt), max: 20270101}`, "NOT_PASS",
		)
	})
}

func TestAStandardDeviationIsNotRoundedToFourPlaces(t *testing.T) {
	t.Parallel()
	const tables = "create table t(v int); insert into t values (3), (4), (4); create table other(v int); insert into other values (3), (4), (5)"
	db, far := servers.MariaDB(t), servers.Postgres(t)
	db.Do(t, tables)
	far.Do(t, tables)
	for _, sql := range []string{"stddev_samp(v)", "VAR_POP(v)"} {
		newWorld(t, db).with("far", far.URL).expect("t", againstFar(sql, "t"), "PASS", againstFar(sql, "other"), "NOT_PASS")
	}
}
