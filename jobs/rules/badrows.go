package rules

import (
	"context"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

func parseBadRows(p *parser) (binder, locale.Text) {
	p.code()
	p.decodeCounting()
	if p.allow.percent && p.group.Table.IsZero() {
		p.node.Key("allow").Errorf("a share needs a table to be a share of; allow a number of rows, or move the rule under one of `tables`")
	}
	return bindBadRows, locale.New("rulename:bad_rows", "target", p.short())
}

func bindBadRows(_ context.Context, t *table) (Plan, error) {
	query, err := t.ownQuery()
	counting := t.countSQL("FROM (" + query + ") sluice_bad")
	count := func(ctx context.Context, s warehouse.Session, f *Findings) error {
		if err := f.count(ctx, s, counting); err == nil || IsFatal(ctx, err) {
			return err
		}
		// Some engines run a query that they refuse as a subquery, such as one with two columns of one name.
		return warehouse.Each(ctx, s, query, func([]warehouse.Value) error {
			f.Bad++
			return nil
		})
	}
	return Plan{Count: count, OwnQuery: query, SQL: []string{counting}}, err
}

// ownQuery renders the query that is the rule's target. The rule's `where` filters its rows.
func (t *table) ownQuery() (string, error) {
	query, err := t.Dialect.Syntax().Query(t.rule.SQL.Render(t.slot))
	if err != nil || t.where == "" {
		return query, err
	}
	return "SELECT * FROM (" + query + ") sluice_rows WHERE " + t.where, nil
}
