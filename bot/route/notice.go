package route

import "github.com/sluicebot/sluice/jobs"

// NoticeChannels returns the channels that a route gives the service's own notices to.
func (t *Table) NoticeChannels() []string { return t.Now(Subject{Severity: jobs.Warning}, Notice) }
