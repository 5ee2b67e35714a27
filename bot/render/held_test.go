package render_test

import (
	"strings"
	"testing"

	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
)

func TestAHeldNoticeDoesNotAskToApproveWhatHasBeenApproved(t *testing.T) {
	held := render.JobRun{Job: &jobs.Job{Name: "load"}, Run: jobs.Run{ID: 2, Job: "load", State: jobs.Waiting}}
	root := render.Root{
		Job: jobs.RemovedJob("gate", "default"),
		Run: &jobs.Run{ID: 1, Job: "gate", State: jobs.NotPassed, Approved: &jobs.Decision{By: "lin"}},
	}
	m := render.Late(jobs.Event{Kind: jobs.EventHeld, Subject: jobs.JobSubject{Job: "load"}}, []render.JobRun{held}, root, "en")
	if lead := strings.Join(m.Lead, "\n"); strings.Contains(lead, "approve it") || !strings.Contains(lead, "why load") {
		t.Errorf("got:\n%s", lead)
	}
}
