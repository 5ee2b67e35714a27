package check_test

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/e2e/servers"
)

// family is what the values of a column type mean, and so which rules can read them.
type family struct {
	reads     string // the rules on values that must give a verdict; the others must be FAILED
	postgres  string // a type that holds the same values, and the form of its literals
	mysql     string
	asLiteral string
}

var (
	numberFamily = family{reads: "accepted range", postgres: "numeric", mysql: "decimal(50,10)"}
	textFamily   = family{reads: "accepted pattern length", postgres: "text", mysql: "varchar(100)"}
	timeFamily   = family{reads: "accepted range", postgres: "timestamptz", mysql: "datetime(6)"}
	flagFamily   = family{reads: "accepted", postgres: "boolean", mysql: "bit(1)", asLiteral: "%s"}
	uuidFamily   = family{reads: "accepted pattern length", postgres: "uuid", mysql: "char(36)", asLiteral: "upper('%s')"}
	bytesFamily  = family{postgres: "bytea", mysql: "varbinary(40)"}
	otherFamily  = family{postgres: "text", mysql: "varchar(100)"}
	aloneFamily  = family{} // no other engine holds its values in the same form
)

// columnType is a type with two of its values. Numbers and times are in rising order.
type columnType struct {
	name       string
	family     family
	low, high  string // as a config and a file write them
	sql1, sql2 string // their literals, if those are not the same in quotes
	only       string // the product that has the type, if not all of its engine do
}

const (
	uuid1 = "3f2a9c1e-7b4d-4e6a-9c55-0d1e2f3a4b5c"
	uuid2 = "3f2a9c1e-7b4d-4e6a-9c55-0d1e2f3a4b5d"
)

func plainTypes(f family, low, high string, names ...string) (types []columnType) {
	for _, name := range names {
		types = append(types, columnType{name: name, family: f, low: low, high: high})
	}
	return types
}

func writtenTypes(f family, low, high, sql1, sql2 string, names ...string) []columnType {
	types := plainTypes(f, low, high, names...)
	for i := range types {
		types[i].sql1, types[i].sql2 = sql1, sql2
	}
	return types
}

func onlyOn(product string, types []columnType) []columnType {
	for i := range types {
		types[i].only = product
	}
	return types
}

const postgresOwnTypes = `create extension citext; create type mood as enum ('a', 'A'); create type pair as (x int, y int);
	create domain ratio as real; create domain share as ratio; create domain price as money; create domain tenant as uuid;
	create domain code as char(8); create domain document as json; create domain flag as bit(1); create domain feeling as mood;
	create domain moment as timestamptz`

var columnTypes = map[string][]columnType{
	"postgres": slices.Concat(
		plainTypes(numberFamily, "7", "53", "smallint", "integer", "oid", "numeric"),
		plainTypes(numberFamily, "9007199254740992", "9007199254740993", "bigint"),
		plainTypes(numberFamily, "12345678901234567.88", "12345678901234567.89", "numeric(30,2)", "money", "price"),
		plainTypes(numberFamily, "-1234.51", "-1234.49", "money"),
		plainTypes(numberFamily, "0.1", "0.3", "real", "double precision", "share"),
		writtenTypes(numberFamily, "0", "1", "B'0'", "B'1'", "bit(1)", "flag"),
		writtenTypes(numberFamily, "5", "53", "B'00000101'", "B'00110101'", "bit(8)"),
		plainTypes(flagFamily, "false", "true", "boolean"),
		plainTypes(textFamily, "a", "A", "text", "varchar(8)", "char(8)", "name", "citext", "mood", "feeling", "code", `"char"`),
		plainTypes(textFamily, "101", "0101", "text", "varbit"),
		plainTypes(uuidFamily, uuid1, uuid2, "uuid", "tenant"),
		plainTypes(timeFamily, "2020-01-02", "2020-01-03", "date"),
		plainTypes(timeFamily, "2020-01-02 03:04:05.5", "2020-01-02 03:04:05.500001", "timestamp"),
		plainTypes(timeFamily, "2020-01-02 03:04:05+00:00", "2020-01-02 03:04:06+00:00", "timestamptz", "moment"),
		plainTypes(bytesFamily, "ab", "aB", "bytea"),
		plainTypes(otherFamily, "03:04:05", "03:04:05.5", "time", "interval"),
		plainTypes(otherFamily, "03:04:05+08", "03:04:05+09", "timetz"),
		plainTypes(otherFamily, `{"a": 1}`, `{"a": 2}`, "json", "jsonb", "document"),
		plainTypes(otherFamily, strings.Repeat("01", 32), strings.Repeat("10", 32), "bit(64)"),
		plainTypes(otherFamily, "<a/>", "<b/>", "xml"),
		plainTypes(otherFamily, "{1,2}", "{2,1}", "int[]", "text[]", "json[]"),
		plainTypes(otherFamily, "10.0.0.1", "10.0.0.2", "inet"),
		plainTypes(otherFamily, "10.0.0.0/8", "10.0.0.0/9", "cidr"),
		plainTypes(otherFamily, "08:00:2b:01:02:03", "08:00:2b:01:02:04", "macaddr"),
		plainTypes(otherFamily, "[1,3)", "[1,4)", "int4range", "numrange"),
		plainTypes(otherFamily, "{[1,3)}", "{[1,4)}", "int4multirange"),
		plainTypes(otherFamily, "(1,2)", "(1,3)", "point", "pair", "tid"),
		plainTypes(otherFamily, "(1,1),(0,0)", "(3,3),(2,2)", "box"), // of equal area, which is all that = compares
		plainTypes(otherFamily, "<(0,0),1>", "<(5,5),1>", "circle"),
		plainTypes(otherFamily, "[(0,0),(1,1)]", "[(0,0),(2,2)]", "path", "lseg"),
		plainTypes(otherFamily, "((0,0),(1,1),(1,0))", "((0,0),(2,2),(1,0))", "polygon"),
		plainTypes(otherFamily, "{1,2,3}", "{1,2,4}", "line"),
		plainTypes(otherFamily, "0/10", "0/11", "pg_lsn"),
		writtenTypes(otherFamily, "'a'", "'b'", "'a'", "'b'", "tsvector", "tsquery"),
	),
	"mysql": slices.Concat(
		plainTypes(numberFamily, "2", "53", "tinyint", "tinyint(1)", "smallint", "mediumint unsigned", "int", "int(6) zerofill"),
		plainTypes(numberFamily, "18446744073709551614", "18446744073709551615", "bigint unsigned"),
		plainTypes(numberFamily, "12345678901234567.88", "12345678901234567.89", "decimal(30,2)", "decimal(30,2) zerofill"),
		plainTypes(numberFamily, "0.1", "0.3", "float", "double", "float(7,2)", "double(10,2)", "float unsigned"),
		plainTypes(numberFamily, "1234567", "1234568", "float"),
		writtenTypes(numberFamily, "0", "1", "0", "1", "bit(1)", "boolean"),
		writtenTypes(numberFamily, "5", "53", "5", "53", "bit(8)", "bit(12)"), // the byte 53 is the digit 5
		writtenTypes(numberFamily, "18446744073709551614", "18446744073709551615", "18446744073709551614", "18446744073709551615", "bit(64)"),
		plainTypes(numberFamily, "1999", "2027", "year"),
		plainTypes(textFamily, "a", "A", "char(8)", "varchar(8)", "tinytext", "text", "longtext", "varchar(8) character set latin1"),
		plainTypes(textFamily, "2", "1", "enum('2','1')"),
		plainTypes(textFamily, "a", "a,b", "set('a','b')"),
		plainTypes(timeFamily, "2020-01-02", "2020-01-03", "date"),
		plainTypes(timeFamily, "2020-01-02 03:04:05.5", "2020-01-02 03:04:05.500001", "datetime(6)"),
		writtenTypes(timeFamily, "2020-01-02 03:04:05+00:00", "2020-01-02 03:04:06+00:00", "from_unixtime(1577934245)", "from_unixtime(1577934246)", "timestamp null"),
		plainTypes(bytesFamily, "ab", "aB", "binary(2)", "varbinary(8)", "blob"),
		plainTypes(otherFamily, "03:04:05", "03:04:05.5", "time(6)"),
		writtenTypes(aloneFamily, "", "", "point(1, 2)", "point(1, 3)", "point", "geometry"),
		writtenTypes(aloneFamily, "", "", "linestring(point(0, 0), point(1, 2))", "linestring(point(0, 0), point(1, 3))", "linestring"),
		onlyOn("MySQL", plainTypes(otherFamily, `{"a": 1}`, `{"a": 2}`, "json")),
		onlyOn("MariaDB", plainTypes(textFamily, `{"a": 1}`, `{"a": 2}`, "json")),
		onlyOn("MariaDB", plainTypes(uuidFamily, uuid1, uuid2, "uuid")),
		onlyOn("MariaDB", plainTypes(textFamily, "2001:db8::1", "2001:db8::2", "inet6")),
		onlyOn("MariaDB", plainTypes(textFamily, "10.0.0.1", "10.0.0.2", "inet4")),
	),
	"sqlite": slices.Concat(
		plainTypes(numberFamily, "9007199254740992", "9007199254740993", "integer", "unsigned big int", "numeric"),
		plainTypes(numberFamily, "0.1", "0.3", "real", "float", "decimal(12,2)"),
		writtenTypes(flagFamily, "0", "1", "0", "1", "boolean"),
		plainTypes(textFamily, "a", "A", "text", "varchar(8)", "text collate nocase"),
		plainTypes(textFamily, "123", "00123", "text", ""),
		plainTypes(uuidFamily, uuid1, uuid2, "uuid"),
		plainTypes(timeFamily, "2020-01-02", "2020-01-03", "date"),
		plainTypes(timeFamily, "2020-01-02 03:04:05", "2020-01-02 03:04:05.5", "datetime", "timestamp"),
		writtenTypes(bytesFamily, "ab", "aB", "x'6162'", "x'6142'", "blob"),
	),
}

func productOf(t *testing.T, engine string, db servers.Database) string {
	var version string
	if engine != "mysql" {
		return engine
	}
	if err := db.QueryRow("select version()").Scan(&version); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(version, "MariaDB") {
		return "MariaDB"
	}
	return "MySQL"
}

// fill makes the table tN with the rows low, high, high and NULL, and pN with low alone.
func fill(t *testing.T, db servers.Database, n int, typeName, low, high string) {
	db.Do(t, fmt.Sprintf(`create table t%[1]d(id int, v %[2]s); insert into t%[1]d values (1, %[3]s), (2, %[4]s), (3, %[4]s), (4, null);
		create table p%[1]d(v %[2]s); insert into p%[1]d values (%[3]s)`, n, typeName, low, high))
}

func TestEveryColumnType(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string, db servers.Database) {
		far := engines[1].open(t)
		if engine == "postgres" {
			db.Do(t, postgresOwnTypes)
			far = engines[2].open(t)
		}
		product := productOf(t, engine, db)
		for n, c := range columnTypes[engine] {
			if c.only != "" && c.only != product {
				continue
			}
			t.Run(c.name, func(t *testing.T) {
				fill(t, db, n, c.name, cmp.Or(c.sql1, "'"+c.low+"'"), cmp.Or(c.sql2, "'"+c.high+"'"))
				w := newWorld(t, db).with("far", far.URL).withFiles()
				c.checkAlone(w, engine, n)
				if c.family == aloneFamily {
					return
				}
				twin, literal := c.family.postgres, "'%s'"
				if engine == "postgres" {
					twin, literal = c.family.mysql, cmp.Or(c.family.asLiteral, literal)
				}
				written := func(text string) string {
					return fmt.Sprintf(literal, strings.ReplaceAll(strings.TrimSuffix(text, "+00:00"), "'", "''"))
				}
				fill(t, far, n, twin, written(c.low), written(c.high))
				c.checkAgainst(w, "far", n)
			})
		}
	})
}

func (c columnType) checkAlone(w *world, engine string, n int) {
	table := fmt.Sprint("t", n)
	outcome := w.expect(table, `{not_null: v}`, "NOT_PASS 1/4", `{unique: v}`, "NOT_PASS 2/4", `{expect: id > 2}`, "NOT_PASS 2/4")
	if records := w.file(outcome.Rules[2]); c.low != "" {
		for i, want := range []string{c.low, c.high} {
			// A file may guard a cell against a spreadsheet with a tab or an apostrophe.
			if got := records[i+1][1]; strings.Trim(got, "\t'") != strings.Trim(want, "'") {
				w.t.Errorf("the file has %q, want %q", got, want)
			}
		}
	}
	low := quoted(cmp.Or(c.low, "x"))
	bound := `"1"`
	if strings.Contains(c.family.reads, "range") {
		bound = low
	}
	for kind, pair := range map[string][2]string{
		"accepted": {`{accepted: v, values: [` + low + `]}`, "NOT_PASS 2/4"},
		"range":    {`{range: v, min: ` + bound + `, max: ` + bound + `}`, "NOT_PASS 2/4"},
		"pattern":  {`{pattern: v, regex: ` + quoted("^"+regexp.QuoteMeta(c.low)+"$") + `}`, "NOT_PASS 2/4"},
		"length":   {fmt.Sprintf(`{length: v, min: %d, max: %[1]d, where: id = 1}`, len(c.low)), "PASS 0/1"},
	} {
		switch untyped := engine == "sqlite" && (c.name == "" || c.name == "uuid"); {
		case strings.Contains(c.family.reads, kind):
			w.expect(table, pair[0], pair[1])
		case untyped:
			w.expect(table, pair[0], "NOT_PASS 3/4") // text is out of any range
		default:
			w.expect(table, pair[0], "FAILED ~ the column v is")
		}
	}
	if r := w.run(table, `{freshness: v, max_age: 1d}`).Rules[0]; r.State == "PASS" {
		w.t.Errorf("freshness: %s", summary(r))
	}
	c.checkAgainst(w, "db", n)
}

// checkAgainst compares the table with those of the same values in a source.
func (c columnType) checkAgainst(w *world, source string, n int) {
	table := fmt.Sprint("t", n)
	same, lowOnly := fmt.Sprintf("{source: %s, table: t%d}", source, n), fmt.Sprintf("{source: %s, table: p%d}", source, n)
	rules := w.expect(table,
		`{references: v, to: `+lowOnly+`}`, "NOT_PASS 2/4",
		`{references: v, to: `+same+`}`, "PASS 0/4",
		`{reconcile: "count(*)", by: v, with: `+same+`}`, "PASS 0/3",
		`{reconcile: "count(*)", by: v, with: `+lowOnly+`}`, "NOT_PASS 2/3",
	).Rules
	if rules[0].File != "" && !slices.Equal(w.ids(rules[0]), []string{"2", "3"}) {
		w.t.Errorf("the orphans in %s are %v", source, w.ids(rules[0]))
	}
	// Not every engine has a max for every type, but it has one for numbers and times.
	rules = w.run(table, `{reconcile: "max(v)", where: id = 1, with: `+lowOnly+`}`, `{reconcile: "max(v)", where: id = 2, with: `+lowOnly+`}`).Rules
	for i, want := range []string{"PASS", "NOT_PASS"} {
		hasMax := c.family == timeFamily || c.family == numberFamily && !strings.HasPrefix(c.sql1, "B'")
		if got := string(rules[i].State); got != want && (hasMax || got != "FAILED") {
			w.t.Errorf("max(v) against %s: got %s, want %s", source, summary(rules[i]), want)
		}
	}
}

func TestMySQLNumbersThatAreNotPrintedAsNumbers(t *testing.T) {
	t.Parallel()
	db := engines[2].open(t)
	db.Do(t, "create table t(y year, b bit(8), flag bit(1), f float); insert into t values (1999, 5, 0, 1234567), (2027, 53, 0, 1)")
	newWorld(t, db).expect("t",
		`{range: y, min: 50}`, "PASS", // MySQL reads 50 beside a year as 2050
		`{range: y, max: 30}`, "NOT_PASS 2/2",
		`{accepted: y, values: [99, 27]}`, "NOT_PASS 2/2",
		`{metric: max(b), max: 53}`, "PASS 0/2 =53",
		`{metric: min(b), max: 5}`, "PASS 0/2 =5",
		`{scalar: "select max(coalesce(flag, flag)) from t"}`, "PASS 0/2 =0",
		`{metric: max(f), max: 1234568}`, "PASS 0/2 =1234567",
	)
}

func TestKeysOfDifferentTypesInOneSource(t *testing.T) {
	t.Parallel()
	db := servers.Postgres(t)
	db.Do(t, `create table t(id uuid, r real, big bigint, flag boolean, code text);
		insert into t values ('`+uuid1+`', 0.1, 9007199254740993, true, '1.5'), ('`+uuid2+`', 0.2, 1, false, '1.50');
		create table p(id text, raw bytea, r numeric, big float8, flag int);
		insert into p values (upper('`+uuid1+`'), uuid_send('`+uuid1+`'), 0.1, 9007199254740992, 1);
		create table q(code numeric); insert into q values (1.5)`)
	newWorld(t, db).withFiles().expect("t",
		`{references: id, to: {table: p}}`, "NOT_PASS 1/2",
		`{references: id, to: {table: p, columns: raw}}`, "NOT_PASS 1/2",
		`{references: r, to: {table: p}}`, "NOT_PASS 1/2",
		`{references: big, to: {table: p}}`, "NOT_PASS 2/2",
		`{references: flag, to: {table: p}}`, "NOT_PASS 1/2",
		`{reconcile: "count(*)", by: code, with: {table: q}}`, "NOT_PASS 1/2",
		`{reconcile: "max(big)", with: {table: p, metric: "max(encode(raw, 'hex'))::uuid"}}`, "FAILED ~ cannot be compared",
		`{accepted: id, values: [`+strings.ToUpper(uuid1)+`]}`, "NOT_PASS 1/2",
	)
}
