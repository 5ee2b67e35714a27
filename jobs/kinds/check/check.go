// Package check is the `check` kind: rules about tables, evaluated in the
// database with as few scans as it allows.
package check

import (
	"strconv"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/export"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// check implements jobs.Kind.
type check struct {
	source   warehouse.Source
	groups   []*group
	language locale.Language
	clock    jobs.Clock
	secrets  *configs.Secrets
	options  []configs.Setting // as the config has them, for the audit log

	baselineDays int
}

// group is the rules of one table or, without a table, those of the check itself.
type group struct {
	table      schedule.Template
	where      schedule.Template
	allowEmpty bool
	details    export.Spec
	rules      []*rule
	hasRowsID  identity
	options    []configs.Setting // as the config has them, for the audit log
}

func (g *group) mustHaveRows() bool { return !g.table.IsZero() && !g.allowEmpty }

type checkSpec struct {
	Source  configs.Node `yaml:"source,required"`
	Tables  configs.Node `yaml:"tables"`
	Rules   configs.Node `yaml:"rules"`
	Details export.Spec  `yaml:"details"`
}

type tableSpec struct {
	Table      schedule.Template `yaml:"table,required"`
	Where      schedule.Template `yaml:"where"`
	AllowEmpty bool              `yaml:"allow_empty"`
	Details    export.Spec       `yaml:"details"`
	Rules      configs.Node      `yaml:"rules"`
}

// New reads the value of a job's `check` key.
func New(n configs.Node, env jobs.Env) jobs.Kind {
	var spec checkSpec
	n.Decode(&spec)
	c := &check{language: env.Language, clock: env.Clock, secrets: env.Secrets}
	c.source, _ = jobs.SourceAs[warehouse.Source](env, spec.Source, "a database")
	c.options = n.Only("source", "details").Settings()
	chosenIDs := map[string]string{}
	for _, pair := range n.Pairs() {
		// In the order written, which is the order of the results.
		switch pair.Name {
		case "tables":
			for _, item := range spec.Tables.Items() {
				c.groups = append(c.groups, c.parseTable(item, env, spec.Details, chosenIDs))
			}
		case "rules":
			if rules := parseRules(spec.Rules, env, c.source, false, chosenIDs); len(rules) > 0 {
				c.groups = append(c.groups, &group{details: spec.Details, rules: rules})
			}
		}
	}
	if len(spec.Tables.Items())+len(spec.Rules.Items()) == 0 {
		n.Errorf("the check has nothing to check; add `tables` or `rules`")
	}
	c.identify(chosenIDs)
	c.nameApart()
	c.baselineDays = c.longestBaseline()
	return c
}

func (c *check) parseTable(n configs.Node, env jobs.Env, details export.Spec, chosenIDs map[string]string) *group {
	var spec tableSpec
	if n.Decode(&spec) {
		checkTableName(n, spec.Table)
	}
	g := &group{table: spec.Table, where: spec.Where, allowEmpty: spec.AllowEmpty, details: spec.Details.Over(details)}
	g.rules = parseRules(spec.Rules, env, c.source, true, chosenIDs)
	g.options = n.Only("details").Settings()
	if g.allowEmpty && len(spec.Rules.Items()) == 0 {
		n.Errorf("the table may be empty and has no rules, so nothing is checked; add `rules`")
	}
	return g
}

// sampleSlot fills in dates while a config is checked.
var sampleSlot = time.Date(2027, time.January, 15, 12, 0, 0, 0, time.UTC)

func checkTableName(owner configs.Node, table schedule.Template) {
	if _, err := warehouse.ParseName(table.Render(sampleSlot)); err != nil {
		owner.Key("table").Errorf("table: %v", err)
	}
}

// nameApart gives a suffix to each name that an earlier rule has.
func (c *check) nameApart() {
	taken := names{}
	for _, g := range c.groups {
		for _, r := range g.rules {
			r.name = taken.claim(r.name, c.language)
		}
	}
}

// names counts how often each name has been asked for.
type names map[string]int

func (uses names) claim(base locale.Text, l locale.Language) locale.Text {
	name, baseKey := base, base.In(l)
	key := baseKey
	for uses[key] > 0 {
		uses[baseKey]++
		name = locale.New("rulename:numbered", "name", base, "number", strconv.Itoa(uses[baseKey]))
		key = name.In(l)
	}
	uses[key]++
	return name
}

// Traits implements jobs.Kind.
func (c *check) Traits() jobs.Traits {
	return jobs.Traits{Pool: c.source.Name(), Limit: c.source.MaxQueries(), StepTimeout: time.Hour, BaselineDays: c.baselineDays}
}
