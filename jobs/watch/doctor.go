package watch

import (
	"context"
	"errors"

	"github.com/sluicebot/sluice/jobs/doctor"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Requirements returns what `sluice doctor` checks: that each watched schema has tables.
func (c *Config) Requirements() (requirements []doctor.Requirement) {
	for _, spec := range c.Specs {
		requirements = append(requirements, doctor.Requirement{
			Source: spec.Source, What: "schema " + spec.Schema.String(), Remedy: "correct `schema`, or grant the account SELECT on its tables",
			Try: func(ctx context.Context, b *doctor.Prober) error {
				_, tables, err := b.Session.Dialect().(warehouse.StatsReader).Stats(ctx, b, spec.Schema) // asserted at load
				if err == nil && len(tables) == 0 {
					return errors.New("it has no tables")
				}
				return err
			},
		})
	}
	return requirements
}
