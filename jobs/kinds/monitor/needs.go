package monitor

import (
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/doctor"
)

// Needs implements doctor.Needer.
func (m *monitor) Needs(a jobs.Attempt) []doctor.Need {
	query, _ := m.query(a.Slot) // checked at load
	return doctor.OfQuery(m.source, query)
}
