package engines

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

var clickHouseTables = typeTables{
	value: func(c columnType, text string) string {
		if strings.HasPrefix(c.name, "DateTime") { // given as the wall clock of Shanghai
			return fmt.Sprintf("CAST(toDateTime64('%s', %d, 'Asia/Shanghai') AS %s)", text, fractionDigits(text), clickHouseNullable(c))
		}
		return fmt.Sprintf("CAST($$%s$$ AS %s)", text, clickHouseNullable(c))
	},
	null:   func(c columnType) string { return "CAST(NULL AS " + clickHouseNullable(c) + ")" },
	create: func(table, query string) string { return "create table " + table + " engine = Memory as " + query },
}

func fractionDigits(text string) int {
	_, fraction, _ := strings.Cut(text, ".")
	return len(fraction)
}

func clickHouseNullable(c columnType) string {
	hasNull := slices.ContainsFunc([]string{"Nullable", "Variant", "Dynamic"}, func(word string) bool { return strings.Contains(c.name, word) })
	if c.noNull || hasNull {
		return c.name
	}
	return "Nullable(" + c.name + ")"
}

func integerType(name, least, greatest, below, above string) columnType {
	return columnType{name: name, values: [3]string{least, "1", greatest}, near: "1.5", beyond: [2]string{below, above}, postgres: "numeric"}
}

func nines(n int) string { return strings.Repeat("9", n) }

var (
	tooSmall, tooLarge = "-" + nines(80), nines(80)
	longAgo, farAhead  = "1600-01-01", "2500-01-01"
	threeUUIDs         = [3]string{"00000000-0000-0000-0000-000000000000", "3f2a9c1e-7b4d-4e6a-9c55-0d1e2f3a4b5c", "ffffffff-ffff-ffff-ffff-ffffffffffff"}
)

var clickHouseColumnTypes = []columnType{
	integerType("Int8", "-128", "127", "-255", "257"),
	integerType("Int16", "-32768", "32767", "-65535", "65537"),
	integerType("Int32", "-2147483648", "2147483647", "-4294967295", "4294967297"),
	integerType("Int64", "-9223372036854775808", "9223372036854775807", "-9223372036854775809", "18446744073709551617"),
	integerType("Int128", "-170141183460469231731687303715884105728", "170141183460469231731687303715884105727", tooSmall, tooLarge),
	integerType("Int256", "-5"+nines(75), "5"+nines(75), tooSmall, tooLarge),
	integerType("UInt8", "0", "255", "-1", "256"),
	integerType("UInt16", "0", "65535", "-1", "65536"),
	integerType("UInt32", "0", "4294967295", "-1", "4294967296"),
	integerType("UInt64", "0", "18446744073709551615", "-1", "18446744073709551616"),
	integerType("UInt128", "0", "340282366920938463463374607431768211455", "-1", tooLarge),
	integerType("UInt256", "0", nines(77), "-1", tooLarge),
	{name: "SimpleAggregateFunction(sum, Int64)", values: [3]string{"-1", "1", "2"}, near: "1.5", postgres: "bigint", noNull: true},
	{name: "Decimal32(2)", values: [3]string{"-9999999.99", "1.25", "9999999.99"}, near: "1.251", beyond: [2]string{"-42949671.71", "42949674.21"}, postgres: "numeric(9,2)"},
	{name: "Decimal64(4)", values: [3]string{"-0.0001", "1.25", nines(14) + ".9999"}, near: "1.25001", beyond: [2]string{tooSmall, tooLarge}, postgres: "numeric(18,4)"},
	{name: "Decimal128(0)", values: [3]string{"-" + nines(38), "1", nines(38)}, near: "1.001", beyond: [2]string{tooSmall, tooLarge}, postgres: "numeric"},
	{name: "Decimal(38, 30)", values: [3]string{"-1", "1.25", "99999999"}, near: "1.25" + strings.Repeat("0", 30) + "1", beyond: [2]string{"-1000000000", "1000000000"}, postgres: "numeric"},
	{name: "Decimal256(2)", values: [3]string{"-" + nines(74), "1.25", nines(74) + ".99"}, near: "1.251", beyond: [2]string{tooSmall, tooLarge}, postgres: "numeric"},
	{name: "Float32", values: [3]string{"-0.7", "0.1", "16777216"}, near: "0.1000001", beyond: [2]string{tooSmall, tooLarge}, postgres: "real"},
	{name: "Float64", values: [3]string{"-1e-300", "0.1", "1e60"}, near: "0.1000000000000001", beyond: [2]string{tooSmall, tooLarge}, postgres: "float8"},
	{name: "BFloat16", family: others, values: [3]string{"-1", "1.5", "2"}},
	{name: "Bool", family: truths, values: [3]string{"false", "true", "true"}, postgres: "boolean"},

	{name: "Date", family: times, values: [3]string{"1970-01-01", "2027-01-01", "2149-06-06"}, near: "2027-01-01 01:00:00", beyond: [2]string{longAgo, farAhead}, postgres: "date"},
	{name: "Date32", family: times, values: [3]string{"1900-01-01", "2027-01-01", "2299-12-31"}, near: "2027-01-01 01:00:00", beyond: [2]string{longAgo, farAhead}, postgres: "date"},
	// The first is the second time that the server's clock shows 01:30 on that day.
	{name: "DateTime", family: times, values: [3]string{"2026-11-01 14:30:00", "2027-01-01 22:30:00", "2106-01-01 00:00:00"}, near: "2027-01-01 22:30:00.5", beyond: [2]string{longAgo, farAhead}, postgres: "timestamptz"},
	{name: "DateTime('Europe/London')", family: times, values: [3]string{"2026-10-25 08:30:00", "2027-01-01 22:30:00", "2027-01-01 22:30:01"}, postgres: "timestamp"},
	{name: "DateTime64(3)", family: times, values: [3]string{"1950-01-01 00:00:00.001", "2027-01-01 22:30:00.125", "2299-01-01 00:00:00.999"}, near: "2027-01-01 22:30:00.1251", beyond: [2]string{longAgo, farAhead}, postgres: "timestamptz"},
	{name: "DateTime64(9, 'UTC')", family: times, values: [3]string{"2027-01-01 22:30:00.123456788", "2027-01-01 22:30:00.123456789", "2027-01-01 22:30:00.12345679"}, beyond: [2]string{longAgo, farAhead}},
	{name: "Time", family: others, values: [3]string{"00:00:00", "22:30:00", "23:59:59"}, postgres: "time"},
	{name: "Time64(3)", family: others, values: [3]string{"00:00:00", "22:30:00.125", "22:30:00.5"}, postgres: "time"},
	{name: "IntervalDay", family: others, values: [3]string{"1", "2", "3"}, sql: [3]string{"toIntervalDay(1)", "toIntervalDay(2)", "toIntervalDay(3)"}, noNull: true},

	{name: "String", family: texts, values: [3]string{"", "中\\a'b", "中\\a'b "}, near: "中\\A'b", postgres: "text"},
	{name: "LowCardinality(String)", family: texts, values: [3]string{"A", "a", "a "}, postgres: "text", noNull: true},
	{name: "LowCardinality(Nullable(String))", family: texts, values: [3]string{"007", "7", "7.0"}, postgres: "text"},
	{name: "FixedString(4)", family: texts, values: [3]string{"a", "ab", "abcd"}, near: "abcde", postgres: "char(4)"},
	{name: "Enum8('off' = 0, 'on' = 1, '1' = 2)", family: texts, values: [3]string{"off", "on", "1"}, near: "ON", postgres: "text"},
	{name: "Enum16('a' = -300, 'b (c)' = 1, 'd' = 300)", family: texts, values: [3]string{"a", "b (c)", "d"}, near: "1", postgres: "text"},
	{name: "UUID", family: texts, values: threeUUIDs, postgres: "uuid"},
	{name: "IPv4", family: texts, values: [3]string{"0.0.0.0", "10.0.0.1", "255.255.255.255"}, near: "10.0.0.257", postgres: "text"},
	{name: "IPv6", family: texts, values: [3]string{"::", "2001:db8::1", "2001:db8::2"}, postgres: "text"},

	{name: "Array(Nullable(Int32))", family: others, values: [3]string{"[]", "[1,2]", "[1,NULL]"}, noNull: true},
	{name: "Array(String)", family: others, values: [3]string{"[]", "['a','b']", "['a,b']"}, noNull: true},
	{name: "Tuple(Int32, String)", family: others, values: [3]string{"(1,'A')", "(1,'a')", "(2,'a')"}, noNull: true},
	{name: "Map(String, Int32)", family: others, values: [3]string{"{}", "{'a':1}", "{'a':2}"}, sql: [3]string{
		"CAST(map() AS Map(String, Int32))", "map('a', toInt32(1))", "map('a', toInt32(2))"}, noNull: true},
	{name: "Nested(a Int32)", family: others, values: [3]string{"[]", "[(1)]", "[(2)]"}, sql: [3]string{
		"CAST([] AS Array(Tuple(a Int32)))", "CAST([tuple(1)] AS Array(Tuple(a Int32)))", "CAST([tuple(2)] AS Array(Tuple(a Int32)))"}, noNull: true},
	{name: "Point", family: others, values: [3]string{"(0,0)", "(1,2.5)", "(2,1)"}, noNull: true},
	{name: "Ring", family: others, values: [3]string{"[]", "[(1,2)]", "[(2,1)]"}, noNull: true},
	{name: "LineString", family: others, values: [3]string{"[]", "[(1,2)]", "[(2,1)]"}, noNull: true},
	{name: "MultiLineString", family: others, values: [3]string{"[]", "[[(1,2)]]", "[[(2,1)]]"}, noNull: true},
	{name: "Polygon", family: others, values: [3]string{"[]", "[[(1,2)]]", "[[(2,1)]]"}, noNull: true},
	{name: "MultiPolygon", family: others, values: [3]string{"[]", "[[[(1,2)]]]", "[[[(2,1)]]]"}, noNull: true},
	{name: "QBit(Float32, 2)", family: others, values: [3]string{"[0,0]", "[1,2]", "[2,1]"}, sql: [3]string{
		"CAST([0, 0] AS QBit(Float32, 2))", "CAST([1, 2] AS QBit(Float32, 2))", "CAST([2, 1] AS QBit(Float32, 2))"}, noNull: true},
	{name: "JSON", family: others, values: [3]string{`{"a":1}`, `{"a":"x'\"y"}`, `{"b":1}`}, postgres: "jsonb"},
	{name: "Variant(Int32, String)", family: others, noUnique: true, values: [3]string{"1", "a'b", "c"}},
	{name: "Dynamic", family: others, noUnique: true, noReferences: true, values: [3]string{"1", "a'b", "c"}},
	{name: "Geometry", family: others, noUnique: true, values: [3]string{"(0,0)", "(1,2)", "(2,1)"}, sql: [3]string{
		"CAST(CAST((0, 0) AS Point) AS Geometry)", "CAST(CAST((1, 2) AS Point) AS Geometry)", "CAST(CAST((2, 1) AS Point) AS Geometry)"}, noNull: true},
}

func TestClickHouseColumnTypes(t *testing.T) {
	t.Parallel()
	for _, c := range clickHouseColumnTypes {
		t.Run(c.name, func(t *testing.T) { clickHouseTables.checkType(engineNamed(t, "ClickHouse"), c) })
	}
}

// A newer ClickHouse may bring a type that the table above lacks.
func TestClickHouseColumnTypesAreAllTested(t *testing.T) {
	s := engineNamed(t, "ClickHouse")
	// These are other names of tested types, wrappers, or tested by themselves below.
	tested := []string{"datetime32", "enum", "nullable", "nothing", "aggregatefunction"}
	for _, c := range clickHouseColumnTypes {
		tested = append(tested, warehouse.BaseType(c.name))
	}
	for _, row := range s.rows("select lower(name) from system.data_type_families where alias_to = '' and name not like 'Interval%'") {
		if !slices.Contains(tested, row[0].Raw()) {
			t.Errorf("the type %s is not tested", row[0].Raw())
		}
	}
}

func TestClickHouseAggregateStatesAreJudgedOnceMerged(t *testing.T) {
	s := engineNamed(t, "ClickHouse")
	s.do("create table t engine = AggregatingMergeTree order by id as select number % 2 as id, maxState(number) as v from numbers(4) group by id")
	s.expectState("t", jobs.RulePass, `{metric: maxMerge(v), min: 3, max: 3}`, `{not_null: v}`)
	s.expectState("t", jobs.RuleNotPass, `{metric: maxMerge(v), max: 3, where: id > 5}`)
	s.expectState("t", jobs.RuleFailed, `{range: v, min: 0}`, `{accepted: v, values: [3]}`, `{length: v, min: 1}`)
}

func TestClickHouseKeysOfDifferentTypes(t *testing.T) {
	pairs := []keyPair{
		{"toDecimal64('1.00', 2)", "toDecimal64('1.50', 2)", "toInt32(1)"},
		{"toDecimal64('1.50', 2)", "toDecimal64('1.55', 2)", "toDecimal32('1.5', 1)"},
		{"toInt32(100)", "toInt32(1)", "toDecimal64('100.00', 2)"},
		{"toInt32(1)", "toInt32(257)", "toUInt8(1)"},
		{"toInt64(1)", "toInt64(-4294967295)", "toUInt32(1)"},
		{"toUInt64(1)", "toUInt64(18446744073709551615)", "toInt64(1)"},
		{"toFloat64(1)", "toFloat64(1.5)", "toInt32(1)"},
		{"toFloat64(-0.0)", "toFloat64(0.5)", "toFloat64(0)"},
		{"toInt64(9007199254740992)", "toInt64(9007199254740993)", "toFloat64(9007199254740992)"},
		{"toInt32(16777216)", "toInt32(16777217)", "toFloat32(16777216)"},
		{"toDecimal128('100.00', 2)", "toDecimal128('100.01', 2)", "toFloat64(100)"},
		{"toDecimal128('10', 0)", "toDecimal128('1" + nines(37) + "', 0)", "toDecimal128('10', 20)"},
		{"'ab'", "'abcde'", "toFixedString('ab', 4)"},
		{"toFixedString('ab', 4)", "toFixedString('abc', 4)", "toFixedString('ab', 2)"},
		{"'on'", "'1'", "CAST('on' AS Enum8('on' = 1))"},
		{"CAST('a' AS Enum8('a' = 1, 'b' = 2))", "CAST('b' AS Enum8('a' = 1, 'b' = 2))", "CAST('a' AS Enum8('b' = 1, 'a' = 2))"},
	}
	newer := []keyPair{
		{"toUInt256(1)", "toUInt256('" + nines(77) + "')", "toInt128(1)"},
		{"toFloat64(0.1)", "toFloat64(0.2)", "toFloat32(0.1)"},
		{"toLowCardinality(toNullable('a'))", "toLowCardinality(toNullable('A'))", "toNullable('a')"},
		{"toDateTime('2027-01-01 00:00:00', 'Asia/Shanghai')", "toDateTime('2027-01-01 10:00:00', 'Asia/Shanghai')", "toDate('2027-01-01')"},
		{"toDateTime('2026-12-31 16:00:00', 'UTC')", "toDateTime('2027-01-01 00:00:00', 'UTC')", "toDate('2027-01-01')"},
		{"toDate('2027-01-01')", "toDate('2026-12-31')", "toDateTime('2026-12-31 16:00:00', 'UTC')"},
		{"toDate32('1970-01-01')", "toDate32('1960-01-01')", "toDate('1970-01-01')"},
		{"toDateTime64('2027-01-01 00:00:00', 3, 'UTC')", "toDateTime64('2027-01-01 00:00:00.5', 3, 'UTC')", "toDateTime('2027-01-01 08:00:00', 'Asia/Shanghai')"},
		{"toDateTime64('2027-01-01 00:00:00.1', 6, 'UTC')", "toDateTime64('2027-01-01 00:00:00.100001', 6, 'UTC')", "toDateTime64('2027-01-01 00:00:00.1', 3, 'UTC')"},
		{"'" + strings.ToUpper(threeUUIDs[1]) + "'", "'no uuid'", "toUUID('" + threeUUIDs[1] + "')"},
	}
	t.Run("current", func(t *testing.T) {
		clickHouseTables.checkKeyPairs(engineNamed(t, "ClickHouse"), slices.Concat(pairs, newer))
	})
	t.Run("old", func(t *testing.T) { clickHouseTables.checkKeyPairs(engineNamed(t, oldClickHouse), pairs) })
	t.Run("arrays", func(t *testing.T) {
		s := engineNamed(t, "ClickHouse")
		s.do("create table t engine = Memory as select [toDecimal64(1.5, 2)] as v; create table p engine = Memory as select [toInt32(1)] as v")
		s.expectState("t", jobs.RuleFailed, `{references: v, to: {table: p}}`)
	})
}
