package check

import (
	"context"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

type unique struct{ columns []string }

func parseUnique(p *parser) test {
	r := &unique{p.columns()}
	p.decodeRows()
	p.title(locale.New("rulename:unique", "target", p.short()))
	return r
}

func (r *unique) bind(_ context.Context, e *evaluation) (probe, error) {
	keys, err := e.keys(r.columns)
	if err != nil {
		return probe{}, err
	}
	d := &duplicates{keyed: keyed{e, keys}}
	return probe{marked: mapped(keys, nameOf), count: d.count, plan: []string{d.countSQL(), d.countNullsSQL()},
		problem: locale.New("rules:not_unique", "target", e.rule.target), values: true,
		query: d.query, order: " ORDER BY " + list(e.exact(keys))}, nil
}

// duplicates finds the rows whose key another row has too.
type duplicates struct {
	keyed
	suspects string // narrows the search, if the dialect knows how
}

func (d *duplicates) repeated(columns string) string {
	return "SELECT " + columns + " " + d.from(d.whole(), d.suspects) + " GROUP BY " + list(d.exact(d.key)) + " HAVING count(*) > 1"
}

func (d *duplicates) countSQL() string {
	return "SELECT sum(sluice_n) FROM (" + d.repeated(d.countOf("")+" AS sluice_n") + ") sluice_groups"
}

func (d *duplicates) count(ctx context.Context, s warehouse.Session) error {
	narrower, ok := d.dialect.(warehouse.Narrower)
	if !ok {
		return d.countBy(ctx, s, d.countSQL(), d.countNullsSQL())
	}
	found, err := narrower.Repeats(ctx, s, d.from(d.whole()), d.key)
	if fatal(ctx, err) {
		return err
	}
	if d.suspects = found.Suspects; found.Counted {
		err = d.countBy(ctx, s, d.countNullsSQL())
		d.result.Bad += found.Rows
		return err
	}
	if d.suspects != "" {
		if located, err := d.locate(ctx, s); located {
			return err
		}
	}
	return d.countBy(ctx, s, d.countSQL(), d.countNullsSQL())
}

func (d *duplicates) query(columns string) string {
	exact := d.exact(d.key)
	if d.suspects == "" {
		return d.withNulls(columns, "SELECT "+columns+" "+d.from(d.whole(), d.dialect.Among(exact, d.repeated(named(exact)))))
	}
	// One pass over the few suspects, which also puts equal keys side by side.
	counted := "SELECT " + columns + ", count(*) OVER (PARTITION BY " + list(exact) + ") AS sluice_n " + d.from(d.whole(), d.suspects)
	return d.withNulls(columns, "SELECT "+columns+" FROM ("+counted+") sluice_suspects WHERE sluice_n > 1")
}
