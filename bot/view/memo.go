package view

import (
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// remembering is Flow for a walk over many runs, which asks for the run that they all wait for once for each.
func (v *View) remembering() *flow.View {
	return flow.NewView(v.Graph, memo{v.store, map[lastQuery]jobs.Run{}})
}

type memo struct {
	flow.History
	last map[lastQuery]jobs.Run
}

type lastQuery struct {
	job      string
	from, to int64
}

func (m memo) Last(job string, from, to time.Time) (jobs.Run, bool, error) {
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
