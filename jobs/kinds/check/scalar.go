package check

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

type scalar struct {
	query  schedule.Template
	bounds bounds
}

func parseScalar(p *parser) test {
	r := &scalar{query: p.code()}
	if p.decode(&r.bounds); r.bounds.isZero() {
		zero, _ := schedule.ParseTemplate("0")
		r.bounds = bounds{zero, zero}
		// So that a limit which replaces these is seen to loosen the rule.
		p.options = append(p.options, configs.Setting{Key: "max", Values: []string{"0"}}, configs.Setting{Key: "min", Values: []string{"0"}})
	}
	r.bounds.check(p)
	p.title(locale.Verbatim(p.short()))
	return r
}

func (r *scalar) bind(_ context.Context, e *evaluation) (probe, error) {
	query, err := e.ownQuery(r.query)
	query = warehouse.Measured(e.dialect, query)
	count := func(ctx context.Context, s warehouse.Session) error {
		switch row, err := warehouse.One(ctx, s, query); {
		case errors.Is(err, warehouse.ErrManyRows):
			return fmt.Errorf("%w; make it return one number, or use `bad_rows`", err)
		case err != nil || row == nil:
			return err
		case len(row) != 1:
			return fmt.Errorf("the query returned %d columns; make it return one number", len(row))
		default:
			e.value = row[0]
			return nil
		}
	}
	return probe{count: count, plan: []string{query}, judge: func() (verdict, error) { return r.bounds.judge(e) }}, err
}

// ownQuery renders a query of the user's. The rule's `where` filters its rows.
func (e *evaluation) ownQuery(sql schedule.Template) (string, error) {
	query, err := e.dialect.Syntax().Query(sql.Render(e.slot))
	if err != nil || e.where == "" {
		return query, err
	}
	return "SELECT * FROM (" + query + ") sluice_rows WHERE " + e.where, nil
}
