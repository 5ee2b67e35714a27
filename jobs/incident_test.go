package jobs_test

import (
	"slices"
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

type problem string

func (p problem) SameAs(other problem) bool { return p == other }

func TestAnIncidentLastsFromItsFirstProblemUntilNoneIsLeft(t *testing.T) {
	hour := func(n int) time.Time {
		if n == 0 {
			return time.Time{}
		}
		return time.Date(2027, time.March, 1, n, 0, 0, 0, time.UTC)
	}
	type problems = []problem
	var incident jobs.Incident[problem]
	for i, step := range []struct {
		now, added, resolved  problems
		number, opened, ended int
	}{
		{nil, nil, nil, 0, 0, 0},
		{problems{"late"}, problems{"late"}, nil, 1, 2, 0},
		{problems{"late"}, nil, nil, 1, 2, 0},
		{problems{"late", "thin"}, problems{"thin"}, nil, 2, 2, 0},
		{problems{"thin"}, nil, problems{"late"}, 2, 2, 0},
		{nil, nil, problems{"thin"}, 2, 2, 6},
		{nil, nil, nil, 2, 2, 6},
		{problems{"late"}, problems{"late"}, nil, 3, 8, 0},
	} {
		added, resolved := incident.Update(step.now, hour(i+1))
		if !slices.Equal(added, step.added) || !slices.Equal(resolved, step.resolved) {
			t.Errorf("hour %d: added %v and resolved %v", i+1, added, resolved)
		}
		if incident.Number != step.number || !incident.Opened.Equal(hour(step.opened)) || !incident.Ended.Equal(hour(step.ended)) {
			t.Errorf("hour %d: got %+v", i+1, incident)
		}
	}
}
