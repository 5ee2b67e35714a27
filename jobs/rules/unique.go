package rules

import (
	"context"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

func parseUnique(p *parser) (binder, locale.Text) {
	names := p.columns()
	p.decodeRows()
	bind := func(_ context.Context, t *table) (Plan, error) {
		key, err := t.keys(names)
		d := &duplicates{keyed: keyed{t, key}}
		return Plan{
			Count: d.count, SQL: d.statements(), Query: d.query, Order: " ORDER BY " + list(t.exact(key)),
			Columns: mapped(key, nameOf), Problem: locale.New("rules:not_unique", "target", t.rule.Target), NamesValues: true,
		}, err
	}
	return bind, locale.New("rulename:unique", "target", p.short())
}

// duplicates finds the rows whose key another row has too.
type duplicates struct {
	keyed
	candidates string // narrows the search, if the engine has a shortcut
}

func (d *duplicates) repeated(columns string) string {
	return "SELECT " + columns + " " + d.fromComplete(d.candidates) + " GROUP BY " + list(d.exact(d.key)) + " HAVING count(*) > 1"
}

func (d *duplicates) statements() []string {
	return []string{"SELECT sum(sluice_n) FROM (" + d.repeated(d.Dialect.Count()+" AS sluice_n") + ") sluice_groups", d.countNullsSQL()}
}

func (d *duplicates) count(ctx context.Context, s warehouse.Session, f *Findings) error {
	if shortcut := warehouse.ShortcutsOf(d.Dialect).Duplicates; shortcut != nil {
		found, err := shortcut(ctx, s, d.fromComplete(""), d.key)
		if IsFatal(ctx, err) {
			return err
		}
		d.candidates = found.Candidates
		if found.Counted {
			err = f.count(ctx, s, d.countNullsSQL())
			f.Bad += found.Rows
			return err
		}
	}
	if d.candidates != "" {
		if located, err := d.Locate(ctx, s); located {
			return err
		}
	}
	return f.count(ctx, s, d.statements()...)
}

func (d *duplicates) query(columns string) string {
	exact := d.exact(d.key)
	if d.candidates == "" {
		return d.selectWithNulls(columns, d.fromComplete(d.Dialect.Among(exact, d.repeated(aliased(exact)))))
	}
	// This takes one pass over the few candidates, and also puts equal keys side by side.
	counted := "SELECT " + columns + ", count(*) OVER (PARTITION BY " + list(exact) + ") AS sluice_n " + d.fromComplete(d.candidates)
	return d.selectWithNulls(columns, "FROM ("+counted+") sluice_suspects WHERE sluice_n > 1")
}
