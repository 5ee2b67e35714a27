package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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
	manifest *dbt.Manifest
	jobs     map[*dbt.Table]*draft.Job
	above    map[*dbt.Table][]string
	home     string // the database of the models
}

// DBT imports a manifest.json, a schema.yml or a project's folder. Each table with tests
// becomes a check, which waits for those of the tables that it is made from.
func DBT(path string, o Options) (*Result, error) {
	r := newResult("tests", "Imported from dbt. A table may be empty, as it may there; remove allow_empty to hold an empty one back.")
	r.reserve(o)
	m, err := r.readDBT(path, o.Schema)
	if err != nil {
		return nil, err
	}
	d := &dbtImport{Result: r, engine: engineOf(o.Dialect, m.Adapter), manifest: m, jobs: map[*dbt.Table]*draft.Job{}, above: map[*dbt.Table][]string{}}
	d.home = homeOf(m.Tables)
	for _, table := range m.Tables {
		if table.Freshness != nil {
			d.freshness(table)
		}
	}
	across := map[*draft.Job][]*dbt.Table{}
	for _, test := range m.Tests {
		switch rules := d.test(test); {
		case rules == nil:
		case test.Table != nil:
			d.add(test.Table, rules)
		case len(test.Reads) == 1 && d.usable(test.Reads[0]) == nil:
			d.add(test.Reads[0], rules)
		default:
			job := d.job(test.Name)
			job.Rules, across[job] = rules, test.Reads
		}
	}
	for table, job := range d.jobs {
		across[job] = table.Parents
	}
	d.link(across)
	for _, name := range m.UnitTests {
		r.note(LeftOut, name, "a unit test runs a model on made-up rows, and says nothing about the warehouse")
	}
	for _, doubt := range m.Doubts {
		r.note(Different, doubt, "only dbt can tell these; to be sure, "+compileFirst)
	}
	r.start(o)
	return r, nil
}

// homeOf takes the database that most models are in for the one that the connection names.
func homeOf(tables []*dbt.Table) (home string) {
	models := map[string]int{}
	for _, t := range tables {
		if t.Kind != dbt.Model {
			continue
		}
		if models[t.Database]++; models[t.Database] > models[home] {
			home = t.Database
		}
	}
	return home
}

func (r *Result) readDBT(path, schema string) (*dbt.Manifest, error) {
	if filepath.Base(path) == dbt.ProjectFile {
		path = filepath.Dir(path)
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("%w; name a manifest.json, a schema.yml or a project's folder", err)
	}
	if info.IsDir() {
		for _, name := range []string{"target/manifest.json", "manifest.json"} {
			if compiled, err := os.Stat(filepath.Join(path, name)); err == nil {
				r.noteStale(path, compiled.ModTime())
				path, info = filepath.Join(path, name), compiled
				break
			}
		}
	}
	if ext := strings.ToLower(filepath.Ext(path)); info.IsDir() || ext == ".yml" || ext == ".yaml" {
		return dbt.ReadSources(path, schema)
	}
	r.note(Advice, "", "for the lineage of every table, add `dbt: {manifest: "+path+", source: NAME}` to the config")
	return dbt.ReadFile(path)
}

// noteStale names the first file that was edited after the manifest was written.
func (r *Result) noteStale(dir string, compiled time.Time) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // a hint only
		if err != nil || path != dir && entry.IsDir() && (entry.Name()[0] == '.' || slices.Contains([]string{"target", "dbt_packages", "venv"}, entry.Name())) {
			return fs.SkipDir
		}
		if ext := filepath.Ext(path); ext == ".yml" || ext == ".sql" {
			if info, err := entry.Info(); err == nil && info.ModTime().After(compiled.Add(time.Minute)) {
				r.note(Different, path, "the manifest was read, and is older than the project's files; "+compileFirst)
				return fs.SkipAll
			}
		}
		return nil
	})
}

func (d *dbtImport) usable(t *dbt.Table) error {
	switch {
	case t == nil:
		return errors.New("it is about an ephemeral model or another thing that is no table here; " + compileFirst)
	case strings.TrimSpace(t.Identifier) == "" || dbt.HasJinja(t.Schema) || dbt.HasJinja(t.Identifier):
		return errors.New("its table's name is made by Jinja; " + compileFirst)
	}
	return nil
}

// relation leaves the database out where the connection names it, so that a manifest
// made for one database also serves another.
func (d *dbtImport) relation(t *dbt.Table) relation {
	name := warehouse.Name{t.Database, t.Schema, t.Identifier}
	elsewhere := (d.home != "" || d.isTSQL()) && t.Database != d.home && !d.is("postgres", "postgresql", "sqlite", "mysql", "mariadb", "clickhouse")
	if !d.is("trino", "athena") && !elsewhere || dbt.HasJinja(t.Database) {
		name[0] = ""
	}
	name = slices.DeleteFunc(name, func(part string) bool { return part == "" })
	if t.Schema == "" {
		d.note(Advice, "", "the models' schema is in dbt's profile, so they have none here; import with --schema NAME, or "+compileFirst)
	}
	// As dbt does, except where it leaves names to be folded.
	quotes := !d.is("oracle", "snowflake") && (d.dialect != nil || strings.Contains(t.Relation, `"`))
	return relation{
		name: draft.TableName(name),
		sql: name.Map(func(part string) string {
			if !bareName.MatchString(part) || quotes && (part != strings.ToLower(part) || len(name) == 1) {
				return d.quote(part)
			}
			return part
		}).String(),
	}
}

func (d *dbtImport) job(name string) *draft.Job {
	job := &draft.Job{Name: d.jobName(name)}
	if d.manifest.Project != "" {
		job.Project = validName(d.manifest.Project)
	}
	d.Jobs = append(d.Jobs, job)
	return job
}

func dbtName(t *dbt.Table) string { return strings.TrimPrefix(t.SourceName+"."+t.Name, ".") }

func (d *dbtImport) add(t *dbt.Table, rules []draft.Rule) {
	if d.jobs[t] == nil {
		job := d.job(dbtName(t))
		if job.Tables = []*draft.Table{{Name: d.relation(t).name, AllowEmpty: true}}; !dbt.HasJinja(t.Description) {
			job.Description = oneLine(t.Description)
		}
		d.jobs[t] = job
	}
	table := d.jobs[t].Tables[0]
	table.Rules = append(table.Rules, rules...)
}

// link makes each job wait for the nearest checks above it, and lists it after them.
func (d *dbtImport) link(parents map[*draft.Job][]*dbt.Table) {
	byName := map[string]*draft.Job{}
	for _, job := range d.Jobs {
		byName[job.Name] = job
		job.After = mapped(d.nearest(parents[job]), func(name string) draft.After { return draft.After{Job: name} })
	}
	d.order(byName)
}

func (d *dbtImport) nearest(tables []*dbt.Table) (names []string) {
	for _, t := range tables {
		if job := d.jobs[t]; job != nil {
			names = append(names, job.Name)
			continue
		}
		if _, known := d.above[t]; !known {
			d.above[t] = nil // ends a circle
			d.above[t] = d.nearest(t.Parents)
		}
		names = append(names, d.above[t]...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (d *dbtImport) freshness(t *dbt.Table) {
	f, item := t.Freshness, "the freshness of "+dbtName(t)
	err := d.usable(t)
	switch {
	case strings.TrimSpace(f.Column) == "":
		err = errors.New("it has no loaded_at_field; name one, or have `watch` learn when the table is loaded")
	case dbt.HasJinja(f.Column) || dbt.HasJinja(f.Filter):
		err = errJinja
	case !areColumns(f.Column) && !d.hasIntervals():
		err = errAgeOfExpression
	}
	if err != nil {
		d.note(LeftOut, item, err.Error())
		return
	}
	s := scope{relation: d.relation(t), where: f.Filter}
	var rules []draft.Rule
	if f.ErrorAfter > 0 {
		rules = append(rules, fresh(s, f.Column, f.ErrorAfter))
	}
	if f.WarnAfter > 0 && f.WarnAfter < cmp.Or(f.ErrorAfter, f.WarnAfter+1) {
		rules = append(rules, weakened([]draft.Rule{fresh(s, f.Column, f.WarnAfter)})...)
	}
	present := hasValue(s, f.Column)
	present.Weak, present.Name = f.ErrorAfter == 0, ": it has a value"
	if !areColumns(f.Column) {
		d.note(Different, item, "loaded_at_field is an expression, so its age is taken in SQL, by the database's clock and zone")
	}
	d.add(t, d.label(append(rules, present), item, "freshness of "+dbtName(t)))
}
