// Package check is the `check` job. It evaluates the rules of package rules in the database, with
// as few scans as the engine allows, masks what they find, and writes their bad rows to files.
package check

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/export"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/pipeline/revision"
	"github.com/sluicebot/sluice/jobs/rules"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

// check implements jobs.Kind.
type check struct {
	*rules.Set
	source   warehouse.Source
	groups   []*group
	language locale.Language
	clock    jobs.Clock
	exit     mask.Exit
	options  []configs.Setting // as the config has them, for the audit log

	baselineDays int
}

// group is the rules of one table or, without a table, the rules of the check itself.
type group struct {
	rules.Group
	details export.Spec
}

// New reads the value of a job's `check` key.
func New(n configs.Node, env jobs.Env) jobs.Kind {
	var spec struct {
		Source  configs.Node `yaml:"source,required"`
		Tables  configs.Node `yaml:"tables"`
		Rules   configs.Node `yaml:"rules"`
		Details export.Spec  `yaml:"details"`
	}
	n.Decode(&spec)
	c := &check{language: env.Language, clock: env.Clock, exit: mask.NewExit(env.Secrets.Redact), options: n.Only("source", "details").Settings()}
	c.source, _ = jobs.SourceAs[warehouse.Source](env, spec.Source, "a database")
	c.Set = rules.NewSet(env, c.source)
	// The results are in the order in which the config has the rules.
	for _, pair := range n.Pairs() {
		switch pair.Name {
		case "tables":
			for _, item := range spec.Tables.Items() {
				c.addTable(item, spec.Details)
			}
		case "rules":
			g := &group{details: spec.Details}
			c.Add(&g.Group, spec.Rules, false)
			if len(g.Rules) > 0 {
				c.groups = append(c.groups, g)
			}
		}
	}
	if len(spec.Tables.Items())+len(spec.Rules.Items()) == 0 {
		n.Errorf("the check has nothing to check; add `tables` or `rules`")
	}
	c.Finish()
	c.baselineDays = c.BaselineDays()
	return c
}

func (c *check) addTable(n configs.Node, details export.Spec) {
	var g group
	var spec struct {
		Details export.Spec  `yaml:"details"`
		Rules   configs.Node `yaml:"rules"`
	}
	if n.Decode(&g.Group, &spec) {
		rules.CheckTableName(n, g.Table)
	}
	g.details = spec.Details.Over(details)
	c.Add(&g.Group, spec.Rules, true)
	c.groups = append(c.groups, &g)
	for _, option := range n.Only("details").Settings() {
		c.options = append(c.options, configs.Setting{Key: g.Table.String() + ": " + option.Key, Values: option.Values})
	}
	if g.AllowEmpty && len(spec.Rules.Items()) == 0 {
		n.Errorf("the table may be empty and has no rules, so nothing is checked; add `rules`")
	}
}

// Traits implements jobs.Kind.
func (c *check) Traits() jobs.Traits {
	return jobs.Traits{Pool: c.source.Name(), Limit: c.source.MaxQueries(), StepTimeout: time.Hour, BaselineDays: c.baselineDays}
}

// Describe implements revision.Check.
func (c *check) Describe() (settings []configs.Setting, described []revision.Rule) {
	for _, g := range c.groups {
		described = append(described, mapped(g.All(""), (*rules.Rule).Describe)...)
	}
	return slices.Clone(c.options), described
}

// Checked implements lineage.Checker. It includes the tables that `to` and `with` name.
func (c *check) Checked() (tables []lineage.Checked) {
	for _, g := range c.groups {
		if !g.Table.IsZero() {
			tables = append(tables, lineage.Checked{Source: c.source.Name(), Table: g.Table.String()})
		}
		for _, r := range g.Rules {
			if r.Other != nil {
				tables = append(tables, lineage.Checked{Source: r.Other.Source.Name(), Table: r.Other.Table.String()})
			}
		}
	}
	return tables
}

// Plan implements jobs.Kind. It shows the statements that count, without any engine's shortcuts.
func (c *check) Plan(a jobs.Attempt) (plan jobs.Plan, err error) {
	r := c.newRun(a)
	for _, g := range c.groups {
		t := r.newTable(g)
		if err := t.bind(context.Background()); err != nil {
			return nil, err
		}
		for _, batch := range t.scan.batches(t.scan.tallies) {
			plan = append(plan, jobs.PlanItem{Label: locale.Verbatim(t.name), Text: t.scan.statement(batch)})
		}
		for _, e := range t.evaluations[:len(g.Rules)] {
			statements := e.plan.SQL
			if e.err != nil {
				statements = []string{c.language.Say("check:will_fail", "error", e.maskError(e.err))}
			}
			for _, text := range statements {
				if text != "" {
					label := cmp.Or(t.name, c.source.Name()) + ": " + e.rule.Name.In(c.language)
					plan = append(plan, jobs.PlanItem{Label: locale.Verbatim(label), Text: text})
				}
			}
		}
	}
	return plan, nil
}

func mapped[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

func list(items []string) string { return strings.Join(items, ", ") }

func nameOf(c warehouse.Column) string { return c.Name }

func selectList(columns []warehouse.Column) string {
	return list(mapped(columns, func(c warehouse.Column) string { return c.SQL }))
}
