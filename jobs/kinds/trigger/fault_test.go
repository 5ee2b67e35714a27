package trigger_test

import (
	"testing"

	fake "github.com/sluicebot/sluice/e2e/fakescheduler"
	"github.com/sluicebot/sluice/jobs"
)

func TestAPausedDAGAndAnEmptyRunAreDifferentFailures(t *testing.T) {
	onEvery(t, "", func(t *testing.T, s *fake.Server, d *driver) {
		if !isAirflow(s) {
			return // DolphinScheduler refuses the start itself, with a code
		}
		s.Pause(true)
		d.until(jobs.Failed, "unpause it")
		s.Add(fake.Run{Date: slot, Scheduled: true, State: fake.Succeeded, NoTasks: true})
		follower := drive(t, s.Source, s.Workflow+", follow: true")
		follower.until(jobs.Failed, "ran no task")
		if d.out.Fault == follower.out.Fault {
			t.Errorf("both have the fault %q", d.out.Fault)
		}
	})
}
