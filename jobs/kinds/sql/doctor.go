package sql

import (
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/doctor"
)

// Requirements implements doctor.Requirer. A script cannot be tried without running it.
func (k *kind) Requirements(jobs.Attempt) []doctor.Requirement {
	return []doctor.Requirement{{Source: k.source.Name(), Writes: true}}
}
