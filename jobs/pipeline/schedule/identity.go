package schedule

import (
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// ParseIdentity reads back what Cron.String wrote: an expression, a zone's name and
// perhaps a calendar's. The schedule that it returns is in the given zone and has no calendar.
func ParseIdentity(identity string, zone *time.Location) (cron *Cron, zoneName string, ok bool) {
	fields := strings.Fields(identity)
	// The zone is the last field, or the last but one before a calendar.
	for end := len(fields) - 1; end > 0 && end >= len(fields)-2; end-- {
		if parsed, err := ParseCron(strings.Join(fields[:end], " "), zone, nil); err == nil {
			return parsed, fields[end], true
		}
	}
	return nil, "", false
}

// CadenceOf returns the cadence of a schedule, given the text that Cron.String wrote for it.
func CadenceOf(identity string) jobs.Cadence {
	var job jobs.Job
	if cron, _, ok := ParseIdentity(identity, time.UTC); ok {
		job.Schedule = cron
	}
	return job.Cadence()
}
