package trigger_test

import (
	"testing"

	fake "github.com/sluicebot/sluice/e2e/fakescheduler"
	"github.com/sluicebot/sluice/jobs"
)

func TestAirflowRunBeforeTheStartDateIsNoPass(t *testing.T) {
	for _, major := range []int{2, 3} {
		s := fake.Airflow(t, major)
		s.SetStartDate(slot.AddDate(0, 0, 1))
		d := drive(t, s.Source, s.Workflow)
		d.until(jobs.Failed, "start_date")

		// Clearing a run that has no tasks does nothing, so a rerun must not wait for that.
		s.SetStartDate(slot)
		d.rerun()
		d.until(jobs.Failed, "delete that run")

		s.Delete(only(t, s, 1).ID)
		d.rerun()
		d.running()
		s.Finish(only(t, s, 1).ID)
		d.until(jobs.Passed, "ended")
	}
}

func TestAFollowedRunWithoutTasksIsNoPass(t *testing.T) {
	onEvery(t, "follow: true", func(_ *testing.T, s *fake.Server, d *driver) {
		s.Add(fake.Run{Date: slot, Scheduled: true, State: fake.Succeeded, NoTasks: true})
		d.until(jobs.Failed, "ran no task")
	})
}

func TestDolphinDryRunIsNoPass(t *testing.T) {
	for _, version := range dolphins {
		s := fake.Dolphin(t, version)
		s.Add(fake.Run{Date: slot, State: fake.Succeeded, Dry: true})
		drive(t, s.Source, s.Workflow+", follow: true").until(jobs.Failed, "dry run")
	}
}
