//go:build bench

package features

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const offlineTable = "Command line"

// timeCLI runs a command line that must exit 0, and print a text so many times.
func (t *team) timeCLI(row, want string, count int, args ...string) {
	t.b.Helper()
	const enough = time.Second
	for i, started := 0, time.Now(); i < readSamples && time.Since(started) < enough; i++ {
		w := t.stopwatch()
		result := t.CLI(args...)
		t.record(offlineTable, row, w.read())
		if got := strings.Count(result.Stdout, want); result.Code != 0 || got != count {
			t.b.Fatalf("%s exited %d with %d of %q, not %d:\n%.2000s\n%.2000s", row, result.Code, got, want, count, result.Stdout, result.Stderr)
		}
	}
}

func offline(t *team) {
	var checks []string
	for _, j := range t.jobs {
		if j.check && strings.HasPrefix(j.name, "mesh") && len(checks) < t.tables {
			checks = append(checks, j.name)
		}
	}
	random := rand.New(rand.NewPCG(*seed, 3))
	t.WriteFile("manifest.json", manifest(t.size/5, random))
	t.WriteFile("soda.yml", sodaChecks(t.size/5))
	t.WriteFile("counts.csv", countLog(t.size, random))

	t.timeCLI("`version`", "sluice", 1, "version")
	t.timeCLI("`schema`", `"$schema"`, 1, "schema")
	t.timeCLI("`validate`", humanize.Comma(int64(t.size))+" jobs", 1, "validate")
	t.timeCLI("`plan`", `"job": "gather"`, 2, "plan", "--json")
	t.timeCLI("`run`, one job", `"state": "passed"`, 1, "run", "--json", "load0")
	t.timeCLI("`run`, a check for each table", `"state": "passed"`, len(checks), append([]string{"run", "--json"}, checks...)...)
	t.timeCLI("`doctor`", "channel group", 1, "doctor")
	t.timeCLI("`suggest`, every table", "unique: id", t.tables, "suggest", "lake", "public")
	t.timeCLI("`import dbt`", "unique: id", t.size/5, "import", "dbt", "manifest.json", "--source", "lake")
	t.timeCLI("`import soda`", "unique: id", t.size/5, "import", "soda", "soda.yml", "--source", "lake")
	t.timeCLI("`replay`", "freshness", 1, "replay", "--json", "--timezone", "UTC", "counts.csv")

	runs := len(t.Runs("job=ingest0"))
	t.timeCLI("`backup`", "backup.zip", 1, "backup", "backup.zip")
	t.stop()
	t.timeCLI("`restore`", "backup.zip", 1, "restore", "--moved", "backup.zip")
	if t.start(); len(t.Runs("job=ingest0")) != runs {
		t.b.Fatal("the restored store has other runs")
	}
}

// manifest has models with three tests each, made from up to three earlier ones.
func manifest(models int, random *rand.Rand) string {
	var nodes []string
	for i := range models {
		var parents []string
		for range min(i, 1+random.IntN(3)) {
			parents = append(parents, fmt.Sprintf(`"model.shop.m%d"`, i-1-random.IntN(min(i, 200))))
		}
		nodes = append(nodes, fmt.Sprintf(`"model.shop.m%d": {"resource_type": "model", "name": "m%[1]d", "schema": "mart", "depends_on": {"nodes": [%s]}}`,
			i, strings.Join(parents, ", ")))
		for _, test := range [][2]string{{"unique", "id"}, {"not_null", "id"}, {"not_null", "amount"}} {
			nodes = append(nodes, fmt.Sprintf(`"test.shop.%[2]s_m%[1]d_%[3]s": {"resource_type": "test", "name": "%[2]s_m%[1]d_%[3]s", "column_name": %[3]q,
				"attached_node": "model.shop.m%[1]d", "depends_on": {"nodes": ["model.shop.m%[1]d"]}, "test_metadata": {"name": %[2]q, "kwargs": {"column_name": %[3]q}}}`,
				i, test[0], test[1]))
		}
	}
	return `{"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json", "project_name": "shop", "adapter_type": "postgres"},
		"nodes": {` + strings.Join(nodes, ",\n") + "}}"
}

func sodaChecks(datasets int) string {
	var file strings.Builder
	for i := range datasets {
		fmt.Fprintf(&file, "checks for m%d:\n  - row_count > 0\n  - duplicate_count(id) = 0\n  - missing_count(amount) = 0\n", i)
	}
	return file.String()
}

// countLog has a look every ten minutes at a table that is loaded so many times, once an
// hour, and then no more for a day.
func countLog(loads int, random *rand.Rand) string {
	var file strings.Builder
	file.WriteString("time,row_count\n")
	at, rows := time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC), 0
	for look := range 6 * (loads + 24) {
		if look%6 == 0 && look < 6*loads {
			rows += 950 + random.IntN(100)
		}
		fmt.Fprintf(&file, "%s,%d\n", at.Add(time.Duration(look)*10*time.Minute).Format(time.DateTime), rows)
	}
	return file.String()
}
