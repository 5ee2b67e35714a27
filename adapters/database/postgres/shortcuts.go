package postgres

import "github.com/sluicebot/sluice/jobs/warehouse"

// Shortcuts has none before version 14, where = ANY is a linear search and a scan cannot start at a page.
func (d dialect) Shortcuts() warehouse.Shortcuts {
	if d.version < 14 {
		return warehouse.Shortcuts{}
	}
	return warehouse.Shortcuts{ParallelScan: d.parallelScan, Duplicates: d.duplicates, Orphans: orphans}
}
