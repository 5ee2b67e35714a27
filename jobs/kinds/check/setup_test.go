package check_test

import (
	"context"
	"database/sql"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/adapters/database"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/check"
)

func TestMain(m *testing.M) { servers.Main(m) }

func sqlite(t testing.TB) servers.Database {
	t.Helper()
	path := filepath.Join(t.TempDir(), "test.db")
	db, err := sql.Open("sqlite", path+"?_pragma=synchronous(0)")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	d := servers.Database{URL: "sqlite:" + path, DB: db}
	d.Do(t, "pragma user_version = 1")
	return d
}

var engines = []struct {
	name string
	open func(testing.TB) servers.Database
}{{"sqlite", sqlite}, {"postgres", servers.Postgres}, {"mysql", servers.MariaDB}}

// onEachEngine runs a test with an empty database of each engine.
func onEachEngine(t *testing.T, test func(t *testing.T, engine string, db servers.Database)) {
	for _, engine := range engines {
		t.Run(engine.name, func(t *testing.T) {
			t.Parallel()
			test(t, engine.name, engine.open(t))
		})
	}
}

var slot = time.Date(2027, time.January, 2, 1, 0, 0, 0, time.UTC)

// world is the sources of a config, and the attempt that its checks are given.
type world struct {
	t       testing.TB
	env     jobs.Env
	attempt jobs.Attempt
}

// newWorld has a database as the source "db", with more keys such as "max_queries: 1".
func newWorld(t testing.TB, db servers.Database, keys ...string) *world {
	w := &world{t: t, attempt: jobs.Attempt{Job: "job", Number: 1, Slot: slot, Now: slot},
		env: jobs.Env{Job: "job", Zone: time.UTC, Clock: jobs.SystemClock{}, Sources: map[string]jobs.Source{}, Secrets: &configs.Secrets{}}}
	return w.with("db", db.URL, keys...)
}

func (w *world) with(name, url string, keys ...string) *world {
	w.t.Helper()
	loader := configs.NewLoader(w.env.Secrets)
	node := loader.Parse("sources.yaml", fmt.Appendf(nil, "url: %q\n%s", url, strings.Join(keys, "\n")))
	scheme, _, _ := strings.Cut(url, ":")
	source := database.Open(node, jobs.SourceEnv{Name: name, URL: url, Scheme: scheme, Zone: time.UTC})
	if err := loader.Err(); err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { source.Close() })
	w.env.Sources[name] = source
	return w
}

// withFiles makes the attempts write detail files.
func (w *world) withFiles() *world {
	w.attempt.Dir = w.t.TempDir()
	return w
}

func (w *world) parse(config string) (jobs.Kind, error) {
	loader := configs.NewLoader(w.env.Secrets)
	kind := check.New(loader.Parse("sluice.yaml", []byte(config)).WithVars(), w.env)
	return kind, loader.Err()
}

func (w *world) load(check string) jobs.Kind {
	w.t.Helper()
	kind, err := w.parse(check)
	if err != nil {
		w.t.Fatalf("%v\nin: %s", err, check)
	}
	return kind
}

func (w *world) step(ctx context.Context, check string) jobs.Outcome {
	w.t.Helper()
	outcome, err := w.load(check).Step(ctx, w.attempt)
	if err != nil {
		w.t.Fatal(err)
	}
	return outcome
}

// on words a check of one table, given by its keys, whose files are CSV.
func on(table string, rules ...string) string {
	return fmt.Sprintf("{source: db, details: {format: csv}, tables: [{table: %s, rules: [%s]}]}", table, strings.Join(rules, ", "))
}

func (w *world) run(table string, rules ...string) jobs.Outcome {
	w.t.Helper()
	return w.step(w.t.Context(), on(table, rules...))
}

// expect runs rules together. Each is followed by what its summary must start with or,
// after a ~, hold.
func (w *world) expect(table string, pairs ...string) jobs.Outcome {
	w.t.Helper()
	var rules, wants []string
	for pair := range slices.Chunk(pairs, 2) {
		rules, wants = append(rules, pair[0]), append(wants, pair[1])
	}
	outcome := w.run(table, rules...)
	for i, want := range wants {
		start, part, _ := strings.Cut(want, " ~ ")
		if got := summary(outcome.Rules[i]); !strings.HasPrefix(got, start+" ") || !strings.Contains(got, part) {
			w.t.Errorf("%s\n got %s\nwant %s", rules[i], got, want)
		}
	}
	return outcome
}

// summary is "STATE bad/checked =value note error".
func summary(r jobs.RuleResult) string {
	return fmt.Sprintf("%s %d/%d =%s %s %s", r.State, r.Bad, r.Checked, r.Value, r.Explanation(), r.Error)
}

// file returns the records of a rule's CSV file, the header first.
func (w *world) file(r jobs.RuleResult) [][]string {
	w.t.Helper()
	data, err := os.ReadFile(filepath.Join(w.attempt.Dir, r.File))
	if err != nil {
		w.t.Fatalf("%s has no file: %v (%s)", r.Name, err, summary(r))
	}
	reader := csv.NewReader(strings.NewReader(strings.TrimPrefix(string(data), "\ufeff")))
	reader.FieldsPerRecord = -1
	records, err := reader.ReadAll()
	if err != nil {
		w.t.Fatal(err)
	}
	return records
}

// ids returns the first cell of each row of a rule's file, sorted as numbers are.
func (w *world) ids(r jobs.RuleResult) []string {
	w.t.Helper()
	var ids []string
	for _, record := range w.file(r)[1:] {
		ids = append(ids, record[0])
	}
	slices.SortFunc(ids, func(a, b string) int { return strings.Compare(fmt.Sprintf("%9s", a), fmt.Sprintf("%9s", b)) })
	return ids
}

// numbers is a script that makes the table n(i), with i from 1 to 10 to the given power.
func numbers(power int) string {
	sum, from := "1", make([]string, power)
	for i := range from {
		sum += fmt.Sprintf(" + d%d.d * 1%s", i, strings.Repeat("0", i))
		from[i] = fmt.Sprintf("digits d%d", i)
	}
	return "create table digits(d int); insert into digits values (0),(1),(2),(3),(4),(5),(6),(7),(8),(9);" +
		"create table n(i int); insert into n select " + sum + " from " + strings.Join(from, ", ") + " order by 1"
}

func eventually(t *testing.T, db servers.Database, query string) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		var holds bool
		if err := db.QueryRow(query).Scan(&holds); err != nil || time.Now().After(deadline) {
			t.Errorf("never held (%v): %s", err, query)
			return
		}
		if holds {
			return
		}
	}
}
