package view

import (
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// cachedFlow is like Flow, but caches each job's last run. A walk over many runs would
// otherwise read the upstream run that they all wait for once for each of them.
func (v *Access) cachedFlow() *flow.View {
	return flow.NewView(v.Graph, cachedHistory{v.store, map[lastQuery]jobs.Run{}})
}

type cachedHistory struct {
	flow.History
	last map[lastQuery]jobs.Run
}

type lastQuery struct {
	job      string
	from, to int64
}

func (m cachedHistory) Last(job string, from, to time.Time) (jobs.Run, bool, error) {
	q := lastQuery{job, from.Unix(), to.Unix()}
	if run, known := m.last[q]; known {
		return run, true, nil
	}
	run, found, err := m.History.Last(job, from, to)
	if found && err == nil {
		m.last[q] = run
	}
	return run, found, err
}
