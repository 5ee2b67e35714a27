package engines

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/wait"
)

// onClickHouses runs a test where Sluice can change settings, where the account may not, and
// on a server that lacks most of them. The first scene sets tables up, and the second checks them.
func onClickHouses(t *testing.T, test func(admin, s scene)) {
	t.Parallel()
	for _, name := range []string{"ClickHouse", oldClickHouse} {
		t.Run(name, func(t *testing.T) {
			s := engineNamed(t, name)
			test(s, s)
		})
	}
	t.Run("readonly=1", func(t *testing.T) {
		admin := engineNamed(t, "ClickHouse")
		test(admin, admin.at(strings.Replace(admin.url, "//", "//reader@", 1)))
	})
}

// at returns the same scene, reached through another URL.
func (s scene) at(url string) scene {
	s.url = url
	s.source = open(s, url)
	return s
}

// setsFinal reports whether the scene's account can use the setting final.
func (s scene) setsFinal() bool {
	return s.name != oldClickHouse && !strings.Contains(s.url, "reader@")
}

func (s scene) isReady(query string) bool {
	s.Helper()
	kind, err := newKind(wait.NewSQL, map[string]jobs.Source{"db": s.source}, fmt.Sprintf("{source: db, attempts: 1, query: %q}", query))
	if err != nil {
		s.Fatal(err)
	}
	out, err := kind.Step(s.Context(), jobs.Attempt{Job: "check", Slot: slot, Now: slot})
	if err != nil || out.State == jobs.Failed {
		s.Fatalf("%s: got %+v, %v", query, out, err)
	}
	return out.State == jobs.Passed
}

func TestClickHouseAggregatesOfNoRowsHaveNoValue(t *testing.T) {
	onClickHouses(t, func(admin, s scene) {
		admin.do(`create table t (id Int32, v Int64, m Decimal(10, 2), at DateTime, tags Array(String)) engine = Memory;
			insert into t values (1, 0, 0, '2020-01-01 00:00:00', ['a']); create table none as t`)
		var absent []string
		for _, aggregate := range []string{"max(v)", "MIN(v)", "sum(v)", "sum(m)", "avg(v)", "argMax(v, at)", "quantile(0.5)(v)",
			"sumIf(v, id = 1)", "max(v) - min(v)", "round(sum(m), 1)", "toYear(max(at)) - 1970"} {
			absent = append(absent, fmt.Sprintf(`{metric: %q, min: -5, max: 5, where: id > 1}`, aggregate),
				fmt.Sprintf(`{scalar: %q, min: -5, max: 5}`, "select "+aggregate+" from none"))
		}
		if s.name != oldClickHouse {
			absent = append(absent, `{metric: sum(DISTINCT v), max: 5, where: id > 1}`, `{metric: "sum(v) filter (where id > 1)", max: 5}`)
		}
		absent = append(absent, `{metric: "maxIf(v, id > 1)", max: 5}`, `{metric: max(at), max: 2030-01-01, where: id > 1}`,
			`{scalar: "select m from (select max(v) as m from none)"}`, `{scalar: "select (select max(v) from none)"}`,
			`{freshness: at, max_age: 30000d, where: id > 1}`, `{reconcile: sum(v), where: id > 1, with: {table: t}}`)
		for _, got := range s.expectState("t", jobs.RuleNotPass, absent...) {
			if got.Value != "" {
				s.Errorf("%s has the value %s", got.Name, got.Value)
			}
		}
		s.expectState("t", jobs.RuleNotPass, `{reconcile: max(v), with: {table: none}}`)
		s.expectState("t", jobs.RulePass, `{metric: count(*), max: 0, where: id > 1}`, `{metric: uniqExact(v), max: 0, where: id > 1}`,
			`{metric: "coalesce(sum(v), 0)", max: 0, where: id > 1}`, `{scalar: "select countIf(v > 0) from none"}`,
			`{metric: "sum(v) * 0.5 + sumIf(v, id > 1)", max: 0}`, `{scalar: "select sum(v) as v from t"}`,
			`{scalar: "select sum(length(a)) from (select id, any(tags) as a from t group by id)", min: 1}`)
		if s.isReady("select max(v) = 0 from none") || !s.isReady("select max(v) = 0 from t") || !s.isReady("select count() = 0 from none") {
			s.Error("wait_sql is ready on the maximum of no rows, or not on a real value")
		}
	})
}

// NULL would make each of these conditions unknown, and hide the rows that they find.
func TestClickHouseConditionsKeepTheirMeaningOverNoRows(t *testing.T) {
	onClickHouses(t, func(admin, s scene) {
		admin.do("create table t engine = Memory as select 1 as id, 5 as v; create table none as t")
		s.expectState("t", jobs.RuleNotPass,
			`{bad_rows: "select id from t group by id having sumIf(v, v > 0) != sumIf(v, v < 0)"}`,
			`{bad_rows: "select * from t where v > (select max(v) from none)"}`,
			`{scalar: "select count() from t where v > (select max(v) from none)"}`)
	})
}

func TestClickHouseSumsDoNotWrapAround(t *testing.T) {
	onClickHouses(t, func(admin, s scene) {
		admin.do(`create table t (i Int64, u UInt64, d Decimal(38, 0)) engine = Memory;
			insert into t select 9223372036854775807, 18446744073709551615, toDecimal128('` + nines(38) + `', 0) from numbers(2)`)
		sums := []string{`{metric: sum(i), max: 0}`, `{metric: sum(u), max: 18446744073709551615}`, `{metric: sum(d), max: 0}`,
			`{metric: "sumIf(i, u > 0)", max: 0}`, `{scalar: select sum(i) as total from t, max: 0}`,
			`{reconcile: sum(i), with: {table: t, metric: -count()}}`}
		if s.name == oldClickHouse { // it has no wider types
			s.expectState("t", jobs.RuleFailed, sums...)
		} else if got := s.expectState("t", jobs.RuleNotPass, sums...); got[0].Value != "18446744073709551614" {
			s.Errorf("the sum is %s", got[0].Value)
		}
		s.expectState("t", jobs.RuleNotPass, `{metric: avg(i), max: 0}`, `{metric: avg(d) / 2, max: 0}`)
		s.expectState("t", jobs.RuleFailed, `{metric: sum(i) * 0.5, max: 0}`)
		if s.setsFinal() { // releases before 24.3 plan queries in this way
			s.at(s.url+"?enable_analyzer=0").expectState("t", jobs.RuleNotPass, append(sums, `{metric: avg(d), max: 0}`)...)
		}
		// A checksum is meant to wrap around.
		s.expectState("t", jobs.RulePass, `{metric: sumWithOverflow(i), max: 0}`,
			`{scalar: "select sum(cityHash64(number)) - sum(cityHash64(99 - number)) from numbers(100)"}`)
		if s.name != oldClickHouse {
			admin.do("create table huge engine = Memory as select toUInt256('" + nines(77) + "') as v from numbers(2)")
			if got := s.expectState("huge", jobs.RuleFailed, `{metric: sum(v), min: 0}`); !strings.Contains(got[0].Error, "overflows") {
				s.Errorf("the error is %s", got[0].Error)
			}
		}
	})
}

// unmerged makes a table in which the row with id 1 was written twice. Once its parts are
// merged it has the rows (1, 5) and (2, 5).
func (s scene) unmerged(table, engine, first, second string) {
	s.Helper()
	s.do(fmt.Sprintf(`create table %s (id Int32, v Int32, sign Int8) engine = %s order by id; system stop merges;
		insert into %[1]s values (2, 5, 1), %[3]s; insert into %[1]s values %[4]s`, table, engine, first, second))
}

func (s scene) expectMerged(table string) {
	s.Helper()
	s.expectState(table, jobs.RulePass, `{unique: id}`, `{range: v, min: 5, max: 5}`, `{metric: count(*), min: 2, max: 2}`,
		fmt.Sprintf(`{bad_rows: "select * from %s x where x.v != 5"}`, table))
}

func TestClickHouseReadsTablesAsMerged(t *testing.T) {
	onClickHouses(t, func(admin, s scene) {
		admin.unmerged("t", "ReplacingMergeTree", "(1, -7, 1)", "(1, 5, 1)")
		admin.unmerged("collapsing", "CollapsingMergeTree(sign)", "(1, -7, 1)", "(1, -7, -1), (1, 5, 1)")
		admin.unmerged("versioned", "VersionedCollapsingMergeTree(sign, v)", "(1, -7, 1)", "(1, -7, -1), (1, 5, 1)")
		admin.unmerged("summing", "SummingMergeTree", "(1, -7, 1)", "(1, 12, 1)")
		admin.unmerged("aggregating", "AggregatingMergeTree", "(1, 5, 1)", "(1, 5, 1)")
		admin.unmerged("plain", "MergeTree", "(1, -7, 1)", "(1, 5, 1)")
		for _, table := range []string{"t", "collapsing", "versioned", "summing", "aggregating"} {
			s.expectMerged(table)
		}
		s.expect(bad(`{expect: id = 2}`, 1))
		s.expectState("plain", jobs.RuleNotPass, `{unique: id}`, `{references: v, to: {table: t}}`, `{reconcile: count(*), with: {table: t}}`,
			`{reconcile: sum(v), by: [id], with: {table: t}}`, `{bad_rows: "select * from plain where v not in (select v from t)"}`)
		s.expectState("plain", jobs.RulePass, `{scalar: "select count() from plain all inner join t using id", min: 3, max: 3}`,
			`{scalar: "select count() from t final", min: 2, max: 2}`)
		if s.isReady("select count() from t where v = -7") {
			s.Error("wait_sql is ready on a row that was replaced")
		}
	})
}

func TestClickHouseReadsMergedRowsThroughOtherTables(t *testing.T) {
	onClickHouses(t, func(admin, s scene) {
		admin.unmerged("t", "ReplacingMergeTree", "(1, -7, 1)", "(1, 5, 1)")
		database := admin.url[strings.LastIndexByte(admin.url, '/')+1:]
		admin.do(fmt.Sprintf(`create table plain engine = MergeTree order by id as select * from t final;
			create table merged as t engine = Merge(%s, '^t$'); create view of_plain as select * from %[1]s.plain;
			create view with_final as select * from %[1]s.t final; create view without_final as select * from %[1]s.t;
			create view nested as select * from %[1]s.without_final`, database))
		tables := []string{"merged", "of_plain", "with_final"}
		if s.name != oldClickHouse { // it is in no cluster
			admin.do(fmt.Sprintf(`create table spread as t engine = Distributed(here, %s, t);
				create table spread_plain as t engine = Distributed(here, %[1]s, plain);
				create materialized view fed to t as select * from plain`, database))
			tables = append(tables, "spread", "spread_plain", "fed")
		}
		for _, table := range tables {
			s.expectMerged(table)
		}
		for _, view := range []string{"without_final", "nested"} {
			if s.setsFinal() {
				s.expectMerged(view)
			} else if got := s.expectState(view, jobs.RuleFailed, `{metric: count(*), min: 3}`); !strings.Contains(got[0].Error, "FINAL") {
				s.Errorf("the error is %s", got[0].Error)
			}
		}
		if s.setsFinal() {
			s.at(s.url+"?final=0").expectState("t", jobs.RuleNotPass, `{unique: id}`)
		}
	})
}

func TestClickHouseFindsTheRowsThatAJoinDoesNotMatch(t *testing.T) {
	s := engineNamed(t, "ClickHouse")
	s.do(`create table t engine = Memory as select number + 1 as id, number + 1 as k, 0 as deleted from numbers(3);
		create table p engine = Memory as select number + 1 as pk, 'x' as name, 0 as hidden from numbers(2)`)
	orphans := func(query string) expectation { return bad(fmt.Sprintf(`{bad_rows: %q}`, query), 3) }
	const joined = "select t.id from t left join p on p.pk = t.k "
	s.expect(
		orphans(joined+"where p.pk is null"),
		orphans(joined+"where isNull(name)"),
		orphans(joined+"and p.hidden = 0 where t.deleted = 0 and p.pk is null"),
		orphans(joined+"where coalesce(p.pk, 99) = 99"),
		orphans(joined+"where p.pk is null or p.pk = 0"),
		orphans(joined+"group by t.id having count(p.pk) = 0"),
		orphans("select c.id from p as a right outer join t c on a.pk = c.k where a.pk is null"),
		orphans("with j as (select id, pk from t full join p on pk = k) select id from j where j.pk is null"),
		// These are written for ClickHouse, which fills the missing side with 0 and ''.
		orphans(joined+"where p.pk = 0"),
		orphans(joined+"where t.id is not null and name = ''"),
		orphans(joined+"where empty(p.name)"),
		orphans(joined+"where p.pk != t.k and t.k is not null"),
		orphans(joined+"where p.pk = 0 and p.name is not null settings join_use_nulls = 0"),
	)
	got := s.expectState("t", jobs.RuleFailed, fmt.Sprintf(`{bad_rows: %q}`, joined+"where p.pk = 0 and p.name is not null"))
	if !strings.Contains(got[0].Error, "join_use_nulls") {
		t.Errorf("the error is %s", got[0].Error)
	}
	// An account that may not change the setting gets no verdict.
	s.at(strings.Replace(s.url, "//", "//reader@", 1)).expectState("t", jobs.RuleFailed, orphans(joined+"where p.pk is null").rule)
}

func TestOldClickHouseFindsTheRowsThatAJoinDoesNotMatch(t *testing.T) {
	s := engineNamed(t, oldClickHouse)
	s.do(`create table t engine = Memory as select number + 1 as id from numbers(3);
		create table p engine = Memory as select number + 1 as id, 'x' as name from numbers(2)`)
	s.expect(bad(`{bad_rows: "select id from t any left join p using id where name is null"}`, 3),
		bad(`{bad_rows: "select id from t any left join p using id where name = ''"}`, 3))
}

func TestClickHouseProfileCannotHideRows(t *testing.T) {
	s := engineNamed(t, "ClickHouse")
	s.do(`create table t engine = Memory as select number as id, nullIf(number, 1) as v from numbers(3);
		create table p engine = Memory as select 0 as v; create table none as t`)
	dashboard := s.at(strings.Replace(s.url, "//", "//dashboard@", 1))
	dashboard.expect(bad(`{expect: id > 5}`, 0, 1, 2), bad(`{references: v, to: {table: p}}`, 2))
	dashboard.expectState("t", jobs.RulePass, `{metric: count(*), min: 3}`, `{scalar: select count() from none}`)
	s.do("insert into t values (3, 3)")
	dashboard.expectState("t", jobs.RuleNotPass, `{metric: count(*), max: 3}`)
}
