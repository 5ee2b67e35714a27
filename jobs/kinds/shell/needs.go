package shell

import (
	"context"
	"os"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/doctor"
)

// Needs implements doctor.Needer.
func (k *kind) Needs(a jobs.Attempt) []doctor.Need {
	if k.Dir.IsZero() {
		return nil
	}
	return []doctor.Need{{
		What: "the job's folder", Remedy: "make it, or correct `dir`", Later: k.Dir.Render(a.Slot) != k.Dir.String(),
		Try: func(context.Context, *doctor.Bench) error {
			_, err := os.Stat(k.dir(a))
			return err
		},
	}}
}
