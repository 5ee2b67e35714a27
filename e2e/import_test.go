package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/e2e/fakescheduler"
	"github.com/sluicebot/sluice/e2e/harness"
	"github.com/sluicebot/sluice/e2e/servers"
)

func importFixture(t *testing.T, name string) (path, text string) {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("testdata", "import", name))
	if err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(path) // a folder has no text
	return path, string(data)
}

// imported imports into the file that the config includes, and has it validated.
func imported(t *testing.T, s *harness.Sluice, args ...string) harness.Result {
	t.Helper()
	result := s.CLI(append([]string{"import"}, args...)...)
	if result.Code != 0 {
		t.Fatalf("import: exit %d\n%s", result.Code, result.Stderr)
	}
	s.WriteFile("imported.yaml", result.Stdout)
	if valid := s.CLI("validate"); valid.Code != 0 || valid.Stderr != "" {
		t.Fatalf("validate: %s\n%s", valid.Stderr, result.Stdout)
	}
	return result
}

func importingInto(t *testing.T, url string) *harness.Sluice {
	return harness.New(t, fmt.Sprintf("sources: {warehouse: {url: %q}}\ninclude: [imported.yaml]", url))
}

var (
	importedJob = regexp.MustCompile(`(?m)^  (\S+):$`)
	ruleSuffix  = regexp.MustCompile(`(: it has a value| \(warning\)| \(\d+\))+$`)
)

// importedVerdicts runs every job, and returns the worst of each test's rules: P, W or F.
func importedVerdicts(t *testing.T, s *harness.Sluice, config string) map[string]byte {
	t.Helper()
	args := []string{"run", "--json"}
	_, jobs, _ := strings.Cut(config, "jobs:\n")
	for _, m := range importedJob.FindAllStringSubmatch(jobs, -1) {
		args = append(args, m[1])
	}
	var out struct {
		Runs []struct {
			Rules []struct{ Name, State, Error string }
		}
	}
	if result := s.CLI(args...); json.Unmarshal([]byte(result.Stdout), &out) != nil {
		t.Fatalf("run: %s", result.Stderr)
	}
	verdicts := map[string]byte{}
	for _, run := range out.Runs {
		for _, rule := range run.Rules {
			name, letter := ruleSuffix.ReplaceAllString(rule.Name, ""), map[string]byte{"PASS": 'P', "WEAK_NOT_PASS": 'W', "NOT_PASS": 'F'}[rule.State]
			if letter == 0 {
				t.Errorf("%s is %s: %s", rule.Name, rule.State, rule.Error)
			}
			if strings.IndexByte("PWF", letter) > strings.IndexByte("PWF", verdicts[name]) {
				verdicts[name] = letter
			}
		}
	}
	return verdicts
}

// The verdicts are those that dbt and Soda themselves gave on each state of the tables.
// The manifest is what dbt 1.11 compiled of the project, less its macros, the SQL of generic
// tests, the keys that are not read and the database's name in SQL.
func TestImportedRulesGiveTheToolsOwnVerdicts(t *testing.T) {
	for input, tool := range map[string]string{"dbt": "dbt", "manifest.json": "dbt", "checks.yml": "soda"} {
		t.Run(input, func(t *testing.T) {
			t.Parallel()
			db := servers.Postgres(t)
			s := importingInto(t, db.URL)
			path, _ := importFixture(t, input)
			result := imported(t, s, tool, path, "--schema", "shop")
			if !strings.Contains(result.Stderr, "Not carried over: 0.") {
				t.Fatal(result.Stderr)
			}
			_, script := importFixture(t, "states.sql")
			_, recorded := importFixture(t, tool+".verdicts")
			states := strings.Split(script, "-- state: ")
			db.Do(t, states[0])
			for i, state := range states[1:] {
				state, sql, _ := strings.Cut(state, "\n")
				db.Do(t, sql)
				got := importedVerdicts(t, s, result.Stdout)
				for line := range strings.Lines(recorded) {
					letters, name, _ := strings.Cut(strings.TrimSpace(line), " ")
					if letters == "#" {
						continue
					}
					// Where Soda gives no verdict, it holds nothing back.
					if want := strings.ReplaceAll(letters, "-", "P")[i]; got[name] != want {
						t.Errorf("%s, %s: got %q, and %s gives %q", state, name, got[name], tool, want)
					}
					delete(got, name)
				}
				if len(got) > 0 {
					t.Errorf("%s has no verdict for %v", tool, got)
				}
			}
		})
	}
}

func TestImportedRulesCompareTextAsTheEngineDoes(t *testing.T) {
	db := servers.MariaDB(t)
	db.Do(t, "CREATE TABLE orders (code varchar(9)) COLLATE utf8mb4_general_ci", "INSERT INTO orders VALUES ('a'), ('A')",
		"CREATE TABLE codes (code varchar(9)) COLLATE utf8mb4_general_ci", "INSERT INTO codes VALUES ('a')")
	s := importingInto(t, db.URL)
	s.WriteFile("schema.yml", `
models:
  - name: orders
    columns:
      - name: code
        tests:
          - unique: {name: unique}
          - accepted_values: {name: accepted, values: [a]}
          - relationships: {name: relationships, to: ref('codes'), field: code}
`)
	got := importedVerdicts(t, s, imported(t, s, "dbt", "schema.yml").Stdout)
	if got["unique"] != 'F' || got["accepted"] != 'P' || got["relationships"] != 'P' {
		t.Errorf("with 'a' = 'A', got %q", got)
	}
}

func TestImportedTextStaysText(t *testing.T) {
	const text = "${env:HOME} $[yyyy] $${x} $bizdate"
	db := servers.Postgres(t)
	db.Do(t, "CREATE TABLE notes (body text, day text)", "INSERT INTO notes VALUES ('"+text+"', to_char(now() + interval '9 years', 'YYYY'))")
	s := importingInto(t, db.URL)
	s.WriteFile("schema.yml", strings.ReplaceAll(`
models:
  - name: notes
    description: "TEXT"
    columns:
      - name: body
        tests:
          - accepted_values: {name: "TEXT", values: ["TEXT"]}
          - dbt_utils.at_least_one: {name: where, where: "body = 'TEXT'"}
`, "TEXT", text))
	if got := importedVerdicts(t, s, imported(t, s, "dbt", "schema.yml").Stdout); got[text] != 'P' || got["where"] != 'P' {
		t.Errorf("got %q", got)
	}

	s.WriteFile("checks.yml", "checks for notes:\n  - row_count = 1: {name: rows, filter: \"day > '${ year }'\"}\n  - row_count > 0\n")
	if report := imported(t, s, "soda", "checks.yml").Stderr; !strings.Contains(report, "--var year=VALUE") {
		t.Errorf("a variable without a value is not reported:\n%s", report)
	}
	for value, want := range map[string]byte{"$[yyyy]": 'P', "$[add_months(yyyy,120)]": 'F'} {
		if got := importedVerdicts(t, s, imported(t, s, "soda", "checks.yml", "--var", "year="+value).Stdout); got["rows"] != want {
			t.Errorf("with %s, got %q", value, got)
		}
	}
}

func importContains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text[:min(len(text), 4000)])
		}
	}
}

func importingFrom(t *testing.T, version string, all []fakescheduler.Definition) *harness.Sluice {
	return harness.New(t, "timezone: Asia/Shanghai\nsources: {ds: "+fakescheduler.Estate(t, version, all)+"}\ninclude: [imported.yaml]")
}

func TestImportDolphinScheduler(t *testing.T) {
	const nightly = "0 0 1 * * ? *"
	type waits = []fakescheduler.Wait
	all := []fakescheduler.Definition{
		0:  {Project: "ods", Name: "load", Cron: nightly, Description: "of ${env:HOME}"},
		1:  {Project: "数仓 dw", Name: "load", Cron: nightly, Waits: waits{{On: 0, Period: "today"}, {On: 1, Period: "last1Days"}}},
		2:  {Project: "ods", Name: "日报 (${day})", Cron: "0 30 2 ? * MON *", Waits: waits{{On: 1, Period: "last2Days"}, {On: 3, Period: "today"}, {On: 0, Period: "lastMonth"}}},
		3:  {Project: "ods", Name: "by_hand"},
		4:  {Project: "ods", Name: "retired", Cron: nightly, Offline: true},
		5:  {Project: "ods", Name: "paused", Cron: nightly, TimerOffline: true},
		6:  {Project: "ods", Name: "ended", Cron: nightly, End: "2021-01-01 00:00:00"},
		7:  {Project: "ods", Name: "ping", Cron: nightly, Waits: waits{{On: 8, Period: "today", OneTask: true}}},
		8:  {Project: "ods", Name: "pong", Cron: nightly, Waits: waits{{On: 7, Period: "today", OneTask: true}}},
		9:  {Project: "ods", Name: "either", Cron: nightly, Zone: "UTC", Either: true, Waits: waits{{On: 0, Period: "today"}, {On: 1, Period: "today"}}},
		10: {Project: "ods", Name: "one_year", Cron: "0 0 1 * * ? 2031"},
	}
	for _, version := range []string{"3.1", "3.2", "3.3"} {
		t.Run(version, func(t *testing.T) {
			s := importingFrom(t, version, all)
			result := imported(t, s, "dolphinscheduler", "ds")
			importContains(t, result.Stdout, "after: [ods.load, {job: 数仓_dw.load, offset: -1d}]",
				"after: [{job: 数仓_dw.load, offset: -1d}, {job: 数仓_dw.load, offset: -2d}]", "trigger: {source: ds, project: 数仓 dw, workflow: load, follow: true}")
			importContains(t, result.Stderr, "can start it\n  - ods/by_hand", "workflow is offline\n  - ods/retired", "timer is offline\n  - ods/paused",
				"begun\n  - ods/ended", "each other\n  - pong after ping", "for all\n  - ods/either after", "(lastMonth)", "after ods/by_hand",
				"timer is in UTC", "some years", "one task of it", "Imported workflows: 6.")
			importContains(t, s.CLI("plan", "--date", "2027-01-04").Stdout, "ods/日报 (${day}), its run scheduled from 2027-01-04")
		})
	}
}

func TestImportOf1500Workflows(t *testing.T) {
	var all []fakescheduler.Definition
	for i := range 1500 {
		d := fakescheduler.Definition{Project: fmt.Sprint("p", i%38), Name: fmt.Sprint("w", i), Cron: fmt.Sprintf("0 %d %d * * ? *", i%60, i%24)}
		if i > 0 {
			d.Waits = []fakescheduler.Wait{{On: i / 2, Period: "today"}}
		}
		all = append(all, d)
	}
	s := importingFrom(t, "3.2", all)
	result := imported(t, s, "dolphinscheduler", "ds")
	importContains(t, result.Stderr, "Imported workflows: 1500. Jobs: 1500. Not carried over: 0.")
	importContains(t, result.Stdout, "  w1499:\n    project: p17\n    schedule: 0 59 11 * * ? *\n    after: [w749]\n")
	importContains(t, imported(t, s, "dolphinscheduler", "ds", "--project", "p0").Stderr, "Imported workflows: 40.")
}

func TestImportRefusesClearly(t *testing.T) {
	s := importingInto(t, "sqlite:dw.db")
	s.WriteFile("tabs.yml", "models:\n\t- name: a\n")
	s.WriteFile("results.json", `{"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/run-results/v6.json"}}`)
	s.WriteFile("connection.yml", "data_source dw:\n  password: hunter2\n")
	for command, want := range map[string]string{
		"dbt missing.yml":                        "name a manifest.json",
		"dbt tabs.yml":                           "tabs.yml:2: not valid YAML",
		"dbt results.json":                       "not a dbt manifest",
		"soda connection.yml":                    "nothing to import",
		"soda tabs.yml --var day":                "NAME=VALUE",
		"dolphinscheduler warehouse":             "no DolphinScheduler named",
		"great_expectations":                     "takes one of: dbt, dolphinscheduler, soda",
		"soda tabs.yml --var bizdate=${bizdate}": "hides the date parameter",
	} {
		result := s.CLI(strings.Fields("import " + command)...)
		if result.Code != 3 || result.Stdout != "" || !strings.Contains(result.Stderr, want) || strings.Contains(result.Stderr, "hunter2") {
			t.Errorf("%s: %+v", command, result)
		}
	}
}
