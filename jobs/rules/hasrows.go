package rules

import (
	"context"
	"slices"

	"github.com/sluicebot/sluice/jobs/locale"
)

// All returns the group's rules, followed by its has_rows rule if it has one. The table's name
// is for the name of that rule.
func (g *Group) All(table string) []*Rule {
	if g.hasRows == nil {
		return g.Rules
	}
	hasRows := *g.hasRows
	hasRows.Name = hasRowsName(table)
	return append(slices.Clip(g.Rules), &hasRows)
}

func hasRowsName(table string) locale.Text { return locale.New("rulename:has_rows", "table", table) }

// bindHasRows binds the rule that every table has, unless it may be empty.
func bindHasRows(_ context.Context, t *table) (Plan, error) {
	return Plan{Judge: func(f *Findings) (Verdict, error) {
		switch {
		case f.Checked > 0:
			return Verdict{}, nil
		case t.Filter != "":
			return broken(locale.New("rules:no_rows_where", "where", t.Shown(textValue(t.Filter[1:len(t.Filter)-1]))))
		}
		return broken(locale.New("rules:table_empty"))
	}}, nil
}
