package monitor

import (
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/doctor"
)

// Requirements implements doctor.Requirer.
func (m *monitor) Requirements(a jobs.Attempt) []doctor.Requirement {
	query, _ := m.query(a.Slot) // checked at load
	return doctor.OfQuery(m.source, query)
}
