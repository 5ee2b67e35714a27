package watch

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/doctor"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

// Config is the part of the config that watching needs. It never changes after it is loaded.
type Config struct {
	Specs   []*Spec
	Sources map[string]warehouse.Source
	Graph   *graph.Graph
	Links   []lineage.Link // from dbt
}

// Spec says how one schema is watched.
type Spec struct {
	Name   string // such as dw.ods
	Source string
	Schema warehouse.Name

	Project  string
	Owners   []string
	Severity jobs.Severity
	Notify   []string

	Exclude []string // patterns, in lower case
}

// Profile implements jobs.Owned.
func (s *Spec) Profile() jobs.Profile {
	return jobs.Profile{Type: jobs.SchemaProfile, Name: s.Name, Project: s.Project, Owners: s.Owners, Severity: s.Severity, Notify: s.Notify}
}

func (s *Spec) table(name string) lineage.Name {
	return lineage.In(s.Source, append(slices.Clip(s.Schema), name))
}

func (s *Spec) excludes(table string) bool {
	return slices.ContainsFunc(s.Exclude, func(pattern string) bool {
		matched, _ := path.Match(pattern, strings.ToLower(table)) // checked at load
		return matched
	})
}

// Env is what loading `watch` needs from the rest of the config.
type Env struct {
	jobs.Env
	Graph  *graph.Graph
	Owners func(configs.Node) []string
	Notify func(configs.Node) []string
}

type entry struct {
	Source   configs.Node  `yaml:"source,required"`
	Schema   string        `yaml:"schema,required"`
	Project  string        `yaml:"project"`
	Owners   configs.Node  `yaml:"owners"`
	Severity jobs.Severity `yaml:"severity"`
	Notify   configs.Node  `yaml:"notify"`
	Exclude  []string      `yaml:"exclude"`
}

// Load reads the config's `watch` and `dbt`.
func Load(watch, dbt configs.Node, o Env) *Config {
	c := &Config{Graph: o.Graph, Sources: map[string]warehouse.Source{}, Links: lineage.LoadDBT(dbt, o.Env)}
	for name, source := range o.Sources {
		if database, ok := source.(warehouse.Source); ok {
			c.Sources[name] = database
		}
	}
	for _, item := range watch.Items() {
		switch spec := loadSpec(item, o); {
		case spec == nil:
		case slices.ContainsFunc(c.Specs, func(other *Spec) bool { return strings.EqualFold(other.Name, spec.Name) }):
			item.Errorf("%s is already under `watch`; keep one of the two", spec.Name)
		default:
			c.Specs = append(c.Specs, spec)
		}
	}
	return c
}

func loadSpec(n configs.Node, o Env) *Spec {
	e := entry{Project: "default", Severity: jobs.Warning}
	valid := n.Decode(&e)
	source, found := jobs.SourceAs[warehouse.Source](o.Env, e.Source, "a database")
	spec := &Spec{Source: e.Source.Text(), Project: e.Project, Severity: e.Severity, Owners: o.Owners(e.Owners), Notify: o.Notify(e.Notify)}
	if !valid || !found {
		return nil
	}
	if err := spec.setSchema(source, e.Schema); err != nil {
		n.Key("schema").Errorf("schema: %v", err)
		return nil
	}
	for _, pattern := range e.Exclude {
		if _, err := path.Match(pattern, ""); err != nil {
			n.Key("exclude").Errorf("%q is not a pattern; use * for any text and ? for one character", pattern)
		}
		// People often write a table with its schema.
		spec.Exclude = append(spec.Exclude, strings.TrimPrefix(strings.ToLower(pattern), strings.ToLower(spec.Schema.String())+"."))
	}
	return spec
}

// setSchema sets Schema and Name, if the source can watch a schema of this name.
func (s *Spec) setSchema(source warehouse.Source, text string) error {
	schema, err := warehouse.ParseName(text)
	dialect, watchable := source.Dialect().(warehouse.StatsReader)
	switch {
	case err != nil:
		return err
	case !watchable:
		return errors.New(source.Dialect().Name() + " cannot be watched; use `check` jobs for its tables")
	case dialect.HasCatalogs() && len(schema) != 2:
		return errors.New("on " + source.Dialect().Name() + ", write it as catalog.schema")
	case !dialect.HasCatalogs() && len(schema) != 1:
		return errors.New("write only the schema's own name; put it in quotes if it contains a dot")
	}
	s.Schema = schema
	s.Name = s.table("").String()
	return nil
}

// Propose returns the Spec that an override gives to a schema that is not in the config.
func (c *Config) Propose(o jobs.WatchOverride) (*Spec, error) {
	source := c.Sources[o.Source]
	if source == nil {
		return nil, errors.New("the config has no database with this name under `sources`")
	}
	spec := &Spec{Source: o.Source, Project: o.Project, Severity: jobs.Warning, Owners: strings.Fields(o.Owner), Notify: strings.Fields(o.Notify)}
	if err := spec.setSchema(source, o.Schema); err != nil {
		return nil, err
	}
	return spec, nil
}

// Requirements returns what `sluice doctor` checks: that each watched schema has tables.
func (c *Config) Requirements() (requirements []doctor.Requirement) {
	for _, spec := range c.Specs {
		requirements = append(requirements, doctor.Requirement{
			Source: spec.Source, What: "schema " + spec.Schema.String(), Remedy: "correct `schema`, or grant the account SELECT on its tables",
			Try: func(ctx context.Context, b *doctor.Prober) error {
				_, tables, err := statsReader(b.Session).Stats(ctx, b, spec.Schema) // asserted at load
				if err == nil && len(tables) == 0 {
					return errors.New("it has no tables")
				}
				return err
			},
		})
	}
	return requirements
}
