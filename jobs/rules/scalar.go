package rules

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

type scalar struct{ bounds }

func parseScalar(p *parser) (binder, locale.Text) {
	var r scalar
	p.code()
	p.decode(&r.bounds)
	if r.isZero() {
		zero, _ := schedule.ParseTemplate("0")
		r.bounds = bounds{zero, zero}
		// The audit log needs the defaults, to see that a limit which replaces them loosens the rule.
		p.options = append(p.options, configs.Setting{Key: "max", Values: []string{"0"}}, configs.Setting{Key: "min", Values: []string{"0"}})
	}
	r.check(p)
	return r.bind, locale.Verbatim(p.short())
}

func (r scalar) bind(_ context.Context, t *table) (Plan, error) {
	query, err := t.ownQuery()
	query = warehouse.Measured(t.Dialect, query)
	count := func(ctx context.Context, s warehouse.Session, f *Findings) error {
		switch row, err := warehouse.One(ctx, s, query); {
		case errors.Is(err, warehouse.ErrManyRows):
			return fmt.Errorf("%w; make it return one number, or use `bad_rows`", err)
		case err != nil || row == nil:
			return err
		case len(row) != 1:
			return fmt.Errorf("the query returned %d columns; make it return one number", len(row))
		default:
			f.Value = row[0]
			return nil
		}
	}
	judge := func(f *Findings) (Verdict, error) { return r.judge(t, f, measurement{value: f.Value}) }
	return Plan{Count: count, SQL: []string{query}, Judge: judge}, err
}
