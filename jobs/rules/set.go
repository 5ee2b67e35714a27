package rules

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Set is all the rules of one job. Add each group to it, and then call Finish.
type Set struct {
	env       jobs.Env
	source    warehouse.Source  // nil if the config has an error there
	rules     []*Rule           // those that the config lists
	implicit  []*Rule           // the has_rows rule of each table
	chosenIDs map[string]string // the position in the config of each `id` so far
}

// NewSet returns an empty set for the rules of a check on this source.
func NewSet(env jobs.Env, source warehouse.Source) *Set {
	return &Set{env: env, source: source, chosenIDs: map[string]string{}}
}

// Add reads a list of rules into a group.
func (s *Set) Add(g *Group, list configs.Node, inTable bool) {
	for _, n := range list.ItemsBy(maps.Keys(kinds)) {
		key, ok := kindKey(n)
		if !ok {
			continue
		}
		subjects := []configs.Node{key.Value}
		if kinds[key.Name].each {
			subjects = key.Value.Items()
		}
		switch {
		case !inTable && !kinds[key.Name].tableless:
			key.Key.Errorf("%s needs a table; move it under one of `tables`", key.Name)
		case len(subjects) == 0 || slices.ContainsFunc(subjects, func(s configs.Node) bool { return !s.Exists() }):
			key.Key.Errorf("%s needs what it is about, as in `not_null: customer_id`", key.Name)
		default:
			for _, subject := range subjects {
				p := parser{Rule: &Rule{Kind: key.Name, group: g}, set: s, subject: subject}
				p.parse(n, len(subjects) > 1)
				g.Rules = append(g.Rules, p.Rule)
			}
		}
	}
	s.rules = append(s.rules, g.Rules...)
	if inTable && !g.AllowEmpty {
		label := hasRowsName(g.Table.String()).In(s.env.Language)
		g.hasRows = &Rule{Kind: "has_rows", label: label, group: g, bind: bindHasRows}
		s.implicit = append(s.implicit, g.hasRows)
	}
}

// kindKey finds the one key of a rule that names a kind.
func kindKey(n configs.Node) (configs.Pair, bool) {
	if !n.IsMap() {
		n.Errorf("a rule is a kind and its target, as in `not_null: customer_id`")
		return configs.Pair{}, false
	}
	found := slices.DeleteFunc(slices.Clone(n.Pairs()), func(p configs.Pair) bool { return kinds[p.Name].parse == nil })
	switch len(found) {
	case 0:
		reportNoKind(n)
	case 1:
		return found[0], true
	default:
		found[1].Key.Errorf("a rule has one kind, and this has both %s and %s; start the second with its own `-`", found[0].Name, found[1].Name)
	}
	return configs.Pair{}, false
}

func reportNoKind(n configs.Node) {
	names := slices.Sorted(maps.Keys(kinds))
	for _, pair := range n.Pairs() {
		if _, near := configs.Nearest(pair.Name, names); near && !slices.Contains(configs.Keys[commonOptions](), pair.Name) {
			pair.Key.Unknown("rule kind", pair.Name, names)
			return
		}
	}
	n.Errorf("the rule has no kind; give it one of: %s", strings.Join(names, ", "))
}

// Finish gives each rule an id and a name that no other rule of the job has.
func (s *Set) Finish() {
	if s.source != nil {
		s.identify(s.source.Dialect().Syntax())
	}
	names := Names{}
	for _, r := range s.rules {
		r.Name = names.Unique(r.Name, s.env.Language)
	}
}
