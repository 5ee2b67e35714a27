package trigger

import (
	"context"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/doctor"
)

// Requirements implements doctor.Requirer.
func (k *kind) Requirements(jobs.Attempt) []doctor.Requirement {
	return []doctor.Requirement{{
		Source: k.source, What: "workflow " + k.name(), Remedy: "correct `project` and `workflow`, or give the account the right to see them",
		Try: func(ctx context.Context, b *doctor.Prober) error {
			return b.Once(k.name(), func() error {
				_, err := k.scheduler.Resolve(ctx, k.project, k.workflow)
				return err
			})
		},
	}}
}
