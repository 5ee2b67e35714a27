package check

import (
	"context"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

type badRows struct{ query schedule.Template }

func parseBadRows(p *parser) test {
	r := &badRows{p.code()}
	if p.decodeCounting(); p.allow.percent && !p.inTable {
		p.node.Key("allow").Errorf("a share needs a table to be a share of; allow a number of rows, or move the rule under one of `tables`")
	}
	p.title(locale.New("rulename:bad_rows", "target", p.short()))
	return r
}

func (r *badRows) bind(_ context.Context, e *evaluation) (probe, error) {
	query, err := e.ownQuery(r.query)
	counting := "SELECT " + e.countOf("") + " FROM (" + query + ") sluice_bad"
	count := func(ctx context.Context, s warehouse.Session) error {
		if err := e.learnColumns(ctx, s, query); err != nil {
			return err
		}
		if err := e.countBy(ctx, s, counting); err == nil || fatal(ctx, err) {
			return err
		}
		// Some engines refuse as a subquery what they run alone, such as two columns of one name.
		e.result.Bad = 0
		return warehouse.Each(ctx, s, query, func([]warehouse.Value) error {
			e.result.Bad++
			return nil
		})
	}
	rows := func(ctx context.Context, s warehouse.Session, out *sink) error { return out.drain(ctx, s, query) }
	return probe{count: count, rows: rows, plan: []string{counting}}, err
}
