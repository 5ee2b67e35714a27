package check

import (
	"context"
	"slices"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// hasRows is the rule that every table has unless it may be empty.
type hasRows struct{}

const hasRowsKind = "has_rows"

func (g *group) hasRowsRule(table string, l locale.Language) *rule {
	name := locale.New("rulename:has_rows", "table", table)
	return &rule{identity: g.hasRowsID, name: name, label: name.In(l), kind: hasRowsKind, test: hasRows{}}
}

func (hasRows) bind(_ context.Context, e *evaluation) (probe, error) {
	return probe{judge: func() (verdict, error) {
		switch {
		case e.result.Checked > 0:
			return verdict{}, nil
		case e.filter != "":
			return broken("rules:no_rows_where", "where", abridged(e.filter[1:len(e.filter)-1])), nil
		}
		return broken("rules:table_empty"), nil
	}}, nil
}

// worthListing reports whether has_rows says something that the table's rules do not:
// that the table is empty, or could not be read although no strong rule failed for it.
func worthListing(hasRows jobs.RuleResult, others []jobs.RuleResult) bool {
	switch hasRows.State {
	case jobs.RulePass:
		return false
	case jobs.RuleNotPass:
		return true
	}
	return !slices.ContainsFunc(others, func(r jobs.RuleResult) bool {
		return r.State == hasRows.State && (!r.Weak || r.State == jobs.RuleInterrupt)
	})
}
