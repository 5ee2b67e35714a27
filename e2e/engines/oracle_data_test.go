package engines

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

// oracleEngine says how an engine stores each kind of column. An engine joins the
// oracle test by an entry here, under its name in engines.
type oracleEngine struct {
	types map[string]string // by the kind's name; a kind that is absent is not tried
	// literal writes a value, given as quoted text, for a column of a kind and type.
	literal func(kind, typeName, quoted string) string
	suffix  string // of CREATE TABLE
}

var mysqlOracle = oracleEngine{
	types: map[string]string{
		"text": "varchar(40)", "char": "char(12)", "decimal": "decimal(12,2)", "double": "double", "real": "float",
		"wide decimal": "decimal(30,2)", "bigint": "bigint", "whole decimal": "decimal(30,0)", "bit": "bit(1)", "flag": "tinyint(1)",
		"uuid text": "char(36)", "uuid bytes": "binary(16)", "date": "date", "date text": "varchar(8)", "date number": "int",
		"timestamp": "datetime", "instant": "timestamp null", "iso text": "varchar(40)", "digits text": "char(14)", "unix ms": "bigint",
	},
	literal: func(kind, _, quoted string) string {
		switch kind {
		case "bit":
			return "b" + quoted
		case "uuid bytes":
			return "x" + quoted
		}
		return quoted
	},
}

var oracleEngines = map[string]oracleEngine{
	"MariaDB": mysqlOracle,
	"MySQL":   mysqlOracle,
	"PostgreSQL": {
		types: map[string]string{
			"text": "text", "char": "char(12)", "decimal": "numeric(12,2)", "money": "money", "double": "float8", "real": "real",
			"wide decimal": "numeric", "bigint": "bigint", "whole decimal": "numeric(30)", "boolean": "boolean", "bit": "bit(1)", "flag": "smallint",
			"uuid": "uuid", "uuid text": "text", "uuid bytes": "bytea", "date": "date", "date text": "char(8)", "date number": "int",
			"timestamp": "timestamp", "instant": "timestamptz", "iso text": "text", "digits text": "text", "unix ms": "bigint",
		},
		literal: func(kind, _, quoted string) string {
			if kind == "uuid bytes" {
				return "decode(" + quoted + ", 'hex')"
			}
			return quoted
		},
	},
	"SQLite": {
		types: map[string]string{
			"text": "text", "decimal": "decimal(12,2)", "double": "real", "bigint": "integer", "flag": "integer",
			"uuid text": "text", "uuid bytes": "blob", "date": "date", "date text": "text", "date number": "integer",
			"timestamp": "datetime", "iso text": "text", "digits text": "text", "unix ms": "integer",
		},
		literal: func(kind, _, quoted string) string {
			if kind == "uuid bytes" {
				return "x" + quoted
			}
			return quoted
		},
	},
	"ClickHouse": {
		types: map[string]string{
			"text": "LowCardinality(Nullable(String))", "char": "Nullable(FixedString(12))", "decimal": "Nullable(Decimal(12,2))",
			"double": "Nullable(Float64)", "real": "Nullable(Float32)", "wide decimal": "Nullable(Decimal(30,2))", "bigint": "Nullable(Int64)",
			"whole decimal": "Nullable(Int128)", "boolean": "Nullable(Bool)", "flag": "Nullable(UInt8)", "uuid": "Nullable(UUID)",
			"uuid text": "Nullable(String)", "date": "Nullable(Date)", "date text": "Nullable(FixedString(8))", "date number": "Nullable(UInt32)",
			"timestamp": "Nullable(DateTime64(3, 'Asia/Shanghai'))", "instant": "Nullable(DateTime)", "iso text": "Nullable(String)",
			"digits text": "Nullable(String)", "unix ms": "Nullable(UInt64)",
		},
		literal: func(kind, _, quoted string) string {
			if kind == "instant" {
				return "toDateTime(" + quoted + ", 'Asia/Shanghai')"
			}
			return quoted
		},
		suffix: "engine = Memory",
	},
	"Trino": {
		types: map[string]string{
			"text": "varchar", "char": "char(12)", "decimal": "decimal(12,2)", "double": "double", "real": "real",
			"wide decimal": "decimal(30,2)", "bigint": "bigint", "whole decimal": "decimal(30,0)", "boolean": "boolean", "flag": "tinyint",
			"uuid": "uuid", "uuid text": "varchar(36)", "uuid bytes": "varbinary", "date": "date", "date text": "char(8)", "date number": "integer",
			"timestamp": "timestamp(3)", "instant": "timestamp(3) with time zone", "iso text": "varchar", "digits text": "varchar", "unix ms": "bigint",
		},
		literal: func(kind, typeName, quoted string) string {
			if kind == "uuid bytes" {
				return "X" + quoted
			}
			return "CAST(" + quoted + " AS " + typeName + ")"
		},
	},
}

// domain is a sort of data, such as amounts of money. The oracle knows each of its values
// only as a whole number, so it shares no parsing or comparing with the code under test.
type domain struct {
	column string
	pool   []*big.Int            // in rising order, where the domain has one
	write  func(*big.Int) string // as a config does
	kinds  []kind
	adds   bool // sums and averages mean something
	orders bool // bounds and max do
	dated  bool // the number is a Unix time
}

// kind is one way to store a domain's values.
type kind struct {
	name    string
	encode  func(*big.Int) string // nil if a table holds what a config writes
	foreign bool                  // the type does not tell what it holds, so only a native one can be compared with it
	inexact bool
}

func wholes(texts ...string) (numbers []*big.Int) {
	for _, text := range texts {
		n, _ := new(big.Int).SetString(text, 10)
		numbers = append(numbers, n)
	}
	return numbers
}

func around(middle int64, step time.Duration, offsets ...int64) (numbers []*big.Int) {
	for _, offset := range offsets {
		numbers = append(numbers, big.NewInt(middle+offset*int64(step.Seconds())))
	}
	return numbers
}

func cents(n *big.Int) string { return new(big.Rat).SetFrac(n, big.NewInt(100)).FloatString(2) }

func clock(layout string) func(*big.Int) string {
	return func(n *big.Int) string { return time.Unix(n.Int64(), 0).In(shanghai).Format(layout) }
}

// isoText gives values different UTC offsets, so that the order of the texts is not that of time.
func isoText(n *big.Int) string {
	zone := time.FixedZone("", int(n.Int64()/60%5-2)*5*3600)
	return time.Unix(n.Int64(), 0).In(zone).Format(time.RFC3339)
}

func uuidDigits(n *big.Int) string { return fmt.Sprintf("3f2a9c1e7b4d4e6a9c550d1e2f3a4b%02x", n) }

func uuidText(n *big.Int) string {
	d := uuidDigits(n)
	return strings.Join([]string{d[:8], d[8:12], d[12:16], d[16:20], d[20:]}, "-")
}

// codes are different texts, many of which would be equal as numbers or under a collation.
var codes = []string{"123", "00123", "123.0", "1.10", "1.1", "1e2", "100", "a", "A", "e", "é", "中"}

var domains = []domain{
	{
		column: "code", pool: around(0, time.Second, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11),
		write: func(n *big.Int) string { return codes[n.Int64()] },
		kinds: []kind{{name: "text"}, {name: "char"}},
	},
	{
		column: "amount", pool: wholes("-49999", "-30", "0", "1", "10", "20", "1999", "49998", "49999"), write: cents, adds: true, orders: true,
		kinds: []kind{{name: "decimal"}, {name: "money"}, {name: "double", inexact: true}, {name: "real", inexact: true}},
	},
	{
		column: "balance", pool: wholes("-1234567890123456789012", "1", "1234567890123456789012", "1234567890123456789013"), write: cents, adds: true, orders: true,
		kinds: []kind{{name: "wide decimal"}},
	},
	{
		column: "serial_no", pool: wholes("-1", "0", "7", "9007199254740992", "9007199254740993"), write: (*big.Int).String, orders: true,
		kinds: []kind{{name: "bigint"}, {name: "whole decimal"}},
	},
	{
		column: "deleted", pool: wholes("0", "1"), write: (*big.Int).String,
		kinds: []kind{{name: "boolean"}, {name: "bit"}, {name: "flag"}},
	},
	{
		column: "tenant", pool: wholes("10", "11", "171", "255"), write: uuidText,
		kinds: []kind{
			{name: "uuid"},
			{name: "uuid text", foreign: true, encode: func(n *big.Int) string { return strings.ToUpper(uuidText(n)) }},
			{name: "uuid bytes", foreign: true, encode: uuidDigits},
		},
	},
	{
		column: "dt", pool: around(slot.Unix()-3600, 24*time.Hour, -400, -31, -2, -1, 0), write: clock(time.DateOnly), orders: true, dated: true,
		kinds: []kind{
			{name: "date"},
			{name: "date text", foreign: true, encode: clock("20060102")},
			{name: "date number", foreign: true, encode: clock("20060102")},
		},
	},
	{
		column: "loaded", pool: around(slot.Unix(), time.Minute, -100_001, -1442, -483, -121, -119, -2), write: clock(time.DateTime), orders: true, dated: true,
		kinds: []kind{
			{name: "timestamp"},
			{name: "instant"},
			{name: "iso text", foreign: true, encode: isoText},
			{name: "digits text", foreign: true, encode: clock("20060102150405")},
			{name: "unix ms", foreign: true, encode: func(n *big.Int) string { return strconv.FormatInt(n.Int64()*1000, 10) }},
		},
	},
}

// randomColumn is a domain's values in a table, row by row. Nil is NULL.
type randomColumn struct {
	domain
	kind   kind
	values []*big.Int
}

// randomTable has a column for each domain that its engine can store.
type randomTable struct {
	name    string
	columns map[string]randomColumn
}

func pickOne[T any](r *rand.Rand, items []T) T { return items[r.IntN(len(items))] }

// randomRows makes rows with a value of each domain. The first has no NULL.
func randomRows(r *rand.Rand) [][]*big.Int {
	rows := make([][]*big.Int, 1+r.IntN(16))
	for i := range rows {
		for _, d := range domains {
			value := pickOne(r, d.pool)
			if i > 0 && r.IntN(8) == 0 {
				value = nil
			}
			rows[i] = append(rows[i], value)
		}
	}
	return rows
}

// nearCopy returns the rows in another order, with one value of about half the columns moved to its neighbour in the pool.
func nearCopy(r *rand.Rand, rows [][]*big.Int) (copied [][]*big.Int) {
	for _, i := range r.Perm(len(rows)) {
		copied = append(copied, slices.Clone(rows[i]))
	}
	for i, d := range domains {
		if row := pickOne(r, copied); r.IntN(2) == 0 {
			row[i] = d.pool[(slices.Index(d.pool, row[i])+1)%len(d.pool)]
		}
	}
	return copied
}

// createRandomTable stores the rows, each column in a kind of its own choosing.
func (s scene) createRandomTable(r *rand.Rand, name string, rows [][]*big.Int) randomTable {
	s.Helper()
	stores := oracleEngines[s.name]
	table := randomTable{name, map[string]randomColumn{}}
	var definitions []string
	literals := make([][]string, len(rows))
	for i, d := range domains {
		kinds := slices.DeleteFunc(slices.Clone(d.kinds), func(k kind) bool { return stores.types[k.name] == "" })
		if len(kinds) == 0 {
			continue
		}
		c := randomColumn{domain: d, kind: pickOne(r, kinds)}
		typeName := stores.types[c.kind.name]
		definitions = append(definitions, d.column+" "+typeName)
		for n, row := range rows {
			literal := "NULL"
			if row[i] != nil {
				literal = stores.literal(c.kind.name, typeName, "'"+c.stored(row[i])+"'")
			}
			literals[n] = append(literals[n], literal)
			c.values = append(c.values, row[i])
		}
		table.columns[d.column] = c
	}
	var tuples []string
	for _, row := range literals {
		tuples = append(tuples, "("+strings.Join(row, ", ")+")")
	}
	s.do(fmt.Sprintf("create table %s (%s) %s; insert into %[1]s values %[4]s", name, strings.Join(definitions, ", "), stores.suffix, strings.Join(tuples, ", ")))
	return table
}

func (c randomColumn) stored(value *big.Int) string {
	if c.kind.encode != nil {
		return c.kind.encode(value)
	}
	return c.write(value)
}
