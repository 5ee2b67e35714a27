package sql

import (
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/doctor"
)

// Needs implements doctor.Needer. A script cannot be tried without running it.
func (k *kind) Needs(jobs.Attempt) []doctor.Need {
	return []doctor.Need{{Source: k.source.Name(), Writes: true}}
}
