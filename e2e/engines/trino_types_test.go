//go:build trino

package engines

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

var trinoTables = typeTables{
	value: func(c columnType, text string) string {
		if strings.HasPrefix(c.name, "timestamp") && strings.HasSuffix(c.name, "with time zone") {
			return fmt.Sprintf("CAST(TIMESTAMP '%s Asia/Shanghai' AT TIME ZONE 'Europe/London' AS %s)", text, c.name)
		}
		return fmt.Sprintf("CAST(%s AS %s)", warehouse.Enclose("'", text, "'"), c.name)
	},
	null:   func(c columnType) string { return "CAST(NULL AS " + c.name + ")" },
	create: func(table, query string) string { return "create table " + table + " as " + query },
}

var trinoColumnTypes = []columnType{
	integerType("tinyint", "-128", "127", "-255", "257"),
	integerType("smallint", "-32768", "32767", "-65535", "65537"),
	integerType("integer", "-2147483648", "2147483647", "-4294967295", "4294967297"),
	integerType("bigint", "-9223372036854775808", "9223372036854775807", "-9223372036854775809", "18446744073709551617"),
	{name: "decimal(9,2)", values: [3]string{"-9999999.99", "1.25", "9999999.99"}, near: "1.251", beyond: [2]string{"-1e20", "1e20"}, postgres: "numeric(9,2)"},
	{name: "decimal(38,2)", values: [3]string{"-" + nines(30), "1.25", nines(30) + ".99"}, near: "1.251", postgres: "numeric"},
	{name: "real", values: [3]string{"-0.7", "0.1", "16777216"}, near: "0.1000001", beyond: [2]string{tooSmall, tooLarge}, postgres: "real"},
	{name: "double", values: [3]string{"-1e-300", "0.1", "1e60"}, near: "0.1000000000000001", beyond: [2]string{tooSmall, tooLarge}, postgres: "float8"},
	{name: "boolean", family: truths, values: [3]string{"false", "true", "true"}, postgres: "boolean"},

	{name: "date", family: times, values: [3]string{"1900-01-01", "2027-01-01", "2299-12-31"}, near: "2027-01-01 01:00:00", beyond: [2]string{longAgo, farAhead}, postgres: "date"},
	{name: "timestamp(0)", family: times, values: [3]string{"1950-01-01 00:00:01", "2027-01-01 22:30:00", "2027-01-01 22:30:01"}, near: "2027-01-01 22:30:00.4", postgres: "timestamp"},
	{name: "timestamp(6)", family: times, values: [3]string{"1950-01-01 00:00:00.000001", "2027-01-01 22:30:00.123456", "2027-01-01 22:30:00.123457"}, near: "2027-01-01 22:30:00.1234561", postgres: "timestamp"},
	{name: "timestamp(12)", family: times, values: [3]string{"2027-01-01 22:30:00.123456788", "2027-01-01 22:30:00.123456789", "2027-01-01 22:30:00.12345679"}},
	{name: "timestamp(3) with time zone", family: times, values: [3]string{"2026-07-01 08:30:00", "2027-01-01 22:30:00.125", "2027-01-01 22:30:00.126"}, near: "2027-01-01 22:30:00.1251", postgres: "timestamptz"},
	{name: "time(3)", family: others, values: [3]string{"00:00:00", "22:30:00.125", "22:30:00.5"}, postgres: "time"},
	{name: "time(0) with time zone", family: others, values: [3]string{"22:30:00+09", "22:30:00+08", "22:30:00+05:30"},
		sql: [3]string{"TIME '22:30:00+09:00'", "TIME '22:30:00+08:00'", "TIME '22:30:00+05:30'"}, postgres: "timetz"},
	{name: "interval day to second", family: others, values: [3]string{"", "2 00:00:00.000", ""}, sql: [3]string{"INTERVAL '1' DAY", "INTERVAL '2' DAY", "INTERVAL '3' DAY"}},
	{name: "interval year to month", family: others, values: [3]string{"", "0-2", ""}, sql: [3]string{"INTERVAL '1' MONTH", "INTERVAL '2' MONTH", "INTERVAL '3' MONTH"}},

	{name: "varchar", family: texts, values: [3]string{"", "中\\a'b", "中\\a'b "}, near: "中\\A'b", postgres: "text"},
	{name: "varchar(3)", family: texts, values: [3]string{"007", "7.0", "7"}, near: "7.00", postgres: "varchar(3)"},
	{name: "char(4)", family: texts, values: [3]string{"a", "ab", "abcd"}, near: "ab ", postgres: "text"},
	{name: "uuid", family: texts, values: threeUUIDs, postgres: "uuid"},
	{name: "ipaddress", family: texts, values: [3]string{"10.0.0.1", "10.0.0.2", "2001:db8::1"}, postgres: "text"},

	{name: "varbinary", family: others, values: [3]string{`\x`, "0x00ff", `\x00ff00`}, sql: [3]string{"X''", "X'00ff'", "X'00ff00'"}},
	{name: "json", family: others, values: [3]string{`{"a":1}`, `{"a":"x"}`, `{"b":1}`}, sql: [3]string{`JSON '{"a":1}'`, `JSON '{"a":"x"}'`, `JSON '{"b":1}'`}, postgres: "jsonb"},
	{name: "array(bigint)", family: others, values: [3]string{"", "[9007199254740993]", ""}, sql: [3]string{"ARRAY[BIGINT '1']", "ARRAY[9007199254740993]", "ARRAY[9007199254740992]"}},
	{name: "map(varchar, integer)", family: others, values: [3]string{"", `{"a":2}`, ""}, sql: [3]string{"MAP(ARRAY['a'], ARRAY[1])", "MAP(ARRAY['a'], ARRAY[2])", "MAP(ARRAY['b'], ARRAY[2])"}},
	{name: "array(row(a integer))", family: others, values: [3]string{"", "[[2]]", ""}, sql: [3]string{"ARRAY[ROW(1)]", "ARRAY[ROW(2)]", "ARRAY[ROW(3)]"}},
	{name: "row(a integer, b varchar)", family: others, values: [3]string{"", `[1,"x"]`, ""}, sql: [3]string{"ROW(1, 'X')", "ROW(1, 'x')", "ROW(2, 'x')"}},
	{name: "HyperLogLog", family: others, noUnique: true, noReferences: true, sql: [3]string{"approx_set(1)", "approx_set(2)", "approx_set(3)"}},
	{name: "qdigest(bigint)", family: others, noUnique: true, noReferences: true, sql: [3]string{"qdigest_agg(1)", "qdigest_agg(2)", "qdigest_agg(3)"}},
	{name: "tdigest", family: others, noUnique: true, noReferences: true, sql: [3]string{"tdigest_agg(1)", "tdigest_agg(2)", "tdigest_agg(3)"}},
	{name: "SetDigest", family: others, noUnique: true, noReferences: true, sql: [3]string{"make_set_digest(1)", "make_set_digest(2)", "make_set_digest(3)"}},
}

func TestTrinoColumnTypes(t *testing.T) {
	t.Parallel()
	for _, c := range trinoColumnTypes {
		t.Run(c.name, func(t *testing.T) { trinoTables.checkType(engineNamed(t, "Trino"), c) })
	}
}

func TestTrinoKeysOfDifferentTypes(t *testing.T) {
	trinoTables.checkKeyPairs(engineNamed(t, "Trino"), []keyPair{
		{"1.00", "1.50", "1"},
		{"1.50", "1.55", "1.5"},
		{"1", "257", "TINYINT '1'"},
		{"9007199254740992", "9007199254740993", "DOUBLE '9007199254740992'"},
		{"16777216", "16777217", "REAL '16777216'"},
		{"DOUBLE '0.1'", "DOUBLE '0.2'", "REAL '0.1'"},
		{"DOUBLE '-0.0'", "DOUBLE '0.5'", "DOUBLE '0'"},
		{"'ab'", "'ab '", "CAST('ab' AS char(4))"},
		{"TIMESTAMP '2027-01-01 00:00:00'", "TIMESTAMP '2027-01-01 10:00:00'", "DATE '2027-01-01'"},
		{"TIMESTAMP '2026-12-31 16:00:00 UTC'", "TIMESTAMP '2027-01-01 00:00:00 UTC'", "TIMESTAMP '2027-01-01 00:00:00'"},
		{"TIMESTAMP '2027-01-01 00:00:00.100000'", "TIMESTAMP '2027-01-01 00:00:00.100001'", "TIMESTAMP '2027-01-01 00:00:00.1'"},
		{"'" + strings.ToUpper(threeUUIDs[1]) + "'", "'no uuid'", "UUID '" + threeUUIDs[1] + "'"},
	})
}

func TestTrinoAveragesAreNotRoundedToTheColumnsScale(t *testing.T) {
	s := engineNamed(t, "Trino")
	s.do(`create table t as select CAST(v AS decimal(38,2)) as v, CAST(v * 100000000000 AS decimal(38,18)) as wide, 9223372036854775807 as i,
			INTERVAL '1' SECOND as took from (values 1.00, 1.00, 1.01) x(v);
		create table p as select 1.00 as v`)
	s.expectState("t", jobs.RuleNotPass, `{metric: avg(v), max: 1}`, `{scalar: select avg(v) from t, max: 1}`,
		`{metric: avg(distinct v), min: 1.006}`, `{reconcile: avg(v), with: {table: p}}`, `{metric: avg(v), max: 1, where: v > 5}`)
	s.expectState("t", jobs.RulePass, `{metric: avg(v), min: 1.0033, max: 1.0034}`, `{metric: avg(wide), min: 100000000000}`,
		`{metric: avg(i), min: 9223372036854775807, max: 9223372036854775807}`, `{metric: to_milliseconds(avg(took)), min: 1000, max: 1000}`)
	s.expectState("t", jobs.RuleFailed, `{metric: sum(i), min: 0}`)
}

func TestTrinoInstantsInTheRepeatedHourStayApart(t *testing.T) {
	s := engineNamed(t, "Trino")
	s.do(`create table t as select TIMESTAMP '2026-10-25 00:30:00 UTC' AT TIME ZONE 'Europe/London' as v;
		create table p as select TIMESTAMP '2026-10-25 01:30:00 UTC' AT TIME ZONE 'Europe/London' as v`)
	s.far = openAs(t, "far", s.url)
	s.expectState("t", jobs.RuleNotPass, `{references: v, to: {source: far, table: p}}`, `{reconcile: count(*), by: v, with: {table: p}}`)
}
