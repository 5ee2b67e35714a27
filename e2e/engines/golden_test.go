package engines

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const goldenCheck = `
source: db
tables:
  - table: ods.orders
    where: dt = '${yyyy-mm-dd}'
    rules:
      - {not_null: customer, blank: true}
      - unique: [shop, number]
      - {accepted: status, values: [paid, "O'Neil\\ ", ""]}
      - {range: amount, min: 0.1}
      - {length: note, max: 20}
      - {pattern: code, regex: '(?i)^k[\d-]+.$'}
      - {format: card, is: cn_id_card}
      - {references: customer, to: {table: ods.customers, columns: [id]}}
      - {freshness: loaded, max_age: 1d}
      - bad_rows: select * from ods.refunds where amount < 0;
`

// goldenTypes are types, in each engine's words, whose handling a plan cannot show.
var goldenTypes = map[string][]string{
	"mysql":      {"char(4)", "float", "decimal(12,2)", "date", "datetime", "timestamp"},
	"starrocks":  {"varchar(4)", "float", "decimal128(30,2)", "date", "datetime"},
	"trino":      {"char(4)", "uuid", "real", "double", "date", "timestamp(3) with time zone"},
	"clickhouse": {"FixedString(4)", "Float32", "Decimal(12, 2)", "Int64", "Date32", "DateTime64(3, 'UTC')"},
	"sqlserver":  {"CHAR", "UNIQUEIDENTIFIER", "REAL", "MONEY", "DATETIME", "DATETIMEOFFSET"},
	"oracle":     {"CHAR", "CLOB", "BINARY_FLOAT", "NUMBER", "DATE", "TIMESTAMP WITH TIME ZONE"},
}

func TestGoldenSQL(t *testing.T) {
	for scheme, types := range goldenTypes {
		t.Run(scheme, func(t *testing.T) {
			source := open(t, scheme+"://dq@db.invalid/dw") // a plan does not connect
			got := planText(t, source) + typesText(source.Dialect(), types)
			path := filepath.Join("testdata", scheme+".sql")
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if want, err := os.ReadFile(path); err != nil || string(want) != got {
				t.Errorf("differs from %s (%v); if that is meant, run with -update:\n%s", path, err, got)
			}
		})
	}
}

func planText(t *testing.T, source warehouse.Source) string {
	kind, err := newCheck(source, goldenCheck)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := kind.Plan(jobs.Attempt{Slot: slot})
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, item := range plan {
		fmt.Fprintf(&text, "%s;\n\n", item.Text)
	}
	return text.String()
}

func typesText(d warehouse.Dialect, types []string) string {
	samples := map[warehouse.Class]warehouse.Value{
		warehouse.Text:      warehouse.NewValue(warehouse.Text, "a"),
		warehouse.Decimal:   warehouse.NewValue(warehouse.Decimal, "0.1"),
		warehouse.Timestamp: warehouse.NewValue(warehouse.Timestamp, "2027-01-02 03:04:05.5"),
	}
	var text strings.Builder
	for _, name := range types {
		c := warehouse.Column{SQL: "c", Type: name, Class: d.Class(name)}
		condition := d.Exact(c) + " = " + d.Literal(samples[c.Class.Family()], c)
		if nan := d.NaN(c); nan != "" {
			condition += " OR " + nan
		}
		fmt.Fprintf(&text, "-- %s\n%s;\n\n", name, d.Limit("SELECT c FROM t WHERE "+condition, 5))
	}
	return text.String() + "SELECT " + d.Count() + " FROM t WHERE " + d.Random() + " < 0.5;\n"
}

func TestWritingIsRefusedWhereNoSessionCanBeReadOnly(t *testing.T) {
	for _, c := range []struct {
		scheme, sql string
		allowed     bool
	}{
		{"sqlserver", "select 1 drop table t", false},
		{"sqlserver", "select * into copy from t", false},
		{"sqlserver", "with x as (select 1 a) update t set v = 1", false},
		{"sqlserver", "select 1 exec('drop table t')", false},
		{"sqlserver", "select [update], 'drop' as deleted from t -- insert", true},
		{"starrocks", "with x as (select 1) delete from t", false},
		{"doris", "with x as (select 1) insert overwrite t select * from x", false},
		{"starrocks", "select insert(name, 1, 2, 'x'), `delete` from t", true},
		{"trino", "explain analyze insert into t values (1)", false},
	} {
		if _, err := open(t, c.scheme+"://dq@db.invalid/dw").Dialect().Syntax().Query(c.sql); (err == nil) != c.allowed {
			t.Errorf("%s: %s: %v", c.scheme, c.sql, err)
		}
	}
}

func TestBlocksOfAScriptStayWhole(t *testing.T) {
	for _, c := range []struct {
		scheme, script string
		statements     int
	}{
		{"sqlserver", "delete from t; insert into t values (1);", 2},
		{"sqlserver", "declare @n int = 1; insert into t values (@n);", 1},
		{"sqlserver", "create view v as select 1 a\nGO\nselect 1; select 2", 2},
		{"oracle", "delete from t; insert into t values (q'[;]');", 2},
		{"oracle", "begin load(1); load(2); end;", 1},
		{"oracle", "begin load(1); end;\n/\ndelete from t;", 2},
	} {
		if got, err := open(t, c.scheme+"://dq@db.invalid/dw").Dialect().Syntax().Split(c.script); len(got) != c.statements {
			t.Errorf("%s: got %q, %v", c.scheme, got, err)
		}
	}
}
