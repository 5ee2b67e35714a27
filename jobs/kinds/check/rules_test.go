package check_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

func TestRulesOnRows(t *testing.T) {
	onEachEngine(t, func(t *testing.T, _ string, db servers.Database) {
		db.Do(t, `create table t(id int, s varchar(12), n numeric(12,2), d date, ok boolean, kind varchar(4));
			insert into t values (1, 'ab', 0.10, '2027-01-01', true, 'a'), (2, '数据库', 10.01, '2026-12-31', false, 'a'),
			(3, '  ', -1, '2027-01-02', true, 'b'), (4, '', null, null, null, 'b'), (5, null, 5, '2027-01-01', true, null),
			(6, 'AB ', 10, '2027-01-01', true, 'b'), (7, '　', 0.1, '2027-01-01', true, 'b')`)
		newWorld(t, db).expect("t",
			`{not_null: s}`, "NOT_PASS 1/7",
			`{not_null: s, blank: true}`, "NOT_PASS 4/7",
			`{not_null: n, blank: true}`, "NOT_PASS 1/7",
			`{not_null: S, allow: 1}`, "PASS 1/7 ~ within the 1 allowed",
			`{not_null: s, allow: 14.28%}`, "NOT_PASS 1/7 ~ more than the 14.28% allowed",
			`{not_null: s, allow: 14.29％}`, "PASS 1/7",
			`{not_null: s, where: "kind = 'a' or kind = 'b' -- not the rest"}`, "PASS 0/6",
			`{not_null: ss}`, `FAILED ~ no column "ss"`,
			`{length: s, min: 3, max: 3}`, "NOT_PASS 4/7",
			`{length: s, max: 2, nulls: bad}`, "NOT_PASS 3/7",
			`{length: n, max: 2}`, "FAILED ~ needs text",
			`{range: n, min: 0.1, max: 10}`, "NOT_PASS 2/7",
			`{range: n, max: 1_000, nulls: bad}`, "NOT_PASS 1/7",
			`{range: s, min: 0}`, "FAILED ~ needs a number",
			`{range: d, min: "${yyyy-mm-dd}", max: "${yyyymmdd}"}`, "NOT_PASS 2/7",
			`{range: d, min: "2027-01-01 00:00:01"}`, "NOT_PASS 5/7",
			`{range: n, min: 2027-01-01}`, "FAILED ~ needs a date or time",
			`{accepted: s, values: [ab, AB, 数据库, ""]}`, "NOT_PASS 3/7",
			`{accepted: n, values: [0.1, 10, 5]}`, "NOT_PASS 2/7",
			`{accepted: n, values: [many]}`, `FAILED ~ "many"`,
			`{accepted: ok, values: [true]}`, "NOT_PASS 1/7",
			`{accepted: d, values: [2027-01-01]}`, "NOT_PASS 2/7",
			`{pattern: s, regex: '^\p{Han}{3}$|b'}`, "NOT_PASS 4/7",
			`{pattern: s, regex: '(?i)^ab\b'}`, "NOT_PASS 4/7",
			`{pattern: id, regex: '1'}`, "FAILED ~ needs text",
			`{expect: "n > 0"}`, "NOT_PASS 1/7",
			`{expect: "n > 0;", nulls: bad}`, "NOT_PASS 2/7",
			`{expect: "n > 0) or (1 = 1"}`, "FAILED ~ closes nothing",
			`{expect: "sum(n) > 0"}`, "FAILED",
			`{unique: n}`, "NOT_PASS 2/7",
			`{unique: [kind, d]}`, "NOT_PASS 2/7",
			`{unique: [kind, d], nulls: bad}`, "NOT_PASS 4/7",
			`{unique: kind, where: "id < 4"}`, "NOT_PASS 2/3",
			`{unique: s}`, "PASS 0/7",
		)
	})
}

func TestFormats(t *testing.T) {
	samples := map[string]struct{ good, bad []string }{
		"email": {[]string{"a@example.com", "o'neil+x@mail.example.co.uk", "13800138000@163.com"},
			[]string{"a@example", "a..b@example.com", "a b@example.com", "a@-x.com", "a@example.com\n", "@example.com"}},
		"cn_mobile": {[]string{"13800138000", "19912345678"}, []string{"12800138000", "1380013800", "+8613800138000", "１3800138000"}},
		"cn_id_card": {[]string{"11010519491231002X", "11010519491231002x", "440524188001010014", "110101200002290018"},
			[]string{"110105194912310021", "11010519491331002X", "110101190002290011", "1101051949123100", "身份证", ""}},
		"uuid":   {[]string{"123e4567-e89b-12d3-A456-426614174000"}, []string{"123e4567e89b12d3a456426614174000", "123e4567-e89b-12d3-a456-42661417400g"}},
		"ipv4":   {[]string{"0.0.0.0", "255.255.255.255", "10.9.199.1"}, []string{"256.1.1.1", "1.1.1", "01.1.1.1", "1.1.1.1.1", "1a1.1.1"}},
		"date":   {[]string{"2024-02-29", "2000-02-29", "2027-12-31"}, []string{"2027-02-29", "1900-02-29", "2027-04-31", "2027-13-01", "2027-1-2"}},
		"number": {[]string{"0", "-1.50", "+.5", "1e-3"}, []string{"", "1,000", "1.2.3", " 1", "-", "NaN"}},
	}
	onEachEngine(t, func(t *testing.T, _ string, db servers.Database) {
		db.Do(t, "create table t(form varchar(12), good int, v varchar(60))")
		var pairs []string
		for form, s := range samples {
			for good, values := range [][]string{s.bad, s.good} {
				for _, v := range values {
					db.Do(t, fmt.Sprintf("insert into t values ('%s', %d, '%s')", form, good, strings.ReplaceAll(v, "'", "''")))
				}
			}
			rule := "{format: v, is: " + form + ", where: \"form = '" + form + "' and good = %d\"}"
			pairs = append(pairs, fmt.Sprintf(rule, 1), fmt.Sprintf("PASS 0/%d", len(s.good)),
				fmt.Sprintf(rule, 0), fmt.Sprintf("NOT_PASS %d/%[1]d", len(s.bad)))
		}
		newWorld(t, db).expect("t", pairs...)
	})
}

func TestRulesOnValues(t *testing.T) {
	onEachEngine(t, func(t *testing.T, _ string, db servers.Database) {
		db.Do(t, `create table t(k varchar(4), v numeric(18), s varchar(8), gap int);
			insert into t values ('a', 9007199254740993, 'x', null), ('A', 1, 'y', null), (null, 2, 'z', null);
			create table u(k varchar(4), w numeric(18));
			insert into u values ('a', 9007199254740992), ('A', 1), (null, 2), ('b', 0)`)
		newWorld(t, db).expect("t",
			`{metric: "max(v)", max: 9007199254740992}`, "NOT_PASS 0/3 =9007199254740993 ~ above the maximum",
			`{metric: "max(v)", min: 9007199254740993}`, "PASS",
			`{metric: "count(*)", where: "v < 5", min: 3}`, "NOT_PASS 0/2 =2 ~ below the minimum of 3",
			`{metric: "sum(gap)", min: 0}`, "NOT_PASS ~ has no value",
			`{metric: "max(s)", min: 0}`, "FAILED 0/3 = ~ not a number",
			`{metric: "sum(nothing)", min: 0}`, "FAILED",
			`{scalar: "select count(*) from u"}`, "NOT_PASS 0/3 =4 ~ should be 0",
			`{scalar: "select count(*) from u", min: 4}`, "PASS",
			`{scalar: "select w from u where w < 0"}`, "NOT_PASS ~ has no value",
			`{scalar: "select w from u"}`, "FAILED ~ more than one row",
			`{scalar: "select 0, 0"}`, "FAILED ~ 2 columns",
			`{bad_rows: "select t.k, u.k from t, u where t.v = u.w"}`, "NOT_PASS 2/3",
			`{bad_rows: "select * from u", where: "w = 0"}`, "NOT_PASS 1/3",
			`{bad_rows: "with x as (select * from u) select * from x order by w", allow: 4}`, "PASS 4/3",
			`{reconcile: "sum(v)", with: {table: u, metric: "sum(w)"}}`, "NOT_PASS 0/3 =9007199254740996 ~ a difference of 1",
			`{reconcile: "sum(v)", with: {table: u, metric: "sum(w)"}, tolerance: 1}`, "PASS",
			`{reconcile: "count(*)", with: {table: u}, tolerance: 25%}`, "PASS",
			`{reconcile: "count(*)", with: {table: u}, tolerance: 24.9%}`, "NOT_PASS",
			`{reconcile: "count(*)", with: {table: u, where: "w > 0"}, by: [k]}`, "PASS 0/3 =3",
			`{reconcile: "sum(v)", with: {table: u, metric: "sum(w)"}, by: k}`, "NOT_PASS 2/4",
			`{reconcile: "sum(v)", with: {table: gone}}`, "FAILED ~ gone",
			`{references: k, to: {table: u}}`, "PASS",
			`{references: k, to: {table: u, where: "w = 1"}, nulls: bad}`, "NOT_PASS 2/3",
			`{references: [k, v], to: {table: u, columns: [k, w]}}`, "NOT_PASS 1/3",
			`{references: k, to: {table: u, columns: w}}`, "FAILED ~ cannot be compared exactly",
			`{columns: {k: varchar, v: "decimal(18, 0)", gap: integer}}`, "PASS 0/3",
			`{columns: {k: "varchar(5)", v: text, x: int, gap: }, exact: true}`, "NOT_PASS 4/5 ~ x is missing; column s is not listed",
		)
	})
}

func TestKeysThatAreLookedUpInAnIndexStayExact(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string, db servers.Database) {
		loose := map[string]string{"sqlite": "collate nocase"}[engine]
		db.Do(t, numbers(3), `create table p(id int primary key, k varchar(8) `+loose+` unique);
			insert into p select i, concat('k', i) from n;
			create table t(id int, k varchar(8)); insert into t values (1, 'k1'), (2, 'K2'), (3, 'k3 '), (0, 'k4'), (null, null)`)
		newWorld(t, db).expect("t",
			`{references: id, to: {table: p}}`, "NOT_PASS 1/5",
			`{references: id, to: {table: p, where: "id > 1"}}`, "NOT_PASS 2/5",
			`{references: k, to: {table: p}}`, "NOT_PASS 2/5",
			`{references: [id, k], to: {table: p}}`, "NOT_PASS 3/5")
	})
}

func TestTheOtherTableDoesNotInheritTheFilter(t *testing.T) {
	db := sqlite(t)
	db.Do(t, "create table t(dt text, k int); insert into t values ('d1', 1); create table p(dt text, k int); insert into p values ('d0', 1)")
	newWorld(t, db).expect(`t, where: "dt = 'd1'"`, `{references: k, to: {table: p}}`, "PASS", `{reconcile: "count(*)", with: {table: p}}`, "PASS")
}

func TestFreshness(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string, db servers.Database) {
		kind := map[bool]string{true: "datetime", false: "timestamp"}[engine == "mysql"]
		db.Do(t, `create table t(id int, seen `+kind+`, n int);
			insert into t values (1, '2027-01-01 09:00:00', 1), (2, '2027-01-02 10:00:01', 1), (3, null, 1), (4, '2027-01-02 10:00:00', 1)`)
		w := newWorld(t, db, "timezone: Asia/Shanghai") // where it is 09:00
		w.expect("t",
			`{freshness: seen, max_age: 24h, where: id = 1}`, "PASS",
			`{freshness: seen, max_age: 23h59m, where: id = 1}`, "NOT_PASS 0/1 =2027-01-01 09:00:00 ~ 1d old",
			`{freshness: seen, max_age: 1h, where: id = 2}`, "NOT_PASS ~ in the future",
			`{freshness: seen, max_age: 1h, where: id = 3}`, "NOT_PASS ~ has no value",
			`{freshness: seen, max_age: 1h, where: id = 4}`, "PASS",
			`{freshness: n, max_age: 1h}`, "FAILED ~ not a date or time",
		)
		w.attempt.NextSlot, w.attempt.Now = slot.Add(time.Hour), slot.AddDate(0, 1, 0)
		w.expect("t", `{freshness: seen, max_age: 25h, where: id = 1}`, "PASS", `{freshness: seen, max_age: 24h, where: id = 1}`, "NOT_PASS")
	})
}

func TestEmptyTables(t *testing.T) {
	onEachEngine(t, func(t *testing.T, _ string, db servers.Database) {
		db.Do(t, "create table t(dt varchar(8), v int, d date); insert into t values ('old', 1, '2020-01-01')")
		w := newWorld(t, db)
		const today = `t, where: "dt = '${yyyymmdd}'"`
		outcome := w.expect(today, `{metric: "sum(v)", min: 0, weak: true}`, "WEAK_NOT_PASS")
		if last := outcome.Rules[1]; outcome.State != jobs.NotPassed || last.Kind != "has_rows" || last.Problem.String() != "the table has no rows where dt = '20270101'" {
			t.Errorf("got %s and %+v", outcome.State, last)
		}
		w.expect(today+", allow_empty: true",
			`{metric: "sum(v)", min: 1}`, "PASS", `{freshness: d, max_age: 1h}`, "PASS", `{metric: "count(*)", min: 1}`, "NOT_PASS")
		// Even rules that never read the table must not make a missing one look green.
		outcome = w.expect("gone", `{scalar: select 0}`, "PASS", `{not_null: v, weak: true}`, "FAILED ~ gone")
		if outcome.State != jobs.Failed || len(outcome.Rules) != 3 {
			t.Errorf("got %s and %+v", outcome.State, outcome.Rules)
		}
		if outcome = w.expect(`t, where: "nothing = 1"`, `{not_null: v}`, "FAILED ~ nothing", `{unique: v}`, "FAILED"); len(outcome.Rules) != 2 {
			t.Errorf("has_rows repeats the failure: %+v", outcome.Rules)
		}
	})
}

func TestPostgresTypes(t *testing.T) {
	db := servers.Postgres(t)
	db.Do(t, `create type mood as enum ('ok', 'sad'); create domain cents as numeric;
		create collation loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
		create schema ods; create table ods."Mixed"(f real, d double precision, c cents, m mood, u uuid, s text collate loose, p char(4), z timestamptz, v text);
		insert into ods."Mixed" values (0.1, 'NaN', 'NaN', 'ok', gen_random_uuid(), 'a', 'x', '2027-01-01 16:00:00+00', '1'),
			(0.2, 'Infinity', 1.0, 'sad', gen_random_uuid(), 'A', 'x ', 'infinity', 'one'), (0, 1, 1.00, 'ok', null, 'b', 'y', null, '-1')`)
	newWorld(t, db, "timezone: Asia/Shanghai").expect("ods.Mixed",
		`{range: f, max: 0.1}`, "NOT_PASS 1/3",
		`{range: d, min: 0}`, "NOT_PASS 1/3",
		`{range: c, min: 0}`, "NOT_PASS 1/3",
		`{unique: c}`, "NOT_PASS 2/3",
		`{metric: "max(d)", min: 0}`, "NOT_PASS 0/3 =NaN",
		`{accepted: m, values: [ok, other]}`, "NOT_PASS 1/3",
		`{format: u, is: uuid}`, "PASS",
		`{unique: [u, z, c, m]}`, "PASS",
		`{unique: s}`, "PASS",
		`{accepted: s, values: [a, b]}`, "NOT_PASS 1/3",
		`{pattern: s, regex: '^[a-z]$'}`, "NOT_PASS 1/3",
		`{length: p, min: 1, max: 1}`, "PASS",
		`{range: z, min: 2027-01-02, max: 2027-01-02}`, "NOT_PASS 1/3",
		`{freshness: z, max_age: 1h}`, "NOT_PASS ~ not a real time",
		`{expect: "v::int > 0"}`, "FAILED ~ invalid input",
		`{expect: "v::int > 0", where: "v ~ '^-?[0-9]+$'"}`, "NOT_PASS 1/2",
		`{metric: "generate_series(1, 2)", min: 0}`, "FAILED ~ one value",
		`{metric: "f", min: 0}`, "FAILED",
		`{columns: {z: timestamptz, d: float8, p: "char(4)"}}`, "PASS",
	)
	w := newWorld(t, db).withFiles()
	if r := w.expect(`ods.Mixed, where: "upper(lower(v)) ~ '^-?[0-9]+$'"`, `{expect: "v::int > 0"}`, "NOT_PASS 1/2").Rules[0]; r.FileRows != 1 {
		t.Errorf("the cast was tried outside the filter: %s", summary(r))
	}
	db.Do(t, "create table lower(v int); insert into lower values (1); create materialized view mv as select * from lower")
	newWorld(t, db).expect("PUBLIC.Lower", `{references: V, to: {table: MV}}`, "PASS 0/1")
}

func TestADatabaseThatIsNotInUnicode(t *testing.T) {
	db := servers.Postgres(t)
	db.Do(t, "create database bytes encoding 'SQL_ASCII' locale 'C' template template0")
	url := db.URL[:strings.LastIndexByte(db.URL, '/')] + "/bytes"
	w := newWorld(t, servers.Database{URL: url})
	if _, err := w.env.Sources["db"].(warehouse.Source).Script(t.Context(), "create table t as select '数据' as s"); err != nil {
		t.Fatal(err)
	}
	w.expect("t", `{length: s, max: 2}`, "PASS", `{pattern: s, regex: '^\w+$'}`, "NOT_PASS 1/1", `{pattern: s, regex: '^..$'}`, "FAILED ~ SQL_ASCII")
	w.env.Sources["db"].Close()
	db.Do(t, "drop database bytes with (force)")
}

func TestSQLiteCellsOfAnyType(t *testing.T) {
	db := sqlite(t)
	db.Do(t, `create table t(n integer, seen text, at timestamp, s text collate nocase, x);
		insert into t values ('many', '2027-01-01T23:30:00-01:00', '', 'a', 1), (1, '2027-01-02 00:15:00', 1798848000, 'A', '1'),
			(2, '2027-01-01', '2027-01-02T00:00:00Z', 'b', 'z')`)
	newWorld(t, db).expect("t",
		`{range: n, min: 0}`, "NOT_PASS 1/3",
		`{freshness: seen, max_age: 30m}`, "PASS 0/3 =2027-01-02 00:30:00",
		`{freshness: s, max_age: 30m}`, "FAILED ~ not a date or time",
		`{range: at, min: 2027-01-02, max: 2027-01-02}`, "NOT_PASS 1/3",
		`{unique: s}`, "PASS",
		`{accepted: x, values: [1]}`, "NOT_PASS 1/3",
		`{expect: '"gone" is not null'}`, "FAILED ~ gone",
	)
}
