package importer

import (
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluicebot/sluice/cmd/app"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
)

var engines = []string{"postgres://dq@db/dw", "mysql://dq@db/dw", "sqlite:dw.db", "sqlserver://dq@db?database=dw"}

// importing is one import into a config that has a database.
type importing struct {
	dir, url string
	tool     func(string, Options) (*Result, error)
	files    map[string]string
}

func (i importing) load(t rapid.TB, jobsFile string) *app.Config {
	t.Helper()
	path := filepath.Join(i.dir, "sluice.yaml")
	write(t, path, fmt.Sprintf("sources: {dw: {url: %q}}\n%s", i.url, jobsFile))
	config, err := app.Load(app.Env{Path: path, Clock: jobs.SystemClock{}, Secrets: &configs.Secrets{}, Log: slog.New(slog.DiscardHandler)}, app.WithJobs)
	if err != nil {
		t.Fatalf("%v\nin:\n%s\nfrom: %s", err, jobsFile, i.files)
	}
	config.Close()
	return config
}

func write(t rapid.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// run checks that the imported file is valid, and returns it with the report. The result is nil if the input was refused.
func (i importing) run(t rapid.TB) (*Result, string) {
	t.Helper()
	input := filepath.Join(i.dir, "input")
	for name, text := range i.files {
		write(t, filepath.Join(input, name), text)
	}
	database, _ := i.load(t, "").Database("dw")
	result, err := i.tool(input, Options{Source: "dw", Dialect: database.Dialect(), Vars: map[string]string{"day": "${yyyy-mm-dd}"}})
	if err != nil {
		return nil, err.Error()
	}
	text, err := result.Text()
	if err != nil {
		t.Fatal(err)
	}
	i.load(t, text)
	var report strings.Builder
	result.Report(&report)
	return result, text + report.String()
}

// accountsFor checks that the input's only check either became rules or was reported.
func (i importing) accountsFor(t rapid.TB) {
	result, out := i.run(t)
	if result != nil && len(result.Jobs) == 0 && !slices.ContainsFunc(result.Notes, func(n Note) bool { return n.Level == LeftOut }) {
		t.Fatalf("%s was dropped without a note:\n%s", i.files, out)
	}
}

func pick(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }

func anyColumn(t *rapid.T) string {
	return pick(t, "a", "a", "a", "a, b", "a, a", `"A, b"`, `""`, " ", ",", "a, 0.5", "lower(a)", "${day}", "$bizdate", "[a]", "金额")
}

func anyValue(t *rapid.T) string {
	return pick(t, "0", "5", "-1", "0.5", "+5", "5.", "' 5'", "1e3", "1_000", "100", "99999999999999999999", "true", "~", "''", "' '", "x", "'$bizdate'", "'${day}'", "'$[yyyy]'",
		"'^a('", `'\d+\b'`, "'(?=a)'", "email", "[]", "[a, b]", "[1, 1]", "['']", "[~]", "[[a]]", "['${day}', '$[a]']", "{a: b}", "a > 0", "select 1;", "'-- no'", "2027-01-02")
}

func anyLimit(t *rapid.T) string {
	number := func() string {
		return pick(t, "0", "0", "1", "5", "-1", "0.004", "2.5%", "100", "101", "1d", "0d", "12h30m", "99999d", "x")
	}
	form := pick(t, "<", "<=", "=", "!=", ">", ">=", "between ", "between (", "not between ")
	if len(form) > 2 {
		return form + number() + " and " + number() + pick(t, "", ")")
	}
	return form + " " + number()
}

func TestWhateverIsImportedFromSodaIsValid(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		metric := pick(t, "missing_count", "missing_percent", "invalid_count", "invalid_percent", "valid_count", "duplicate_count", "duplicate_percent", "avg", "max_length", "percentile", "freshness")
		line := pick(t, metric+"("+anyColumn(t)+")", metric+"("+anyColumn(t)+")", "row_count", "own") + pick(t, "", " "+anyLimit(t), " "+anyLimit(t))
		line = pick(t, line, line, line, "failed rows", "schema", "row_count same as "+pick(t, "u", "u [f]", "u..v", `"`),
			"values in ("+anyColumn(t)+") must "+pick(t, "", "not ")+"exist in "+pick(t, "u", "${day}", "u.")+" ("+anyColumn(t)+")")
		keys := map[string]string{}
		for range rapid.IntRange(0, 3).Draw(t, "keys") {
			keys[pick(t, "valid values", "invalid values", "missing values", "valid regex", "missing regex", "valid format", "valid min", "valid max", "valid length", "valid max length",
				"include null", "filter", "name", "fail condition", "fail query", "own query", "own expression")] = anyValue(t)
		}
		for _, level := range []string{"warn", "fail"} {
			keys[level] = pick(t, "~", "~", "'when "+anyLimit(t)+"'", "{when required column missing: "+anyValue(t)+"}", "{when wrong column type: {a: "+anyValue(t)+"}}")
		}
		text := pick(t, "checks for t", "checks for t", "checks for t [f]", "checks for ${day}", "checks for a.", "checks") + fmt.Sprintf(":\n- %q:\n", line)
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			text += "    " + key + ": " + keys[key] + "\n"
		}
		importing{dir, pick(t, engines...), Soda, map[string]string{"checks.yml": text + "filter t [f]: {where: " + anyValue(t) + "}"}}.accountsFor(t)
	})
}

var dbtArguments = map[string][]string{
	"accepted": {"values", "quote"}, "set": {"value_set", "quote_values", "column_list"}, "relationships": {"field", "to_condition"}, "range": {"min_value", "max_value", "inclusive"},
	"between": {"min_value", "max_value", "strictly"}, "equal": {"value", "column_A", "column_B"}, "greater": {"column_A", "column_B"}, "expression": {"expression"}, "regex": {"regex"},
	"like": {"like_pattern"}, "proportion": {"at_least"}, "recency": {"field", "interval"}, "combination": {"combination_of_columns"}, "compound": {"column_list"},
}

func TestWhateverIsImportedFromDBTIsValid(t *testing.T) {
	dir := t.TempDir()
	names := slices.Sorted(maps.Keys(generics))
	rapid.Check(t, func(t *rapid.T) {
		name := pick(t, names...)
		keys := map[string]string{
			"relationships": "to: ref('u'), ", "dbt_utils.relationships_where": "to: ref('u'), ", "dbt_utils.equal_rowcount": "compare_model: ref('u'), ", "dbt_utils.recency": "datepart: day, ",
		}[name]
		for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '_' || r == '.' }) {
			for _, key := range dbtArguments[word] {
				if !strings.Contains(keys, key+":") && rapid.Bool().Draw(t, key) {
					keys += key + ": " + anyValue(t) + ", "
				}
			}
		}
		config := pick(t, "", "", "severity: warn", "error_if: '"+anyLimit(t)+"'", "warn_if: '"+anyLimit(t)+"'", "where: "+anyValue(t), "limit: "+anyValue(t), "alias: a")
		text := fmt.Sprintf("models:\n- name: %s\n  columns:\n  - name: %q\n    tests:\n    - %s: {%sconfig: {%s}}", pick(t, "t", "t", "'a.b'", "' '", "'$bizdate'", `'"'`), anyColumn(t), name, keys, config)
		importing{dir, pick(t, engines...), DBT, map[string]string{"schema.yml": text}}.accountsFor(t)
	})
}

func FuzzImport(f *testing.F) {
	f.Add(uint8(2), `{"metadata": {"dbt_schema_version": "manifest"}, "nodes": {"m": {"resource_type": "model", "name": "t", "schema": "s"}, "x": {"resource_type": "test", "name": "x",
"attached_node": "m", "column_name": "a", "config": {"error_if": "> 1"}, "test_metadata": {"name": "accepted_values", "kwargs": {"values": ["a", 1]}}, "compiled_code": "select 1"}}}`)
	f.Add(uint8(3), "filter t [f]: {where: a > 0}\nchecks for t [f]:\n- missing_count(a): {warn: when > 0, missing values: [x]}\n- row_count same as u\n- failed rows: {fail query: select 1}")
	f.Add(uint8(0), "checks for t:\n- avg(a) between (1 and 2]\n- values in (a, b) must exist in u (c, d)\n- freshness(a) < 1d\n- invalid_percent(a) < 5%: {valid min: 1}")
	f.Add(uint8(1), "sources:\n- name: s\n  loaded_at_field: a\n  freshness: {warn_after: {count: 1, period: day}}\n  tables: [{name: t, columns: [{name: a, tests: [unique]}]}]")
	f.Fuzz(func(t *testing.T, kind uint8, text string) {
		name, tool := fuzzedFiles[int(kind)%len(fuzzedFiles)], DBT
		if name == "checks.yml" {
			tool = Soda
		}
		importing{t.TempDir(), engines[int(kind)%len(engines)], tool, map[string]string{name: text}}.run(t)
	})
}

var fuzzedFiles = []string{"checks.yml", "schema.yml", "manifest.json"}

// wantIn checks that got contains each text. A text that starts with ! must be absent.
func wantIn(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if rest, absent := strings.CutPrefix(text, "!"); strings.Contains(got, rest) == absent {
			t.Errorf("want %q in:\n%s", text, got)
		}
	}
}

// Each case follows the source of Soda Core 3.
func TestSodaChecksKeepTheirMeaning(t *testing.T) {
	for name, c := range map[string][]string{
		"an open limit keeps the metric's value":  {"checks for t: [avg(a) > 5]", "metric: avg(a)\n", "min: 5.000000000000000001"},
		"the line's threshold is the only one":    {"checks for t: [{row_count > 0: {warn: when < 9}}]", "min: 1", "!weak", "do nothing in Soda"},
		"include null, set for the column":        {"configurations for t: {include null for a: true, valid min for a: 0}\nchecks for t: [invalid_count(a) = 0]", "range: a", "not_null: a"},
		"valid_count ignores invalid values":      {"checks for t: [{valid_count(a) > 0: {valid min: 0, invalid values: [7]}}]", "a >= 0", "!7"},
		"Jinja is not left in the SQL":            {"checks for t:\n- row_count > 0:\n    filter: a = '${ env_var(\"A\") }'", "Not carried over: it has Jinja", "!env_var"},
		"a listed value may be a variable":        {"variables: {v: x}\nchecks for t: [{invalid_count(a) = 0: {valid values: ['${v}', '${day}']}}]", "values: [x, '${day}']"},
		"for each names a data source first":      {"for each dataset T: {datasets: [prod.t], checks: [row_count > 0]}", "table: t\n"},
		"a quoted name may hold a comma":          {"checks for t:\n- duplicate_count(\"a,b\") = 0", `unique: '"a,b"'`},
		"a filter without a condition is refused": {"filter t [f]: {wher: a > 0}\nchecks for t [f]: [row_count > 0]", "with a `where`", "!metric"},
		"a metric needs a dataset":                {"checks: [duplicate_count(a) < 3]", "it needs a dataset"},
	} {
		t.Run(name, func(t *testing.T) {
			_, got := importing{t.TempDir(), engines[0], Soda, map[string]string{"checks.yml": c[0]}}.run(t)
			wantIn(t, got, c[1:]...)
		})
	}
}

func TestDBTTestsKeepTheirMeaning(t *testing.T) {
	const (
		postgres, mysql, sqlServer = 0, 1, 3
		project                    = "name: p\n"
		uniqueID                   = "models: [{name: t, columns: [{name: id, tests: [unique]}]}]"
		source                     = "sources: [{name: s, database: raw, loaded_at_field: at, tables: [{name: t, columns: [{name: id, tests: [not_null]}]}]}]"
	)
	manifest := func(nodes string) map[string]string {
		return map[string]string{"manifest.json": `{"metadata": {"dbt_schema_version": "manifest"}, "nodes": {` + nodes + `}}`}
	}
	model := func(name, database string) string {
		return fmt.Sprintf(`"model.p.%s": {"resource_type": "model", "name": "%[1]s", "database": %q, "schema": "s"},`, name, database)
	}
	test := func(macro string) string {
		return `"test.p.x": {"resource_type": "test", "name": "x", "attached_node": "model.p.a", "column_name": "id", "test_metadata": {"name": "not_null"},
			"depends_on": {"macros": ["` + macro + `"]}, "compiled_code": "select 'its own'"}`
	}
	for name, c := range map[string]struct {
		engine int
		files  map[string]string
		want   []string
	}{
		"the project's own not_null, compiled": {postgres, manifest(model("a", "dw") + test("macro.p.test_not_null")), []string{"bad_rows: select 'its own'", "!not_null:"}},
		"the project's own unique": {postgres, map[string]string{"dbt_project.yml": project, "models/s.yml": uniqueID, "macros/m.sql": "{% test unique(model, column_name) %}"},
			[]string{"Not carried over: no rule is the same", "!unique:"}},
		"the first model is in another database": {sqlServer, manifest(model("a", "other") + model("b", "dw") + model("c", "dw") + test("macro.dbt.test_not_null")), []string{"table: other.s.a"}},
		"a source's database, with no model":     {sqlServer, map[string]string{"s.yml": source}, []string{"table: raw.s.t"}},
		"config takes a dictionary": {postgres, map[string]string{"dbt_project.yml": project, "tests/x.sql": `{{ config({"meta": {"a": 1, "enabled": false}, "severity": "warn"}) }} select 1`},
			[]string{"bad_rows: select 1", "weak: true"}},
		"freshness set for one source": {postgres, map[string]string{"dbt_project.yml": project + "sources: {p: {s: {+freshness: {error_after: {count: 3, period: hour}}}}}", "models/s.yml": source},
			[]string{"max_age: 3h"}},
		"a quoted column is not read as a string": {mysql, map[string]string{"s.yml": "models: [{name: t, columns: [{name: Id, quote: true, tests: [unique]}]}]"}, []string{"GROUP BY `Id`"}},
		"a list inside a list is not a value": {postgres, map[string]string{"s.yml": "models: [{name: t, columns: [{name: a, tests: [{accepted_values: {values: [[a]]}}]}]}]"},
			[]string{"Not carried over: no rule is the same", "!accepted:"}},
		"the engine halves backslashes": {mysql, map[string]string{"s.yml": `models: [{name: t, columns: [{name: a, tests: [{dbt_expectations.expect_column_values_to_match_regex: {regex: '^\\d+$'}}]}]}]`},
			[]string{`regex: ^\d+$`}},
	} {
		t.Run(name, func(t *testing.T) {
			_, got := importing{t.TempDir(), engines[c.engine], DBT, c.files}.run(t)
			wantIn(t, got, c.want...)
		})
	}
}
