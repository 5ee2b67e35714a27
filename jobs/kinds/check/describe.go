package check

import (
	"slices"
	"strings"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/pipeline/revision"
)

// Describe implements revision.Check.
func (c *check) Describe() ([]configs.Setting, []revision.Rule) {
	settings := slices.Clone(c.options)
	var rules []revision.Rule
	for _, g := range c.groups {
		table := g.table.String()
		for _, option := range g.options {
			settings = append(settings, configs.Setting{Key: table + ": " + option.Key, Values: option.Values})
		}
		for _, r := range g.rules {
			rules = append(rules, g.describe(r))
		}
		if g.mustHaveRows() {
			rules = append(rules, g.describe(g.hasRowsRule(table, c.language)))
		}
	}
	return settings, rules
}

func (g *group) describe(r *rule) revision.Rule {
	settings := slices.Clone(r.options)
	add := func(key, value string) {
		if value = strings.TrimSpace(value); value != "" {
			settings = append(settings, configs.Setting{Key: key, Values: []string{value}})
		}
	}
	add(revision.KeyTable, g.table.String())
	add(revision.KeyTableWhere, g.where.String())
	if !kinds[r.kind].wholeTable {
		add(revision.KeyTarget, r.target)
	}
	return revision.Rule{ID: r.id, Measures: r.measures, Kind: r.kind, Name: r.label, Settings: settings}
}
