package importer

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/watch/lineage/dbt"
)

const compileFirst = "run `dbt compile` and import target/manifest.json"

type dbtImport struct {
	*Result
	engine
	*dbt.Manifest
	mainDatabase string // the one that holds the most models, which the connection is assumed to name

	checks   map[*dbt.Table]*draft.Job
	inputs   map[*draft.Job][]*dbt.Table // the tables whose checks a job waits for
	upstream map[*dbt.Table][]string     // a cache for nearestChecks
}

// DBT imports a manifest.json, a schema.yml or a project's folder. Each table with tests
// becomes a check, which waits for the checks of the tables that it is made from.
func DBT(path string, o Options) (*Result, error) {
	r := &Result{File: draft.New("Imported from dbt."+emptyTablesPass, o.After), unit: "tests"}
	m, err := r.readDBT(path, o.Schema)
	if err != nil {
		return nil, err
	}
	d := &dbtImport{
		Result: r, engine: engineOf(o.Dialect, m.Adapter), Manifest: m, mainDatabase: mainDatabase(m.Tables),
		checks: map[*dbt.Table]*draft.Job{}, inputs: map[*draft.Job][]*dbt.Table{}, upstream: map[*dbt.Table][]string{},
	}
	for _, table := range m.Tables {
		d.addFreshness(table)
	}
	for _, test := range m.Tests {
		d.addTest(test)
	}
	for _, job := range r.Jobs {
		job.After = mapped(d.nearestChecks(d.inputs[job]), after)
	}
	r.sortJobs()
	for _, name := range m.UnitTests {
		r.note(LeftOut, name, "a unit test runs a model on made-up rows, so it says nothing about the warehouse")
	}
	for _, doubt := range m.Doubts {
		r.note(Different, doubt, "only dbt can answer these questions; to be sure, "+compileFirst)
	}
	r.applyOptions(o)
	return r, nil
}

func mainDatabase(tables []*dbt.Table) (database string) {
	models := map[string]int{}
	for _, t := range tables {
		if t.Kind == dbt.Model {
			models[t.Database]++
		}
		if models[t.Database] > models[database] {
			database = t.Database
		}
	}
	return database
}

func (r *Result) readDBT(path, schema string) (*dbt.Manifest, error) {
	if filepath.Base(path) == dbt.ProjectFile {
		path = filepath.Dir(path)
	}
	for _, name := range []string{"target/manifest.json", "manifest.json"} {
		manifest := filepath.Join(path, name)
		if info, err := os.Stat(manifest); err == nil {
			r.noteNewerFile(path, info.ModTime())
			path = manifest
		}
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("%w; name a manifest.json, a schema.yml or a project's folder", err)
	}
	if info.IsDir() || isYAML(path) {
		return dbt.ReadSources(path, schema)
	}
	r.note(Advice, "", "to get the lineage of every table, add `dbt: {manifest: "+path+", source: NAME}` to the config")
	return dbt.ReadFile(path)
}

var (
	isYAML       = regexp.MustCompile(`(?i)\.ya?ml$`).MatchString
	isSourceFile = regexp.MustCompile(`\.(yml|sql)$`).MatchString
	isGenerated  = regexp.MustCompile(`^(\..*|target|dbt_packages|venv)$`).MatchString
)

// noteNewerFile names the first file that was edited after the manifest was written.
func (r *Result) noteNewerFile(dir string, compiled time.Time) {
	// The note is only a hint, so errors are ignored.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path != dir && entry.IsDir() && isGenerated(entry.Name()) {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil && isSourceFile(path) && info.ModTime().Sub(compiled) > time.Minute {
			r.note(Different, path, "the manifest was imported, but it is older than the project's files; "+compileFirst)
			return fs.SkipAll
		}
		return nil
	})
}

// whyUnusable says why a rule cannot name a table. It returns an empty string if a rule can.
func whyUnusable(t *dbt.Table) string {
	switch {
	case t == nil:
		return "it tests an ephemeral model, or something else that is not a table; " + compileFirst
	case strings.TrimSpace(t.Identifier) == "" || dbt.HasJinja(t.Schema) || dbt.HasJinja(t.Identifier):
		return "its table's name is made by Jinja; " + compileFirst
	}
	return ""
}

var bareName = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

// scopeOf leaves the database out of a table's name if the connection already names it. A manifest
// that was compiled for one database then also works for another.
func (d *dbtImport) scopeOf(t *dbt.Table) scope {
	name := warehouse.Name{t.Database, t.Schema, t.Identifier}
	elsewhere := (d.mainDatabase != "" || d.isTSQL()) && t.Database != d.mainDatabase &&
		!d.is("postgres", "postgresql", "sqlite", "mysql", "mariadb", "clickhouse")
	if !d.is("trino", "athena") && !elsewhere || dbt.HasJinja(t.Database) {
		name[0] = ""
	}
	name = slices.DeleteFunc(name, func(part string) bool { return part == "" })
	if t.Schema == "" {
		d.note(Advice, "", "the models have no schema, because it is set in dbt's profile; import with --schema NAME, or "+compileFirst)
	}
	// dbt quotes names, except on the engines where it lets the server change them to upper case.
	quotes := !d.is("oracle", "snowflake") && (d.dialect != nil || strings.Contains(t.Relation, `"`))
	quoted := name.Map(func(part string) string {
		if !bareName.MatchString(part) || quotes && (part != strings.ToLower(part) || len(name) == 1) {
			return d.quote(part)
		}
		return part
	})
	return scope{name: draft.TableName(name), sqlName: quoted.String()}
}

func (d *dbtImport) addJob(name string, inputs []*dbt.Table) *draft.Job {
	job := d.Add(validName(name))
	if d.Project != "" {
		job.Project = validName(d.Project)
	}
	d.inputs[job] = inputs
	return job
}

// addRules adds rules to a table's check, and creates the check if it is the first.
func (d *dbtImport) addRules(t *dbt.Table, rules []draft.Rule) {
	job := d.checks[t]
	if job == nil {
		job = d.addJob(t.FullName(), t.Parents)
		if !dbt.HasJinja(t.Description) {
			job.Description = oneLine(t.Description)
		}
		d.checks[t] = job
	}
	d.scopeOf(t).addRules(job, rules)
}

func (d *dbtImport) addTest(test *dbt.Test) {
	t := &dbtTest{conversion: d.convert(d.engine, test.Name), Test: test, project: d}
	switch rules := t.finish(t.rules(), test.Name); {
	case rules == nil:
	case test.Table != nil:
		d.addRules(test.Table, rules)
	case len(test.Reads) == 1 && whyUnusable(test.Reads[0]) == "":
		d.addRules(test.Reads[0], rules)
	default:
		d.addJob(test.Name, test.Reads).Rules = rules
	}
}

// nearestChecks returns the names of the tables' checks. For a table that has no check, it looks further upstream.
func (d *dbtImport) nearestChecks(tables []*dbt.Table) (names []string) {
	for _, t := range tables {
		if job := d.checks[t]; job != nil {
			names = append(names, job.Name)
			continue
		}
		if _, known := d.upstream[t]; !known {
			d.upstream[t] = nil // this ends the recursion if there is a cycle
			d.upstream[t] = d.nearestChecks(t.Parents)
		}
		names = append(names, d.upstream[t]...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (d *dbtImport) addFreshness(t *dbt.Table) {
	failAfter, warnAfter := t.Freshness.ErrorAfter.Duration(), t.Freshness.WarnAfter.Duration()
	if failAfter == 0 && warnAfter == 0 {
		return
	}
	if failAfter > 0 && warnAfter >= failAfter {
		warnAfter = 0
	}
	name := "freshness of " + t.FullName()
	c := d.convert(d.engine, "the "+name)
	c.where = t.Freshness.Filter
	if strings.TrimSpace(t.LoadedAt) == "" {
		c.refuse("it has no loaded_at_field; add one, or use `watch` to learn when the table is loaded")
	}
	c.refuseJinja(t.LoadedAt, c.where)
	c.refuse(whyUnusable(t))
	rules := c.maxAges(t.LoadedAt, failAfter, warnAfter)
	rules[len(rules)-1].Weak = failAfter == 0 // the rule that requires a value
	if c.finish(rules, name) == nil {
		return
	}
	if !areColumns(t.LoadedAt) {
		c.differs("loaded_at_field is an expression, so its age is computed in SQL, with the database's clock and time zone")
	}
	d.addRules(t, rules)
}
