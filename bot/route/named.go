package route

import (
	"slices"

	"github.com/sluicebot/sluice/jobs"
)

// ByName returns the channels that a job reports to through routes that pick it by its name.
func (t *Table) ByName(job *jobs.Job) []string {
	var channels []string
	for _, r := range t.rules {
		if len(r.Jobs) > 0 && r.aboutJobs() && r.covers(Of(job)) {
			channels = append(channels, r.To...)
		}
	}
	slices.Sort(channels)
	return slices.Compact(channels)
}
