package shell

import (
	"context"
	"os"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/doctor"
)

// Requirements implements doctor.Requirer.
func (k *kind) Requirements(a jobs.Attempt) []doctor.Requirement {
	if k.Dir.IsZero() {
		return nil
	}
	return []doctor.Requirement{{
		What: "the job's folder", Remedy: "make it, or correct `dir`", Later: k.Dir.Render(a.Slot) != k.Dir.String(),
		Try: func(context.Context, *doctor.Prober) error {
			_, err := os.Stat(k.dir(a))
			return err
		},
	}}
}
