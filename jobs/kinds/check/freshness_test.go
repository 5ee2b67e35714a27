package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/e2e/servers"
)

// The slot is 2027-01-02 01:00 UTC, which is 1798851600 in Unix time.
func TestFreshnessOfTextsAndNumbers(t *testing.T) {
	const fresh, stale = "PASS ~ =2027-01-02 00:00:00", "NOT_PASS ~ old"
	cases := []struct{ typeName, values, want string }{
		{"varchar(40)", "'20261231', '20270102', '', null", fresh},
		{"char(12)", "'20261231', '20270102'", fresh},
		{"varchar(40)", "'20261231'", stale},
		{"varchar(40)", "'2027010200', '2027010123'", fresh},
		{"varchar(40)", "'2026010200'", stale},
		{"varchar(40)", "'20270102000000', '202701012359'", fresh},
		{"varchar(40)", "'1798848000', '999999999'", fresh},
		{"varchar(40)", "'2027-01-01T23:00:00', '2027-01-01 23:30:00', '2027/1/2'", fresh},
		{"varchar(40)", "'2026-9-30', '2026-12-1', '2027-1-2'", fresh},
		{"varchar(40)", "'2027-01-02T07:00:00+08:00', '2027-01-02T00:00:00+00:00', '2027-01-01T10:00:00Z'", fresh},
		{"varchar(40)", "'2027-01-02 05:00:00+08', '2027-01-01 19:00:00-05'", fresh},
		{"varchar(40)", "'2027-01-02T01:00:00+08:00'", stale},
		{"varchar(40)", "'2027-01-02 00:00:00.000 UTC', '2027-01-01 10:00:00 UTC'", fresh},
		{"varchar(40)", "'2027-01-02-00', '2027-01-01-23'", fresh},
		{"varchar(40)", "'20270102', '0', '-1', '0000-00-00 00:00:00'", fresh},
		{"varchar(40)", "'0', '00000000'", "NOT_PASS ~ has no value"},
		{"varchar(40)", "'20270102', '99991231'", "NOT_PASS ~ in the future"},
		{"varchar(40)", "'20261231', 'N/A'", "FAILED ~ not a date or time"},
		{"varchar(40)", "'20261231', '20279999'", "FAILED ~ not a date or time"},
		{"varchar(40)", "'01/02/2027'", "FAILED ~ not a date or time"},
		{"varchar(40)", "'270102'", "FAILED ~ not a date or time"},
		{"varchar(40)", "'', null", "NOT_PASS ~ has no value"},
		{"int", "20261231, 20270102, 0, -1", fresh},
		{"int", "2027010200", fresh},
		{"int", "2027010210", "NOT_PASS ~ 9h in the future"},
		{"int", "1798848000", fresh},
		{"int", "1798748000", stale},
		{"int", "7", "FAILED ~ not a date or time"},
		{"bigint", "20270102000000, 20261231", fresh},
		{"bigint", "1798848000000", fresh},
		{"bigint", "1798848000, 1798748000000", fresh},
		{"bigint", "1798848000000000", fresh},
		{"bigint", "1798848000000000000", fresh},
		{"decimal(20,3)", "1798848000", fresh},
		{"double precision", "1798848000", fresh},
		{"float4", "20270102", "FAILED ~ needs a date or time"},
	}
	onEachEngine(t, func(t *testing.T, engine string, db servers.Database) {
		for i, c := range cases {
			if c.typeName == "float4" && engine == "sqlite" { // whose floats all have 64 bits
				continue
			}
			t.Run(c.typeName+" "+c.values, func(t *testing.T) {
				db.Do(t, fmt.Sprintf("create table t%d(v %s); insert into t%[1]d values (%[3]s)", i, c.typeName, strings.ReplaceAll(c.values, ", ", "), (")))
				newWorld(t, db).expect(fmt.Sprint("t", i), `{freshness: v, max_age: 2h}`, c.want)
			})
		}
	})
}

func TestFreshnessRefusesAValueWithTwoLikelyMeanings(t *testing.T) {
	t.Parallel()
	db := sqlite(t)
	db.Do(t, "create table t(v int); insert into t values (2035010100)") // or 2034-06-27 in Unix time
	w := newWorld(t, db)
	w.attempt.Now = slot.AddDate(9, 0, 0)
	w.expect("t", `{freshness: v, max_age: 400d}`, "FAILED ~ yyyymmddhh or a Unix time")
	w.attempt.Now = slot.AddDate(8, 0, 0)
	w.expect("t", `{freshness: v, max_age: 2d}`, "PASS")
}
