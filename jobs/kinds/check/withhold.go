package check

import (
	"context"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/rules"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// withholdUnmasked guards against a typo in `details.mask`. If that lists a name which none of the
// tables that it applies to has, their bad rows and values are taken back. The verdicts stand.
func withholdUnmasked(tables []*table) {
	matched := map[string]bool{}
	for _, t := range tables {
		if len(t.details.Mask) == 0 {
			continue
		}
		unmatched := t.details.Unmatched(t.columnNames())
		for _, name := range t.details.Mask {
			if !slices.Contains(unmatched, name) {
				matched[strings.ToLower(name)] = true
			}
		}
	}
	for _, t := range tables {
		unknown := slices.DeleteFunc(slices.Clone(t.details.Mask), func(name string) bool { return matched[strings.ToLower(name)] })
		for _, e := range t.evaluations {
			if len(unknown) > 0 && (e.result.File != "" || !e.result.Cluster.IsZero() || e.rows.offenders != nil) {
				e.removeFile()
				e.result.Cluster = locale.Text{}
				e.rows.offenders = nil
				e.addNote(locale.New("check:rows_withheld", "columns", list(unknown)))
			}
		}
	}
}

// columnNames lists what `mask` may refer to: the columns of the table and of its rules' rows, and
// every name in their SQL.
func (t *table) columnNames() []string {
	names := mapped(t.snapshot.Columns, nameOf)
	for _, e := range t.evaluations {
		sql := e.rule.Target + "\n" + e.rule.Where.String() + "\n" + t.group.Where.String()
		names = slices.Concat(names, mapped(e.rows.columns, nameOf), t.env.Source.Dialect().Syntax().Words(sql))
	}
	return names
}

// learnColumns asks what the * in the rule's own query stands for, if `mask` may refer to one of those columns.
func (e *evaluation) learnColumns(ctx context.Context, s warehouse.Session) error {
	if !strings.Contains(e.plan.OwnQuery, "*") || len(e.details.Unmatched(mapped(e.scan.Columns, nameOf))) == 0 {
		return nil
	}
	err := s.Query(ctx, "SELECT * FROM ("+e.plan.OwnQuery+") sluice_bad WHERE "+rules.NoRows, func(rows warehouse.Rows) error {
		e.rows.columns = rows.Columns()
		return nil
	})
	return rules.OnlyFatal(ctx, err) // the count will say what is wrong with the query
}
